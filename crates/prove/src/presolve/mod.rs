//! Passes that shrink a problem and split it into independent residuals, every step in the proof.

mod components;
mod divisibility;
mod eliminate;
pub mod forest;
pub mod propagate;
mod reduction;

use std::sync::Arc;

use squarecert_linalg::Deadline;
use squarecert_model::Problem;
use squarecert_proof::{Limits, Replay, Step, Verified};

use crate::incumbent::{Assignment, Incumbent};
use crate::residual::{Profile, Residual};
use crate::schedule::cost;
use crate::{Goal, Method, Options};
pub use components::components;
pub use reduction::restore;
use reduction::{Node, Reduction};

/// A part is presolved again, up to this many times, as it may have lost its hard constraints or its long ones.
const MAX_DEPTH: usize = 3;
/// A part is a copy, which a problem with more literals than this makes only to lose this share of its variables.
const WORTH_COPYING: (usize, f64) = (100_000, 0.03);
/// Presolve needs this many times the problem's memory beside it.
const COPIES: f64 = 3.0;

/// A problem as independent residuals, and the way back from their results.
pub struct Presolved {
    pub residuals: Vec<Arc<Residual>>,
    pub options: Arc<Options>,
    pub has_hard: bool,
    /// The bytes that are left for the tasks.
    pub memory: f64,
    /// The whole problem, with what is known before any work.
    whole: Arc<Residual>,
    root: Node,
}

impl Presolved {
    /// The problem as its own residual.
    pub fn untouched(problem: &Arc<Problem>, options: &Options, deadline: &Deadline) -> Self {
        let memory = (options.memory_limit as f64 - cost::problem_bytes(problem)).max(0.0);
        // The checker holds each step to this, and the scheduler sees to it that all tasks fit together.
        let limits = Limits { exact: options.exact, memory: memory as u64, deadline: deadline.clone() };
        let (start, options) = (Replay::new(problem, limits), Arc::new(options.clone()));
        let whole = Arc::new(Residual::new(start, options.clone(), 1.0, options.start.clone()));
        let has_hard = whole.profile.hard > 0;
        Self { residuals: vec![whole.clone()], options, has_hard, memory, whole, root: Node::Residual(0) }
    }

    /// The same after presolve, unless that changes nothing.
    pub fn reduced(&self) -> Option<Self> {
        let mut builder = Builder { options: &self.options, residuals: vec![], memory: self.memory };
        let root = Node::Reduced(builder.reduce(&self.whole.start, &self.whole.starts, 1.0, 0)?);
        let Builder { residuals, memory, .. } = builder;
        Some(Self {
            residuals,
            memory,
            root,
            options: self.options.clone(),
            whole: self.whole.clone(),
            ..*self
        })
    }

    pub fn problem(&self) -> &Problem {
        &self.whole.problem
    }

    pub fn is_reduced(&self) -> bool {
        matches!(self.root, Node::Reduced(_))
    }

    /// All that has been offered for each residual.
    pub fn live(&self) -> Vec<Incumbent> {
        self.residuals.iter().map(|residual| residual.live().clone()).collect()
    }

    /// What is known of the whole problem, given that of each residual.
    pub fn compose(&self, known: &[Incumbent]) -> Incumbent {
        let Node::Reduced(reduction) = &self.root else { return known[0].clone() };
        let mut whole = self.whole.live().clone();
        reduction.bound(known).iter().for_each(|bound| _ = whole.raise(bound));
        if let Some((values, method)) = reduction.assignment(known)
            && let Some(cost) = self.problem().cost(&values)
        {
            whole.lower(&Assignment { values: values.into(), cost, method });
        }
        let ratios = known.iter().map(|known| known.closest_ratio);
        Incumbent { closest_ratio: ratios.fold(f64::INFINITY, f64::min), ..whole }
    }

    pub fn composing_seconds(&self) -> f64 {
        2.0 * cost::SECONDS.evaluated_literal * self.whole.size()
    }

    pub fn verify(&self, whole: &Incumbent) -> Verified {
        self.whole.start.verify(&whole.bound.closed).expect("the bound was composed for the whole problem")
    }
}

struct Builder<'o> {
    options: &'o Arc<Options>,
    residuals: Vec<Arc<Residual>>,
    memory: f64,
}

impl Builder<'_> {
    /// `None` unless the passes gain enough.
    fn reduce(
        &mut self,
        start: &Replay,
        starts: &[Vec<bool>],
        scale: f64,
        depth: usize,
    ) -> Option<Box<Reduction>> {
        let (problem, bytes) = (start.problem(), cost::problem_bytes(start.problem()));
        let profile = Profile::of(problem);
        let drops_objective = self.options.goal == Goal::Refute && profile.hard > 0 && profile.soft > 0;
        let mut reduction = Reduction::new(start.clone());
        if drops_objective {
            reduction.apply("presolve", [Step::Feasibility])?;
        }
        // Anything with an entry per variable would dwarf such a problem.
        let is_hollow = problem.variables() > 4 * problem.literal_count() + 1_000;
        let thorough =
            self.options.method == Method::Auto && depth < MAX_DEPTH && COPIES * bytes <= self.memory;
        let sets = if thorough && !is_hollow {
            reduction.apply("trivial", (profile.empty > 0).then_some(Step::Substitute))?;
            if profile.hard > 0 {
                propagate::fix_forced(&mut reduction)?;
                divisibility::refute(&mut reduction)?;
            } else if profile.is_quadratic() && self.options.goal == Goal::Optimise {
                eliminate::reduce(&mut reduction, self.memory);
            }
            components::separate(&mut reduction)?
        } else {
            (is_hollow || drops_objective).then(|| components::occurring(problem))?
        };
        let largest = sets.iter().map(Vec::len).max().unwrap_or(0);
        let least_gain = if problem.literal_count() > WORTH_COPYING.0 { WORTH_COPYING.1 } else { 0.0 };
        let gain = 1.0 - largest as f64 / problem.variables().max(1) as f64;
        if !(drops_objective || sets.is_empty() || reduction.has_fixed() || gain > least_gain) {
            return None;
        }

        let parts = reduction.split(sets)?;
        self.memory -= cost::expansion_bytes(reduction.state());
        for (part, variables, unit) in parts {
            self.memory -= cost::problem_bytes(part.problem());
            let project =
                |start: &Vec<bool>| variables.iter().map(|&variable| start[variable as usize]).collect();
            let starts: Vec<Vec<bool>> = starts.iter().map(project).collect();
            let node = match self.reduce(&part, &starts, scale * unit, depth + 1) {
                Some(inner) => Node::Reduced(inner),
                None => {
                    self.residuals.push(Arc::new(Residual::new(
                        part,
                        self.options.clone(),
                        scale * unit,
                        starts,
                    )));
                    Node::Residual(self.residuals.len() - 1)
                }
            };
            reduction.children.push(node);
        }
        Some(Box::new(reduction))
    }
}
