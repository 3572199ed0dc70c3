//! `squarecert generate tensor`

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use squarecert_complete::{Entries, Factors, RandomTensor};
use squarecert_tables::{Format, Target, write_entries};

use super::arguments::count;
use super::session::Session;
use super::{Exit, Failure, exit, output};

#[derive(Subcommand)]
pub(super) enum Kind {
    Tensor(GenerateTensor),
}

/// Write entries of a random low-rank matrix or tensor
#[derive(Args)]
#[command(after_help = "Example:
  squarecert generate tensor --shape 100,100,100 --rank 5 -m 8000 \\
      --output seen.tns --truth unseen.tns")]
pub(super) struct GenerateTensor {
    /// The size of each mode
    #[arg(long, required = true, value_name = "SIZES", value_delimiter = ',', value_parser = count)]
    shape: Vec<usize>,

    /// The number of components
    #[arg(long, value_name = "R")]
    rank: usize,

    /// The number of distinct entries
    #[arg(short, value_parser = count)]
    m: usize,

    /// All modes share one factor; each entry then has increasing indices
    #[arg(long)]
    symmetric: bool,

    /// The standard deviation of Gaussian noise on each entry
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    noise: f64,

    /// The elements of the factors: standard normal, ±1, or uniform between -1 and 1
    #[arg(long, value_name = "KIND", default_value = "gaussian",
        value_parser = PossibleValuesParser::new(["gaussian", "signs", "uniform"]).map(|name| match name.as_str() {
            "signs" => Factors::Signs,
            "uniform" => Factors::Uniform,
            _ => Factors::Gaussian,
        }))]
    factors: Factors,

    /// The same seed gives the same file
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// The file. It is tns, unless named *.csv or *.mtx
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Write other entries here, without noise, to measure a completion against
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,

    /// How many entries --truth gets, if there are so many
    #[arg(long, value_name = "K", default_value = "10000", value_parser = count, requires = "truth")]
    truth_entries: usize,
}

impl Kind {
    pub fn run(self) -> Exit {
        let Self::Tensor(command) = self;
        command.run()
    }
}

impl GenerateTensor {
    fn run(self) -> Exit {
        let session = Session::start(f64::INFINITY)?;
        let paths = || [&self.output].into_iter().chain(&self.truth).map(PathBuf::as_path);
        let formats: Vec<Format> = paths().map(|path| self.format(path)).collect::<Result<_, _>>()?;
        output::prepare(&[], paths())?;
        let Self { rank, factors, symmetric, noise, seed, .. } = self;
        let recipe = RandomTensor { shape: self.shape.clone(), rank, factors, symmetric, noise, seed };
        let unseen = if self.truth.is_some() { self.truth_entries } else { 0 };
        let sample = session
            .all_or_nothing(self.output.display(), "it was written", || recipe.sample(self.m, unseen))?;
        let samples: [&Entries; 2] = [&sample.observed, &sample.unseen];
        for ((path, format), entries) in paths().zip(formats).zip(samples) {
            session.write_unless_interrupted(path, |out| {
                write_entries(format, entries.shape(), entries.indices(), entries.values(), out)
            })?;
        }
        Ok(exit::SUCCESS)
    }

    fn format(&self, path: &Path) -> Result<Format, Failure> {
        Target::new(path)?;
        match Format::of_path(path).unwrap_or(Format::Tns) {
            Format::Npy | Format::Mat | Format::Xlsx => {
                Err(format!("{}: entries are written as tns, csv or mtx", path.display()).into())
            }
            Format::Mtx if self.shape.len() != 2 => {
                Err(format!("{}: an mtx file holds only a matrix", path.display()).into())
            }
            format => Ok(format),
        }
    }
}
