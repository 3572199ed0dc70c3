//! Why a proof is not accepted.

use squarecert_linalg::Stopped;
use squarecert_model::ModelError;

use crate::Step;

/// The step that failed, and how.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("step {step} ({rule}): {fault}")]
pub struct Rejection {
    /// Counted from 1, or 0 for a step that is checked alone. The conclusion follows the last step.
    pub step: usize,
    /// The name of the step's rule.
    pub rule: &'static str,
    /// What went wrong.
    pub fault: Fault,
}

impl Rejection {
    pub(crate) fn of(step: &Step, fault: Fault) -> Self {
        Self { step: 0, rule: step.rule(), fault }
    }

    pub(crate) fn of_conclusion(fault: Fault) -> Self {
        Self { step: 0, rule: "conclusion", fault }
    }
}

/// What went wrong in a step.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// The step does not follow its rule.
    #[error("{0}")]
    Invalid(String),
    /// The step needs more than [`Limits::memory`](crate::Limits::memory).
    #[error("it needs about {} MiB of memory, which is over the limit", (.0 / f64::from(1 << 20)).ceil())]
    Memory(f64),
    /// The deadline expired.
    #[error(transparent)]
    Stopped(#[from] Stopped),
    /// The temporary file that holds a long proof could not be read.
    #[error("{0}")]
    Io(String),
}

impl From<ModelError> for Fault {
    fn from(error: ModelError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Returns [`Fault::Invalid`] unless the condition is true. A comparison with NaN is false, so it fails too.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        if $condition {
        } else {
            return Err($crate::Fault::Invalid(format!($($reason)+)));
        }
    };
}
pub(crate) use require;

/// The value, or [`Fault::Invalid`].
pub(crate) fn required<T>(value: Option<T>, reason: &str) -> Result<T, Fault> {
    value.ok_or_else(|| Fault::Invalid(reason.to_owned()))
}
