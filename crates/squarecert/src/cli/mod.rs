//! The command line: one file per command.

mod arguments;
mod bound;
mod check;
mod checking;
mod complete;
mod completion_report;
mod completions;
mod generate;
mod generate_tensor;
mod inspect;
mod output;
mod predict;
mod progress;
mod refute;
mod score;
mod session;
mod solving;
mod spelling;
mod sweep;
mod validation_plot;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

/// The exit codes.
mod exit {
    pub const SUCCESS: u8 = 0;
    pub const REJECTED: u8 = 1;
    pub const ERROR: u8 = 2;
    pub const SATISFIABLE: u8 = 10;
    pub const UNSATISFIABLE: u8 = 20;
    pub const OPTIMUM: u8 = 30;
    pub const INTERRUPTED: u8 = 130;
}

/// A command's exit code, or the message that goes with [`exit::ERROR`].
type Exit = Result<u8, Failure>;
type Failure = Box<dyn std::error::Error>;

/// Proved bounds for MaxSAT, Max-Cut and QUBO by sums of squares, and tensor completion
#[derive(Parser)]
#[command(
    name = "squarecert",
    version,
    max_term_width = 100,
    after_help = "Example:
  squarecert generate sat --arity 3 -n 100 -m 5000 --output random.cnf
  squarecert refute random.cnf --proof proof.json
  squarecert check random.cnf proof.json"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Bound(bound::Bound),
    Refute(refute::Refute),
    Check(check::Check),
    Score(score::Score),
    Complete(complete::Complete),
    Predict(predict::Predict),
    Generate(generate::Generate),
    Inspect(inspect::Inspect),
    Sweep(sweep::Sweep),
    Completions(completions::Completions),
}

/// Runs the command line on `arguments`, the first being the program's name, and returns the exit code.
///
/// Call it once, as a program's `main`: it installs signal handlers, sizes the global thread pool, and ends
/// the process itself if it is stopped while waiting for input.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let exit = match Cli::try_parse_from(arguments) {
        Ok(Cli { command }) => match command {
            Command::Bound(command) => command.run(),
            Command::Refute(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Score(command) => command.run(),
            Command::Complete(command) => command.run(),
            Command::Predict(command) => command.run(),
            Command::Generate(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Sweep(command) => command.run(),
            Command::Completions(command) => command.run(),
        },
        Err(usage) => {
            let code = if usage.use_stderr() { exit::ERROR } else { exit::SUCCESS };
            usage.print().map(|()| code).map_err(Failure::from)
        }
    };
    exit.unwrap_or_else(|failure| {
        output::error(failure);
        exit::ERROR
    })
}
