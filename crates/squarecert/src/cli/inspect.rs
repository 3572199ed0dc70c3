//! `squarecert inspect`

use bytesize::ByteSize;
use clap::Args;
use serde_json::{Value, json};

use super::arguments::{ProblemFile, Threads, seconds};
use super::output::{Sheet, columns};
use super::session::Session;
use super::{Exit, exit, output, progress};
use crate::{Inspection, Options, Parsed, inspect, parse_bytes};

/// More lengths than this are shown as a range.
const LISTED_ARITIES: usize = 6;

/// Describe a problem, and predict what each method would reach and cost
///
/// Nothing that it prints is proved.
#[derive(Args)]
#[command(after_help = "Example:\n  squarecert inspect random.cnf --time-limit 600 --memory-limit 16G")]
pub(super) struct Inspect {
    #[command(flatten)]
    file: ProblemFile,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// The time limit to plan for
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds, help_heading = "Limits")]
    time_limit: f64,

    /// The memory limit to plan for, such as 512M or 4G
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, help_heading = "Limits")]
    memory_limit: Option<u64>,

    #[command(flatten)]
    threads: Threads,
}

impl Inspect {
    pub fn run(self) -> Exit {
        let session = Session::start(self.time_limit)?;
        self.threads.start()?;
        let defaults = Options::default();
        let options =
            Options { memory_limit: self.memory_limit.unwrap_or(defaults.memory_limit), ..defaults };
        let spinner = progress::bar(None).with_message("inspecting");
        let parsed = self.file.read(&session)?;
        let inspection = session.all_or_nothing(self.file.path.display(), "it was inspected", || {
            inspect(&parsed.problem, &options, &session.deadline)
        });
        spinner.finish_and_clear();
        if self.json {
            output::print_json(&to_json(&parsed, &inspection))?;
        } else {
            output::print(
                [sizes(&parsed, &inspection), levels(&inspection), norms(&inspection), plan(&inspection)]
                    .concat(),
            )?;
        }
        Ok(exit::SUCCESS)
    }
}

fn sizes(Parsed { problem, format, notes }: &Parsed, inspection: &Inspection) -> String {
    let mut sheet = Sheet::default();
    sheet.line("format", format_args!("{format} ({})", problem.sense().name()));
    notes.iter().for_each(|note| sheet.line("note", note));
    sheet.line("variables", problem.variables());
    sheet.line("constraints", format_args!("{} ({} hard)", problem.constraint_count(), inspection.hard));
    let arities = Vec::from_iter(&inspection.arities);
    match arities[..] {
        [] => {}
        [(least, _), .., (most, _)] if arities.len() > LISTED_ARITIES => {
            sheet.line("lengths", format_args!("{least} to {most}"))
        }
        _ => sheet.line(
            "lengths",
            Vec::from_iter(arities.iter().map(|(arity, count)| format!("{count} of {arity}"))).join(", "),
        ),
    }
    if inspection.unexpanded > 0 {
        sheet.line(
            "too long",
            format_args!("{} constraints are left out of the figures below", inspection.unexpanded),
        );
    }
    sheet.line("mean value", rounded(inspection.mean));
    sheet.to_string()
}

fn levels(inspection: &Inspection) -> String {
    let total: f64 = inspection.levels.iter().map(|level| level.weight).sum();
    let rows = inspection.levels.iter().map(|level| {
        let share = format!("{:.1}%", 100.0 * level.weight / total);
        [
            level.degree.to_string(),
            level.terms.to_string(),
            rounded(level.weight),
            share,
            rounded(level.absolute_sum),
        ]
    });
    columns("Fourier levels", ["degree", "terms", "weight", "share", "absolute sum"], rows)
}

fn norms(inspection: &Inspection) -> String {
    let rows = inspection.levels.iter().filter_map(|level| {
        let matrix = level.matrix.as_ref()?;
        let [frobenius, bernstein, measured] =
            [matrix.frobenius, matrix.bernstein, matrix.measured].map(rounded);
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
            method.predicted_bound.map_or("-".into(), rounded),
            if method.fits { "yes" } else { "no" }.into(),
        ]
    });
    let header = ["method", "seconds", "memory", "predicted bound", "fits the limits"];
    columns(
        "Methods for auto (estimates; bounds are predicted for random signs, and are not proved)",
        header,
        rows,
    )
}

/// Four significant digits, but every digit before the point.
fn rounded(value: f64) -> String {
    let places = if value == 0.0 { 0.0 } else { 3.0 - value.abs().log10().floor() };
    format!("{:.*}", places.clamp(0.0, 12.0) as usize, value + 0.0)
}

fn to_json(Parsed { problem, format, notes }: &Parsed, inspection: &Inspection) -> Value {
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
        "variables": problem.variables(),
        "constraints": problem.constraint_count(),
        "hard": inspection.hard,
        "arities": inspection.arities,
        "unexpanded": inspection.unexpanded,
        "mean": inspection.mean,
        "levels": Value::from_iter(levels),
        "plan": Value::from_iter(plan),
    })
}
