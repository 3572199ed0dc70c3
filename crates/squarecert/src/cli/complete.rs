//! `squarecert complete`

mod entries;
pub(super) mod input;
mod table;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use input::DataLayout;
use squarecert_complete::{HeldOut, Method, Options, Progress, Summary};
use squarecert_formats::{FileError, Input, write_file};
use squarecert_tables::{Data, Target, Variant};

use super::arguments::{Threads, seconds};
use super::completion_report::Report;
use super::session::Session;
use super::{Exit, Failure, exit, output, progress, validation_plot};

/// More filled copies than this are a slip of the hand.
const MAX_DRAWS: u64 = 1000;

/// Fill the gaps of a table, a matrix or a tensor
///
/// The model is chosen on entries that are held out as the gaps fall, and the summary gives the error on those.
#[derive(Args)]
#[command(after_help = "Examples:
  squarecert complete readings.csv --output filled.csv --plot errors.svg
  squarecert complete ratings.tns --predict wanted.tns --intervals -o filled.tns
  squarecert complete traffic.mat --missing 0 --model traffic.json")]
pub(super) struct Complete {
    /// The observed entries, plain or compressed, or `-` for standard input
    data: PathBuf,

    /// Predict the entries that this file lists, or fill its rows if it has a wide table's columns
    #[arg(long, value_name = "QUERIES")]
    predict: Option<PathBuf>,

    /// The predictions or, without --predict, DATA with its gaps filled
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,

    /// Add the lower and upper end of an interval to each prediction or fill
    #[arg(long)]
    intervals: bool,

    /// Save the model, for `squarecert predict`
    #[arg(long, value_name = "OUT")]
    model: Option<PathBuf>,

    /// Draw held-out predictions against the truth, and the error by column or by rank
    #[arg(long, value_name = "PLOT.svg")]
    plot: Option<PathBuf>,

    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,

    /// Print a line per stage to standard error
    #[arg(long, short)]
    verbose: bool,

    /// Keep fills and intervals inside this range, in place of the one that the values suggest
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = range, help_heading = "Fills")]
    range: Option<(f64, f64)>,

    /// The share of the gaps that intervals are to hold [default: 0.9]
    #[arg(long, value_name = "P", value_parser = share, help_heading = "Fills")]
    coverage: Option<f64>,

    /// Also write M copies with drawn fills, for multiple imputation: OUT with -1 to -M in its name
    #[arg(long, value_name = "M", default_value_t = 0, hide_default_value = true, requires = "output", conflicts_with = "predict",
        value_parser = clap::value_parser!(u64).range(..=MAX_DRAWS).map(|draws| draws as usize), help_heading = "Fills")]
    draws: usize,

    /// Fill a binary column or a rating scale with expected values, and not with its nearest level
    #[arg(long, help_heading = "Fills")]
    unrounded: bool,

    #[command(flatten)]
    layout: DataLayout,

    /// `sos` suits only small tensors, and `flatten` completes the unfolding as a matrix [default: auto]
    #[arg(long, help_heading = "Method",
        value_parser = PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(|name| name.parse::<Method>()))]
    method: Option<Method>,

    /// Fit one CP model of this rank, instead of choosing the rank and the model
    #[arg(long, value_name = "R", help_heading = "Method")]
    rank: Option<usize>,

    /// The degree of the pseudoexpectation; implies --method sos [default: 4]
    #[arg(long, value_name = "D", help_heading = "Method")]
    degree: Option<usize>,

    /// The tensor is unchanged by permuting its indices
    #[arg(long, help_heading = "Method")]
    symmetric: bool,

    /// The same seed and thread count give the same result
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Method")]
    seed: u64,

    /// Stop fitting after this long, and use the best model so far; `inf` for no limit
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds, help_heading = "Limits")]
    time_limit: f64,

    #[command(flatten)]
    threads: Threads,
}

/// Either end may be left out.
fn range(text: &str) -> Result<(f64, f64), String> {
    let end =
        |text: &str, open: f64| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    let ends = text
        .split_once(',')
        .and_then(|(low, high)| end(low, f64::NEG_INFINITY).zip(end(high, f64::INFINITY)));
    ends.filter(|(low, high)| low <= high)
        .ok_or_else(|| "expected a lower and a higher number, as in 0,100 or 0,inf".into())
}

fn share(text: &str) -> Result<f64, String> {
    let share = text
        .strip_suffix('%')
        .map_or_else(|| text.parse().ok(), |percent| percent.parse().ok().map(|all: f64| all / 100.0));
    share
        .filter(|share| *share > 0.0 && *share < 1.0)
        .ok_or_else(|| "expected a share between 0 and 1, as in 0.95 or 95%".into())
}

/// The command, ready to fit.
struct Job<'a> {
    command: &'a Complete,
    session: Session,
    options: Options,
    /// Where the predictions or the filled copy go.
    output: Option<(&'a Path, Target)>,
}

/// What a fit has to report.
struct Outcome {
    summary: Summary,
    held_out: Vec<HeldOut>,
    shape: Vec<usize>,
    /// Which columns were taken for what.
    roles: Option<String>,
    notes: Vec<String>,
    /// Every output is tried, since each may be all that remains of a long fit. Like a time limit, a first signal
    /// only ends the fit, so they are written whatever the deadline.
    written: Vec<Result<(), FileError>>,
}

impl Complete {
    pub fn run(self) -> Exit {
        let session = Session::start(self.time_limit)?;
        let output = self.output.as_deref().or(self.predict.as_ref().map(|_| Path::new("-")));
        let is_piped = self.prepare(output)?;
        self.threads.start()?;
        let output = output.map(|path| Target::new(path).map(|target| (path, target))).transpose()?;
        let job = Job { command: &self, session, options: self.options(), output };
        let data = job.session.all_or_nothing(self.data.display(), "it was read", || {
            Data::read(Input::open(&self.data)?, &self.layout.options(&job.options))
        })?;
        let Outcome { summary, held_out, shape, roles, mut notes, mut written } = match data {
            Data::Entries(table) => entries::run(table, &job),
            Data::Wide(file) => table::run(file, &job),
        }?;

        let plot = |out: &mut dyn Write| out.write_all(validation_plot::draw(&summary, &held_out).as_bytes());
        written.extend(self.plot.iter().map(|path| write_file(path, plot)));
        written.iter().filter_map(|one| one.as_ref().err()).for_each(output::error);
        notes.extend(summary.warnings());
        if !self.json && written.is_empty() {
            notes.push("nothing was written; --output saves a copy with the gaps filled".into());
        }
        let report =
            Report { summary: &summary, shape: &shape, notes: &notes, seconds: job.session.seconds() };
        match (self.json, is_piped) {
            (true, _) => output::print_json(&report)?,
            (false, false) => output::print(report.text(roles, job.options.coverage()))?,
            (false, true) => notes.iter().for_each(|note| output::remark(format_args!("note: {note}"))),
        }
        Ok(if written.iter().all(Result::is_ok) { exit::SUCCESS } else { exit::ERROR })
    }

    fn options(&self) -> Options {
        let Self { rank, degree, symmetric, seed, range, coverage, .. } = *self;
        let method = self.method.unwrap_or(if degree.is_some() { Method::Sos } else { Method::Auto });
        let rounded = self.predict.is_none() && self.output.is_some() && !self.unrounded;
        Options { method, rank, degree, symmetric, seed, range, coverage, rounded, ..Options::default() }
    }

    /// The name of each drawn copy: the output's, with a number before its extensions.
    fn draw_paths(&self) -> Vec<PathBuf> {
        let Some(path) = &self.output else { return vec![] };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = Path::new(path.file_stem().unwrap_or_default());
        let is_compressed = squarecert_formats::extension(path).as_deref()
            != path.extension().and_then(|end| end.to_str()).map(str::to_lowercase).as_deref();
        let stem = if is_compressed { stem.file_stem().unwrap_or_default() } else { stem.as_os_str() }
            .to_string_lossy();
        (1..=self.draws)
            .map(|draw| path.with_file_name(format!("{stem}-{draw}{}", &name[stem.len()..])))
            .collect()
    }

    /// Refuses options that cannot work together. Returns whether standard output carries a file.
    fn prepare(&self, output: Option<&Path>) -> Result<bool, Failure> {
        let draws = self.draw_paths();
        let outputs = || {
            let others = self.model.iter().chain(&self.plot).chain(&draws);
            output.into_iter().chain(others.map(PathBuf::as_path))
        };
        let inputs: Vec<&Path> = self.predict.iter().chain([&self.data]).map(PathBuf::as_path).collect();
        let is_piped = outputs().any(|path| path == Path::new("-"));
        if is_piped && self.json {
            return Err(
                "--json goes to standard output, so give --output, --model and --plot a file name".into()
            );
        }
        if inputs == [Path::new("-"); 2] {
            return Err("DATA and --predict cannot both be standard input".into());
        }
        if self.intervals && output.is_none() {
            return Err("--intervals needs --predict or --output".into());
        }
        if self.draws > 0
            && output.is_some_and(|path| path == Path::new("-") || (path.exists() && !path.is_file()))
        {
            return Err("--draws writes several files, so give --output a file name".into());
        }
        output::prepare(&inputs, outputs())?;
        Ok(is_piped)
    }
}

impl Job<'_> {
    /// Runs a fit under a progress bar.
    fn with_progress<T>(&self, fit: impl FnOnce(&(dyn Fn(Progress) + Sync)) -> T) -> T {
        let (bar, last, verbose) = (progress::bar(Some(1)), Mutex::new(String::new()), self.command.verbose);
        let session = &self.session;
        fit(&|progress: Progress| {
            if bar.is_hidden() && !verbose {
                return;
            }
            bar.set_length(progress.planned as u64);
            bar.set_position(progress.done as u64);
            let activity = progress.to_string();
            if let Ok(mut last) = last.lock()
                && *last != activity
            {
                if verbose {
                    bar.suspend(|| output::remark(format_args!("{:>8.2} {activity}", session.seconds())));
                }
                bar.set_message(activity.clone());
                *last = activity;
            }
        })
    }

    /// Writes the filled copy and each drawn one, if there is an output.
    fn write_copies(
        &self,
        write: impl Fn(Variant, &Target, &mut dyn Write) -> io::Result<()>,
    ) -> Vec<Result<(), FileError>> {
        let Some((path, target)) = &self.output else { return vec![] };
        let first =
            (if self.command.intervals { Variant::Intervals } else { Variant::Plain }, path.to_path_buf());
        let copies = [first].into_iter().chain((0..).map(Variant::Draw).zip(self.command.draw_paths()));
        copies.map(|(variant, path)| write_file(path, |out| write(variant, target, out))).collect()
    }
}
