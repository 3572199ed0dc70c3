//! Other solvers' assignments, measured by the problem and against a verified bound.

use std::fmt;

use serde::Serialize;
use squarecert_formats::Arithmetic;

use crate::layout::{Sheet, columns};
use crate::report::Number;
use crate::{Decimal, Given, Instance, Sense, Verified};

/// More rows than this would bury the summary.
const SHOWN_SAMPLES: usize = 20;

/// The result of `score`. It displays as a summary, and serializes as `score --json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    /// `"min"` or `"max"`.
    pub sense: &'static str,
    /// The value of each assignment, or `None` if it is infeasible.
    pub values: Vec<Option<Number>>,
    /// Why each infeasible one is.
    pub reasons: Vec<Option<String>>,
    /// The best of the values.
    pub best: Option<Number>,
    /// What a proof adds.
    #[serde(flatten)]
    pub proved: Option<Proved>,
    /// What was assumed about the file.
    pub notes: Vec<String>,
}

/// A verified bound, and how far each assignment is from it.
#[derive(Clone, Debug, Serialize)]
pub struct Proved {
    /// No assignment is better. `None` when none is feasible.
    pub bound: Option<Number>,
    /// `"exact"` or `"randomized"`.
    pub assurance: &'static str,
    /// The distance of each value from the bound.
    pub distances: Vec<Option<Number>>,
}

impl Scores {
    /// Evaluates the assignments. `verified` is a bound on the same instance.
    pub fn new(instance: &Instance, samples: &[Given], verified: Option<&Verified>) -> Self {
        let judged = Vec::from_iter(samples.iter().map(|sample| instance.evaluate(sample)));
        let values = Vec::from_iter(judged.iter().map(|value| value.as_ref().ok().copied().map(Number)));
        let (sense, feasible) = (instance.problem.sense(), values.iter().flatten().copied());
        let proved = verified.map(|verified| {
            let distance = |value: &Option<Number>| Some(Number(distance((*value)?.0, verified.bound()?)));
            Proved {
                bound: verified.bound().map(Number),
                assurance: verified.assurance().name(),
                distances: values.iter().map(distance).collect(),
            }
        });
        Self {
            sense: sense.name(),
            best: if sense == Sense::Min { feasible.min() } else { feasible.max() },
            reasons: judged.into_iter().map(Result::err).collect(),
            values,
            proved,
            notes: instance.notes.clone(),
        }
    }
}

fn distance(a: Decimal, b: Decimal) -> Decimal {
    let rounded = |_| Decimal::try_from((a.to_f64() - b.to_f64()).abs()).unwrap_or_default();
    a.max(b).minus(a.min(b)).unwrap_or_else(rounded)
}

impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut sheet, count) = (Sheet::default(), self.values.len());
        self.notes.iter().for_each(|note| sheet.line("note", note));
        sheet.line(
            "samples",
            format_args!("{count}, of which {} are feasible", self.values.iter().flatten().count()),
        );
        if let Some(first) = self.values.iter().position(|value| value.is_some() && *value == self.best) {
            let ties = self.values.iter().filter(|&&value| value == self.best).count();
            let best = self.best.expect("a sample has it");
            sheet.line("best", format_args!("{best} (reached by {ties}, first by sample {})", first + 1));
        }
        match self.proved.as_ref().map(|proved| (proved.bound, proved.assurance)) {
            Some((Some(bound), assurance)) => {
                sheet.line("bound", format_args!("{bound} (verified; {assurance} check)"));
                self.best.iter().for_each(|best| sheet.line("gap", distance(best.0, bound.0)));
            }
            Some((None, _)) => sheet.line("bound", "none (verified: the hard constraints cannot all hold)"),
            None => {}
        }
        let shown = 0..count.min(SHOWN_SAMPLES);
        let cell = |number: Option<Number>| number.map_or("-".into(), |number| number.to_string());
        let title =
            if count > SHOWN_SAMPLES { format!("The first {SHOWN_SAMPLES}") } else { "Each sample".into() };
        let cells = |place: usize| ((place + 1).to_string(), cell(self.values[place]));
        let table = match &self.proved {
            Some(proved) => {
                let row = |place| [cells(place).0, cells(place).1, cell(proved.distances[place])];
                columns(&title, ["sample", "value", "from the bound"], shown.clone().map(row))
            }
            None => columns(&title, ["sample", "value"], shown.clone().map(|place| cells(place).into())),
        };
        write!(out, "{sheet}{table}")?;
        let mut reasons = self.reasons[shown]
            .iter()
            .zip(1..)
            .filter_map(|(reason, number)| Some((number, reason.as_ref()?)));
        reasons.try_for_each(|(number, reason)| writeln!(out, "sample {number}: {reason}"))
    }
}
