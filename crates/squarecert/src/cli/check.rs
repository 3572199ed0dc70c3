//! `squarecert check`

use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::{ProblemFile, Threads};
use super::session::Session;
use super::{Exit, exit, output, progress};
use crate::{
    CheckReport, Decimal, Error, Fault, FileError, Limits, Parsed, Problem, Rejection, Verified, check,
    parse_bytes, read_assignment, read_proof,
};

/// Replay a proof on a problem, and print the bound that it verifies
///
/// Exits with 0 if the proof is accepted, and with 1, naming the step and the rule, if it is not.
#[derive(Args)]
#[command(after_help = "Examples:
  squarecert check random.cnf proof.json
  squarecert check G1.txt proof.json --solution cut.txt")]
pub(super) struct Check {
    #[command(flatten)]
    file: ProblemFile,

    /// The proof that `bound` or `refute` wrote
    proof: PathBuf,

    /// Also evaluate this assignment, of one 0 or 1 per variable
    #[arg(long, value_name = "FILE")]
    solution: Option<PathBuf>,

    /// Reject a proof that needs the randomized test
    #[arg(long)]
    exact: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Reject a proof that needs more memory than this, such as 512M [default: 8G]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, help_heading = "Limits")]
    memory_limit: Option<u64>,

    #[command(flatten)]
    threads: Threads,
}

impl Check {
    pub fn run(self) -> Exit {
        let inputs = [&self.file.path, &self.proof].into_iter().chain(&self.solution);
        if inputs.filter(|path| *path == Path::new("-")).count() > 1 {
            return Err("only one file can come from standard input".into());
        }
        let session = Session::start(f64::INFINITY)?;
        self.threads.start()?;
        let spinner = progress::bar(None).with_message("checking");
        let Parsed { problem, notes, .. } = self.file.read(&session, self.memory_limit)?;
        let best = self.solution.as_ref().map(|path| evaluate(&problem, path, &session)).transpose()?;
        let report = match best.transpose() {
            Ok(best) => {
                CheckReport { best, ..CheckReport::new(&problem, &notes, self.replay(&problem, &session)?) }
            }
            Err(reason) => CheckReport::new(&problem, &notes, Err(reason)),
        };
        spinner.finish_and_clear();
        if self.json { output::print_json(&report) } else { output::print(summary(&report)) }?;
        Ok(if report.verified { exit::SUCCESS } else { exit::REJECTED })
    }

    fn replay(&self, problem: &Problem, session: &Session) -> Result<Judged<Verified>, Error> {
        let defaults = Limits::default();
        let limits =
            Limits { exact: self.exact, memory: self.memory_limit.unwrap_or(defaults.memory), ..defaults };
        let name = self.proof.display();
        let judged = session.all_or_nothing(&name, "it was checked", || match read_proof(&self.proof) {
            Ok(proof) => Ok(check(problem, &proof, &limits).map_err(explain)),
            Err(Error::Proof(unreadable)) => Ok(Err(unreadable.to_string())),
            Err(error) => Err(error),
        })?;
        Ok(judged.map_err(|reason| format!("{name}: {reason}")))
    }
}

/// What was accepted, or the reason for rejecting it.
type Judged<T> = Result<T, String>;

/// The objective at the assignment in a file.
fn evaluate(problem: &Problem, path: &Path, session: &Session) -> Result<Judged<Decimal>, FileError> {
    let read = || read_assignment(path, problem.variables());
    let cost = problem.cost(&session.all_or_nothing(path.display(), "it was read", read)?);
    let violation = || format!("{}: the assignment violates a hard constraint", path.display());
    Ok(cost.map(|cost| problem.value(cost)).ok_or_else(violation))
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
    let optimal = if report.best == report.bound { ", which is optimal" } else { "" };
    let best = report.best.map(|best| format!("verified: the assignment reaches {best}{optimal}\n"));
    match report.assurance {
        Some(assurance) => {
            format!("{notes}verified: {claim} ({assurance} check)\n{}", best.unwrap_or_default())
        }
        None => format!("{notes}rejected: {}\n", report.reason.as_deref().unwrap_or_default()),
    }
}
