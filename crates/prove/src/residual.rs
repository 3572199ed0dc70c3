//! A problem that presolve has left, and what all engines want to know of it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use squarecert_model::{Constraint, Predicate, Problem};
use squarecert_proof::Replay;
use squarecert_search::Search;

use crate::Options;
use crate::incumbent::{Assignment, Bound, Incumbent};
use crate::schedule::cost;

pub struct Residual {
    pub problem: Arc<Problem>,
    /// The checker before any step.
    pub start: Replay,
    pub profile: Profile,
    pub options: Arc<Options>,
    /// What one of its cost units is in the file's.
    pub scale: f64,
    /// The user's assignments, which may break hard constraints.
    pub starts: Vec<Vec<bool>>,
    /// The Fourier expansion of `start` and the model of the local search, once a task has built them.
    pub expansion: OnceLock<Replay>,
    pub search: OnceLock<Search>,
    /// Everything that has been offered, for the caller's thread. Tasks never read it, as its state at any
    /// moment depends on how fast the threads run.
    live: Mutex<Incumbent>,
}

impl Residual {
    pub fn new(start: Replay, options: Arc<Options>, scale: f64, starts: Vec<Vec<bool>>) -> Self {
        let closed = Arc::new(start.close().expect("the empty proof is valid"));
        let (problem, mut known) =
            (start.problem(), Incumbent::new(Bound { closed, method: "trivial".into() }));
        let all_false = vec![false; problem.variables()];
        for (values, method) in starts.iter().map(|start| (start, "start")).chain([(&all_false, "trivial")]) {
            if let Some(cost) = problem.cost(values) {
                known.lower(&Assignment { values: values[..].into(), cost, method });
            }
        }
        Self {
            problem: problem.clone(),
            profile: Profile::of(problem),
            live: Mutex::new(known),
            expansion: OnceLock::new(),
            search: OnceLock::new(),
            start,
            options,
            scale,
            starts,
        }
    }

    pub fn live(&self) -> MutexGuard<'_, Incumbent> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The distance between neighbouring costs.
    pub fn spacing(&self) -> f64 {
        let on_grid = self.start.next_cost(0);
        (self.start.next_cost(on_grid + 1) - on_grid) as f64
    }

    /// What the things that tasks have built here take.
    pub fn shared_bytes(&self) -> f64 {
        let expansion = self.expansion.get().map_or(0.0, cost::expansion_bytes);
        expansion + self.search.get().map_or(0.0, |_| Search::model_bytes(&self.problem))
    }

    pub fn variables(&self) -> usize {
        self.problem.variables()
    }

    /// The variables and the literals.
    pub fn size(&self) -> f64 {
        (self.problem.variables() + self.problem.literal_count()) as f64
    }
}

/// What kinds of constraint a problem has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub hard: usize,
    /// Those with a weight.
    pub soft: usize,
    /// The soft ones that are plainly quadratic, and those of them that are on one variable.
    pub quadratic: usize,
    pub linear: usize,
    /// Xors, and tables that may be.
    pub parities: usize,
    /// Counts and sums, and those of them that are soft and not quadratic.
    pub sums: usize,
    pub soft_sums: usize,
    /// Soft ones of three or more literals that are neither clauses nor xors.
    pub other_predicates: usize,
    /// Those without a literal.
    pub empty: usize,
    pub longest: usize,
    pub positive_weight: i128,
}

impl Profile {
    pub fn of(problem: &Problem) -> Self {
        let mut profile = Self::default();
        for constraint in problem.constraints().filter(|c| c.hard || c.weight != 0) {
            let Constraint { predicate, literals, hard, .. } = constraint;
            let is_sum =
                matches!(predicate, Predicate::AtLeast(_) | Predicate::AtMost(_) | Predicate::Sum(_));
            let quadratic =
                literals.len() <= 2 || (literals.len() == 3 && *predicate == Predicate::NotAllEqual);
            let plain = matches!(predicate, Predicate::Or | Predicate::Xor);
            profile.hard += usize::from(hard);
            profile.soft += usize::from(!hard);
            profile.quadratic += usize::from(!hard && quadratic);
            profile.linear += usize::from(!hard && literals.len() <= 1);
            profile.parities += usize::from(matches!(predicate, Predicate::Xor | Predicate::Table(_)));
            profile.sums += usize::from(is_sum);
            profile.soft_sums += usize::from(is_sum && !hard && !quadratic);
            profile.other_predicates += usize::from(!hard && !quadratic && !plain);
            profile.empty += usize::from(literals.is_empty());
            profile.longest = profile.longest.max(literals.len());
            profile.positive_weight += constraint.weight.max(0);
        }
        profile
    }

    /// Whether the objective is.
    pub fn is_quadratic(&self) -> bool {
        self.quadratic == self.soft
    }

    /// Whether there is no objective, and the question is if the hard constraints can hold.
    pub fn is_decision(&self) -> bool {
        self.soft == 0
    }
}
