//! Disjoint sets of free variables, and what lies inside them.

use squarecert_model::Constraint;

use crate::rejection::require;
use crate::{Fault, Replay};

/// The set of each listed variable, and its position there.
pub struct Places {
    /// For each variable: 0, or one more than its index in `listed`. Zeros take no memory until written.
    indices: Vec<u32>,
    listed: Vec<(u32, u32)>,
}

impl Places {
    pub fn bytes(replay: &Replay, sets: &[Vec<u32>]) -> f64 {
        const PAGE: usize = 4_096;
        let listed: usize = sets.iter().map(Vec::len).sum();
        (size_of::<(u32, u32)>() * listed
            + (size_of::<u32>() * replay.problem.variables()).min(PAGE * listed)) as f64
    }

    pub fn new(replay: &Replay, sets: &[Vec<u32>]) -> Result<Self, Fault> {
        let (mut indices, mut listed) = (vec![0; replay.problem.variables()], vec![]);
        for (set, variables) in (0..).zip(sets) {
            replay.require_variables(variables)?;
            for (position, &variable) in (0..).zip(variables) {
                listed.push((set, position));
                let unused = std::mem::replace(&mut indices[variable as usize], listed.len() as u32) == 0;
                let free = replay.fixed(variable as usize).is_none();
                require!(unused && free, "variable {variable} is repeated or fixed");
            }
        }
        Ok(Self { indices, listed })
    }

    #[inline]
    pub fn position(&self, variable: usize) -> Option<u32> {
        self.place(variable).map(|place| place.1)
    }

    /// The set that a term is inside.
    pub fn of_term(&self, monomial: &[u32]) -> Option<usize> {
        self.home(monomial.iter().map(|&variable| variable as usize))
    }

    /// The set that a constraint is inside.
    pub fn of_constraint(&self, replay: &Replay, constraint: Constraint<'_>) -> Option<usize> {
        let variables = constraint.literals.iter().map(|literal| literal.variable());
        self.home(variables.filter(|&variable| replay.fixed(variable).is_none()))
    }

    #[inline]
    fn place(&self, variable: usize) -> Option<(u32, u32)> {
        Some(self.listed[self.indices[variable].checked_sub(1)? as usize])
    }

    fn home(&self, mut variables: impl Iterator<Item = usize>) -> Option<usize> {
        let (set, _) = self.place(variables.next()?)?;
        variables
            .all(|variable| self.place(variable).is_some_and(|place| place.0 == set))
            .then_some(set as usize)
    }
}
