//! The rules `odd_sum` and `odd_cycle`.

use serde_json::json;
use squarecert_formats::Format::{Gset, Wcnf};

use super::{Case, assert_cases, on_triangle};
use crate::problem;

pub fn cases() -> Vec<Case> {
    let cut = |rule: &str, weight: f64, literals: &[i32]| json!({rule: [[weight, literals]]});
    // A triangle whose first corner is the constant.
    let pinned = || problem(Wcnf, "1 -1 0|1 2 0|1 x 1 -2 0");
    vec![
        on_triangle(
            cut("odd_sum", 0.25, &[1, 2, 3]),
            vec![
                (cut("odd_sum", 0.25, &[1, 2]), "even number"),
                (cut("odd_sum", -0.25, &[1, 2, 3]), "weight -0.25"),
                (cut("odd_sum", 0.25, &[1, 2, -4]), "out of range"),
                (cut("odd_sum", 1e300, &[1]), "too large"),
            ],
        ),
        on_triangle(
            cut("odd_cycle", 0.5, &[1, -2, 3]),
            vec![
                (cut("odd_cycle", 0.5, &[]), "empty"),
                (cut("odd_cycle", -0.5, &[1, -2, 3]), "weight -0.5"),
                (cut("odd_cycle", 0.5, &[4]), "out of range"),
            ],
        ),
        Case {
            problem: pinned(),
            steps: json!([{"expand": 2}, cut("odd_sum", 0.25, &[0, 1, -2])]),
            wrong: vec![],
        },
        Case {
            problem: pinned(),
            steps: json!([{"expand": 2}, cut("odd_cycle", 0.5, &[-1, 0, 2])]),
            wrong: vec![],
        },
        Case {
            problem: problem(Gset, "5 5|1 2 3|2 3 3|3 4 3|4 5 3|1 5 3"),
            steps: json!([{"expand": 2}, cut("odd_cycle", 1.5, &[1, -2, 3, -4, 5])]),
            wrong: vec![],
        },
        Case {
            // With a literal and its negation, or with one literal, the cuts say nothing.
            problem: problem(Wcnf, "4 1 0|5 -1 0|1 2 0"),
            steps: json!([{"expand": 1}, cut("odd_sum", 9.0, &[1, -1, 2]), cut("odd_cycle", 9.0, &[2])]),
            wrong: vec![],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}
