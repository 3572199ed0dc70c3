//! Groups of options that several commands take.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Failure;
use super::session::Session;
use super::spelling::as_flags;
use crate::random::{Family, Model, Recipe};
use crate::{
    Assumption, Error, FileError, Format, Instance, METHOD_NAMES, Method, Objective, Options, Reading,
    choose_method, parse_bytes, usable_threads,
};

/// More threads than any machine has would only exhaust its memory.
const MAX_THREADS: i64 = 4096;

#[derive(Args)]
pub(super) struct ProblemFile {
    /// The problem, plain or compressed, or `-` for standard input
    #[arg(value_name = "FILE")]
    pub path: PathBuf,

    /// The file's format, when its header and extension do not tell or tell wrongly
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = one_of(&Format::ALL, Format::name))]
    #[arg(help_heading = "Reading")]
    format: Option<Format>,

    /// What to do with a graph [default: cut]
    #[arg(long, ignore_case = true, value_parser = one_of(&Objective::ALL, Objective::name), help_heading = "Reading")]
    objective: Option<Objective>,

    /// Settle a doubt for which the file was refused
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = one_of(&Assumption::ALL, Assumption::name))]
    #[arg(help_heading = "Reading")]
    assume: Vec<Assumption>,

    /// Which problem of an OR-Library file, counted from 1
    #[arg(long, value_name = "N", help_heading = "Reading")]
    instance: Option<u64>,
}

impl ProblemFile {
    pub fn read(&self, session: &Session, memory_limit: u64) -> Result<Instance, FileError> {
        let Self { format, objective, instance, .. } = *self;
        let read = || {
            Instance::read(&self.path, Reading { format, objective, assume: self.assume.clone(), instance })
        };
        let instance =
            session.all_or_nothing_within(Some(memory_limit), self.path.display(), "it was read", read)?;
        Ok(Instance { notes: instance.notes.iter().map(|note| as_flags(note)).collect(), ..instance })
    }
}

pub(super) fn at_most_one_piped<'a>(inputs: impl Iterator<Item = &'a PathBuf>) -> Result<(), &'static str> {
    match inputs.filter(|path| *path == Path::new("-")).count() {
        0 | 1 => Ok(()),
        _ => Err("only one file can come from standard input"),
    }
}

#[derive(Args)]
pub(super) struct MethodChoice {
    /// Run one method to convergence, instead of all that fit in the time
    #[arg(long, value_parser = METHOD_NAMES, help_heading = "Method")]
    method: Option<String>,

    /// The best bound provable at this even degree; implies --method sos
    #[arg(long, value_name = "D", help_heading = "Method")]
    degree: Option<usize>,

    /// The Kikuchi level; implies --method spectral
    #[arg(long, value_name = "L", help_heading = "Method")]
    level: Option<usize>,

    /// Use only proofs that are checked without randomness
    #[arg(long, help_heading = "Method")]
    exact: bool,

    /// Stay within this much memory, such as 512M [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, help_heading = "Limits")]
    memory_limit: Option<u64>,
}

impl MethodChoice {
    /// Whether one method was asked for, and not the choice among all.
    pub fn is_named(&self) -> bool {
        self.options("auto").is_ok_and(|options| options.method != Method::Auto)
    }

    /// The options, with the method `unless_named` if none is named or implied.
    pub fn options(&self, unless_named: &str) -> Result<Options, Error> {
        let is_implied = self.degree.is_some() || self.level.is_some();
        let name = self.method.as_deref().or((!is_implied).then_some(unless_named));
        let defaults = Options::default();
        Ok(Options {
            method: choose_method(name, self.degree, self.level)?,
            exact: self.exact,
            memory_limit: self.memory_limit.unwrap_or(defaults.memory_limit),
            ..defaults
        })
    }
}

#[derive(Args)]
pub(super) struct Threads {
    /// The number of threads, up to four per core [default: one per core]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
}

impl Threads {
    /// Without `--threads` the pool is left to start at its first use, which a small problem never reaches.
    pub fn start(&self) -> Result<(), Failure> {
        let start = |threads: &u16| {
            rayon::ThreadPoolBuilder::new().num_threads(usable_threads((*threads).into())).build_global()
        };
        Ok(self.threads.iter().try_for_each(start)?)
    }
}

#[derive(Args)]
pub(super) struct RandomModel {
    /// Literals per constraint; `cut` and `table:` fix their own
    #[arg(long, short = 'k', value_name = "K")]
    arity: Option<usize>,

    /// `uniform` draws M tuples, `binomial` keeps each with probability M/n^K, and `regular` uses every
    /// variable equally often
    #[arg(long, default_value = "uniform", value_parser = one_of(&Model::ALL, Model::name))]
    model: Model,

    /// Let a variable occur twice in one constraint
    #[arg(long)]
    repeats: bool,

    /// Hide an assignment that violates each constraint with this probability
    #[arg(long, value_name = "NOISE")]
    planted: Option<f64>,
}

impl RandomModel {
    /// A recipe that still lacks its sizes and seed.
    pub fn recipe(&self, family: Family) -> Result<Recipe, Failure> {
        let arity =
            self.arity.or(family.required_arity()).ok_or("give the literals per constraint with --arity")?;
        Ok(Recipe {
            model: self.model,
            repeats: self.repeats,
            planted: self.planted,
            ..Recipe::new(family, arity, 0, 0)
        })
    }
}

/// Takes the `name` of one of the `choices`, and lists them in the help.
fn one_of<T>(choices: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync,
{
    PossibleValuesParser::new(choices.iter().map(|&choice| name(choice))).map(move |text| {
        *choices
            .iter()
            .find(|&&choice| name(choice).eq_ignore_ascii_case(&text))
            .expect("clap checked the name")
    })
}

/// A time limit. `inf` is none.
pub(super) fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| *seconds >= 0.0).ok_or("expected a number of seconds, such as 2.5")
}

/// A whole number, which may be written `1e6`.
pub(super) fn count(text: &str) -> Result<usize, &'static str> {
    let count = squarecert_formats::Field::new(text.as_bytes()).count();
    count.and_then(|count| count.try_into().ok()).ok_or("expected a whole number, such as 5000 or 1e6")
}
