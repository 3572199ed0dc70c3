//! Claims about matrices whose top eigenvalue is known in closed form, and whose top eigenvector is hard to
//! see.

use serde_json::{Value, json};
use squarecert_model::{Problem, Sense};
use squarecert_proof::{Assurance, Limits, check};

use crate::{least_cost, proof};

const RING: u32 = 400;

/// An even ring with edges of weight 1,000, whose matrix has the spectrum [−500, 500], and more edges.
fn ring_with(edges: &[(u32, u32, i128)]) -> Problem {
    let mut problem = Problem::new(Sense::Max);
    let ring = (0..RING).map(|vertex| (vertex, (vertex + 1) % RING, 1_000));
    ring.chain(edges.iter().copied())
        .for_each(|(a, b, weight)| problem.add_edge(a, b, weight.into()).unwrap());
    problem
}

fn steps(problem: &Problem, lambda: f64, test: Value) -> Value {
    let layout = json!({"degrees": [2], "unit": 1, "form": "bordered"});
    let weights = vec![1; problem.variables()];
    json!([{"expand": 2}, {"spectral": {"layout": layout, "weights": weights, "lambda": lambda, "test": test}}])
}

/// Every test accepts a millionth above `top`, and none a millionth below, whatever interval is suggested.
fn assert_top_eigenvalue(problem: &Problem, top: f64) {
    let accepted = |lambda: f64, test: Value| least_cost(problem, &steps(problem, lambda, test)).is_ok();
    let chebyshev = |lo: f64, hi: f64| json!({"chebyshev": {"lo": lo, "hi": hi}});
    let (above, below) = (top * (1.0 + 1e-6), top * (1.0 - 1e-6));
    for test in [json!("dense_cholesky"), json!("sparse_cholesky"), chebyshev(-top, top)] {
        assert!(accepted(above, test.clone()), "{test}");
        assert!(!accepted(below, test.clone()), "{test}");
    }
    for lo in [-3.0 * top, -top, 0.0, 0.9 * top] {
        for margin in [1e-6, 1e-4, 0.05] {
            assert!(!accepted(below, chebyshev(lo, below * (1.0 - margin))), "{lo} {margin}");
        }
    }
}

#[test]
fn an_eigenvector_spread_over_every_row() {
    assert_top_eigenvalue(&ring_with(&[]), 500.0);
}

#[test]
fn an_eigenvector_hidden_in_one_edge() {
    // It is (1, −1) on two rows, and so orthogonal to half of all sign vectors.
    assert_top_eigenvalue(&ring_with(&[(RING, RING + 1, 2_001)]), 500.25);
}

#[test]
fn a_sparse_eigenvector_inside_a_connected_graph() {
    // Twins with the same neighbour: their difference is an eigenvector that the rest of the graph never
    // excites.
    let twins = [(RING, RING + 1, 2_400), (0, RING, 10), (0, RING + 1, 10)];
    let problem = ring_with(&twins);
    let chebyshev = json!({"chebyshev": {"lo": -601.0, "hi": 501.0}});
    assert!(least_cost(&problem, &steps(&problem, 599.999, chebyshev)).is_err());
    assert!(least_cost(&problem, &steps(&problem, 599.999, json!("sparse_cholesky"))).is_err());
    assert!(least_cost(&problem, &steps(&problem, 600.001, json!("sparse_cholesky"))).is_ok());
}

#[test]
fn the_assurance_names_the_test_and_an_exact_check_refuses_coins() {
    let problem = ring_with(&[]);
    let assurance = |test: Value, exact| {
        let proof = proof(&steps(&problem, 501.0, test), json!(401_000)).unwrap();
        check(&problem, &proof, &Limits { exact, ..Limits::default() })
            .map(|verified| verified.assurance())
            .ok()
    };
    let chebyshev = json!({"chebyshev": {"lo": -500, "hi": 500}});
    assert_eq!(assurance(json!("sparse_cholesky"), true), Some(Assurance::Exact));
    assert_eq!(assurance(chebyshev.clone(), false), Some(Assurance::Randomized));
    assert_eq!(assurance(chebyshev, true), None);
}
