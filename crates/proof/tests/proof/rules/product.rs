//! The rule `product`.

use serde_json::{Value, json};
use squarecert_formats::Format::{Opb, Wcnf};

use super::{Case, assert_cases};
use crate::{least_cost, problem};

fn product(constraint: usize, weight: f64, literals: &[i32]) -> Value {
    json!({"product": [[constraint, weight, literals]]})
}

pub fn cases() -> Vec<Case> {
    vec![
        Case {
            // The clause times its first variable says that their product is zero.
            problem: problem(Wcnf, "h -1 -2 0|-6 -1 -2 0|h x 1 2 0"),
            steps: json!([{"expand": 2}, product(0, 6.0, &[1])]),
            wrong: vec![
                (product(0, -6.0, &[1]), "negative multiplier"),
                (product(1, 6.0, &[1]), "not hard"),
                (product(2, 6.0, &[1]), "no slack"),
                (product(0, 6.0, &[3]), "out of range"),
                (product(0, 1e300, &[1]), "too large"),
                (product(0, 6.0, &[1; 12]), "over 12"),
            ],
        },
        Case {
            problem: problem(
                Opb,
                "min: -5 x1 ~x3 -5 x2 ~x3 +5 ~x3 ;|+1 x1 +1 x2 +1 x4 = 1 ;|+1 ~x4 >= 1 ;|+1 x5 >= 1 ;",
            ),
            steps: json!([{"expand": 2}, {"fix": [[4, 3, false], [5, 4, true]]}, product(3, 9.0, &[4]), product(3, -5.0, &[-3, 5])]),
            wrong: vec![],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn a_product_too_large_to_hold_is_refused() {
    let problem = problem(Opb, &format!("-{} x1 >= -1 ;", 1u128 << 120));
    assert!(least_cost(&problem, &json!([product(0, 1e6, &[])])).is_err());
}
