//! The way back from a problem to what its user wrote.

mod origins;
mod variables;

pub(crate) use origins::Group;
pub use origins::{Origin, Origins};
use squarecert_model::Problem;
pub(crate) use variables::Code;
pub use variables::{Misfit, Sample, Variables};

use crate::Objective;

/// The user's names for a problem's variables and constraints. By default, variables count from 1.
#[derive(Clone, Debug, Default)]
pub struct Legend {
    /// The variables.
    pub variables: Variables,
    /// Where the constraints come from.
    pub origins: Origins,
    /// What was asked of a graph.
    pub objective: Option<Objective>,
    /// The number of constraints that the user wrote, if the problem has others.
    pub(crate) constraints: Option<usize>,
}

impl Legend {
    /// The number of constraints, without the objective's terms.
    pub fn constraint_count(&self, problem: &Problem) -> usize {
        self.constraints.unwrap_or_else(|| {
            (0..problem.constraint_count()).filter(|&index| !problem.is_term(index)).count()
        })
    }

    /// The constraint at `index` as its user knows it.
    pub fn origin(&self, problem: &Problem, index: usize) -> Origin {
        let origin = self.origins.of(index);
        let name = |place: usize| self.variables.name(problem.constraint(index).literals[place].variable());
        let name = match self.objective {
            Some(Objective::IndependentSet) => format!("the edge {} {}", name(0), name(1)),
            Some(Objective::Clique) => format!("the missing edge {} {}", name(0), name(1)),
            Some(Objective::Bisection) => "the balance of the sides".into(),
            _ => return origin,
        };
        Origin { name: Some(name), ..origin }
    }

    /// The first hard constraint that an assignment breaks.
    pub fn broken(&self, problem: &Problem, assignment: &[bool]) -> Option<Origin> {
        let index =
            problem.constraints().position(|each| each.hard && !each.holds(|variable| assignment[variable]));
        index.map(|index| self.origin(problem, index))
    }

    /// The soft constraints that an assignment violates. Edges and terms of the objective are not listed.
    pub fn violated(&self, problem: &Problem, assignment: &[bool]) -> Vec<Origin> {
        let is_violated = |&index: &usize| {
            let constraint = problem.constraint(index);
            !constraint.hard && !problem.is_term(index) && !constraint.holds(|variable| assignment[variable])
        };
        let count = if self.objective.is_some() { 0 } else { problem.constraint_count() };
        (0..count).filter(is_violated).map(|index| self.origins.of(index)).collect()
    }
}
