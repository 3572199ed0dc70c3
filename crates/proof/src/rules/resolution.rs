//! Suppose that a feasible point pays less than `least` of some shares of the weights. Each axiom is a clause
//! that is true at such a point, and so is each resolvent. If the last is empty there is no such point, so
//! `Σ share · paid − least ≥ 0` may be added. The shares leave the weights, so nothing is paid for twice.
//! They are rounded before anything is compared, and the rest is in integers.
//!
//! With `n` variables, variable `n + j` of a clause stands for `paid_j`: see
//! [`Ledger::spend`](crate::ledger::Ledger).

use std::collections::HashMap;
use std::sync::Arc;

use squarecert_model::Literal;

use crate::rejection::{require, required};
use crate::step::{Axiom, Core};
use crate::{Fault, Replay};

/// What a clause takes beside its literals.
const BYTES_PER_CLAUSE: usize = 48;

pub fn apply(replay: &mut Replay, cores: &[Core]) -> Result<(), Fault> {
    let mut ledger = replay.ledger();
    let mut weights = replay.weights.to_vec();
    let mut signs = vec![None; replay.problem.variables() + weights.len()];
    for core in cores {
        let least = replay.scale.whole_weight(core.least)?;
        require!(least > 0, "a core claims nothing");
        let mut shares = HashMap::new();
        for &(index, share) in &core.shares {
            require!(
                !replay.constraint(index)?.hard,
                "constraint {index} is hard, and has no weight to share"
            );
            let first = shares.insert(index, replay.scale.whole_weight(share)?).is_none();
            require!(first, "constraint {index} has two shares");
        }
        Refutation { replay, weights: &weights, shares: &shares, least, signs: &mut signs }.check(core)?;
        shares.iter().try_for_each(|(&index, &share)| ledger.spend(&mut weights[index], share))?;
        ledger.add(&[], -least);
        replay.infeasible |= shares.is_empty();
    }
    replay.polynomial = ledger.finish()?;
    replay.weights = Arc::new(weights);
    Ok(())
}

struct Refutation<'r> {
    replay: &'r Replay,
    weights: &'r [i128],
    shares: &'r HashMap<usize, i128>,
    least: i128,
    /// The clause at hand: whether each variable is in it, and if so whether positively.
    signs: &'r mut [Option<bool>],
}

impl Refutation<'_> {
    fn check(&mut self, core: &Core) -> Result<(), Fault> {
        let (mut clauses, mut bytes) = (vec![], 0);
        for position in 0..core.axioms.len() + core.chains.len() {
            self.replay.limits.deadline.check()?;
            let variables = match position.checked_sub(core.axioms.len()) {
                None => self.admit(&core.axioms[position])?,
                Some(chain) => self.resolve(&core.chains[chain], &clauses)?,
            };
            let literal = |variable: usize| Some(Literal::new(variable as u32, self.signs[variable].take()?));
            let clause: Vec<Literal> = variables.into_iter().filter_map(literal).collect();
            bytes += BYTES_PER_CLAUSE + size_of::<Literal>() * clause.capacity();
            self.replay.limits.reserve(bytes as f64)?;
            clauses.push(clause);
        }
        require!(clauses.last().is_some_and(Vec::is_empty), "the last clause is not empty");
        Ok(())
    }

    /// Makes an axiom the clause at hand, and returns its variables.
    fn admit(&mut self, Axiom(source, numbers): &Axiom) -> Result<Vec<usize>, Fault> {
        let mut variables = vec![];
        for &number in numbers {
            let literal = Literal::from_dimacs(number.into()).filter(|l| l.variable() < self.signs.len());
            let literal = required(literal, "a literal is out of range")?;
            let first = self.signs[literal.variable()].replace(literal.is_positive()).is_none();
            require!(first, "an axiom repeats a variable");
            variables.push(literal.variable());
        }
        let first_paid = self.replay.problem.variables();
        let share = |index: usize| self.shares.get(&index).copied().unwrap_or(0);
        let Some(index) = *source else {
            let paid = variables.iter().filter(|&&v| v >= first_paid && self.signs[v] == Some(false));
            let total =
                paid.fold(0i128, |total, variable| total.saturating_add(share(variable - first_paid)));
            require!(total >= self.least, "an axiom's shares do not reach the claim");
            return Ok(variables);
        };
        // Where the clause is false, this constraint is not paid for, and yet its literals say that it is.
        let constraint = self.replay.constraint(index)?;
        let unpaid = share(index) >= self.least || self.signs[first_paid + index] == Some(true);
        require!(constraint.hard || unpaid, "an axiom takes constraint {index} for granted");
        let value = |variable: usize| self.signs[variable].map(|sign| !sign).or(self.replay.fixed(variable));
        let free_verdict = constraint.hard || self.weights[index] >= 0;
        require!(!constraint.can_be(free_verdict, value), "constraint {index} does not imply an axiom");
        Ok(variables)
    }

    /// Makes a chain's resolvent the clause at hand, and returns at least its variables.
    fn resolve(&mut self, chain: &[u32], clauses: &[Vec<Literal>]) -> Result<Vec<usize>, Fault> {
        require!(!chain.is_empty(), "a chain is empty");
        let mut variables = vec![];
        for &position in chain {
            let Some(clause) = clauses.get(position as usize) else {
                return Err(Fault::Invalid(format!("a chain uses clause {position} too early")));
            };
            let mut clashes = 0;
            for literal in clause {
                let sign = &mut self.signs[literal.variable()];
                match sign.replace(literal.is_positive()) {
                    None => variables.push(literal.variable()),
                    Some(other) if other != literal.is_positive() => (*sign, clashes) = (None, clashes + 1),
                    Some(_) => {}
                }
            }
            require!(clashes <= 1, "clause {position} clashes with a chain on several variables");
        }
        Ok(variables)
    }
}
