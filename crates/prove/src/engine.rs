//! What a method must be to run beside the others.
//!
//! An engine's work is an `async` function, used as a coroutine: it pauses inside [`Task::spend`] and
//! [`Task::reserve`], and goes on from there in its next turn. So it reads as its algorithm does, and knows
//! nothing of time shares or other engines. It is dropped at a pause once its residual is settled.

use std::pin::Pin;

use crate::residual::Residual;
use crate::task::Task;

/// An engine's work on one residual.
pub type Work<'t> = Pin<Box<dyn Future<Output = ()> + Send + 't>>;

pub trait Engine: Sync {
    /// For statistics, `inspect` and [`Options::engine`](crate::Options::engine).
    fn name(&self) -> &'static str;

    /// `None` unless it suits the residual. This is asked of every engine, so it must be quick.
    fn prospect(&self, residual: &Residual) -> Option<Prospect>;

    /// Offers bounds and assignments to the task, and returns when more time could not improve them.
    fn run<'t>(&self, task: &'t mut Task) -> Work<'t>;
}

/// What an engine expects of a residual.
#[derive(Clone, Copy, Debug)]
pub struct Prospect {
    /// What it takes to get going.
    pub need: Need,
    /// Its claim on the time while it shows no progress, where steady progress is worth about 1.
    pub share: f64,
    pub side: Side,
}

impl Prospect {
    /// The claim of a prover that is a natural choice for the residual.
    pub const LIKELY: f64 = 0.4;
    /// The claim of one that only sometimes wins on such problems.
    pub const OUTSIDER: f64 = 0.08;

    pub fn of_bound(need: Need, share: f64) -> Self {
        Self { need, share, side: Side::Bound }
    }
}

/// The side of the gap that an engine is judged by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Bound,
    /// It offers no bounds.
    Assignment,
}

/// What a step that cannot pause takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Need {
    /// By the [cost model](crate::schedule::cost).
    pub seconds: f64,
    /// All that the task will then hold.
    pub bytes: f64,
    pub width: Width,
}

impl Need {
    /// On one thread.
    pub fn new(seconds: f64, bytes: f64) -> Self {
        Self { seconds, bytes, width: Width::One }
    }

    pub fn on(self, width: Width) -> Self {
        Self { width, ..self }
    }
}

/// How many threads a task can keep busy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Width {
    #[default]
    One,
    /// As many as it is given, which [`Task::threads`] tells.
    Any,
    /// Its kernels spread over the whole pool, so it runs alone.
    All,
}
