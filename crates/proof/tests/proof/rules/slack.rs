//! The rule `slack`.

use serde_json::{Value, json};
use squarecert_formats::Format::{Opb, Wcnf};

use super::{Case, assert_cases, assert_true_within};
use crate::{least_cost, problem, stored};

fn slack(constraint: usize, linear: f64, quadratic: f64) -> Value {
    json!({"constraint": constraint, "linear": linear, "quadratic": quadratic})
}

pub fn cases() -> Vec<Case> {
    let pigeons = problem(Wcnf, "h 1 2 0|h 3 4 0|h 5 6 0|h d -1 1 3 5 0|h d -1 2 4 6 0|1 1 0|h x 1 2 0");
    let one_of_two = problem(Opb, "min: -3 x1 -3 x2 +1 x1 x2 ;|+1 x1 +1 x2 = 1 ;");
    vec![
        Case {
            problem: pigeons,
            steps: json!(["feasibility", {"slack": (0..5).map(|j| slack(j, 1.0, 0.0)).collect::<Value>()}]),
            wrong: vec![
                (json!({"slack": [slack(0, -1.0, 0.0)]}), "negative multiplier"),
                (json!({"slack": [slack(0, 0.0, -1.0)]}), "negative multiplier"),
                (json!({"slack": [slack(0, 1e300, 1e300)]}), "not finite"),
                (json!({"slack": [slack(6, 1.0, 0.0)]}), "no slack"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h d -1 1 2 3 4 0|6 d 2 1 2 0|3 3 4 0"),
            // The first soft constraint can be short by 2, so its multiplier costs twice as much of its
            // weight.
            steps: json!([{"slack": [slack(0, 3.0, 0.0), slack(1, 2.999, 0.0), slack(2, 2.999, 0.0)]}]),
            wrong: vec![
                (json!({"slack": [slack(1, -1.0, 0.0)]}), "negative multiplier"),
                (json!({"slack": [slack(1, 1e300, 0.0)]}), "too large"),
            ],
        },
        Case {
            problem: one_of_two,
            steps: json!([{"expand": 2}, {"slack": [slack(3, -2.5, 0.5)]}]),
            wrong: vec![(json!({"slack": [slack(3, 0.0, 1e-300)]}), "too small")],
        },
        Case {
            // A product, with one factor fixed and one negated.
            problem: problem(Opb, "min: +2 ~x2 ;|+1 x1 >= 1 ;|+4 x1 ~x2 +9 ~x1 x2 >= 4 ;"),
            steps: json!([{"expand": 1}, {"fix": [[1, 0, true]]}, {"slack": [slack(2, 0.5, 0.0)]}]),
            wrong: vec![(json!({"slack": [slack(3, 0.5, 0.0)]}), "no constraint 3")],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn a_weight_that_is_spent_exactly_is_not_negative() {
    assert_eq!(stored("zero_weight.wcnf", "zero_weight_a.json").unwrap().least_cost(), Some(0));
    let rejection = stored("zero_weight.wcnf", "zero_weight_b.json").unwrap_err();
    assert!(rejection.to_string().contains("do not sum"));
}

#[test]
fn a_price_below_the_resolution_of_the_weights_is_still_paid() {
    // Beside the large weight, weights are whole numbers. Unpaid, the multiples would act as a hard clause.
    let problem = problem(Opb, &format!("min: +2 ~x1 +8 x1 +{} x2 ;", 1u128 << 97));
    let steps = json!([{"slack": vec![slack(0, 0.5, 0.0); 8]}, {"expand": 1}]);
    assert_true_within(&problem, &steps, 4);
}

#[test]
fn a_price_is_exact_where_doubles_are_not() {
    // 2⁶⁰ + 1 is no double, and the multiplier is short of it by 1.
    let problem = problem(Wcnf, &format!("{} 1 0|{} -1 0", (1u64 << 60) + 1, (1u64 << 60) + 3));
    let both = json!({"slack": [slack(0, 2f64.powi(60), 0.0), slack(1, 2f64.powi(60), 0.0)]});
    assert_true_within(&problem, &json!([both, {"parity": [{"constraints": [0, 1], "weight": 1}]}]), 1 << 14);
}

#[test]
fn a_product_has_at_most_twelve_free_literals() {
    let verdict = |literals: usize| {
        let factors: String = (1..=literals).map(|variable| format!("x{variable} ")).collect();
        let problem = problem(Opb, &format!("+1 {factors}>= 1 ;"));
        least_cost(&problem, &json!([{"slack": [slack(0, 1.0, 0.0)]}])).is_ok()
    };
    assert_eq!([12, 13].map(verdict), [true, false]);
}
