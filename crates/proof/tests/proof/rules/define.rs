//! The rule `define`.

use serde_json::{Value, json};
use squarecert_formats::Format::{Opb, Wcnf};

use super::{Case, assert_cases};
use crate::{least_cost, problem};

fn sum(terms: Value, least: i64) -> Value {
    json!({"define": [{"sum": {"terms": terms, "least": least}}]})
}

pub fn cases() -> Vec<Case> {
    let violations = json!({"define": [{"violation": 0}, {"violation": 1}, {"violation": 2}]});
    vec![
        Case {
            problem: problem(Wcnf, "5 d 2 1 2 0|7 d -1 1 2 0|-3 1 2 0|0 x 1 2 0"),
            steps: json!([violations, {"enumerate": [[0, 1, 2, 3, 4]]}]),
            wrong: vec![
                (json!({"define": [{"violation": 3}]}), "not an inequality"),
                (json!({"define": [{"violation": 10}]}), "no constraint 10"),
                // A variable may not be defined by itself.
                (sum(json!([[1, [-6]]]), 1), "out of range"),
            ],
        },
        Case {
            problem: problem(Opb, "+1 x1 = 1 ;"),
            steps: json!([sum(json!([]), 0)]),
            wrong: vec![(json!({"define": [{"violation": 0}]}), "not an inequality")],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn the_new_variable_is_forced_to_the_truth_of_its_inequality_and_never_to_the_opposite() {
    for (a, b, least) in (0..28).map(|case| (case & 1, case >> 1 & 1, case / 4 - 3)) {
        let literal = |variable: i64, value: i64| variable * (2 * value - 1);
        let problem = problem(Wcnf, &format!("h {} 0|h {} 0", literal(1, a), literal(2, b)));
        let truth = 3 * a * (1 - b) - 2 * b >= least;
        let forces = |constraint: usize, value: bool| {
            let fix = json!({"fix": [[0, 0, a == 1], [1, 1, b == 1], [constraint, 2, value]]});
            least_cost(&problem, &json!([sum(json!([[3, [1, -2]], [-2, [2]]]), least), fix])).is_ok()
        };
        assert_eq!([forces(2, false), forces(3, true)], [!truth, truth], "{a} {b} {least}");
        assert!(!forces(2, true) && !forces(3, false), "{a} {b} {least}");
    }
}
