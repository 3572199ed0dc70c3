//! The checker from outside: proofs to accept and to reject for each rule, and damaged proofs against brute
//! force.

mod eigenvalues;
mod limits;
mod mutation;
mod rules;

use serde_json::{Value, json};
use squarecert_formats::{Format, Input};
use squarecert_model::Problem;
use squarecert_proof::{Limits, Proof, Rejection, Replay};

/// Reads a file in which `|` ends a line.
fn problem(format: Format, text: &str) -> Problem {
    let bytes = text.replace('|', "\n").into_bytes();
    squarecert_formats::read(Input::new("test", std::io::Cursor::new(bytes)).unwrap(), Some(format))
        .unwrap()
        .problem
}

/// `None` if the steps do not parse.
fn proof(steps: &Value, bound: Value) -> Option<Proof> {
    let document = json!({"format": "squarecert-proof", "version": 1, "bound": bound, "steps": steps});
    Proof::from_json(document.to_string().as_bytes()).ok().filter(|proof| proof.steps().is_ok())
}

/// The least cost that the steps prove, or `None` for infeasibility.
fn replay(problem: &Problem, proof: &Proof, limits: &Limits) -> Result<Option<i128>, Rejection> {
    Ok(Replay::new(problem, limits.clone()).apply_all(&proof.steps().unwrap())?.conclude()?.least_cost())
}

fn least_cost(problem: &Problem, steps: &Value) -> Result<Option<i128>, Rejection> {
    replay(problem, &proof(steps, Value::Null).unwrap(), &Limits::default())
}

/// One NaN, which JSON can only carry in base64.
const NAN: &str = "AADAfw==";
