//! Suppose that a feasible point pays less than `least` of some shares of the weights. Each axiom is a clause
//! that is true at such a point, and so is each resolvent. If the last is empty there is no such point, so
//! `Σ share · paid − least ≥ 0` may be added. The shares leave the weights, so nothing is paid for twice.
//! They are rounded before anything is compared, and the rest is in integers.
//!
//! Without shares nothing is supposed, and `learn` keeps some of the clauses as hard constraints.
//!
//! With `n` variables, variable `n + j` of a clause stands for `paid_j`: see
//! [`Ledger::spend`](crate::ledger::Ledger).

use std::collections::HashMap;
use std::sync::Arc;

use squarecert_model::{Literal, Predicate};

use crate::memory::Budget;
use crate::rejection::{require, required};
use crate::step::{Axiom, Core, Learned};
use crate::{Chains, Fault, Replay};

/// What a clause takes beside its literals.
const BYTES_PER_CLAUSE: usize = 48;
/// What a share takes in a hash table.
const BYTES_PER_SHARE: usize = 80;

/// Clauses between looks at the clock.
const BATCH: usize = 16;

pub fn apply(replay: &mut Replay, cores: &[Core]) -> Result<(), Fault> {
    let budget = replay.budget_beside_weights()?;
    let mut ledger = replay.ledger();
    let mut weights = replay.weights.to_vec();
    let mut signs = vec![None; replay.problem.variables() + weights.len()];
    for core in cores {
        let least = replay.scale.whole_weight(core.least)?;
        require!(least > 0, "a core claims nothing");
        let budget = budget.holding((BYTES_PER_SHARE * core.shares.len()) as f64)?;
        let mut shares = HashMap::with_capacity(core.shares.len());
        for &(index, share) in &core.shares {
            require!(
                !replay.constraint(index)?.hard,
                "constraint {index} is hard, and has no weight to share"
            );
            let first = shares.insert(index, replay.scale.whole_weight(share)?).is_none();
            require!(first, "constraint {index} has two shares");
        }
        let mut refutation =
            Refutation { replay, weights: &weights, shares: &shares, least, signs: &mut signs };
        let last = (core.axioms.len() + core.chains.iter().len()).saturating_sub(1) as u32;
        let clauses = refutation.clauses(&core.axioms, &core.chains, &[last], &budget)?;
        require!(clauses[last as usize].is_empty(), "the last clause is not empty");
        shares.iter().try_for_each(|(&index, &share)| ledger.spend(&mut weights[index], share))?;
        ledger.add(&[], -least);
        replay.facts.infeasible |= shares.is_empty();
    }
    replay.polynomial = ledger.finish()?;
    replay.weights = Arc::new(weights);
    Ok(())
}

pub fn learn(replay: &mut Replay, Learned { axioms, chains, keep }: &Learned) -> Result<(), Fault> {
    let variables = replay.problem.variables();
    let (shares, signs) = (&HashMap::new(), &mut vec![None; variables + replay.weights.len()]);
    let mut refutation = Refutation { replay, weights: &replay.weights, shares, least: 1, signs };
    let clauses = refutation.clauses(axioms, chains, keep, &replay.budget())?;
    for &position in keep {
        let mut clause = clauses[position as usize].to_vec();
        clause.sort_unstable();
        require!(clause.iter().all(|l| l.variable() < variables), "clause {position} speaks of payment");
        replay.append(Predicate::Or, &clause, None)?;
    }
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
    /// All clauses by position, of which only the wanted ones are sure not to have been forgotten.
    fn clauses(
        &mut self,
        axioms: &[Axiom],
        chains: &Chains,
        wanted: &[u32],
        budget: &Budget,
    ) -> Result<Vec<Box<[Literal]>>, Fault> {
        let count = axioms.len() + chains.iter().len();
        let mut bytes = BYTES_PER_CLAUSE * count;
        budget.reserve(bytes as f64)?;
        let mut last_uses = vec![0; count];
        for (position, chain) in (axioms.len()..).zip(chains.iter()) {
            for &earlier in chain {
                require!((earlier as usize) < position, "a chain uses clause {earlier} too early");
                last_uses[earlier as usize] = position;
            }
        }
        for &position in wanted {
            *required(last_uses.get_mut(position as usize), "a clause is missing")? = count;
        }
        let mut clauses: Vec<Box<[Literal]>> = Vec::with_capacity(count);
        for (position, chain) in axioms.iter().map(|_| &[][..]).chain(chains.iter()).enumerate() {
            if position % BATCH == 0 {
                budget.deadline.check()?;
            }
            let variables = match axioms.get(position) {
                Some(axiom) => self.admit(axiom)?,
                None => self.resolve(chain, &clauses)?,
            };
            let literal = |variable: usize| Some(Literal::new(variable as u32, self.signs[variable].take()?));
            clauses.push(variables.into_iter().filter_map(literal).collect());
            bytes += size_of_val(&*clauses[position]);
            budget.reserve(bytes as f64)?;
            for &earlier in chain.iter().filter(|&&earlier| last_uses[earlier as usize] == position) {
                bytes -= size_of_val(&*std::mem::take(&mut clauses[earlier as usize]));
            }
        }
        Ok(clauses)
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
            let is_fixed = |&v: &usize| self.signs[v] == self.replay.fixed(v);
            require!(
                total >= self.least || variables.iter().any(is_fixed),
                "an axiom's shares do not reach the claim"
            );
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
    fn resolve(&mut self, chain: &[u32], clauses: &[Box<[Literal]>]) -> Result<Vec<usize>, Fault> {
        require!(!chain.is_empty(), "a chain is empty");
        let mut variables = vec![];
        for &position in chain {
            let mut clashes = 0;
            for literal in &clauses[position as usize] {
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
