//! Each contradiction takes weight from its constraints, and elimination repeats on those that have some
//! left. The weights taken add up to a bound. What remains in the end is consistent, and is solved.

use std::collections::VecDeque;

use squarecert_linalg::Deadline;
use squarecert_proof::step::Contradiction;

use super::echelon::Echelon;
use super::triangular::{Equation, Triangular};
use crate::presolve::forest::Forest;

/// A round looks at this many equations per variable. More make shorter contradictions and slower rounds.
const WINDOW: usize = 4;
/// What setting up a round costs for each literal, in nanoseconds.
const WORK_PER_LITERAL: u64 = 40;
/// The capacity of a hard constraint.
pub(super) const UNLIMITED: u128 = u128::MAX;

/// What elimination found.
pub(super) struct Elimination {
    /// For one `parity` step. If the hard constraints contradict each other, this is that alone.
    pub contradictions: Vec<Contradiction>,
    /// Meets every parity constraint that has weight left. `None` if there is none or the budget ran out.
    pub assignment: Option<Vec<bool>>,
}

/// A constraint as the equation under which it costs nothing.
pub(super) struct Parity {
    pub constraint: usize,
    pub equation: Equation,
    /// The weight that no contradiction has taken.
    pub capacity: u128,
}

/// What packing may use. Work is in nanoseconds, counted in operations.
pub(super) struct Budget<'a> {
    pub work: u64,
    /// The most work that may follow the first contradiction.
    pub further_work: u64,
    pub bytes: u64,
    pub deadline: &'a Deadline,
}

/// Packs contradictions until what is left is consistent or the budget is spent.
pub(super) fn pack(parities: Vec<Parity>, variables: usize, budget: Budget<'_>) -> Elimination {
    let hard: Vec<usize> = (0..parities.len()).filter(|&p| parities[p].capacity == UNLIMITED).collect();
    let everything = (hard.len() < parities.len()).then(|| (0..parities.len()).collect());
    let (values, renamed) = (vec![false; variables], vec![None; variables]);
    let mut packing = Packing { parities, contradictions: vec![], values, renamed, budget };
    let mut solved = true;
    for members in [hard].into_iter().chain(everything) {
        for component in components(&packing.parities, members, variables) {
            solved &= packing.exhaust(component).is_some();
            if let Some(infeasible) = packing.contradictions.pop_if(|last| last.weight == UNLIMITED) {
                return Elimination {
                    contradictions: vec![Contradiction { weight: 1, ..infeasible }],
                    assignment: None,
                };
            }
        }
    }
    Elimination { contradictions: packing.contradictions, assignment: solved.then_some(packing.values) }
}

/// Splits parities into groups that share no variable, the smallest first.
fn components(parities: &[Parity], mut members: Vec<usize>, variables: usize) -> Vec<VecDeque<usize>> {
    let mut forest = Forest::new(variables);
    for &member in &members {
        forest.join(parities[member].equation.variables.iter().copied());
    }
    let mut root_of = |&member: &usize| forest.root(parities[member].equation.variables[0]);
    members.sort_by_cached_key(&mut root_of);
    let groups = members.chunk_by(|a, b| root_of(a) == root_of(b));
    let mut groups: Vec<VecDeque<usize>> = groups.map(|group| group.iter().copied().collect()).collect();
    groups.sort_by_key(VecDeque::len);
    groups
}

struct Packing<'a> {
    parities: Vec<Parity>,
    contradictions: Vec<Contradiction>,
    values: Vec<bool>,
    /// Scratch for numbering the variables of one round from zero.
    renamed: Vec<Option<u32>>,
    budget: Budget<'a>,
}

impl Packing<'_> {
    /// `None` if the work or the time has run out.
    fn spend(&mut self, work: u64) -> Option<()> {
        let left = self.budget.work.checked_sub(work).filter(|_| !self.budget.deadline.expired());
        self.budget.work = left.unwrap_or(0);
        left.map(drop)
    }

    /// Takes contradictions from a component until it is consistent, and solves it. `None` if that fails.
    fn exhaust(&mut self, mut live: VecDeque<usize>) -> Option<()> {
        let mut window = WINDOW * self.localise(live.make_contiguous())?.1.len();
        loop {
            let members: Vec<usize> = live.drain(..window.min(live.len())).collect();
            let before = self.contradictions.len();
            self.round(&members)?;
            if self.contradictions.len() == before {
                if live.is_empty() {
                    return Some(());
                }
                window *= 2;
            }
            members
                .into_iter()
                .rev()
                .filter(|&m| self.parities[m].capacity > 0)
                .for_each(|m| live.push_front(m));
        }
    }

    /// The equations on variables numbered from zero, and the real name of each of those.
    fn localise(&mut self, members: &[usize]) -> Option<(Vec<Equation>, Vec<u32>)> {
        let literals: usize =
            members.iter().map(|&member| self.parities[member].equation.variables.len()).sum();
        self.spend(WORK_PER_LITERAL * literals as u64)?;
        let mut names = vec![];
        let mut rename = |&variable: &u32| {
            *self.renamed[variable as usize].get_or_insert_with(|| {
                names.push(variable);
                names.len() as u32 - 1
            })
        };
        let equations = (members.iter().map(|&member| &self.parities[member].equation))
            .map(|Equation { variables, odd }| Equation {
                variables: variables.iter().map(&mut rename).collect(),
                odd: *odd,
            })
            .collect();
        names.iter().for_each(|&variable| self.renamed[variable as usize] = None);
        Some((equations, names))
    }

    /// One elimination, which takes at least one contradiction or else writes a solution.
    fn round(&mut self, members: &[usize]) -> Option<()> {
        let (equations, names) = self.localise(members)?;
        let system = Triangular::new(&equations, names.len());
        let mut echelon = Echelon::new(system.free.len());
        let (words, checks) = (echelon.words as u64, system.checks.len() as u64);
        (8 * words * (checks + 2 * checks.min(64 * words)) <= self.budget.bytes).then_some(())?;
        self.spend(system.substitution_work())?;
        let rows = system.dense_checks(self.budget.deadline)?;
        // After the first contradiction, looking for more may cost as much again as finding that one.
        let (mut effort, mut patience) = (WORK_PER_LITERAL * equations.len() as u64, None);
        for (&check, row) in system.checks.iter().zip(rows.chunks_exact(echelon.words)) {
            if self.parities[members[check]].capacity == 0 {
                continue;
            }
            let mut work = WORK_PER_LITERAL;
            let usable = |position: usize| {
                work += 3 * WORK_PER_LITERAL;
                self.parities[members[position]].capacity > 0
            };
            if let Some(chosen) =
                echelon.insert(check, row).and_then(|checks| system.complete(checks, usable))
            {
                patience.get_or_insert(2 * (effort + work));
                if self.take(chosen.into_iter().map(|position| members[position]).collect()) == UNLIMITED {
                    return None;
                }
            }
            work += std::mem::take(&mut echelon.work) / 2;
            self.spend(work)?;
            effort += work;
            if patience.is_some_and(|patience| effort > patience) {
                break;
            }
        }
        if patience.is_none() {
            let values = system.assignment(echelon.solution());
            names.iter().zip(values).for_each(|(&variable, value)| self.values[variable as usize] = value);
        }
        Some(())
    }

    /// Records a contradiction with all the weight that its constraints can spare, and returns that.
    fn take(&mut self, mut members: Vec<usize>) -> u128 {
        members.sort_unstable();
        let weight =
            members.iter().fold(UNLIMITED, |least, &member| least.min(self.parities[member].capacity));
        for &member in &members {
            if self.parities[member].capacity != UNLIMITED {
                self.parities[member].capacity -= weight;
            }
        }
        let constraints = members.iter().map(|&member| self.parities[member].constraint).collect();
        self.budget.work = self.budget.work.min(self.budget.further_work);
        self.contradictions.push(Contradiction { constraints, weight });
        weight
    }
}
