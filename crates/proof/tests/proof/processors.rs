//! The checker on an emulated processor that has neither AVX nor FMA.

use std::process::Command;

use rand::Rng;
use serde_json::{Value, json};
use squarecert_model::{Problem, Sense};
use squarecert_testkit::rng;

use crate::{in_child, least_cost, stored};

const OLD_PROCESSOR: [&str; 3] = ["qemu-x86_64", "-cpu", "Nehalem"];

/// What `work` gives there, or `None` without the emulator.
fn emulated(test: &str, work: fn() -> Value) -> Option<Value> {
    if Command::new(OLD_PROCESSOR[0]).arg("-version").output().is_err() {
        eprintln!("skipped: {} is not installed", OLD_PROCESSOR[0]);
        return None;
    }
    Some(in_child(&OLD_PROCESSOR, &format!("processors::{test}"), "", |_| {
        assert!(!is_x86_feature_detected!("avx") && !is_x86_feature_detected!("fma"));
        work()
    }))
}

/// The bounds of each step that multiplies matrices, with weights so large that every last bit shows.
fn bounds() -> Value {
    let (rng, rows) = (&mut rng(1), 60);
    let mut graph = Problem::new(Sense::Max);
    for (a, b) in (0..rows).flat_map(|a| (0..a).map(move |b| (a, b))) {
        graph.add_edge(a, b, rng.random_range(-1i128 << 80..1 << 80).into()).unwrap();
    }
    let spectral = |test: Value| {
        let layout = json!({"degrees": [2], "unit": 2f64.powi(80), "form": "bordered"});
        json!({"spectral": {"layout": layout, "weights": vec![1; rows as usize], "lambda": 3.1, "test": test}})
    };
    let factor: Vec<f32> = (0..rows * (rows + 1) / 2).map(|_| rng.random_range(-1e11..1e11)).collect();
    let basis: Vec<_> = (0..rows).map(|variable| [variable]).collect();
    let steps = [
        json!({"gram": {"basis": basis, "columns": rows, "factor": factor}}),
        spectral(json!("dense_cholesky")),
        spectral(json!("sparse_cholesky")),
        spectral(json!({"chebyshev": {"lo": -3, "hi": 3}})),
    ];
    let bound =
        |step: &Value| least_cost(&graph, &json!([{"expand": 2}, step])).unwrap().unwrap().to_string();
    steps.iter().map(bound).collect()
}

#[test]
fn every_digit_of_a_bound_is_the_same() {
    if let Some(there) = emulated("every_digit_of_a_bound_is_the_same", bounds) {
        assert_eq!(there, bounds());
    }
}

#[test]
fn a_stored_proof_is_accepted_there_too() {
    let accepted = || json!(stored("other_cpu.gset", "other_cpu.json").is_ok());
    if let Some(there) = emulated("a_stored_proof_is_accepted_there_too", accepted) {
        assert_eq!(there, true);
    }
}
