//! Short proofs that ask for a great deal of memory are refused before it is allocated.

use serde_json::{Value, json};
use squarecert_formats::Format::{Cnf, Opb, Wcnf};
use squarecert_linalg::Deadline;
use squarecert_model::Problem;
use squarecert_proof::{Fault, Limits, Proof};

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

#[test]
fn numbers_that_could_overflow_are_refused() {
    // A weight of 2⁵⁶ is 2¹²⁵ ticks here, the most that anything may be.
    let small = problem(Wcnf, "1 x 1 2 0|1 x 1 -2 0|1 1 0|1 x 1 3 0|1 x 1 4 0");
    let (huge, most) = (1u128 << 125, 1u64 << 56);
    let slack = format!(r#"{{"constraint": 2, "linear": {}, "quadratic": 0}}"#, most / 16 * 3);
    let lowered = format!(r#"{{"penalty": [-{most}, -{most}, -{}, 1, 1]}}"#, most / 8 * 7);
    let star = format!(r#"{{"square": [[{}, [[1, [0]], [1, [1]], [1, [2]], [1, [3]]]]]}}"#, most / 20);
    for steps in [
        format!(r#"{{"cutoff": {huge}}}"#),
        format!(
            r#"{{"define": [{{"sum": {{"terms": [[{0}, [1]], [{0}, [2]]], "least": -{0}}}}}]}}"#,
            i128::MAX
        ),
        format!(r#"{lowered}, {{"slack": [{slack}]}}"#),
        format!(r#"{lowered}, {{"xor": [{{"constraints": [0], "literals": [1, 2], "weight": 9}}]}}"#),
        format!(r#"{lowered}, {{"enumerate": [[0, 1]]}}"#),
        format!(r#"{star}, {{"eliminate": [0]}}"#),
    ] {
        let document =
            format!(r#"{{"format": "squarecert-proof", "version": 2, "bound": 0, "steps": [{steps}]}}"#);
        let proof = Proof::from_json(document.as_bytes()).unwrap();
        let rejection = replay(&small, &proof, &Limits::default()).unwrap_err();
        assert!(
            rejection.rule != "conclusion" && rejection.to_string().contains("too large"),
            "{steps}: {rejection}"
        );
    }
}

#[test]
fn polynomials_and_matrices_past_the_documented_sizes_are_refused() {
    let reason = |problem: &Problem, steps| {
        fault(problem, steps, &Limits { memory: u64::MAX, ..Limits::default() }).to_string()
    };
    let long = problem(Wcnf, &format!("1 {}0", lines(150, |v| format!("{v} "))));
    let majorant = json!({"constraints": [0], "numerators": {"by_degree": vec![0; 13]}, "denominator": 1});
    assert!(reason(&long, json!([{"majorant": majorant}])).contains("too many terms"));
    let path = problem(Wcnf, &lines(5_000, |v| format!("1 x {v} {} 0|", v + 1)));
    assert!(
        reason(&path, spectral(2, json!({"kikuchi": {"level": 12, "pivots": []}}), 0))
            .contains("too many sets")
    );
    let fan = problem(Wcnf, &lines(24_000, |v| format!("1 x 1 2 {} 0|", v + 2)));
    let squared = json!({"kikuchi": {"level": 2, "pivots": vec![1; 24_002]}});
    assert!(reason(&fan, spectral(3, squared, 0)).contains("too many odd terms overlap"));
}
