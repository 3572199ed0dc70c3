//! The rule `gram`.

use serde_json::{Value, json};
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases, assert_true_within, on_triangle};
use crate::{NAN, problem};

fn gram(basis: Value, columns: usize, factor: Value) -> Value {
    json!({"gram": {"basis": basis, "columns": columns, "factor": factor}})
}

pub fn cases() -> Vec<Case> {
    let singles = || json!([[0], [1], [2]]);
    vec![on_triangle(
        gram(singles(), 1, json!([0.5, 0.5, 0.5])),
        vec![
            (gram(singles(), 1, json!([0.5, 0.5])), "instead of 3"),
            (gram(singles(), 0, json!([])), "do not fit"),
            (gram(json!([[3]]), 1, json!([1])), "no variable 3"),
            (gram(json!([[0]]), 1, json!(NAN)), "not finite"),
        ],
    )]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn what_the_product_loses_is_paid_for() {
    // Three rows add up to zero, so the squares do. The first one's own product loses its small entries.
    let (columns, large, small) = (400, 2f32.powi(30), 8.0);
    let row =
        |first: f32, others: f32| (0..columns).map(move |column| if column == 0 { first } else { others });
    let zeros = std::iter::repeat_n(0.0, columns * (columns + 1) / 2);
    let factor = zeros.chain(row(large, small)).chain(row(-large, 0.0)).chain(row(0.0, -small));
    let step = gram(json!(vec![[0]; columns + 3]), columns, factor.collect());
    let problem = problem(Wcnf, &format!("1 1 0|{} 2 0", 1u64 << 50));
    assert_true_within(&problem, &json!([step]), 1 << 20);
}
