//! What a caller may choose, and what it is told while a fit runs.

use std::fmt;
use std::str::FromStr;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use squarecert_linalg::Deadline;

use crate::{COVERAGE, Error, Kind};

/// The highest rank that may be asked for or found.
pub const MAX_RANK: usize = 255;

/// How to complete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// A spectral start, a refinement, and the model that does best on held-out entries.
    #[default]
    Auto,
    /// A pseudoexpectation that matches the entries, for small tensors.
    Sos,
    /// `Auto` on the tensor's unfolding into a matrix.
    Flatten,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 3] = [Self::Auto, Self::Sos, Self::Flatten];

    /// `"auto"`, `"sos"` or `"flatten"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Sos => "sos",
            Self::Flatten => "flatten",
        }
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let unknown = || Error::Options(format!("`{name}` is not a method; choose auto, sos or flatten"));
        Self::ALL.into_iter().find(|method| method.name() == name).ok_or_else(unknown)
    }
}

/// What a caller may choose. The defaults need no tuning.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How to complete.
    pub method: Method,
    /// Fit one CP model of this rank, instead of choosing a rank and a model.
    pub rank: Option<usize>,
    /// The degree of the pseudoexpectation, for [`Method::Sos`].
    pub degree: Option<usize>,
    /// The tensor is unchanged by permuting its indices.
    pub symmetric: bool,
    /// The seed of the validation split and of every random start.
    pub seed: u64,
    /// Keep fills and intervals between these ends, which may be infinite, in place of the inferred ones.
    pub range: Option<(f64, f64)>,
    /// The share of gaps that their intervals are to hold, by default [`COVERAGE`].
    pub coverage: Option<f64>,
    /// Fills of a binary column or a rating scale are to be its levels, and the error is to be theirs.
    pub rounded: bool,
    /// The model keeps the entries, and answers a query about one with its value, as it does if symmetric.
    pub keeps_entries: bool,
    /// The index tuples that will be asked of a tensor's model, one after another, if not all its gaps. The
    /// error is estimated for these.
    pub wanted: Option<Vec<u32>>,
}

impl Options {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if let Some(rank) = self.rank.filter(|rank| !(1..=MAX_RANK).contains(rank)) {
            return Err(Error::Options(format!("the rank must be from 1 to {MAX_RANK}, but it is {rank}")));
        }
        if self.degree.is_some() && self.method != Method::Sos {
            return Err(Error::Options("a degree applies only to the sos method".into()));
        }
        if self.coverage.is_some_and(|coverage| !(coverage > 0.0 && coverage < 1.0)) {
            return Err(Error::Options("the coverage must lie between 0 and 1, as 0.9 does".into()));
        }
        if self.range.is_some_and(|(low, high)| !(low <= high && low < f64::MAX && high > f64::MIN)) {
            return Err(Error::Options("a range runs from a lower number to a higher one".into()));
        }
        Ok(())
    }

    /// The coverage that intervals aim at.
    pub fn coverage(&self) -> f64 {
        self.coverage.unwrap_or(COVERAGE)
    }
}

/// The part of a fit that is running, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Adding and removing components of one CP model.
    RankSearch,
    /// Sampling CP models from their posterior.
    Sampling,
    /// Learning how the slices of each mode covary.
    Covariance,
    /// Searching for a pseudoexpectation.
    Moments,
    /// Fitting the chosen model to all entries.
    Refit,
    /// Certifying the generalisation bound.
    Certificate,
    /// Fitting one member of a table's blend.
    Table(Kind),
}

/// A report, sent after every sweep over the entries.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// What is running.
    pub stage: Stage,
    /// The rank being fitted, where there is one.
    pub rank: Option<usize>,
    /// Sweeps done in this run of the stage.
    pub done: usize,
    /// The most sweeps that this run will take.
    pub planned: usize,
}

impl fmt::Display for Progress {
    /// A few words for a progress bar.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.stage {
            Stage::RankSearch if self.rank.is_none() => "looking for components",
            Stage::RankSearch => "fitting a CP model",
            Stage::Sampling => "sampling the posterior",
            Stage::Covariance => "learning covariances",
            Stage::Moments => "matching moments",
            Stage::Refit => "refitting on all entries",
            Stage::Certificate => "certifying the generalisation bound",
            Stage::Table(kind) => return write!(out, "fitting {}", kind.description()),
        })?;
        self.rank.iter().try_for_each(|rank| write!(out, " at rank {rank}"))
    }
}

/// What every part of a fit shares.
#[derive(Clone)]
pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub deadline: Deadline,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Context<'_> {
    /// Counts up to `planned`, reporting each step, and stops early at the deadline.
    pub fn steps(&self, stage: Stage, rank: Option<usize>, planned: usize) -> impl Iterator<Item = usize> {
        (0..planned).take_while(move |&done| {
            (self.progress)(Progress { stage, rank, done, planned });
            !self.deadline.expired()
        })
    }

    /// The same, with `share` of the time that is left.
    pub fn with_share(&self, share: f64) -> Self {
        Self { deadline: self.deadline.within(share * self.deadline.remaining()), ..self.clone() }
    }

    /// Random numbers for one fold in one stage, whatever thread runs it.
    pub fn rng(&self, stage: Stage, fold: usize) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.options.seed);
        let stream: u64 = match stage {
            Stage::RankSearch => 1,
            Stage::Sampling => 2,
            Stage::Covariance => 3,
            Stage::Refit => 5,
            Stage::Moments | Stage::Certificate | Stage::Table(_) => 6,
        };
        rng.set_stream(stream << 32 | fold as u64);
        rng
    }
}
