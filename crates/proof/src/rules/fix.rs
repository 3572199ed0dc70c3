//! Unit propagation: if a hard constraint cannot hold with a variable at one value, every feasible assignment
//! has the other. If it cannot hold at all, nothing is feasible. Only integers are involved.

use std::collections::HashMap;
use std::sync::Arc;

use squarecert_model::{Constraint, Literal};

use crate::rejection::require;
use crate::{Fault, Replay};

/// A linear constraint this long is read once, since it may force each of its variables in turn.
const LONG: usize = 32;

/// What following one of its literals takes.
const BYTES_PER_OCCURRENCE: usize = 256;

pub fn apply(replay: &mut Replay, forced: &[(usize, u32, bool)]) -> Result<(), Fault> {
    let (mut fixed, mut long) = (replay.facts.fixed.to_vec(), LongSums::default());
    fixed.resize(replay.problem.variables(), None);
    for &(index, variable, value) in forced {
        let constraint = replay.hard_constraint(index)?;
        replay.require_variables(&[variable])?;
        let variable = variable as usize;
        require!(fixed[variable].is_none(), "variable {variable} is already fixed");
        replay.limits.deadline.check()?;
        if constraint.literals.len() >= LONG && !long.rooms.contains_key(&index) {
            replay
                .budget()
                .reserve((BYTES_PER_OCCURRENCE * (long.literals + constraint.literals.len())) as f64)?;
            long.follow(index, constraint, &fixed);
        }
        fixed[variable] = Some(!value);
        let can_hold = long
            .can_hold(index, variable, !value)
            .unwrap_or_else(|| constraint.can_be(true, |other| fixed[other]));
        require!(!can_hold, "constraint {index} does not force variable {variable}");
        fixed[variable] = Some(value);
        long.fix(variable, value);
    }
    replay.facts.fixed = Arc::new(fixed);
    Ok(())
}

pub fn conflict(replay: &mut Replay, index: usize) -> Result<(), Fault> {
    let constraint = replay.hard_constraint(index)?;
    require!(
        !constraint.can_be(true, |variable| replay.fixed(variable)),
        "constraint {index} can still hold"
    );
    replay.facts.infeasible = true;
    Ok(())
}

/// How far a sum's greatest total may fall and, in an equation, how far its least total may rise.
#[derive(Clone, Copy)]
struct Room {
    fall: i128,
    rise: Option<i128>,
}

impl Room {
    /// What is left once a term is known to count, or not to.
    fn after(self, coefficient: i128, counts: bool) -> Self {
        let value = if counts { coefficient } else { 0 };
        let rise = self.rise.map(|rise| rise - (value - coefficient.min(0)));
        Self { fall: self.fall - (coefficient.max(0) - value), rise }
    }
}

/// Long linear constraints, kept up to date as variables are fixed.
#[derive(Default)]
struct LongSums {
    rooms: HashMap<usize, Room>,
    /// For each free variable: its constraints, with the coefficient and the literal that it has there.
    occurrences: HashMap<usize, Vec<(usize, i128, Literal)>>,
    literals: usize,
}

impl LongSums {
    fn follow(&mut self, index: usize, constraint: Constraint<'_>, fixed: &[Option<bool>]) {
        let Some(sum) = constraint.comparison().filter(|sum| sum.products.iter().all(|p| p.1.len() == 1))
        else {
            return;
        };
        let total = |part: fn(i128, i128) -> i128| sum.products.iter().map(|p| part(p.0, 0)).sum::<i128>();
        let rise = sum.equation.then(|| sum.right - total(i128::min));
        let mut room = Room { fall: total(i128::max) - sum.right, rise };
        for (coefficient, literal) in sum.products.iter().map(|product| (product.0, product.1[0])) {
            match fixed[literal.variable()] {
                Some(value) => room = room.after(coefficient, literal.holds(value)),
                None => self.occurrences.entry(literal.variable()).or_default().push((
                    index,
                    coefficient,
                    literal,
                )),
            }
        }
        self.rooms.insert(index, room);
        self.literals += constraint.literals.len();
    }

    /// As [`Constraint::can_be`] would judge with one more value, if the constraint is followed.
    fn can_hold(&self, index: usize, variable: usize, value: bool) -> Option<bool> {
        let room = *self.rooms.get(&index)?;
        let terms = self.occurrences.get(&variable).into_iter().flatten().filter(|term| term.0 == index);
        let room = terms
            .fold(room, |room, &(_, coefficient, literal)| room.after(coefficient, literal.holds(value)));
        Some(room.fall >= 0 && room.rise.is_none_or(|rise| rise >= 0))
    }

    fn fix(&mut self, variable: usize, value: bool) {
        for &(index, coefficient, literal) in self.occurrences.get(&variable).into_iter().flatten() {
            self.rooms.entry(index).and_modify(|room| *room = room.after(coefficient, literal.holds(value)));
        }
    }
}
