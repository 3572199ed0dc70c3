//! The provers' own proofs: on another processor, and damaged.

use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};
use squarecert::random::{Family, Recipe};
use squarecert::{Deadline, Goal, Limits, Method, Options, Problem, Proof, check, solve};
use squarecert_testkit::awkward_problem;
use squarecert_testkit::damage::{Verdict, assert_no_false_bound};

use crate::Folder;

#[test]
fn a_proof_from_one_processor_is_accepted_on_another() {
    let emulator = Command::new("qemu-x86_64").arg("-version").output();
    if emulator.is_err() || !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        return eprintln!("skipped: qemu-x86_64 is not installed, or this is no x86-64 Linux");
    }
    // Weights of 16 digits, so that the bound shows the last bits of the arithmetic.
    let pairs = (1..=12).flat_map(|a| (1..a).map(move |b| (a, b)));
    let edges: String =
        pairs.map(|(a, b)| format!("{a} {b} {:.16}\n", f64::from(a * a + 7 * b).sin())).collect();
    let folder = Folder::with("graph.gset", &format!("12 66\n{edges}"));
    let (here, there) = ("squarecert", "qemu-x86_64 -cpu Nehalem $(command -v squarecert)");
    for (maker, checker, degree) in [(here, there, 2), (there, here, 2), (here, there, 4)] {
        let made =
            folder.shell(&format!("{maker} bound graph.gset --degree {degree} --exact --proof proof.json"));
        made.exits(0);
        let proof = folder.read("proof.json");
        assert!(proof.contains(if degree == 2 { "cholesky" } else { "gram" }), "{proof}");
        let bound = |program| folder.shell(&format!("{program} check graph.gset proof.json")).exits(0).stdout;
        assert_eq!(bound(checker), bound(maker));
    }
}

/// Small problems, each with the steps of several methods.
fn corpus() -> Vec<(Problem, Value)> {
    let methods = [
        Method::Auto,
        Method::Textbook,
        Method::Spectral { level: None },
        Method::Spectral { level: Some(3) },
        Method::Sos { degree: Some(2) },
        Method::Sos { degree: Some(4) },
        Method::Gauss,
    ];
    // Planted instances make the bounds tight, so that the least gain from a fault shows.
    let planted =
        [(Family::Xor, 2), (Family::Xor, 3), (Family::Xor, 4), (Family::Sat, 3)].map(|(family, arity)| {
            Recipe { planted: Some(0.05), ..Recipe::new(family, arity, 7, 150) }.generate().unwrap().problem
        });
    let problems = planted.into_iter().chain((0..24).map(|seed| awkward_problem(seed, 7, 4)));
    let mut corpus = vec![];
    for (index, problem) in problems.map(Arc::new).enumerate() {
        for method in methods {
            let goal = if index > 4 && index % 3 == 0 { Goal::Refute } else { Goal::Optimise };
            let options = Options { method, goal, ..Options::default() };
            if let Ok(outcome) = solve(problem.clone(), &options, &Deadline::after(5.0), &mut |_| {}) {
                corpus.push(((*problem).clone(), json!(outcome.verified.proof().steps().unwrap())));
            }
        }
    }
    corpus
}

#[test]
fn no_damage_gives_a_false_bound_or_a_panic() {
    let limits = Limits { memory: 64 << 20, ..Limits::default() };
    let rejecting = assert_no_false_bound(&corpus(), 150, |problem, steps| {
        let Ok(steps) = serde_json::from_value::<Vec<squarecert_proof::Step>>(steps.clone()) else {
            return Verdict::Unreadable;
        };
        match check(problem, &Proof::new(Some(problem.value(-i128::MAX)), steps), &limits) {
            Ok(verified) => Verdict::Proved(verified.least_cost()),
            Err(rejection) => Verdict::Rejected(rejection.rule),
        }
    });
    assert!(["spectral", "gram", "parity"].iter().all(|rule| rejecting.contains(rule)), "{rejecting:?}");
}
