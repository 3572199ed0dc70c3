//! `squarecert check`

use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::{ProblemFile, Threads};
use super::session::Session;
use super::{Exit, exit, output};
use crate::{CheckReport, Error, Fault, Limits, Parsed, Rejection, check, parse_bytes, read_proof};

/// Replay a proof on a problem, and print the bound that it verifies
///
/// Exits with 0 if the proof is accepted, and with 1, naming the step and the rule, if it is not.
#[derive(Args)]
#[command(after_help = "Example:\n  squarecert check random.cnf proof.json")]
pub(super) struct Check {
    #[command(flatten)]
    file: ProblemFile,

    /// The proof that `bound` or `refute` wrote
    proof: PathBuf,

    /// Use no randomness, even where that costs much more time and memory
    #[arg(long)]
    exact: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Reject a proof that needs more memory than this, such as 512M or 4G
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, help_heading = "Limits")]
    memory_limit: Option<u64>,

    #[command(flatten)]
    threads: Threads,
}

impl Check {
    pub fn run(self) -> Exit {
        if self.file.path == Path::new("-") && self.proof == Path::new("-") {
            return Err("only one of the problem and the proof can come from standard input".into());
        }
        let session = Session::start(f64::INFINITY)?;
        self.threads.start()?;
        let Parsed { problem, notes, .. } = self.file.read(&session)?;
        let defaults = Limits::default();
        let limits =
            Limits { exact: self.exact, memory: self.memory_limit.unwrap_or(defaults.memory), ..defaults };
        let name = self.proof.display();
        let result = session.all_or_nothing(&name, "it was checked", || match read_proof(&self.proof) {
            Ok(proof) => Ok(check(&problem, &proof, &limits).map_err(explain)),
            Err(Error::Proof(unreadable)) => Ok(Err(unreadable.to_string())),
            Err(error) => Err(error),
        })?;
        let report = CheckReport::new(&problem, &notes, result.map_err(|reason| format!("{name}: {reason}")));
        if self.json { output::print_json(&report) } else { output::print(summary(&report)) }?;
        Ok(if report.verified { exit::SUCCESS } else { exit::REJECTED })
    }
}

fn explain(rejection: Rejection) -> String {
    let hint = if matches!(rejection.fault, Fault::Memory(_)) { "; raise --memory-limit" } else { "" };
    format!("{rejection}{hint}")
}

fn summary(report: &CheckReport) -> String {
    let notes: String = report.notes.iter().map(|note| format!("note: {note}\n")).collect();
    let claim = match (report.bound, report.sense) {
        (None, _) => "the hard constraints cannot all hold".into(),
        (Some(bound), "min") => format!("the minimum is at least {bound}"),
        (Some(bound), _) => format!("the maximum is at most {bound}"),
    };
    match report.assurance {
        Some(assurance) => format!("{notes}verified: {claim} ({assurance} check)\n"),
        None => format!("{notes}rejected: {}\n", report.reason.as_deref().unwrap_or_default()),
    }
}
