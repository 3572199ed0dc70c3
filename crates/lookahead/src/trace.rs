//! Conflict analysis, and the resolution proof that it leaves.

use squarecert_model::Problem;
use squarecert_proof::Chains;
use squarecert_proof::step::{Axiom, Core};

use crate::formula::{Formula, Lit, literal};
use crate::lists::Lists;
use crate::trail::{Conflict, Trail};

/// Clauses are numbered after the formula's: in a chain by the order of their derivation, and as a reason or a
/// conflict by their place among the lemmas.
#[derive(Default)]
pub struct Trace {
    chains: Lists<u32>,
    /// The derived clauses that are still reasons, and the number of each.
    lemmas: Lists<Lit>,
    numbers: Vec<u32>,
    /// The last clause derived. If it has an implication point, that comes last.
    pub resolvent: Vec<Lit>,
    /// By position on the trail.
    seen: Vec<bool>,
    /// For each clause, its number in the core at hand, from 1.
    renamed: Vec<u32>,
}

impl Trace {
    pub fn new(formula: &Formula) -> Self {
        Self { seen: vec![false; formula.variables + 1], ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.chains.truncate(0);
        self.forget(0);
    }

    pub fn lemma_count(&self) -> usize {
        self.numbers.len()
    }

    /// Keeps so many lemmas.
    pub fn forget(&mut self, count: usize) {
        self.lemmas.truncate(count);
        self.numbers.truncate(count);
    }

    /// Makes the resolvent a lemma, and returns it as a reason.
    pub fn keep(&mut self, formula: &Formula) -> u32 {
        self.lemmas.push(&self.resolvent);
        self.numbers.push((formula.clauses.len() + self.chains.len() - 1) as u32);
        (formula.clauses.len() + self.lemmas.len() - 1) as u32
    }

    /// Resolves a clause with the reasons of its literals, the latest first, but for those whose position
    /// `stays`. With `to_implication_point`, one other literal stays too: the first through which all the
    /// rest are implied.
    pub fn analyse(
        &mut self,
        formula: &Formula,
        trail: &mut Trail,
        mut clause: Conflict,
        stays: impl Fn(usize) -> bool,
        to_implication_point: bool,
    ) {
        let (mut open, mut kept, mut position, mut pivot) = (0, 0, trail.literals.len(), Lit::MAX);
        self.resolvent.resize(position + 1, 0);
        let (seen, resolvent, origins) = (&mut self.seen[..], &mut self.resolvent[..], &trail.origins[..]);
        loop {
            let (literals, number) = match (clause as usize).checked_sub(formula.clauses.len()) {
                None => (&formula.clauses[clause as usize], clause),
                Some(lemma) => (&self.lemmas[lemma], self.numbers[lemma]),
            };
            self.chains.extend_last(number);
            trail.work += 4 * literals.len() as u64;
            for &literal in literals {
                let place = origins[literal as usize / 2].0 as usize;
                let (new, stays) = ((literal != pivot) & !seen[place], stays(place));
                seen[place] |= new;
                resolvent[kept] = literal;
                kept += usize::from(new & stays);
                open += usize::from(new & !stays);
            }
            if open == 0 {
                break;
            }
            position = (0..position).rfind(|&place| seen[place] && !stays(place)).expect("a literal is open");
            (seen[position], open, pivot) = (false, open - 1, trail.literals[position]);
            if open == 0 && to_implication_point {
                (resolvent[kept], kept) = (pivot ^ 1, kept + 1);
                break;
            }
            clause = origins[pivot as usize / 2].1;
        }
        self.resolvent.truncate(kept);
        self.resolvent.iter().for_each(|&literal| seen[origins[literal as usize / 2].0 as usize] = false);
        self.chains.end_list();
    }

    /// The refutation of a case in which the resolvent's literals are fixed to false, without the chains that
    /// it does not need.
    pub fn core(&mut self, formula: &Formula, problem: &Problem) -> Core {
        let (first, last) = (formula.clauses.len(), self.chains.len() - 1);
        self.renamed.resize(self.renamed.len().max(first + last + 1), 0);
        let (mut needed, mut next) = (vec![(first + last) as u32], 0);
        while let Some(&clause) = needed.get(next) {
            let chain = (clause as usize).checked_sub(first).map_or(&[][..], |chain| &self.chains[chain]);
            needed.extend(
                chain
                    .iter()
                    .filter(|&&earlier| std::mem::replace(&mut self.renamed[earlier as usize], 1) == 0),
            );
            next += 1;
        }
        needed.sort_unstable();
        let units = self.resolvent.len() as u32;
        (units..).zip(&needed).for_each(|(number, &clause)| self.renamed[clause as usize] = number);
        let (given, derived) = needed.split_at(needed.partition_point(|&clause| (clause as usize) < first));

        let dimacs = |lit: &Lit| literal(*lit).to_dimacs() as i32;
        let source = |clause: &u32| formula.sources[*clause as usize] as usize;
        let fixed = self.resolvent.iter().map(|lit| Axiom(None, vec![-dimacs(lit)]));
        let axiom = |clause| {
            Axiom(Some(source(clause)), formula.clauses[*clause as usize].iter().map(dimacs).collect())
        };
        let renamed = |&clause: &u32| self.renamed[clause as usize];
        let mut chains: Chains =
            derived.iter().map(|&clause| self.chains[clause as usize - first].iter().map(renamed)).collect();
        chains.push([self.renamed[first + last]].into_iter().chain(0..units));
        let soft = given.iter().map(source).filter(|&source| !problem.constraint(source).hard);
        let mut shares: Vec<_> = soft.map(|source| (source, formula.least_weight)).collect();
        shares.dedup();
        let least = if shares.is_empty() { 1 } else { formula.least_weight };
        let core = Core { shares, least, axioms: fixed.chain(given.iter().map(axiom)).collect(), chains };
        needed.iter().for_each(|&clause| self.renamed[clause as usize] = 0);
        core
    }
}
