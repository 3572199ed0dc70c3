//! For each rule: proofs of the exact optimum, changes to their last step that must be refused, and a test for
//! each allowance for rounding.

mod cutoff;
mod cuts;
mod define;
mod derive;
mod eigenvalues;
mod eliminate;
mod enumerate;
mod expand;
mod fix;
mod gram;
mod learn;
mod lemma;
mod majorant;
mod parity;
mod parts;
mod penalty;
mod product;
mod randomized;
mod resolution;
mod slack;
mod spectral;
mod split;
mod square;
mod substitute;
mod xor;

use serde_json::{Value, json};
use squarecert_formats::Format::Gset;
use squarecert_model::Problem;
use squarecert_testkit::optimum;

use crate::{least_cost, problem};

pub struct Case {
    pub problem: Problem,
    pub steps: Value,
    /// Steps to put in the place of the last one, each with part of the reason for its rejection.
    wrong: Vec<(Value, &'static str)>,
}

pub fn cases() -> impl Iterator<Item = Case> {
    let rules = [
        cutoff::cases,
        cuts::cases,
        define::cases,
        derive::cases,
        eliminate::cases,
        learn::cases,
        lemma::cases,
        parts::cases,
        product::cases,
        substitute::cases,
        xor::cases,
        enumerate::cases,
        expand::cases,
        fix::cases,
        gram::cases,
        majorant::cases,
        parity::cases,
        penalty::cases,
        resolution::cases,
        slack::cases,
        spectral::cases,
        split::cases,
        square::cases,
    ];
    rules.into_iter().flat_map(|cases| cases())
}

fn assert_cases(cases: Vec<Case>) {
    for Case { problem, mut steps, wrong } in cases {
        assert_eq!(least_cost(&problem, &steps), Ok(optimum(&problem)), "{steps}");
        let count = steps.as_array().unwrap().len();
        for (step, reason) in wrong {
            steps[count - 1] = step;
            let rejection = least_cost(&problem, &steps).expect_err(&steps.to_string());
            assert!(
                rejection.step >= count && rejection.to_string().contains(reason),
                "{steps}: {rejection}"
            );
        }
    }
}

/// The steps are accepted, and prove the optimum but for at most `loss`.
#[track_caller]
fn assert_true_within(problem: &Problem, steps: &Value, loss: i128) {
    let (bound, truth) = (least_cost(problem, steps).unwrap(), optimum(problem).unwrap());
    assert!(bound.is_some_and(|bound| (truth - loss..=truth).contains(&bound)), "{bound:?} for {truth}");
}

/// The flat list of a block with these cases.
pub fn block<const CASES: usize>(opening: Value, cases: [Value; CASES]) -> Value {
    let cases = cases.map(|case| case.as_array().unwrap().clone());
    [vec![opening], cases.join(&json!("next")), vec![json!("end")]].concat().into()
}

#[track_caller]
fn assert_rejected(problem: &Problem, steps: Value, reason: &str) {
    let rejection = least_cost(problem, &steps).expect_err(&steps.to_string());
    assert!(rejection.to_string().contains(reason), "{steps}: {rejection}");
}

pub fn triangle() -> Problem {
    problem(Gset, "3 3|1 2 1|2 3 1|1 3 1")
}

/// A step that bounds the triangle's polynomial.
fn on_triangle(step: Value, wrong: Vec<(Value, &'static str)>) -> Case {
    Case { problem: triangle(), steps: json!([{"expand": 2}, step]), wrong }
}
