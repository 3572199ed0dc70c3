//! Real proofs, damaged at random or replayed on another problem, never prove more than brute force allows.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use squarecert_linalg::Deadline;
use squarecert_model::random::{Family, Recipe};
use squarecert_model::{Problem, Weight};
use squarecert_proof::Limits;
use squarecert_prove::{Goal, Method, Options, solve};
use squarecert_testkit::{awkward_problem, optimum, rng};

use crate::{NAN, proof, replay, rules};

const MUTANTS: usize = 150;

/// The provers' proofs for small problems, and those that are written out for each rule.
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
    let mut corpus: Vec<_> = rules::cases().map(|case| (case.problem, case.steps)).collect();
    for (index, problem) in
        planted.into_iter().chain((0..24).map(|seed| awkward_problem(seed, 7, 4))).enumerate()
    {
        for method in methods {
            let goal = if index > 4 && index % 3 == 0 { Goal::Refute } else { Goal::Optimise };
            let options = Options { method, goal, ..Options::default() };
            if let Ok(outcome) =
                solve(Arc::new(problem.clone()), &options, &Deadline::after(5.0), &mut |_| {})
            {
                corpus.push((problem.clone(), json!(outcome.verified.proof().steps().unwrap())));
            }
        }
    }
    corpus
}

/// Changes one place, chosen by a random walk down from the root.
fn mutate(value: &mut Value, rng: &mut impl Rng) {
    match value {
        Value::Object(fields) => {
            let chosen = rng.random_range(0..fields.len());
            mutate(fields.values_mut().nth(chosen).unwrap(), rng);
        }
        Value::Array(items) if !items.is_empty() => {
            let [a, b] = [(); 2].map(|()| rng.random_range(0..items.len()));
            match rng.random_range(0..24) {
                0 | 1 => drop(items.remove(a)),
                2 | 3 => items.insert(a, items[b].clone()),
                4 => items.swap(a, b),
                5 => *value = json!(NAN),
                _ => mutate(&mut items[a], rng),
            }
        }
        Value::Array(items) => items.push(json!(1)),
        Value::Number(number) => {
            *value = if let Some(integer) = number.as_i64() {
                let nearby = [
                    integer.wrapping_add(1),
                    integer.wrapping_sub(1),
                    integer.wrapping_neg(),
                    integer.wrapping_mul(2),
                ];
                json!([nearby, [0, 31, u32::MAX.into(), i64::MAX]].as_flattened().choose(rng))
            } else {
                let factors = [1.0 - 1e-6, 1.0 + 1e-6, 0.99, 0.5, 2.0, -1.0, 0.0, 1e-25, 1e25, 1e-300, 1e290];
                json!(number.as_f64().unwrap() * factors.choose(rng).unwrap())
            };
        }
        Value::Bool(truth) => *truth ^= true,
        Value::String(_) | Value::Null => {
            let filter = json!({"chebyshev": {"lo": -3.0, "hi": rng.random_range(0.0..1.0)}});
            let words = [
                json!("feasibility"),
                json!("sparse_cholesky"),
                json!({"pairs": {"pivots": []}}),
                json!(NAN),
                filter,
            ];
            *value = words.choose(rng).unwrap().clone();
        }
    }
}

/// The problem with one constraint made soft and weightless, or with one of its literals negated.
fn neighbour(problem: &Problem, rng: &mut impl Rng) -> Problem {
    let (mut other, changed) =
        (Problem::new(problem.sense()), rng.random_range(0..=problem.constraint_count()));
    other.declare_variables(problem.variables()).unwrap();
    for (index, constraint) in problem.constraints().enumerate() {
        let mut literals = constraint.literals.to_vec();
        let mut weight = if constraint.hard { Weight::Hard } else { Weight::Soft(constraint.weight.into()) };
        match literals.first_mut() {
            Some(first) if index == changed && rng.random() => *first = !*first,
            _ if index == changed => weight = Weight::Soft(0.into()),
            _ => {}
        }
        other.add(constraint.predicate.clone(), &literals, weight).unwrap();
    }
    other
}

#[test]
fn no_damage_gives_a_false_bound_or_a_panic() {
    let (corpus, rng) = (corpus(), &mut rng(1));
    let limits = Limits { memory: 64 << 20, ..Limits::default() };
    let (mut accepted, mut rejected_rules) = (0, BTreeSet::new());
    let mut judge = |problem: &Problem, truth: Option<i128>, steps: &Value| match proof(steps, Value::Null)
        .map(|proof| replay(problem, &proof, &limits))
    {
        Some(Ok(bound)) => {
            assert!(truth.is_none() || (bound.is_some() && bound <= truth), "{steps} on {problem:?}");
            accepted += 1;
        }
        Some(Err(rejection)) => drop(rejected_rules.insert(rejection.rule)),
        None => {}
    };
    for (problem, steps) in &corpus {
        let truth = optimum(problem);
        judge(problem, truth, steps);
        for _ in 0..MUTANTS {
            let mut damaged = steps.clone();
            (0..rng.random_range(1..=2)).for_each(|_| mutate(&mut damaged, rng));
            judge(problem, truth, &damaged);
        }
        for _ in 0..MUTANTS / 15 {
            for other in [neighbour(problem, rng), corpus.choose(rng).unwrap().0.clone()] {
                judge(&other, optimum(&other), steps);
            }
        }
    }
    // Damage must reach the arithmetic, and every rule that can refuse anything.
    assert!(accepted > 20 * corpus.len(), "{accepted} of {}", MUTANTS * corpus.len());
    let refusing =
        "enumerate fix gram infeasible majorant parity penalty resolution slack spectral split square";
    assert!(refusing.split(' ').all(|rule| rejected_rules.contains(rule)), "{rejected_rules:?}");
}
