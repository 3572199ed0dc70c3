//! `squarecert sweep`

use std::path::{Path, PathBuf};

use clap::Args;
use squarecert_formats::write_file;

use super::arguments::{MethodChoice, RandomModel, Threads, seconds};
use super::session::Session;
use super::{Exit, exit, output, progress};
use crate::Error;
use crate::layout::Sheet;
use crate::random::Family;
use crate::sweep::{Cell, Experiment, Sizes, Summary, Table, grid};

/// Bound random instances over a grid of sizes, and fit the threshold's exponent
///
/// The default method is `spectral`. Run the same command again to resume, with a larger grid to extend the
/// table, or with higher limits to redo what lower ones may have weakened.
#[derive(Args)]
#[command(after_help = "Example:
  squarecert sweep xor --arity 3 -n 20..80 -m 1..16n^1.5 --seeds 3 \\
      --fraction 0.3 --output xor.csv --plot xor.svg")]
pub(super) struct Sweep {
    /// sat, xor, nae, cut, majority, or a truth table such as table:0110
    predicate: Family,

    /// Numbers of variables, separated by commas; 50..400 doubles from 50 to 400
    #[arg(short, value_name = "LIST")]
    n: Sizes,

    /// Numbers of constraints, likewise; 2..16n^1.5 takes multiples of a power of n
    #[arg(short, value_name = "LIST")]
    m: Sizes,

    /// Instances per size, with the seeds 0 to S-1
    #[arg(long, value_name = "S", default_value_t = 1)]
    seeds: u64,

    #[command(flatten)]
    model: RandomModel,

    /// The table, with one row per instance
    #[arg(long, short, value_name = "TABLE.csv")]
    output: PathBuf,

    /// Draw the proved fraction, the threshold and its fit
    #[arg(long, value_name = "PLOT.svg")]
    plot: Option<PathBuf>,

    /// The threshold is where this fraction is proved violated; 0 is refutation
    #[arg(long, value_name = "F", default_value_t = 0.0)]
    fraction: f64,

    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,

    /// Print a line per instance to standard error
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    method: MethodChoice,

    /// The time allowed for drawing and bounding each instance
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    #[arg(help_heading = "Limits")]
    time_limit: f64,

    #[command(flatten)]
    threads: Threads,
}

impl Sweep {
    pub fn run(self) -> Exit {
        let (recipe, options) =
            (self.model.recipe(self.predicate.clone())?, self.method.options("spectral")?);
        let experiment = Experiment { recipe, options, time_limit: self.time_limit };
        let cells = grid(&self.n, &self.m, self.seeds)?;
        experiment.validate(&cells)?;
        if !(0.0..1.0).contains(&self.fraction) {
            return Err("--fraction is at least 0 and below 1".into());
        }
        let outputs = || self.plot.iter().chain([&self.output]).map(PathBuf::as_path);
        let is_piped = outputs().any(|path| path == Path::new("-"));
        if is_piped && self.json {
            return Err("--json goes to standard output, so --output and --plot need a file name".into());
        }
        output::prepare(&[], outputs())?;
        let mut table = Table::open(&self.output, &experiment)?;
        let session = Session::start(f64::INFINITY)?;
        self.threads.start()?;
        let filled = self.fill(&mut table, &experiment, &cells, &session);
        table.save()?;
        filled?;
        if let left @ 1.. = table.pending(&cells).len() {
            output::remark(format_args!(
                "stopped with {left} of {} instances left; run again to resume",
                cells.len()
            ));
            return Ok(exit::INTERRUPTED);
        }
        let summary = Summary::new(&table.rows(), self.fraction);
        if let Some(path) = &self.plot {
            write_file(path, |out| out.write_all(summary.plot(&experiment).as_bytes()))?;
        }
        if self.json {
            output::print_json(&summary)?;
        } else if !is_piped {
            output::print(describe(&summary))?;
        }
        Ok(exit::SUCCESS)
    }

    fn fill(
        &self,
        table: &mut Table,
        experiment: &Experiment,
        cells: &[Cell],
        session: &Session,
    ) -> Result<(), Error> {
        let pending = table.pending(cells);
        let bar = progress::bar(Some(cells.len())).with_position((cells.len() - pending.len()) as u64);
        for cell in pending {
            let name = format!("n={} m={} seed={}", cell.n, cell.m, cell.seed);
            bar.set_message(name.clone());
            let (row, _) = session.within_memory(experiment.options.memory_limit, &name, |deadline| {
                experiment.run(cell, deadline)
            });
            let row = row.map_err(|error| Error::Usage(format!("{name}: {error}")))?;
            // An interrupted cell has a true bound, but not the one that the experiment would give.
            if session.deadline.cancelled() {
                break;
            }
            if self.verbose {
                bar.suspend(|| output::remark(format_args!("{name}: at least {} violated", row.bound)));
            }
            table.record(row)?;
            bar.inc(1);
        }
        Ok(())
    }
}

fn describe(summary: &Summary) -> String {
    let mut sheet = Sheet::default();
    for curve in &summary.curves {
        let is_above = curve.points.last().is_some_and(|point| point.1 > summary.fraction);
        let threshold = match curve.threshold {
            Some(m) => format!("m = {m:.0}"),
            None if is_above => "below the smallest m".into(),
            None => "above the largest m".into(),
        };
        sheet.line(&format!("n = {}", curve.n), threshold);
    }
    summary.fit.iter().for_each(|law| sheet.line("fit", law));
    if summary.timed_out > 0 {
        let count = summary.timed_out;
        sheet.line(
            "note",
            format_args!("{count} instances ran out of time; a longer --time-limit redoes them"),
        );
    }
    format!("estimated threshold of {}\n{sheet}", summary.criterion())
}
