//! `squarecert inspect`

use clap::Args;

use super::arguments::{ProblemFile, Threads, seconds};
use super::session::Session;
use super::{Exit, exit, output, progress};
use crate::{InspectionReport, Options, parse_bytes};

/// Describe a problem, and predict what each method would reach and cost
///
/// Nothing that it prints is proved.
#[derive(Args)]
#[command(after_help = "Example:\n  squarecert inspect random.cnf --time-limit 600 --memory-limit 16G")]
pub(super) struct Inspect {
    #[command(flatten)]
    file: ProblemFile,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// The time limit to plan for
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    #[arg(help_heading = "Limits")]
    time_limit: f64,

    /// The memory limit to plan for, such as 512M [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, help_heading = "Limits")]
    memory_limit: Option<u64>,

    #[command(flatten)]
    threads: Threads,
}

impl Inspect {
    pub fn run(self) -> Exit {
        let session = Session::start(self.time_limit)?;
        self.threads.start()?;
        let defaults = Options::default();
        let options =
            Options { memory_limit: self.memory_limit.unwrap_or(defaults.memory_limit), ..defaults };
        let spinner = progress::bar(None).with_message("inspecting");
        let instance = self.file.read(&session, options.memory_limit)?;
        let report = session.all_or_nothing(self.file.path.display(), "it was inspected", || {
            InspectionReport::new(&instance, &options, &session.deadline)
        })?;
        spinner.finish_and_clear();
        if self.json { output::print_json(&report) } else { output::print(report) }?;
        Ok(exit::SUCCESS)
    }
}
