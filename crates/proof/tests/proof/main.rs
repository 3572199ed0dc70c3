//! The checker from outside: proofs to accept and to reject for each rule, and damaged proofs against brute
//! force.

mod blocks;
mod conclusions;
mod damage;
mod documents;
mod limits;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod processors;
mod rules;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use squarecert_formats::{Format, Input};
use squarecert_model::Problem;
use squarecert_proof::{Limits, Proof, Rejection, Verified, check};
use squarecert_testkit::damage::NAN;

/// Reads a file in which `|` ends a line.
fn problem(format: Format, text: &str) -> Problem {
    let bytes = text.replace('|', "\n").into_bytes();
    squarecert_formats::read(Input::new("test", std::io::Cursor::new(bytes)).unwrap(), Some(format))
        .unwrap()
        .problem
}

/// `None` if the steps do not parse.
fn proof(steps: &Value, bound: Value) -> Option<Proof> {
    proof_of_version(2, steps, bound)
}

fn proof_of_version(version: u32, steps: &Value, bound: Value) -> Option<Proof> {
    let document = json!({"format": "squarecert-proof", "version": version, "bound": bound, "steps": steps});
    Proof::from_json(document.to_string().as_bytes()).ok().filter(|proof| proof.steps().is_ok())
}

/// The least cost that the steps prove, or `None` for infeasibility, whatever the proof claims.
fn replay(problem: &Problem, proof: &Proof, limits: &Limits) -> Result<Option<i128>, Rejection> {
    let mut proof = proof.clone();
    proof.bound = Some(problem.value(-i128::MAX));
    Ok(check(problem, &proof, limits)?.least_cost())
}

fn least_cost(problem: &Problem, steps: &Value) -> Result<Option<i128>, Rejection> {
    replay(problem, &proof(steps, Value::Null).unwrap(), &Limits::default())
}

fn case_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/proof/cases").join(name)
}

fn stored_problem(name: &str) -> Problem {
    squarecert_formats::read_path(case_file(name), None).unwrap().problem
}

fn stored_proof(name: &str) -> Proof {
    Proof::from_json(&std::fs::read(case_file(name)).unwrap()).unwrap()
}

/// Checks a proof in `cases/`.
fn stored(problem: &str, proof: &str) -> Result<Verified, Rejection> {
    check(&stored_problem(problem), &stored_proof(proof), &Limits::default())
}

/// Runs the calling test again in a new process, through `launcher` if that is not empty. There, its first
/// call of this function does the `work` on the argument, and ends the process.
#[cfg(target_os = "linux")]
fn in_child(launcher: &[&str], test: &str, argument: &str, work: impl FnOnce(&str) -> Value) -> Value {
    const ARGUMENT: &str = "SQUARECERT_TEST_CHILD";
    if let Ok(argument) = std::env::var(ARGUMENT) {
        eprintln!("{}", work(&argument));
        std::process::exit(0);
    }
    let binary = std::env::current_exe().unwrap();
    let words = [launcher, &[binary.to_str().unwrap(), test, "--exact", "--nocapture"]].concat();
    let mut command = std::process::Command::new(words[0]);
    let ran =
        command.args(&words[1..]).env(ARGUMENT, argument).env("RAYON_NUM_THREADS", "2").output().unwrap();
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.success(), "{said}");
    serde_json::from_str(said.lines().last().unwrap()).unwrap()
}
