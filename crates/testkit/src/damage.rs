//! Real proofs, damaged at random or replayed on another problem, must never prove more than brute force
//! allows.

use std::collections::BTreeSet;

use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use squarecert_model::{Problem, Weight};

use crate::{optimum, rng};

/// One NaN, which a proof's JSON can only carry in base64.
pub const NAN: &str = "AADAfw==";

/// What a checker makes of some steps.
pub enum Verdict {
    /// They do not parse.
    Unreadable,
    /// A step with this rule is wrong.
    Rejected(&'static str),
    /// They prove this least cost, or infeasibility.
    Proved(Option<i128>),
}

/// Checks so many damaged copies of each list of steps, and panics at a false bound. Returns the rules that
/// rejected something.
pub fn assert_no_false_bound(
    corpus: &[(Problem, Value)],
    copies: usize,
    check: impl Fn(&Problem, &Value) -> Verdict,
) -> BTreeSet<&'static str> {
    let (rng, mut accepted, mut rejecting) = (&mut rng(1), 0, BTreeSet::new());
    let mut judge = |problem: &Problem, truth: Option<i128>, steps: &Value| match check(problem, steps) {
        Verdict::Proved(bound) => {
            assert!(truth.is_none() || (bound.is_some() && bound <= truth), "{steps} on {problem:?}");
            accepted += 1;
        }
        Verdict::Rejected(rule) => drop(rejecting.insert(rule)),
        Verdict::Unreadable => {}
    };
    for (problem, steps) in corpus {
        let truth = optimum(problem);
        judge(problem, truth, steps);
        for _ in 0..copies {
            let mut damaged = steps.clone();
            (0..rng.random_range(1..=2)).for_each(|_| mutate(&mut damaged, rng));
            judge(problem, truth, &damaged);
        }
        for _ in 0..copies / 15 {
            for other in [neighbour(problem, rng), corpus.choose(rng).expect("it has this one").0.clone()] {
                judge(&other, optimum(&other), steps);
            }
        }
    }
    // Damage must reach the arithmetic.
    assert!(
        accepted > copies * corpus.len() / 10,
        "only {accepted} of {} are accepted",
        copies * corpus.len()
    );
    rejecting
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
                json!("substitute"),
                json!("end"),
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
