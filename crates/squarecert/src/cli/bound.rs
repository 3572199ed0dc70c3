//! `squarecert bound`

use std::path::Path;

use clap::Args;

use super::solving::Solving;
use super::{Exit, exit};
use crate::layout::Sheet;
use crate::{Report, solve};

/// A longer assignment would bury the result, so it is left to `--solution`.
const SHOWN_VARIABLES: usize = 100;

/// Find a good assignment and prove a bound on the optimum
#[derive(Args)]
#[command(after_help = "Examples:
  squarecert bound G1.txt --time-limit 10 --proof p.json --solution cut.txt
  squarecert bound instance.wcnf.xz --json")]
pub(super) struct Bound {
    /// Print the MaxSAT Evaluation's o, s and v lines, and exit with 30, 20, 10 or 0
    #[arg(long, conflicts_with = "json")]
    competition: bool,

    #[command(flatten)]
    solving: Solving,
}

impl Bound {
    pub fn run(self) -> Exit {
        let mut job = self.solving.start(self.solving.json || self.competition)?;
        let progress = &mut |progress: &_| job.live.update(progress);
        let outcome = solve(job.problem.clone(), &job.options, &job.session.deadline, progress)?;
        let report = job.report(&outcome);
        let (text, code) = if self.competition {
            competition(&report)
        } else {
            (summary(&report, self.solving.solution.as_deref()), exit::SUCCESS)
        };
        self.solving.finish(&outcome, &report, text)?;
        Ok(code)
    }
}

fn summary(report: &Report, solution: Option<&Path>) -> String {
    let mut sheet = Sheet::default();
    let (goal, beyond) = if report.sense == "min" { ("minimise", "below") } else { ("maximise", "above") };
    let Report { format, variables, constraints, .. } = report;
    sheet.line("problem", format_args!("{format}, {goal}, {variables} variables, {constraints} constraints"));
    report.notes.iter().for_each(|note| sheet.line("note", note));
    match report.bound {
        Some(bound) => {
            sheet.line(
                "best",
                report.best.map_or("no feasible assignment was found".into(), |best| best.to_string()),
            );
            sheet.line("bound", format_args!("{bound} (proved: no assignment is {beyond} it)"));
        }
        None => sheet.line("bound", "none (proved: the hard constraints cannot all hold)"),
    }
    match report.gap.zip(report.best) {
        Some((gap, best)) if gap.units != 0 && best.units != 0 => {
            sheet.line("gap", format_args!("{gap} ({:.2}%)", 100.0 * gap.to_f64() / best.to_f64().abs()));
        }
        Some((gap, _)) => sheet.line("gap", gap),
        None => {}
    }
    sheet.line("status", report.status);
    sheet.line("proof", format_args!("{}; {} check", report.method, report.assurance));
    sheet.line("seconds", format_args!("{:.3} ({})", report.seconds, report.stopped));
    match (&report.assignment, solution) {
        (None, _) => {}
        (Some(bits), _) if bits.len() <= SHOWN_VARIABLES => sheet.line("assignment", bits),
        (_, Some(path)) => sheet.line("assignment", format_args!("see {}", path.display())),
        (_, None) => sheet.line("assignment", "too long to show; --solution OUT writes it"),
    }
    sheet.to_string()
}

fn competition(report: &Report) -> (String, u8) {
    let mut text: String = report.notes.iter().map(|note| format!("c {note}\n")).collect();
    text.extend(
        report
            .bound
            .map(|bound| format!("c proved bound {bound} ({}; {} check)\n", report.method, report.assurance)),
    );
    text.extend(report.best.map(|best| format!("o {best}\n")));
    let (status, code) = match (report.bound, report.best) {
        (None, _) => ("UNSATISFIABLE", exit::UNSATISFIABLE),
        (_, None) => ("UNKNOWN", exit::SUCCESS),
        (bound, best) if bound == best => ("OPTIMUM FOUND", exit::OPTIMUM),
        _ => ("SATISFIABLE", exit::SATISFIABLE),
    };
    text += &format!("s {status}\n");
    text.extend(report.assignment.iter().map(|bits| format!("v {bits}\n")));
    (text, code)
}
