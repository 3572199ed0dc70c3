//! The engines against brute force, against values known in closed form, and each on an input that it alone
//! solves. In these tests a step that the checker rejects unexpectedly is a panic.

mod relaxations;
mod schedule;
mod sos;
mod soundness;
mod strength;

use std::sync::Arc;

use squarecert_linalg::Deadline;
use squarecert_model::random::{Family, Recipe};
use squarecert_model::{Literal, Problem, Sense, Weight};
use squarecert_proof::{Limits, Proof, check};

use crate::incumbent::Incumbent;
use crate::presolve::Presolved;
use crate::task::{Task, Turn, finish};
use crate::*;

/// Far more than any of these runs takes, so that it only ends one that has failed.
const PATIENCE: f64 = 120.0;

/// Also checks the proof again after a trip through JSON, and the assignment.
fn solved(problem: &Problem, options: Options) -> Outcome {
    let outcome =
        solve(Arc::new(problem.clone()), &options, &Deadline::after(PATIENCE), &mut |_| ()).unwrap();
    let mut json = vec![];
    outcome.verified.proof().write_json(&mut json).unwrap();
    let again = check(problem, &Proof::from_json(&json).unwrap(), &Limits::default()).unwrap();
    assert_eq!(again.bound(), outcome.verified.bound());
    outcome.best.iter().for_each(|best| assert_eq!(problem.cost(&best.assignment), Some(best.cost)));
    outcome
}

/// What some work finds on the problem as it is, without presolve or a scheduler.
fn alone(problem: &Problem, options: &Options, work: impl AsyncFnOnce(&mut Task)) -> Incumbent {
    let deadline = Deadline::after(PATIENCE);
    let presolved = Presolved::untouched(&Arc::new(problem.clone()), options, &deadline);
    let residual = &presolved.residuals[0];
    let turn = Turn::endless(residual.live().clone(), presolved.memory);
    let mut task = Task::new(residual, "test", options.seed, deadline, turn);
    finish(work(&mut task));
    let verified = presolved.verify(task.known());
    assert_eq!(check(problem, verified.proof(), &Limits::default()).unwrap().bound(), verified.bound());
    task.known().clone()
}

fn with(method: Method) -> Options {
    Options { method, ..Options::default() }
}

fn only(engine: &str) -> Options {
    Options { engine: Some(engine.to_owned()), ..Options::default() }
}

fn relaxation(problem: &Problem, method: Method) -> f64 {
    solved(problem, with(method)).verified.relaxation().unwrap().to_f64()
}

fn graph(edges: impl IntoIterator<Item = (u32, u32, f64)>) -> Problem {
    let mut problem = Problem::new(Sense::Max);
    edges.into_iter().for_each(|(a, b, weight)| problem.add_edge(a, b, weight.try_into().unwrap()).unwrap());
    problem
}

fn random(family: Family, arity: usize, variables: usize, constraints: usize) -> Problem {
    Recipe::new(family, arity, variables, constraints).generate().unwrap().problem
}

/// The constraints of problems to minimise, on variables of their own.
fn union(parts: &[&Problem]) -> Problem {
    let mut whole = Problem::new(Sense::Min);
    for part in parts {
        let first = whole.variables();
        whole.declare_variables(first + part.variables()).unwrap();
        for constraint in part.constraints() {
            let moved =
                |literal: &Literal| Literal::new((first + literal.variable()) as u32, literal.is_positive());
            let weight = if constraint.hard { Weight::Hard } else { Weight::Soft(constraint.weight.into()) };
            whole
                .add(
                    constraint.predicate.clone(),
                    &Vec::from_iter(constraint.literals.iter().map(moved)),
                    weight,
                )
                .unwrap();
        }
    }
    whole
}
