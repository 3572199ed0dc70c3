//! `squarecert complete`

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use squarecert_complete::{Completion, Entries, Method, Options, Progress, complete};
use squarecert_formats::{FileError, Input, write_file};
use squarecert_tables::{DecimalMark, Filler, Format, Queries, ReadOptions, Table};

use super::arguments::{Threads, seconds};
use super::completion_report::Report;
use super::predict::{predictions, read_queries};
use super::session::Session;
use super::{Exit, Failure, exit, output, progress, validation_plot};

/// Fill the gaps of a matrix or a tensor
///
/// The rank and the model are chosen on held-out entries, and the summary gives the error on those.
#[derive(Args)]
#[command(after_help = "Examples:
  squarecert complete readings.csv --output filled.csv --plot errors.svg
  squarecert complete ratings.tns --predict wanted.tns --intervals -o filled.tns
  squarecert complete traffic.mat --missing 0 --model traffic.json")]
pub(super) struct Complete {
    /// The observed entries, plain or compressed, or `-` for standard input
    data: PathBuf,

    /// Predict the entries that this file lists
    #[arg(long, value_name = "QUERIES")]
    predict: Option<PathBuf>,

    /// The predictions or, without --predict, DATA with its gaps filled
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,

    /// Add the lower and upper end of a 90% interval to each prediction
    #[arg(long)]
    intervals: bool,

    /// Save the model, for `squarecert predict`
    #[arg(long, value_name = "OUT")]
    model: Option<PathBuf>,

    /// Draw held-out predictions against the truth, and the error by rank
    #[arg(long, value_name = "PLOT.svg")]
    plot: Option<PathBuf>,

    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,

    /// Print a line per stage to standard error
    #[arg(long, short)]
    verbose: bool,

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

#[derive(Args)]
struct DataLayout {
    /// DATA's format, when its extension does not tell or tells wrongly
    #[arg(long, value_name = "NAME", ignore_case = true, help_heading = "Input",
        value_parser = PossibleValuesParser::new(Format::ALL.map(Format::name)).try_map(|name| Format::named(&name).ok_or("unknown")))]
    format: Option<Format>,

    /// A number or word that marks a gap, besides NaN, NA and an empty cell
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = "Input")]
    missing: Option<String>,

    /// The label columns of a long csv table [default: all but the value's]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Input")]
    columns: Vec<String>,

    /// The value column of a long csv table [default: the last], or the variable of a mat file
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    value: Option<String>,

    /// The csv table is a matrix, with labels in its first row and column
    #[arg(long, help_heading = "Input")]
    wide: bool,

    /// The decimal mark of a csv table, when its numbers do not tell
    #[arg(long, value_name = "MARK", help_heading = "Input", value_parser = PossibleValuesParser::new(["point", "comma"])
        .map(|name| if name == "comma" { DecimalMark::Comma } else { DecimalMark::Point }))]
    decimal: Option<DecimalMark>,
}

/// What goes to `--output`.
enum Wanted {
    Nothing,
    Predictions(Queries),
    FilledCopy(Filler),
}

impl Complete {
    pub fn run(self) -> Exit {
        let session = Session::start(self.time_limit)?;
        let output = self.output.as_deref().or(self.predict.as_ref().map(|_| Path::new("-")));
        let is_piped = self.prepare(output)?;
        self.threads.start()?;
        let mut table = self.read(&session)?;
        let mut notes = std::mem::take(&mut table.notes);
        let wanted = match (&self.predict, output) {
            (Some(path), _) => Wanted::Predictions(read_queries(path, &table.schema, &session, &mut notes)?),
            (None, Some(path)) => {
                Wanted::FilledCopy(Filler::new(&mut table, path, self.intervals, &mut notes)?)
            }
            (None, None) => Wanted::Nothing,
        };
        let Table { schema, indices, values, .. } = table;
        let entries = Entries::new(schema.shape(), indices, values)
            .map_err(|cause| FileError::new(self.data.display(), cause))?;
        let Completion { model, summary, held_out, .. } = self.fit(entries, schema.symmetric, &session)?;

        // Like a time limit, a first signal only ends the fit, so these are written whatever the deadline.
        let saved = self.model.as_ref().map(|path| write_file(path, |out| model.write(&schema, out)));
        let answered = output.map(|path| {
            write_file(path, |out| match &wanted {
                Wanted::Predictions(queries) => {
                    queries.write(&predictions(&model, &queries.indices), self.intervals, out)
                }
                Wanted::FilledCopy(filler) => filler.write(&|tuples| predictions(&model, tuples), out),
                Wanted::Nothing => Ok(()),
            })
        });
        let plotted = self.plot.as_ref().map(|path| {
            write_file(path, |out| out.write_all(validation_plot::draw(&summary, &held_out).as_bytes()))
        });
        // Every output is tried, since each may be all that remains of a long fit.
        let failures: Vec<FileError> =
            [saved, answered, plotted].into_iter().flatten().filter_map(Result::err).collect();
        failures.iter().for_each(output::error);
        notes.extend(summary.warnings());
        if !self.json && output.or(self.model.as_deref()).or(self.plot.as_deref()).is_none() {
            notes.push("nothing was written; --output saves a copy with the gaps filled".into());
        }
        let report =
            Report { summary: &summary, shape: model.shape(), notes: &notes, seconds: session.seconds() };
        match (self.json, is_piped) {
            (true, _) => output::print_json(&report)?,
            (false, false) => output::print(report.sheet(&schema))?,
            (false, true) => notes.iter().for_each(|note| output::remark(format_args!("note: {note}"))),
        }
        Ok(if failures.is_empty() { exit::SUCCESS } else { exit::ERROR })
    }

    /// Refuses options that cannot work together. Returns whether standard output carries a file.
    fn prepare(&self, output: Option<&Path>) -> Result<bool, Failure> {
        let outputs = || output.into_iter().chain(self.model.as_deref()).chain(self.plot.as_deref());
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
        output::prepare(&inputs, outputs())?;
        Ok(is_piped)
    }

    fn read(&self, session: &Session) -> Result<Table, FileError> {
        let DataLayout { format, ref missing, ref columns, ref value, wide, decimal } = self.layout;
        let (missing, columns, value) = (missing.clone(), columns.clone(), value.clone());
        let options =
            ReadOptions { format, missing, columns, value, wide, decimal, symmetric: self.symmetric };
        session.all_or_nothing(self.data.display(), "it was read", || {
            Table::read(Input::open(&self.data)?, &options)
        })
    }

    fn fit(&self, entries: Entries, symmetric: bool, session: &Session) -> Result<Completion, Failure> {
        let method = self.method.unwrap_or(if self.degree.is_some() { Method::Sos } else { Method::Auto });
        let options = Options { method, rank: self.rank, degree: self.degree, symmetric, seed: self.seed };
        let (bar, last) = (progress::bar(Some(1)), Mutex::new(String::new()));
        let report = |progress: Progress| {
            if bar.is_hidden() && !self.verbose {
                return;
            }
            bar.set_length(progress.planned as u64);
            bar.set_position(progress.done as u64);
            let activity = progress.to_string();
            if let Ok(mut last) = last.lock()
                && *last != activity
            {
                if self.verbose {
                    bar.suspend(|| output::remark(format_args!("{:>8.2} {activity}", session.seconds())));
                }
                bar.set_message(activity.clone());
                *last = activity;
            }
        };
        Ok(complete(entries, &options, &session.deadline, &report)?)
    }
}
