//! What the randomized test allows for its own rounding, and how tests share their chance of error.

use serde_json::{Value, json};
use squarecert_formats::Format::Wcnf;
use squarecert_model::Problem;
use squarecert_proof::{Assurance, Limits, check};

use super::block;
use crate::{least_cost, problem, proof};

/// The cross terms of the pivots 5 and 6 cancel, so every computed product with the matrix is zero. That
/// takes the coins out of the verdict, which is left to the bound on rounding errors.
const CANCELLING: &str = "A x 5 1 2 0|A x 5 3 4 0|A x 6 1 2 0|A x -6 3 4 0";

fn cancelling(more: &str) -> Problem {
    problem(Wcnf, &format!("{}|{more}", CANCELLING.replace('A', &(6u64 << 60).to_string())))
}

fn filter(lambda: f64) -> Value {
    let form = json!({"kikuchi": {"level": 2, "pivots": vec![1; 6]}});
    let layout = json!({"degrees": [3, 4], "unit": 2f64.powi(60), "form": form});
    let test = json!({"chebyshev": {"lo": -1e-25, "hi": 1e-25}});
    json!([{"expand": 0}, {"spectral": {"layout": layout, "weights": [1, 1, 1, 1], "lambda": lambda, "test": test}}])
}

/// A `λ` that the first test of a check accepts, and no later one.
fn barely_enough() -> f64 {
    let ladder = std::iter::successors(Some(1e-14), |lambda| Some(lambda * 1.04));
    let least = ladder.take(200).position(|lambda| least_cost(&cancelling(""), &filter(lambda)).is_ok());
    assert!(least > Some(0));
    1e-14 * 1.04f64.powi(least.unwrap() as i32 + 1)
}

fn split(first: Value, second: Value) -> Value {
    let on_sum = json!({"split": {"sum": {"terms": [[1, [1]]], "least": 1}}});
    block(on_sum, [first, second])
}

#[test]
fn an_eigenvalue_that_rounding_hides_is_not_overlooked() {
    // The quartic term gives eigenvalues near 10⁻¹⁹, and is lost in sums with the cross terms.
    let (problem, mut steps) = (cancelling("1 x 1 2 3 4 0"), filter(1e-24));
    steps[1]["spectral"]["weights"] = json!(vec![1; 6]);
    let rejection = least_cost(&problem, &steps).unwrap_err();
    assert!(rejection.to_string().contains("rounding errors"), "{rejection}");
}

#[test]
fn the_cases_of_a_split_share_one_chance_of_error() {
    let (problem, lambda) = (cancelling(""), barely_enough());
    let accepted = |steps: Value| least_cost(&problem, &steps).is_ok();
    assert!(accepted(split(json!([]), filter(lambda))));
    assert!(!accepted(split(filter(lambda), filter(lambda))));
    assert!(accepted(split(filter(1.2 * lambda), filter(1.2 * lambda))));
}

#[test]
fn one_randomized_case_makes_a_split_randomized() {
    let assurance = |steps: Value, exact| {
        let limits = Limits { exact, ..Limits::default() };
        let verified = check(&cancelling(""), &proof(&steps, json!(-1e30)).unwrap(), &limits);
        verified.ok().map(|verified| verified.assurance())
    };
    let (none, coins) = (|| json!([]), || filter(1.0));
    assert_eq!(assurance(split(none(), none()), true), Some(Assurance::Exact));
    for steps in [split(coins(), none()), split(none(), split(none(), coins()))] {
        assert_eq!(assurance(steps.clone(), false), Some(Assurance::Randomized));
        assert_eq!(assurance(steps, true), None);
    }
}

#[test]
fn lemmas_and_parts_hand_on_their_assurance_and_their_count_of_tests() {
    let (problem, lambda) = (cancelling(""), barely_enough());
    let part = json!({"parts": {"sets": [[0, 1, 2, 3, 4, 5]], "bits": 0}});
    for opening in [json!("lemma"), part] {
        let once = block(opening.clone(), [filter(lambda)]);
        let verified = check(&problem, &proof(&once, json!(-1e30)).unwrap(), &Limits::default());
        assert_eq!(verified.unwrap().assurance(), Assurance::Randomized);
        let twice =
            [block(json!("lemma"), [filter(lambda)]), once].map(|steps| steps.as_array().unwrap().clone());
        assert!(least_cost(&problem, &twice.concat().into()).is_err());
    }
}

#[test]
fn the_least_lambda_is_where_the_documented_errors_reach_delta() {
    // Each row has two entries of 2·s/4 over a weight of 3, and the first step ends the test.
    let (slope, absolute_norm, operations) = (1e25, 2.0 * 0.5 / 3.0, 2.0 + 8.0);
    let delta = 0.99 * 2f64.powf(-41.0 / 8.0) / 2f64.sqrt();
    let error = 2.0 * slope * operations * f64::EPSILON * absolute_norm * 4f64.sqrt();
    let least = error / delta / (2.0 * slope);
    let accepted = |factor: f64| {
        let mut steps = filter(factor * least);
        steps[1]["spectral"]["weights"] = json!([3, 3, 3, 3]);
        least_cost(&cancelling(""), &steps).is_ok()
    };
    assert_eq!([0.999, 1.001].map(accepted), [false, true]);
}
