//! The rule `square`.

use serde_json::json;
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases, assert_true_within, on_triangle};
use crate::{least_cost, problem};

pub fn cases() -> Vec<Case> {
    let square = |weight: f64, last: u32| json!({"square": [[weight, [[1, [0]], [1, [1]], [1, [last]]]]]});
    vec![on_triangle(
        square(0.25, 2),
        vec![
            (square(-0.25, 2), "weight -0.25"),
            (square(1e300, 2), "too large"),
            (square(0.25, 3), "no variable 3"),
        ],
    )]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn only_an_odd_polynomial_is_at_least_one() {
    let edge = problem(Wcnf, "4 x 1 2 0");
    for terms in
        [json!([[1, [0]], [1, [1]]]), json!([[3, [0]], [1, [1]], [-2, [0]]]), json!([[2, [0]], [1, [1]]])]
    {
        assert_true_within(&edge, &json!([{"expand": 2}, {"square": [[1, terms]]}]), 8);
    }
}

#[test]
fn an_odd_square_gives_back_its_weight_and_an_even_one_nothing() {
    let constants = problem(Wcnf, "100 1 0|100 -1 0|1 2 0");
    let bound = |terms: [i32; 3]| {
        least_cost(&constants, &json!([{"expand": 1}, {"square": [[5, terms.map(|c| json!([c, []]))]]}]))
    };
    assert_eq!(
        [[3, 0, 0], [1, 1, 1], [1, 1, 0], [2, 2, -2]].map(bound),
        [60, 60, 80, 80].map(|cost| Ok(Some(cost)))
    );
}
