//! The rule `penalty`.

use serde_json::json;
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases};
use crate::{NAN, least_cost, problem};

pub fn cases() -> Vec<Case> {
    vec![
        Case {
            problem: problem(Wcnf, "h 1 0|h -1 0"),
            steps: json!(["feasibility", {"penalty": [1, 1]}, {"expand": 1}]),
            wrong: vec![(json!("feasibility"), "do not show"), (json!({"expand": 0}), "do not show")],
        },
        Case {
            problem: problem(Wcnf, "h 1 0|5 -1 0"),
            // The soft weight is capped at the file's.
            steps: json!([{"penalty": [9, 9]}, {"expand": 1}]),
            wrong: vec![
                (json!({"penalty": [1]}), "1 weights for 2"),
                (json!({"penalty": [1e38, 1]}), "too large"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h 1 0"),
            steps: json!([{"penalty": [1]}]),
            wrong: vec![(json!({"penalty": NAN}), "not finite")],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn a_soft_weight_can_fall_but_not_rise() {
    let opposed = problem(Wcnf, "5 1 0|7 -1 0");
    let bound = |caps: [f64; 2]| least_cost(&opposed, &json!([{"penalty": caps}, {"expand": 1}]));
    assert_eq!([[9.0, 9.0], [9.0, 3.0], [-2.0, 9.0]].map(bound), [5, 3, -2].map(|cost| Ok(Some(cost))));
}

#[test]
fn a_ceiling_of_zero_shows_no_infeasibility() {
    let rejection = least_cost(&problem(Wcnf, "h 1 0|3 -1 0"), &json!(["feasibility"])).unwrap_err();
    assert!(rejection.to_string().contains("do not show"));
}
