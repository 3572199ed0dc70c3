//! `squarecert check`

use std::path::PathBuf;

use clap::Args;

use super::arguments::ProblemFile;
use super::checking::Checking;
use super::{Exit, exit, output, progress};
use crate::CheckReport;

/// Replay a proof on a problem, and print the bound that it verifies
///
/// Exits with 0 if the proof is accepted, and with 1, naming the step and the rule, if it is not. A check that
/// runs out of time or memory has done neither, and exits with 2.
#[derive(Args)]
#[command(after_help = "Examples:
  squarecert check random.cnf proof.json
  squarecert check G1.txt proof.json --solution cut.txt")]
pub(super) struct Check {
    #[command(flatten)]
    file: ProblemFile,

    /// The proof that `bound` or `refute` wrote
    proof: PathBuf,

    /// Also evaluate this assignment: a line or list of values, `name value` lines, or a solver's output
    #[arg(long, value_name = "FILE")]
    solution: Option<PathBuf>,

    #[command(flatten)]
    checking: Checking,
}

impl Check {
    pub fn run(self) -> Exit {
        let spinner = progress::bar(None).with_message("checking");
        let checker = self.checking.start(&self.file, self.solution.iter().chain([&self.proof]))?;
        let instance = &checker.instance;
        let best = match &self.solution {
            Some(path) => CheckReport::best_of(instance, &checker.assignments(path)?)
                .map_err(|reason| format!("{}: {reason}", path.display())),
            None => Ok(None),
        };
        let report = match best {
            Ok(best) => CheckReport { best, ..CheckReport::new(instance, checker.replay(&self.proof)?) },
            Err(reason) => CheckReport::new(instance, Err(reason)),
        };
        spinner.finish_and_clear();
        print(&report, self.checking.json)
    }
}

pub(super) fn print(report: &CheckReport, json: bool) -> Exit {
    if json { output::print_json(report) } else { output::print(summary(report)) }?;
    Ok(if report.verified { exit::SUCCESS } else { exit::REJECTED })
}

fn summary(report: &CheckReport) -> String {
    let notes: String = report.notes.iter().map(|note| format!("note: {note}\n")).collect();
    let claim = match (report.bound, report.sense) {
        (None, _) => "the hard constraints cannot all hold".into(),
        (Some(bound), "min") => format!("the minimum is at least {bound}"),
        (Some(bound), _) => format!("the maximum is at most {bound}"),
    };
    let optimal = if report.best == report.bound { ", which is optimal" } else { "" };
    let best = report.best.map(|best| format!("verified: the assignment reaches {best}{optimal}\n"));
    match report.assurance {
        Some(assurance) => {
            format!("{notes}verified: {claim} ({assurance} check)\n{}", best.unwrap_or_default())
        }
        None => format!("{notes}rejected: {}\n", report.reason.as_deref().unwrap_or_default()),
    }
}
