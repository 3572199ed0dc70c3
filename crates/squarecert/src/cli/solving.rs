//! What `bound` and `refute` share: reading, running under the limits, and writing the results.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use squarecert_formats::write_file;

use super::arguments::{MethodChoice, ProblemFile, Threads, at_most_one_piped, seconds};
use super::progress::{self, Live};
use super::session::Session;
use super::{Failure, output};
use crate::layout::some_of;
use crate::{
    Answer, Decimal, Error, FileError, Focus, Instance, Options, Progress, Report, Solver, Verdict,
    choose_focus, parse_share, write_proof,
};

#[derive(Args)]
pub(super) struct Solving {
    #[command(flatten)]
    pub file: ProblemFile,

    /// Write the proof here, for `squarecert check`
    #[arg(long, value_name = "OUT")]
    proof: Option<PathBuf>,

    /// Only `refute` offers it.
    #[arg(skip)]
    pub lrat: Option<PathBuf>,

    /// Write the best assignment here, as one 0 or 1 per variable or as `name value` lines
    #[arg(long, value_name = "OUT")]
    pub solution: Option<PathBuf>,

    /// Keep the N best distinct assignments, and write them all to --solution
    #[arg(long, value_name = "N", default_value_t = 1)]
    solutions: usize,

    /// Begin from the assignments in this file
    #[arg(long, value_name = "FILE")]
    start: Option<PathBuf>,

    /// Write the seconds, best value, bound and method of each improvement here
    #[arg(long, value_name = "OUT.csv")]
    log: Option<PathBuf>,

    /// Draw the best value and the bound closing in
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,

    /// If the constraints cannot all hold, spend the time that is left on finding few that conflict
    #[arg(long)]
    explain: bool,

    /// Print one JSON object
    #[arg(long)]
    pub json: bool,

    /// Print progress even when standard error is not a terminal
    #[arg(long, short)]
    verbose: bool,

    /// The seed of the provers and the search; the checker draws its own coins
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    pub method: MethodChoice,

    /// Stop with the best result so far after this long, reading and checking included
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    #[arg(help_heading = "Limits")]
    time_limit: f64,

    /// Stop once the bound is at least this good
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = "Limits")]
    target: Option<Decimal>,

    /// Stop once the best assignment is at least this good
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = "Limits")]
    stop_at: Option<Decimal>,

    /// Stop once the gap is at most this share of the best value, such as 0.01 or 1%
    #[arg(long, value_name = "SHARE", value_parser = parse_share, help_heading = "Limits")]
    gap: Option<f64>,

    /// Spend nearly all the time on one side
    #[arg(long, value_name = "SIDE", value_parser = PossibleValuesParser::new(["bound", "best"]).try_map(|name| choose_focus(&name)))]
    #[arg(help_heading = "Method")]
    focus: Option<Focus>,

    /// Run only this engine beside the search, to measure it
    #[arg(long, value_name = "NAME", hide = true, value_parser = PossibleValuesParser::new(squarecert_prove::engine_names()))]
    engine: Option<String>,

    #[command(flatten)]
    threads: Threads,
}

/// What to ask of the solver.
pub(super) type Question = fn(Solver, Instance) -> Result<Answer, Error>;

impl Solving {
    /// Reads the problem and answers the question. `machine_readable` says that the result will need standard
    /// output for itself.
    pub fn run(
        &self,
        question: Question,
        machine_readable: bool,
        mut on_progress: impl FnMut(&Progress),
    ) -> Result<Answer, Failure> {
        let session = Session::start(self.time_limit)?;
        let options = Options {
            target: self.target,
            stop_at: self.stop_at,
            gap: self.gap,
            focus: self.focus,
            solutions: self.solutions,
            engine: self.engine.clone(),
            lrat: self.lrat.is_some(),
            detach: true,
            seed: self.seed,
            ..self.method.options("auto")?
        };
        if machine_readable && self.sends_a_file_to_standard_output() {
            return Err("the result goes to standard output, so each other output needs a file name".into());
        }
        let inputs = || self.start.iter().chain([&self.file.path]);
        at_most_one_piped(inputs())?;
        output::prepare(&Vec::from_iter(inputs().map(PathBuf::as_path)), self.outputs())?;
        self.threads.start()?;
        let mut live = Live::new(self.verbose, self.time_limit);
        let instance = self.file.read(&session, options.memory_limit)?;
        let read_starts = |path: &PathBuf| {
            session.all_or_nothing(path.display(), "it was read", || instance.read_assignments(path))
        };
        let starts = self.start.as_ref().map(read_starts).transpose()?.unwrap_or_default();
        live.begin(&instance);
        let listener = |progress: &Progress| {
            live.update(progress);
            on_progress(progress);
        };
        let (answer, out_of_memory) =
            session.within_memory(options.memory_limit, self.file.path.display(), |deadline| {
                let solver = Solver::new(options).deadline(deadline.clone()).counting_from(session.start);
                question(solver.starting_from(starts).explain(self.explain).on_progress(listener), instance)
            });
        let answer = answer.map(|answer| Answer { out_of_memory, ..answer });
        live.end();
        if let Some(answer) = answer.as_ref().ok().filter(|_| self.verbose) {
            output::remark(progress::engines(&answer.outcome.statistics).trim_start());
        }
        Ok(answer.map_err(|error| FileError::new(self.file.path.display(), error))?)
    }

    /// Writes the files, then prints the report. A failure of one does not cost the user the others.
    pub fn finish(&self, answer: &Answer, report: &Report, text: impl Display) -> Result<(), FileError> {
        let solutions = answer.ranked();
        let write_solution = |path: &PathBuf| match solutions {
            [_, ..] => {
                answer.instance.write_assignments(path, solutions.iter().map(|each| &each.assignment[..]))
            }
            [] => {
                output::remark(format_args!(
                    "{} is not written: no feasible assignment was found",
                    path.display()
                ));
                Ok(())
            }
        };
        let write_lrat = |path: &PathBuf| match answer.verdict {
            Some(Verdict::Unsatisfiable) => {
                write_file(path, |out| answer.proof().write_lrat(&answer.instance.problem, out))
            }
            _ => {
                output::remark(format_args!(
                    "{} is not written: the formula was not refuted",
                    path.display()
                ));
                Ok(())
            }
        };
        let written = [
            self.lrat.iter().try_for_each(write_lrat),
            self.solution.iter().try_for_each(write_solution),
            self.log.iter().try_for_each(|path| write_file(path, |out| answer.history.write_csv(out))),
            self.plot
                .iter()
                .try_for_each(|path| write_file(path, |out| out.write_all(answer.plot().as_bytes()))),
            self.proof.iter().try_for_each(|path| write_proof(path, answer.proof())),
        ];
        let printed = if self.json {
            output::print_json(report)
        } else if self.sends_a_file_to_standard_output() {
            output::remark(text.to_string().trim_end());
            Ok(())
        } else {
            output::print(text)
        };
        let mut failures = Vec::from_iter(written.into_iter().chain([printed]).filter_map(Result::err));
        let last = failures.pop();
        failures.into_iter().for_each(output::error);
        last.map_or(Ok(()), Err)
    }

    pub fn is_explaining(&self) -> bool {
        self.explain
    }

    fn outputs(&self) -> impl Iterator<Item = &Path> {
        [&self.proof, &self.lrat, &self.solution, &self.log, &self.plot]
            .into_iter()
            .flatten()
            .map(PathBuf::as_path)
    }

    fn sends_a_file_to_standard_output(&self) -> bool {
        self.outputs().any(|path| path == Path::new("-"))
    }
}

/// The constraints that conflict, in words.
pub(super) fn conflict(answer: &Answer, is_explaining: bool) -> Option<String> {
    let conflict = answer.conflict.as_ref()?;
    let remark = match (conflict.settled, is_explaining) {
        (true, _) => "",
        (false, true) => " (fewer may do)",
        (false, false) => " (--explain looks longer for fewer)",
    };
    Some(format!("{}{remark}", some_of(&conflict.constraints)))
}

/// The words of a solver's `v` line, if the variables have names that fit in one.
pub(super) fn named_literals(answer: &Answer) -> Option<Vec<String>> {
    let variables = &answer.instance.legend.variables;
    variables.names().filter(|_| !answer.instance.format.is_graph() && !variables.are_spins())?;
    let word = |(name, value): (String, Decimal)| match value.units {
        _ if !variables.are_bits() || name.starts_with(|first: char| !first.is_alphabetic()) => {
            format!("{name}={value}")
        }
        0 => format!("-{name}"),
        _ => name,
    };
    Some(answer.values()?.into_iter().map(word).collect())
}
