//! Short proofs that ask for a great deal of memory are refused before it is allocated.

use serde_json::{Value, json};
use squarecert_formats::Format::{Cnf, Opb, Wcnf};
use squarecert_linalg::Deadline;
use squarecert_model::Problem;
use squarecert_proof::{Fault, Limits};

use crate::{problem, proof, replay};

fn fault(problem: &Problem, steps: Value, limits: &Limits) -> Fault {
    replay(problem, &proof(&steps, Value::Null).unwrap(), limits).unwrap_err().fault
}

fn assert_too_large(problem: &Problem, steps: Value) {
    let fault = fault(problem, steps, &Limits { memory: 16 << 20, ..Limits::default() });
    assert!(matches!(fault, Fault::Memory(_)), "{fault}");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(line).collect()
}

fn spectral(degree: usize, form: Value, rows: usize) -> Value {
    let layout = json!({"degrees": [degree], "unit": 1, "form": form});
    json!([{"expand": 0}, {"spectral": {"layout": layout, "weights": vec![1; rows], "lambda": 1, "test": "dense_cholesky"}}])
}

#[test]
fn large_matrices() {
    let path = problem(Wcnf, &lines(5_000, |v| format!("1 x {v} {} 0|", v + 1)));
    assert_too_large(&path, spectral(2, json!("bordered"), 5_001));
    assert_too_large(&path, spectral(2, json!({"kikuchi": {"level": 2, "pivots": []}}), 10_000));
    // Every two of these terms overlap, each time in a different product.
    let fan = problem(Wcnf, &lines(15_000, |v| format!("1 x {v} 15001 15002 0|")));
    assert_too_large(&fan, spectral(3, json!({"kikuchi": {"level": 2, "pivots": vec![1; 15_002]}}), 0));
}

#[test]
fn large_polynomials() {
    let long = problem(Wcnf, &format!("h {}0", lines(5_000, |v| format!("{v} "))));
    let singles =
        |range: std::ops::Range<u32>| range.map(|variable| json!([1, [variable]])).collect::<Value>();
    assert_too_large(&long, json!([{"square": [[1, singles(0..5_000)]]}]));
    assert_too_large(
        &long,
        json!([{"gram": {"basis": vec![[0]; 5_000], "columns": 1, "factor": vec![1; 5_000]}}]),
    );
    assert_too_large(&long, json!([{"slack": [{"constraint": 0, "linear": 0, "quadratic": 1}]}]));
    let numerators = json!({"by_degree": [0, 0, 0, 1]});
    assert_too_large(
        &long,
        json!([{"majorant": {"constraints": [0], "numerators": numerators, "denominator": 1}}]),
    );
    // Each of these steps would fit by itself.
    assert_too_large(
        &long,
        (0..10).map(|k| json!({"square": [[1, singles(500 * k..500 * k + 500)]]})).collect(),
    );

    let product = |first: usize| format!("+1 {}", lines(12, |v| format!("x{} ", first + v)));
    let products = problem(Opb, &format!("{} >= 1 ;", lines(20_000, product)));
    assert_too_large(&products, json!([{"slack": [{"constraint": 0, "linear": 1, "quadratic": 0}]}]));
}

#[test]
fn a_long_step_ends_at_the_deadline() {
    let wide = problem(Cnf, &format!("p cnf 30 1|{}0", lines(30, |v| format!("{v} "))));
    let endless = vec![json!({"enumerate": [(0..30).collect::<Vec<_>>()]}); 10_000];
    let limits = Limits { deadline: Deadline::after(0.05), ..Limits::default() };
    assert!(matches!(fault(&wide, endless.into(), &limits), Fault::Stopped(_)));
}
