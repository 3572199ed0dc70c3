//! The result of `inspect`, as tables and as JSON.

use std::fmt::{self, Display};

use bytesize::ByteSize;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::layout::{Sheet, columns};
use crate::{Deadline, Error, Inspection, Instance, Options, inspect};

/// More lengths than this are shown as a range.
const LISTED_ARITIES: usize = 4;

/// A problem with its [`Inspection`]. It displays as tables, and serializes as `inspect --json` prints it.
#[derive(Clone, Debug)]
pub struct InspectionReport<'a> {
    instance: &'a Instance,
    inspection: Inspection,
}

impl<'a> InspectionReport<'a> {
    /// Inspects a problem. A stop is an error, as the figures would be incomplete.
    pub fn new(instance: &'a Instance, options: &Options, deadline: &Deadline) -> Result<Self, Error> {
        let inspection = inspect(&instance.problem, options, deadline);
        if deadline.expired() {
            return Err(Error::Usage("stopped before the problem was inspected; raise time_limit".into()));
        }
        Ok(Self { instance, inspection: inspection? })
    }
}

impl Display for InspectionReport<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inspection = &self.inspection;
        write!(out, "{}{}{}{}", sizes(self), levels(inspection), norms(inspection), plan(inspection))
    }
}

impl Serialize for InspectionReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        to_json(self).serialize(serializer)
    }
}

fn sizes(InspectionReport { instance, inspection }: &InspectionReport) -> String {
    let Instance { problem, format, notes, .. } = instance;
    let mut sheet = Sheet::default();
    sheet.line("format", format_args!("{format} ({})", problem.sense().name()));
    notes.iter().for_each(|note| sheet.line("note", note));
    sheet.line("variables", instance.variables());
    if problem.variables() != instance.variables() {
        sheet.line("bits", problem.variables());
    }
    sheet.line(
        "constraints",
        format_args!("{} ({} hard)", instance.constraints(), inspection.hard.min(instance.constraints())),
    );
    let arities = Vec::from_iter(&inspection.arities);
    match arities[..] {
        [] => {}
        [(least, _), .., (most, _)] if arities.len() > LISTED_ARITIES => {
            sheet.line("lengths", format_args!("{least} to {most}"))
        }
        _ => sheet.line(
            "lengths",
            Vec::from_iter(arities.iter().map(|(arity, count)| format!("{count} of length {arity}")))
                .join(", "),
        ),
    }
    if inspection.unexpanded > 0 {
        sheet.line(
            "too long",
            format_args!("{} constraints are left out of the figures below", inspection.unexpanded),
        );
    }
    sheet.line("mean value", figure(inspection.mean));
    sheet.to_string()
}

fn levels(inspection: &Inspection) -> String {
    let total: f64 = inspection.levels.iter().map(|level| level.weight).sum();
    let rows = inspection.levels.iter().map(|level| {
        let share = format!("{:.1}%", 100.0 * level.weight / total);
        [
            level.degree.to_string(),
            level.terms.to_string(),
            figure(level.weight),
            share,
            figure(level.absolute_sum),
        ]
    });
    columns("Fourier levels", ["degree", "terms", "weight", "share", "absolute sum"], rows)
}

fn norms(inspection: &Inspection) -> String {
    let rows = inspection.levels.iter().filter_map(|level| {
        let matrix = level.matrix.as_ref()?;
        let [frobenius, bernstein, measured] =
            [matrix.frobenius, matrix.bernstein, matrix.measured].map(figure);
        Some([level.degree.to_string(), matrix.rows.to_string(), frobenius, bernstein, measured])
    });
    let header = ["degree", "rows", "predicted (Frobenius)", "predicted (Bernstein)", "measured"];
    columns("Norm of each level's textbook matrix", header, rows)
}

fn plan(inspection: &Inspection) -> String {
    let rows = inspection.plan.iter().map(|method| {
        [
            method.method.clone(),
            format!("{:.1$}", method.seconds, if method.seconds < 10.0 { 3 } else { 0 }),
            ByteSize(method.bytes as u64).to_string(),
            method.predicted_bound.map_or("-".into(), figure),
            if method.fits { "yes" } else { "no" }.into(),
        ]
    });
    let header = ["method", "seconds", "memory", "bound", "fits"];
    columns("Methods for auto (estimates for random signs, not proofs)", header, rows)
}

/// Four significant digits, but every digit before the point, so that nearby bounds stay apart.
fn figure(value: f64) -> String {
    let places = if value == 0.0 { 0.0 } else { 3.0 - value.abs().log10().floor() };
    format!("{:.*}", places.clamp(0.0, 12.0) as usize, value + 0.0)
}

fn to_json(InspectionReport { instance, inspection }: &InspectionReport) -> Value {
    let Instance { problem, format, notes, .. } = instance;
    let levels = inspection.levels.iter().map(|level| {
        json!({
            "degree": level.degree,
            "terms": level.terms,
            "weight": level.weight,
            "absolute_sum": level.absolute_sum,
            "matrix": level.matrix.as_ref().map(|matrix| json!({
                "rows": matrix.rows,
                "predicted_frobenius": matrix.frobenius,
                "predicted_bernstein": matrix.bernstein,
                "measured_norm": matrix.measured,
            })),
        })
    });
    let plan = inspection.plan.iter().map(|method| {
        json!({
            "method": method.method,
            "estimated_seconds": method.seconds,
            "estimated_bytes": method.bytes,
            "predicted_bound": method.predicted_bound,
            "fits": method.fits,
        })
    });
    json!({
        "format": format.name(),
        "sense": problem.sense().name(),
        "notes": notes,
        "variables": instance.variables(),
        "constraints": instance.constraints(),
        "hard": inspection.hard.min(instance.constraints()),
        "arities": inspection.arities,
        "unexpanded": inspection.unexpanded,
        "mean": inspection.mean,
        "levels": Value::from_iter(levels),
        "plan": Value::from_iter(plan),
    })
}
