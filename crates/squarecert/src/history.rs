//! How the best value and the bound closed in on each other.

use std::io::{self, Write};

use crate::{Decimal, Progress};

/// The state of a run just after it improved.
#[derive(Clone, Debug, PartialEq)]
pub struct Improvement {
    /// The wall time so far.
    pub seconds: f64,
    /// The value of the best assignment.
    pub best: Option<Decimal>,
    /// The best checked bound.
    pub bound: Option<Decimal>,
    /// What made the improvement.
    pub method: String,
}

/// Every improvement of a run, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History(pub Vec<Improvement>);

impl History {
    pub(crate) fn record(&mut self, seconds: f64, progress: &Progress) {
        let (best, bound) = (progress.best, progress.bound);
        if self.0.last().map_or((None, None), |last| (last.best, last.bound)) != (best, bound) {
            self.0.push(Improvement { seconds, best, bound, method: progress.method.clone() });
        }
    }

    /// Writes the columns `seconds`, `best`, `bound` and `method`. What is not yet known is left empty.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["seconds", "best", "bound", "method"])?;
        for Improvement { seconds, best, bound, method } in &self.0 {
            let [best, bound] =
                [best, bound].map(|value| value.map(|value| value.to_string()).unwrap_or_default());
            writer.write_record([&format!("{seconds:.6}"), &best, &bound, method])?;
        }
        writer.flush()
    }
}
