//! The rule `spectral`.

use serde_json::{Value, json};
use squarecert_formats::Format::Wcnf;
use squarecert_model::Problem;

use super::{Case, assert_cases, on_triangle, triangle};
use crate::{least_cost, problem, stored};

pub fn cases() -> Vec<Case> {
    let spectral = |form: Value, weights: Value, lambda: f64, test: Value| {
        let layout = json!({"degrees": [2], "unit": 1, "form": form});
        json!({"spectral": {"layout": layout, "weights": weights, "lambda": lambda, "test": test}})
    };
    let (ones, dense) = (|| json!([1, 1, 1]), || json!("dense_cholesky"));
    let chebyshev = |lo: f64, hi: f64| json!({"chebyshev": {"lo": lo, "hi": hi}});
    let bordered = |weights, lambda, test| spectral(json!("bordered"), weights, lambda, test);
    let kikuchi = |level: usize, pivots: Value| json!({"kikuchi": {"level": level, "pivots": pivots}});
    let pairs = || json!({"pairs": {"pivots": []}});
    // The triangle's matrix has the eigenvalues −1/2, 1/4 and 1/4 in every form.
    vec![
        on_triangle(
            bordered(ones(), 0.26, dense()),
            vec![
                (bordered(ones(), 0.24, dense()), "not positive definite"),
                (bordered(ones(), 0.24, json!("sparse_cholesky")), "not positive definite"),
                (bordered(json!([1, 1]), 0.26, dense()), "2 weights for 3 rows"),
                (bordered(json!([1, 1, -1]), 0.26, dense()), "weight is out of range"),
                (bordered(json!("AADAfwAAwH8AAMB/"), 0.26, dense()), "weight is out of range"),
                (bordered(ones(), -1.0, dense()), "lambda is out of range"),
            ],
        ),
        on_triangle(
            spectral(kikuchi(2, json!([])), ones(), 0.26, json!("sparse_cholesky")),
            vec![
                (spectral(kikuchi(3, json!([])), ones(), 0.26, dense()), "does not fit"),
                (spectral(kikuchi(0, json!([])), ones(), 0.26, dense()), "level must be"),
                (spectral(kikuchi(2, json!([1])), ones(), 0.26, dense()), "1 pivots for 3"),
                (spectral(kikuchi(2, json!([1, 1, -1])), ones(), 0.26, dense()), "pivot is out of range"),
            ],
        ),
        on_triangle(
            spectral(pairs(), ones(), 0.26, chebyshev(-0.5, 0.25)),
            vec![
                (spectral(pairs(), ones(), 0.26, dense()), "cannot be factored"),
                (spectral(pairs(), ones(), 0.24, chebyshev(-0.5, 0.23)), "eigenvalue"),
                (spectral(pairs(), ones(), 0.24, chebyshev(-0.5, 0.25)), "lo < hi < lambda"),
                (spectral(pairs(), ones(), 0.26, chebyshev(0.25, -0.5)), "lo < hi < lambda"),
                (spectral(pairs(), ones(), 0.26, chebyshev(-1e20, 0.25)), "too close"),
            ],
        ),
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn entries_that_underflow_are_paid_for() {
    assert!(stored("false_underflow.wcnf", "false_underflow.json").is_err());
}

#[test]
fn too_few_weights_are_noticed_before_the_matrix_is_built() {
    let rejection = stored("slow.wcnf", "slow.json").unwrap_err();
    assert!(rejection.to_string().contains("0 weights for at least 4992288 rows"), "{rejection}");
}

#[test]
fn a_layout_must_give_a_matrix() {
    let reason = |problem: &Problem, degree: usize, unit: f64, form: Value| {
        let layout = json!({"degrees": [degree], "unit": unit, "form": form});
        let step = json!({"layout": layout, "weights": [1, 1, 1], "lambda": 1, "test": "dense_cholesky"});
        least_cost(problem, &json!([{"expand": 2}, {"spectral": step}])).unwrap_err().to_string()
    };
    let (bordered, pairs) = (|| json!("bordered"), || json!({"pairs": {"pivots": []}}));
    let xor = |literals: &str| problem(Wcnf, &format!("1 x {literals} 0"));
    let squared = json!({"kikuchi": {"level": 2, "pivots": [1, 1, 1, 1, 1, 1]}});
    for (reason, part) in [
        (reason(&triangle(), 3, 1.0, bordered()), "degree must be"),
        (reason(&xor("1 2 3 4 5 6 7 8 9 10 11 12 13"), 13, 1.0, bordered()), "degree must be"),
        (reason(&triangle(), 2, -1.0, bordered()), "unit is out of range"),
        (reason(&triangle(), 2, 1e-16, bordered()), "unit is too small"),
        (reason(&xor("1 2"), 2, 1.0, pairs()), "pairs form needs"),
        (reason(&xor("1 2 3"), 3, 1.0, pairs()), "pairs form needs"),
        (reason(&xor("1 2 3 4 5"), 5, 1.0, pairs()), "pairs form needs"),
        (reason(&xor("1 2 3 0|1 x 4 5 6"), 3, 1.0, squared), "for 0 rows"),
    ] {
        assert!(reason.contains(part), "{reason}");
    }
}

#[test]
fn every_test_charges_lambda_times_the_trace() {
    let heavy = problem(Wcnf, "1000 x 1 2 0|1000 x 2 3 0|1000 x 1 3 0|1 4 0");
    for test in
        [json!("dense_cholesky"), json!("sparse_cholesky"), json!({"chebyshev": {"lo": -26, "hi": 13}})]
    {
        let layout = json!({"degrees": [2], "unit": 5, "form": "bordered"});
        let step = json!({"spectral": {"layout": layout, "weights": [4, 4, 4], "lambda": 14, "test": test}});
        assert_eq!(least_cost(&heavy, &json!([{"expand": 2}, step])), Ok(Some(1_500 - 5 * 14 * 12)));
    }
}
