//! The depth-first search below one cube.
//!
//! A refuted branch leaves a lemma that forces the opposite literal, so the second branch is simply the rest
//! of its parent's node.

use squarecert_linalg::Deadline;
use squarecert_model::Problem;
use squarecert_proof::step::Core;

use crate::formula::{Formula, Lit};
use crate::lanes::{LANES, Lanes, Word};
use crate::ranking::{Ranking, merit};
use crate::trace::Trace;
use crate::trail::{ASSUMED, Conflict, Trail};

/// The second level of look-ahead has the best-ranked lanes only. More of them save nodes, but not time.
const SECOND_LEVEL: Word = (1 << 24) - 1;
/// The score that earns a second level rises to that of a literal which survived one, and then sinks by this
/// factor at each node.
const TRIGGER_DECAY: f32 = 0.9;

pub enum Outcome {
    Refuted(Core),
    Satisfied(Vec<bool>),
    /// The literals that lead to the node where it stopped, each with the refutation of its negation if that
    /// branch is done.
    Suspended(Vec<(Lit, Option<Core>)>),
}

/// The state before a decision.
#[derive(Clone, Copy)]
struct Level {
    literals: usize,
    lemmas: usize,
}

pub struct Search {
    trail: Trail,
    trace: Trace,
    lanes: Lanes,
    ranking: Ranking,
    levels: Vec<Level>,
    /// The positions of the cube, of the decisions, and of the negations of refuted decisions.
    path: Vec<usize>,
    /// The score above which a literal gets a second level of look-ahead.
    trigger: f32,
}

impl Search {
    pub fn new(formula: &Formula) -> Self {
        Self {
            trail: Trail::new(formula),
            trace: Trace::new(formula),
            lanes: Lanes::new(formula),
            ranking: Ranking::new(formula),
            levels: vec![],
            path: vec![],
            trigger: 0.0,
        }
    }

    /// Searches for about so much work, but at least to the first decision. Returns the work done too. Nothing
    /// depends on earlier calls.
    pub fn run(
        &mut self,
        formula: &Formula,
        problem: &Problem,
        cube: &[Lit],
        work: u64,
        deadline: &Deadline,
    ) -> (Outcome, u64) {
        self.trail.backtrack(formula, 0);
        self.trace.clear();
        self.levels.clear();
        (self.trail.work, self.trigger) = (0, 0.0);
        cube.iter().chain([&formula.always()]).for_each(|&literal| self.trail.assign(literal, ASSUMED));
        self.path = (0..=cube.len()).collect();
        let outcome = loop {
            let conflict = match self.look_ahead(formula) {
                Ok(Some(literal)) => {
                    self.path.push(self.trail.literals.len());
                    let level = self.assume(literal);
                    self.levels.push(level);
                    if self.trail.work >= work || deadline.expired() {
                        break self.suspend(formula, problem, cube.len() + 1);
                    }
                    continue;
                }
                Ok(None) => {
                    let values = self.trail.values.iter().step_by(2).take(formula.variables);
                    break Outcome::Satisfied(values.map(|&value| value > 0).collect());
                }
                Err(conflict) => conflict,
            };
            if let Err(conflict) = self.take_other_branch(formula, conflict) {
                self.trace.analyse(formula, &mut self.trail, conflict, |place| place < cube.len(), false);
                break Outcome::Refuted(self.trace.core(formula, problem));
            }
        };
        (outcome, self.trail.work)
    }

    fn assume(&mut self, literal: Lit) -> Level {
        let level = Level { literals: self.trail.literals.len(), lemmas: self.trace.lemma_count() };
        self.trail.assign(literal, ASSUMED);
        level
    }

    /// Undoes an assumption that led to a conflict, and makes its negation true. If the conflict did not
    /// depend on it, there is one without it.
    fn refute(&mut self, formula: &Formula, level: Level, conflict: Conflict) -> Result<(), Conflict> {
        let negation = self.trail.literals[level.literals] ^ 1;
        self.trace.analyse(formula, &mut self.trail, conflict, |place| place <= level.literals, false);
        self.undo(formula, level);
        let lemma = self.trace.keep(formula);
        if !self.trace.resolvent.contains(&negation) {
            return Err(lemma);
        }
        self.trail.assign(negation, lemma);
        Ok(())
    }

    fn undo(&mut self, formula: &Formula, level: Level) {
        self.trail.backtrack(formula, level.literals);
        self.trace.forget(level.lemmas);
    }

    /// Fails if no decision is left.
    fn take_other_branch(&mut self, formula: &Formula, mut conflict: Conflict) -> Result<(), Conflict> {
        while let Some(level) = self.levels.pop() {
            self.path.truncate(self.path.partition_point(|&position| position <= level.literals));
            match self.refute(formula, level, conflict) {
                Ok(()) => return Ok(()),
                Err(earlier) => conflict = earlier,
            }
        }
        Err(conflict)
    }

    fn suspend(&mut self, formula: &Formula, problem: &Problem, given: usize) -> Outcome {
        let mut branches = vec![];
        for &position in &self.path[given..] {
            let literal = self.trail.literals[position];
            let reason = self.trail.origins[literal as usize / 2].1;
            let refutation = (reason != ASSUMED).then(|| {
                self.trace.analyse(
                    formula,
                    &mut self.trail,
                    reason,
                    |place| self.path.binary_search(&place).is_ok(),
                    false,
                );
                self.trace.core(formula, problem)
            });
            branches.push((literal, refutation));
        }
        Outcome::Suspended(branches)
    }

    /// Assigns what look-ahead forces, and returns the literal to try first, or none if all clauses are
    /// satisfied.
    fn look_ahead(&mut self, formula: &Formula) -> Result<Option<Lit>, Conflict> {
        loop {
            self.trail.shorten(formula)?;
            self.ranking.update(formula, &mut self.trail);
            if self.ranking.candidates.is_empty() {
                return Ok(None);
            }
            self.lanes.start(&self.trail);
            self.ranking
                .candidates
                .iter()
                .enumerate()
                .for_each(|(lane, &literal)| self.lanes.assume(lane, literal));
            self.remove_failed_literals(formula)?;
            let scores = self.look_twice(formula)?;
            self.trail.shorten(formula)?;
            if let Some(literal) = self.best_branch(&scores) {
                return Ok(Some(literal));
            }
        }
    }

    /// Brings the lanes to their fixed point, and makes each candidate that fails false.
    fn remove_failed_literals(&mut self, formula: &Formula) -> Result<(), Conflict> {
        loop {
            let mut failed = self.lanes.advance(formula, &mut self.trail);
            if failed == 0 {
                return Ok(());
            }
            while failed != 0 {
                let literal = self.ranking.candidates[failed.trailing_zeros() as usize];
                while self.trail.value(literal) == 0 {
                    // Lanes keep no reasons, so the conflict is found again.
                    let level = self.assume(literal);
                    let conflict = self.trail.propagate(formula).expect_err("its lane has failed");
                    self.trace.analyse(
                        formula,
                        &mut self.trail,
                        conflict,
                        |place| place < level.literals,
                        true,
                    );
                    self.undo(formula, level);
                    let forced = *self.trace.resolvent.last().expect("it has the implication point");
                    self.trail.assign(forced, self.trace.keep(formula));
                    self.trail.propagate(formula)?;
                }
                failed &= failed - 1;
            }
        }
    }

    /// Double look-ahead: tries the most promising candidates with all lanes on top. Returns the lanes' scores.
    fn look_twice(&mut self, formula: &Formula) -> Result<[f32; LANES], Conflict> {
        let mut scores = self.lanes.scores(&mut self.trail, &self.ranking.weights);
        self.trigger *= TRIGGER_DECAY;
        loop {
            let candidates = &self.ranking.candidates;
            let open = (0..candidates.len()).filter(|&lane| self.trail.value(candidates[lane]) == 0);
            let Some(lane) = open.max_by(|&a, &b| scores[a].total_cmp(&scores[b])) else { break };
            if scores[lane] <= self.trigger {
                break;
            }
            let (mark, level) = (self.lanes.mark(), self.assume(candidates[lane]));
            self.lanes.keep(SECOND_LEVEL);
            let outcome = self.trail.propagate(formula).and_then(|()| self.remove_failed_literals(formula));
            self.lanes.restore(mark);
            let Err(conflict) = outcome else {
                self.undo(formula, level);
                self.trigger = scores[lane];
                break;
            };
            self.refute(formula, level, conflict)?;
            self.trail.propagate(formula)?;
            self.remove_failed_literals(formula)?;
            scores = self.lanes.scores(&mut self.trail, &self.ranking.weights);
        }
        Ok(scores)
    }

    /// Of the free variable with the greatest product of scores, the side that constrains less.
    fn best_branch(&self, scores: &[f32; LANES]) -> Option<Lit> {
        let sides = self.ranking.candidates.iter().step_by(2).zip(scores.as_chunks().0);
        let free = sides.rev().filter(|side| self.trail.value(*side.0) == 0);
        let (&literal, [on, off]) = free.max_by(|a, b| merit(*a.1).total_cmp(&merit(*b.1)))?;
        Some(literal ^ Lit::from(off < on))
    }
}
