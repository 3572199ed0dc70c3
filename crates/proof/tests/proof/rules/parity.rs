//! The rule `parity`.

use serde_json::json;
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases};
use crate::{least_cost, problem};

pub fn cases() -> Vec<Case> {
    let parity = |constraints: &[usize], weight: u64| json!({"parity": [{"constraints": constraints, "weight": weight}]});
    vec![
        Case {
            problem: problem(Wcnf, "5 x 1 2 0|-3 n 2 3 0|-4 t 0110 1 3 0|0 1 2 0"),
            steps: json!([parity(&[0, 1, 2], 3)]),
            wrong: vec![
                (parity(&[0, 1], 3), "do not sum"),
                (parity(&[0, 0], 1), "do not sum"),
                (parity(&[], 3), "do not sum"),
                (parity(&[0, 3], 3), "not a parity"),
                (parity(&[4], 3), "no constraint 4"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h x 1 2 0|h x 2 3 0|h x 1 3 0|h x -1 3 0"),
            steps: json!([parity(&[0, 1, 2], 0)]),
            wrong: vec![(parity(&[0, 1, 3], 0), "do not sum")],
        },
        Case {
            // A hard constraint spends nothing, and shows no infeasibility beside a soft one.
            problem: problem(Wcnf, "h x 1 2 0|4 x 1 -2 0"),
            steps: json!([parity(&[0, 1], 4)]),
            wrong: vec![(parity(&[1], 4), "do not sum")],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn weight_that_is_spent_twice_gains_nothing() {
    let opposed = problem(Wcnf, "3 x 1 2 0|5 x 1 -2 0");
    let spent =
        |weight: u64| least_cost(&opposed, &json!([{"parity": [{"constraints": [0, 1], "weight": weight}]}]));
    assert_eq!([3, 4, 5, 7].map(spent), [3, 3, 3, 1].map(|cost| Ok(Some(cost))));
}

#[test]
fn a_hard_constraint_with_a_negative_penalty_is_not_negated() {
    let alike = problem(Wcnf, "h x 1 2 0|h x 1 2 0");
    let steps = json!([{"penalty": [-1, 0]}, {"parity": [{"constraints": [0, 1], "weight": 0}]}]);
    assert!(least_cost(&alike, &steps).is_err());
}

#[test]
fn a_constant_constraint_contributes_its_sign() {
    let constants = problem(Wcnf, "3 x 1 1 0|3 x 1 -1 0|3 t 00 1 0|3 t 11 1 0");
    let accepted = |index: usize| {
        least_cost(&constants, &json!([{"parity": [{"constraints": [index], "weight": 3}]}])).is_ok()
    };
    assert_eq!([0, 1, 2, 3].map(accepted), [true, false, true, false]);
}
