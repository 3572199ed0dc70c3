//! `squarecert score`

use std::path::{Path, PathBuf};

use clap::Args;
use squarecert_formats::write_file;

use super::arguments::ProblemFile;
use super::checking::Checking;
use super::{Exit, exit, output, progress};
use crate::{CheckReport, Scores};

/// Evaluate other solvers' assignments, and their distance from a proved bound
///
/// Exits with 1 if the proof is rejected.
#[derive(Args)]
#[command(after_help = "Examples:
  squarecert score model.lp answers.sol
  squarecert score glass.ising reads.csv --proof p.json --plot energies.svg")]
pub(super) struct Score {
    #[command(flatten)]
    file: ProblemFile,

    /// The assignments: lines or lists of values, a table, `name value` lines, or a solver's output
    samples: PathBuf,

    /// Check this proof, and measure each assignment against its bound
    #[arg(long)]
    proof: Option<PathBuf>,

    /// Draw the values beside the bound
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,

    #[command(flatten)]
    checking: Checking,
}

impl Score {
    pub fn run(self) -> Exit {
        if self.plot.as_deref() == Some(Path::new("-")) {
            return Err("the result goes to standard output, so --plot needs a file name".into());
        }
        let others = || self.proof.iter().chain([&self.samples]);
        output::prepare(
            &Vec::from_iter(others().chain([&self.file.path]).map(PathBuf::as_path)),
            self.plot.as_deref(),
        )?;
        let spinner = progress::bar(None).with_message("scoring");
        let checker = self.checking.start(&self.file, others())?;
        let samples = checker.assignments(&self.samples)?;
        let verified = self.proof.as_ref().map(|path| checker.replay(path)).transpose()?.transpose();
        spinner.finish_and_clear();
        let scores = match verified {
            Ok(verified) => Scores::new(&checker.instance, &samples, verified.as_ref()),
            Err(reason) => {
                return super::check::print(
                    &CheckReport::new(&checker.instance, Err(reason)),
                    self.checking.json,
                );
            }
        };
        let plotted = self
            .plot
            .iter()
            .try_for_each(|path| write_file(path, |out| out.write_all(scores.plot().as_bytes())));
        if self.checking.json { output::print_json(&scores) } else { output::print(&scores) }?;
        Ok(plotted.map(|()| exit::SUCCESS)?)
    }
}
