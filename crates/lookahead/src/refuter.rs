//! The top of the tree: open cubes, and the checker's blocks above them.
//!
//! A search that uses up its work hands back the branches that it has not finished, as new cubes. So no depth
//! has to be guessed, and the proof comes in pieces of bounded size. What a search does depends only on its
//! cube and its work, so a run does not depend on how fast its threads are.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use squarecert_linalg::Deadline;
use squarecert_proof::step::{Condition, Core};
use squarecert_proof::{Block, Closed, Fault, Rejection, Replay, Spool, Step};

use crate::formula::{Formula, Lit};
use crate::search::{Outcome, Search};

/// Large cubes for each thread in a round. With fewer, one thread goes on long after the others. With more,
/// each core repeats axioms of the others.
const CUBES_PER_THREAD: usize = 4;
/// A cube that is expected to be small counts as at least this much of a large one.
const LEAST_FILL: f64 = 1.0 / 16.0;
/// The most work for one cube, which bounds the memory of its proof.
const MOST_WORK: u64 = 60_000_000;
/// The least, for each clause, which repays checking its core.
const LEAST_WORK_PER_CLAUSE: u64 = 30;
/// The proof moves to a temporary file once the search has done this much.
const SPOOLING_WORK: u64 = 60_000_000;

/// How a search ends.
pub enum Answer {
    /// The checked conclusion that the clauses cannot all hold.
    Refuted(Closed),
    /// An assignment that satisfies them.
    Satisfied(Vec<bool>),
}

/// A case of a split, or the root.
type Slot = Option<(usize, usize)>;

struct Split {
    block: Block,
    closed: [Option<Closed>; 2],
    parent: Slot,
}

struct Cube {
    literals: Vec<Lit>,
    replay: Replay,
    slot: Slot,
}

/// What a thread made of a cube.
enum Progress {
    Answered(Answer),
    /// For each branch: its literal, its block, and the conclusion of the other case if there is one.
    Branched(Vec<(Lit, Block, Option<Closed>)>),
}

/// A search that can be paused.
pub struct Refuter {
    formula: Formula,
    /// The last are taken first, which keeps the tree narrow.
    cubes: Vec<Cube>,
    splits: Vec<Option<Split>>,
    vacant: Vec<usize>,
    searches: Mutex<Vec<Search>>,
    spool: Spool,
    root_depth: usize,
    work: u64,
    /// The share of the assignments that has been refuted.
    refuted: f64,
}

impl Refuter {
    /// The formula must come from the replay's problem.
    pub fn new(formula: Formula, replay: Replay) -> Self {
        let fixed = |variable: usize| Some(2 * variable as Lit + Lit::from(!replay.fixed(variable)?));
        let literals: Vec<Lit> = (0..formula.variables).filter_map(fixed).collect();
        Self {
            formula,
            root_depth: literals.len(),
            cubes: vec![Cube { literals, replay, slot: None }],
            splits: vec![],
            vacant: vec![],
            searches: Mutex::default(),
            spool: Spool::default(),
            work: 0,
            refuted: 0.0,
        }
    }

    /// The work so far, in visits to a literal's occurrence.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// A rough estimate of the work that is left, once something has been refuted.
    pub fn work_left(&self) -> Option<f64> {
        let open: f64 = self.cubes.iter().map(|cube| self.share(cube.literals.len())).sum();
        (self.refuted > 0.0).then(|| self.work as f64 * open / self.refuted)
    }

    /// The share of all assignments that so many literals leave.
    fn share(&self, literals: usize) -> f64 {
        0.5f64.powi((literals - self.root_depth) as i32)
    }

    /// The next cubes, the largest first, and the work for each.
    fn plan(&mut self, work: u64, threads: usize) -> (Vec<Cube>, u64) {
        let per_thread = if threads == 1 { 1 } else { CUBES_PER_THREAD };
        let (wanted, least) =
            (per_thread * threads, LEAST_WORK_PER_CLAUSE * self.formula.clauses.len() as u64);
        let each = match self.cubes.len() < wanted {
            // Too few cubes are split rather than searched: by single nodes at the start, to make them alike.
            true if self.refuted == 0.0 => 0,
            true => least.min(MOST_WORK),
            false => (work / per_thread as u64).max(least.min(work)).min(MOST_WORK),
        };
        let (mut cubes, mut fill) = (vec![], 0.0);
        while let Some(cube) = self.cubes.pop_if(|_| fill < wanted as f64) {
            let size = self.work as f64 * self.share(cube.literals.len()) / self.refuted;
            fill += if size < each as f64 { (size / each as f64).max(LEAST_FILL) } else { 1.0 };
            cubes.push(cube);
        }
        cubes.sort_by_key(|cube| cube.literals.len());
        (cubes, each)
    }

    /// One round, of about so much work on each thread at most.
    pub fn advance(
        &mut self,
        work: u64,
        threads: usize,
        deadline: &Deadline,
    ) -> Result<Option<Answer>, Rejection> {
        let (cubes, work) = self.plan(work, threads);
        let (next, results) = (AtomicUsize::new(0), Vec::from_iter(cubes.iter().map(|_| OnceLock::new())));
        (0..threads.min(cubes.len())).into_par_iter().for_each(|_| {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for index in indices.take_while(|&index| index < cubes.len()) {
                results[index].get_or_init(|| self.search(&cubes[index], work, deadline));
            }
        });
        let results = results.into_iter().map(|result| result.into_inner().expect("every cube was taken"));
        for (cube, result) in cubes.into_iter().zip(results) {
            let (progress, work) = result?;
            self.work += work;
            let answer = match progress {
                Progress::Answered(Answer::Refuted(closed)) => {
                    self.refuted += self.share(cube.literals.len());
                    self.close(cube.slot, closed)?.map(Answer::Refuted)
                }
                Progress::Answered(satisfied) => Some(satisfied),
                Progress::Branched(branches) => {
                    self.graft(cube, branches);
                    None
                }
            };
            if answer.is_some() {
                return Ok(answer);
            }
        }
        Ok(None)
    }

    fn search(&self, cube: &Cube, work: u64, deadline: &Deadline) -> Result<(Progress, u64), Rejection> {
        let idle = || self.searches.lock().unwrap_or_else(PoisonError::into_inner);
        let search = idle().pop();
        let mut search = search.unwrap_or_else(|| Search::new(&self.formula));
        let (outcome, work) =
            search.run(&self.formula, cube.replay.problem(), &cube.literals, work, deadline);
        idle().push(search);
        let progress = match outcome {
            Outcome::Satisfied(values) => Progress::Answered(Answer::Satisfied(values)),
            Outcome::Refuted(core) => Progress::Answered(Answer::Refuted(self.check(&cube.replay, core)?)),
            Outcome::Suspended(path) => {
                let (mut replay, mut branches) = (cube.replay.clone(), vec![]);
                for (literal, core) in path {
                    let block = replay.open(Step::Split(Condition::Variable(literal >> 1)))?;
                    let other =
                        core.map(|core| self.check(&block.cases()[case(literal ^ 1)], core)).transpose()?;
                    replay = block.cases()[case(literal)].clone();
                    branches.push((literal, block, other));
                }
                Progress::Branched(branches)
            }
        };
        Ok((progress, work))
    }

    fn check(&self, replay: &Replay, core: Core) -> Result<Closed, Rejection> {
        self.spooled(replay.clone().apply(Step::Resolution(vec![core]))?)
    }

    fn spooled(&self, replay: Replay) -> Result<Closed, Rejection> {
        let unwritten = |error: std::io::Error| Rejection {
            step: 0,
            rule: "writing",
            fault: Fault::Io(error.to_string()),
        };
        let closed = replay.close()?;
        if self.work < SPOOLING_WORK { Ok(closed) } else { closed.spooled(&self.spool).map_err(unwritten) }
    }

    fn graft(&mut self, mut cube: Cube, branches: Vec<(Lit, Block, Option<Closed>)>) {
        for (literal, block, other) in branches {
            let index = self.vacant.pop().unwrap_or(self.splits.len());
            let child = |literal: Lit| Cube {
                literals: [&cube.literals[..], &[literal]].concat(),
                replay: block.cases()[case(literal)].clone(),
                slot: Some((index, case(literal))),
            };
            match other {
                Some(_) => self.refuted += self.share(cube.literals.len() + 1),
                None => self.cubes.push(child(literal ^ 1)),
            }
            let (next, mut closed) = (child(literal), [None, None]);
            closed[case(literal ^ 1)] = other;
            self.splits.resize_with(self.splits.len().max(index + 1), || None);
            self.splits[index] = Some(Split { block, closed, parent: cube.slot });
            cube = next;
        }
        self.cubes.push(cube);
    }

    /// Joins every block that this conclusion completes, and returns the root's if it is among them.
    fn close(&mut self, mut slot: Slot, mut closed: Closed) -> Result<Option<Closed>, Rejection> {
        while let Some((index, case)) = slot {
            let mut split = self.splits[index].take().expect("a split outlives its cases");
            split.closed[case] = Some(closed);
            let [Some(first), Some(second)] = split.closed else {
                self.splits[index] = Some(split);
                return Ok(None);
            };
            self.vacant.push(index);
            (closed, slot) = (self.spooled(split.block.join(&[first, second])?)?, split.parent);
        }
        Ok(Some(closed))
    }
}

/// The case of a split in which the literal is true.
fn case(literal: Lit) -> usize {
    literal as usize % 2
}
