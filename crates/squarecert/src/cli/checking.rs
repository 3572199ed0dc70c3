//! What `check` and `score` share: reading a problem and assignments, and replaying a proof within limits.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Failure;
use super::arguments::{ProblemFile, Threads, seconds};
use super::session::Session;
use crate::{
    Error, Fault, FileError, Given, Instance, Limits, Verified, check, parse_bytes, read_proof, undecided,
};

#[derive(Args)]
pub(super) struct Checking {
    /// Reject a proof that needs the randomized test
    #[arg(long)]
    exact: bool,

    /// Print one JSON object
    #[arg(long)]
    pub json: bool,

    /// Give up after this long, with exit code 2
    #[arg(long, value_name = "SECONDS", default_value = "inf", value_parser = seconds, help_heading = "Limits")]
    time_limit: f64,

    /// Give up, with exit code 2, rather than use more memory than this, such as 512M [default: 8G]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, help_heading = "Limits")]
    memory_limit: Option<u64>,

    #[command(flatten)]
    threads: Threads,
}

/// A problem that has been read, with the limits for checking things against it.
pub(super) struct Checker {
    pub instance: Instance,
    session: Session,
    limits: Limits,
}

/// What was accepted, or the reason for rejecting it.
pub(super) type Judged<T> = Result<T, String>;

impl Checking {
    /// `others` are the files that will be read after the problem.
    pub fn start<'a>(
        &self,
        file: &'a ProblemFile,
        others: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Checker, Failure> {
        super::arguments::at_most_one_piped(others.chain([&file.path]))?;
        let session = Session::start(self.time_limit)?;
        self.threads.start()?;
        let memory = self.memory_limit.unwrap_or(Limits::default().memory);
        let limits = Limits { exact: self.exact, memory, deadline: session.deadline.clone() };
        Ok(Checker { instance: file.read(&session, memory)?, session, limits })
    }
}

impl Checker {
    pub fn assignments(&self, path: &Path) -> Result<Vec<Given>, FileError> {
        let read = || self.instance.read_assignments(path);
        self.session.all_or_nothing_within(Some(self.limits.memory), path.display(), "it was read", read)
    }

    /// A check that runs out of time or memory has neither accepted nor rejected, and is an error.
    pub fn replay(&self, path: &Path) -> Result<Judged<Verified>, Error> {
        let replay =
            || match read_proof(path).map(|proof| check(&self.instance.problem, &proof, &self.limits)) {
                Ok(Ok(verified)) => Ok(Ok(verified)),
                Ok(Err(rejection)) if matches!(rejection.fault, Fault::Invalid(_)) => {
                    Ok(Err(rejection.to_string()))
                }
                Ok(Err(rejection)) => Err(FileError::new(path.display(), undecided(&rejection)).into()),
                Err(Error::Proof(unreadable)) => Ok(Err(unreadable.to_string())),
                Err(error) => Err(error),
            };
        let judged = self.session.all_or_nothing_within(
            Some(self.limits.memory),
            path.display(),
            "it was checked",
            replay,
        )?;
        Ok(judged.map_err(|reason| format!("{}: {reason}", path.display())))
    }
}
