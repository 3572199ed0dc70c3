//! The rule `xor`.

use serde_json::{Value, json};
use squarecert_formats::Format::{Cnf, Wcnf};

use super::{Case, assert_cases};
use crate::{least_cost, problem};

fn xor(constraints: &[usize], literals: &[i32], weight: u64) -> Value {
    json!({"xor": [{"constraints": constraints, "literals": literals, "weight": weight}]})
}

fn parity(constraints: [usize; 2], weight: u64) -> Value {
    json!({"parity": [{"constraints": constraints, "weight": weight}]})
}

pub fn cases() -> Vec<Case> {
    vec![
        Case {
            problem: problem(Cnf, "p cnf 13 4|1 2 0|-1 -2 0|1 -2 0|-1 2 0"),
            steps: json!([xor(&[0, 1], &[1, 2], 1), xor(&[2, 3], &[-1, 2], 1), parity([4, 5], 1)]),
            wrong: vec![
                (xor(&[0], &[1, 2], 1), "allow an even"),
                (xor(&[0, 1], &[1, -2], 1), "allow an even"),
                (xor(&[], &[], 1), "allow an even"),
                (xor(&[0, 1], &[1, 2, -1], 1), "repeats"),
                (xor(&[6], &[1], 1), "no constraint 6"),
                (xor(&[0], &(1..=13).collect::<Vec<_>>(), 1), "over 12"),
                // The new constraint is soft.
                (json!({"infeasible": 4}), "not hard"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h 1 2 3 0|h -1 -2 0|h x 1 -2 0|h -3 0"),
            steps: json!([{"fix": [[3, 2, false]]}, xor(&[0, 1], &[1, 2], 0), parity([2, 4], 0)]),
            // The values that one xor tries do not outlast it.
            wrong: vec![(
                json!({"xor": [xor(&[0, 1], &[1, 2], 0)["xor"][0], xor(&[1], &[3], 0)["xor"][0]]}),
                "allow an even",
            )],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn each_soft_constraint_gives_up_the_weight() {
    // One hard clause among them does not make the xor hard.
    let problem = problem(Wcnf, "h 1 2 0|3 -1 -2 0|9 x 1 -2 0");
    let bound =
        |weight| least_cost(&problem, &json!([xor(&[0, 1], &[1, 2], weight), parity([2, 3], weight)]));
    assert_eq!([2, 3, 9].map(bound), [3, 3, 3].map(|cost| Ok(Some(cost))));
}

#[test]
fn an_odd_number_of_literals_keeps_its_sign() {
    let clauses = problem(Wcnf, "h 1 2 3 0|h 1 -2 -3 0|h -1 2 -3 0|h -1 -2 3 0");
    let accepted =
        |literals: [i32; 3]| least_cost(&clauses, &json!([xor(&[0, 1, 2, 3], &literals, 0)])).is_ok();
    assert_eq!([[1, 2, 3], [-1, -2, 3], [-1, 2, 3], [-1, -2, -3]].map(accepted), [true, true, false, false]);
}
