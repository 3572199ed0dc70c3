//! The rule `derive`.

use serde_json::{Value, json};
use squarecert_formats::Format::{Opb, Wcnf};
use squarecert_proof::step::Derivation;
use squarecert_proof::{Limits, Replay, Step};

use super::{Case, assert_cases};
use crate::problem;

fn derive(constraints: Value, literals: Value, divisor: i64) -> Value {
    json!({"derive": [{"constraints": constraints, "literals": literals, "divisor": divisor}]})
}

pub fn cases() -> Vec<Case> {
    let plain = |constraints, divisor| derive(constraints, json!([]), divisor);
    vec![
        Case {
            // The cover of a triangle has two vertices.
            problem: problem(Wcnf, "h 1 2 0|h 2 3 0|h 1 3 0|1 -1 0|1 -2 0|1 -3 0|h x 1 -2 0"),
            steps: json!([plain(json!([[0, 1], [1, 1], [2, 1]]), 2), {"expand": 1}, {"product": [[7, 1, []]]}]),
            wrong: vec![
                (plain(json!([[0, -1]]), 1), "negative multiplier"),
                (derive(json!([]), json!([[1, -1]]), 1), "negative multiplier"),
                (derive(json!([]), json!([[4, 1]]), 1), "out of range"),
                (plain(json!([[3, 1]]), 1), "not hard"),
                (plain(json!([[6, 1]]), 1), "not linear"),
                (plain(json!([[0, 1]]), 0), "divisor"),
                (plain(json!([[0, 1]]), -1), "divisor"),
            ],
        },
        Case {
            // An even sum is not 3.
            problem: problem(
                Opb,
                "+2 x1 +2 x2 +2 x3 = 3 ;|+1 x1 x2 >= 0 ;|+100000000000000000000000000000 x1 >= 0 ;",
            ),
            steps: json!([plain(json!([[0, 1]]), 2), plain(json!([[0, -1]]), 2), plain(json!([[3, 1], [4, 1]]), 1), {"infeasible": 5}]),
            wrong: vec![
                (plain(json!([[1, 1]]), 1), "not linear"),
                (plain(json!([[2, i64::MAX]]), 1), "too large"),
            ],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn the_result_is_saturated_and_rounded_up_after_fixed_values_are_put_in() {
    let problem = problem(Opb, "+9 x1 +3 x2 -4 x3 +2 ~x2 +5 x4 +7 x5 >= 8 ;|+1 x4 >= 1 ;|+1 ~x5 >= 1 ;");
    let fix = Step::Fix(vec![(1, 3, true), (2, 4, false)]);
    let replay = Replay::new(&problem, Limits::default()).apply(fix).unwrap();
    let result = |literals: Value, divisor| {
        let step = derive(json!([[0, 1]]), literals, divisor);
        let derivation: Derivation = serde_json::from_value(step["derive"][0].clone()).unwrap();
        let (terms, least) = derivation.result(&replay).unwrap();
        (terms.iter().map(|&(a, literal)| (a, literal.to_dimacs())).collect::<Vec<_>>(), least)
    };
    assert_eq!(result(json!([]), 1), (vec![(5, 1), (1, 2), (4, -3)], 5));
    assert_eq!(result(json!([]), 2), (vec![(3, 1), (1, 2), (2, -3)], 3));
    assert_eq!(result(json!([[-2, 1]]), 4), (vec![(1, 1), (1, -3)], 1));
    assert_eq!(result(json!([[-1, 5]]), 1), (vec![], 0));
}
