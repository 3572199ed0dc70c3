//! What `bound` and `refute` share: reading, running under the limits, and writing the results.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::arguments::{MethodChoice, ProblemFile, Threads, seconds};
use super::progress::Live;
use super::session::Session;
use super::{Failure, output};
use crate::{
    Decimal, FileError, Format, Options, Outcome, Parsed, Problem, Report, write_assignment, write_proof,
};

#[derive(Args)]
pub(super) struct Solving {
    #[command(flatten)]
    pub file: ProblemFile,

    /// Write the proof here, for `squarecert check`
    #[arg(long, value_name = "OUT")]
    proof: Option<PathBuf>,

    /// Write the best assignment here, as one 0 or 1 per variable
    #[arg(long, value_name = "OUT")]
    pub solution: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    pub json: bool,

    /// Print progress even when standard error is not a terminal
    #[arg(long, short)]
    verbose: bool,

    /// The seed of the provers and the search; the checker draws its own coins
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    method: MethodChoice,

    /// Stop with the best result so far after this long, reading and checking included
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    #[arg(help_heading = "Limits")]
    time_limit: f64,

    /// Stop once the bound is at least this good
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = "Limits")]
    target: Option<Decimal>,

    #[command(flatten)]
    threads: Threads,
}

/// A problem that has been read, with everything needed to run on it.
pub(super) struct Job {
    pub problem: Arc<Problem>,
    pub format: Format,
    pub options: Options,
    pub session: Session,
    pub live: Live,
    notes: Vec<String>,
}

impl Solving {
    /// `machine_readable` says that the result will need standard output for itself.
    pub fn start(&self, machine_readable: bool) -> Result<Job, Failure> {
        let session = Session::start(self.time_limit)?;
        let options = Options { target: self.target, seed: self.seed, ..self.method.options("auto")? };
        if machine_readable && self.sends_a_file_to_standard_output() {
            return Err(
                "the result goes to standard output, so --proof and --solution need a file name".into()
            );
        }
        output::prepare(&[&self.file.path], self.outputs())?;
        self.threads.start()?;
        let mut live = Live::new(self.verbose, self.time_limit);
        let Parsed { problem, format, notes } = self.file.read(&session, self.method.memory_limit)?;
        live.begin(&problem, format);
        Ok(Job { problem: Arc::new(problem), format, options, session, live, notes })
    }

    /// Writes the files, then prints the report. A failure of one does not cost the user the others.
    pub fn finish(&self, outcome: &Outcome, report: &Report, text: impl Display) -> Result<(), FileError> {
        let proof = self.proof.iter().try_for_each(|path| write_proof(path, outcome.verified.proof()));
        let solution = self.solution.iter().try_for_each(|path| match &outcome.best {
            Some(best) => write_assignment(path, &best.assignment),
            None => {
                output::remark(format_args!(
                    "{} is not written: no feasible assignment was found",
                    path.display()
                ));
                Ok(())
            }
        });
        if self.json {
            output::print_json(report)?;
        } else if self.sends_a_file_to_standard_output() {
            output::remark(text.to_string().trim_end());
        } else {
            output::print(text)?;
        }
        proof.and(solution)
    }

    fn outputs(&self) -> impl Iterator<Item = &Path> {
        self.proof.iter().chain(&self.solution).map(PathBuf::as_path)
    }

    fn sends_a_file_to_standard_output(&self) -> bool {
        self.outputs().any(|path| path == Path::new("-"))
    }
}

impl Job {
    /// Ends the live display, and describes the outcome.
    pub fn report(&self, outcome: &Outcome) -> Report {
        self.live.end();
        Report::new(&self.problem, self.format, &self.notes, outcome, self.session.seconds())
    }
}
