//! `squarecert refute`

use std::fmt::{self, Display};
use std::path::PathBuf;

use clap::Args;

use super::solving::{self, Solving};
use super::{Exit, exit};
use crate::{Answer, Format, Instance, Literal, Report, Stop, Verdict};

const LITERALS_PER_LINE: usize = 10;

/// Up to this ratio, a stronger certificate may close the distance, so no other tool is suggested.
const NEAR_MISS: f64 = 1.3;

/// With this few variables, clause learning decides even a hard random formula.
const SMALL_FORMULA: usize = 400;

/// Decide whether a formula's constraints (except in cnf, the hard ones) can all hold
///
/// Prints `s UNSATISFIABLE` and exits with 20, `s SATISFIABLE` with 10, or `s UNKNOWN` with 0.
#[derive(Args)]
#[command(after_help = "Example:\n  squarecert refute random.cnf --proof proof.json")]
pub(super) struct Refute {
    #[command(flatten)]
    solving: Solving,

    /// Also write the refutation as LRAT, for other checkers, and use only methods that have such a proof
    #[arg(long, value_name = "OUT")]
    lrat: Option<PathBuf>,
}

impl Refute {
    pub fn run(mut self) -> Exit {
        self.solving.lrat = self.lrat;
        let answer = self.solving.run(|solver, instance| solver.refute(instance), true, |_| {})?;
        let (report, verdict) = (Report::new(&answer), answer.verdict.unwrap_or(Verdict::Unknown));
        let conflict =
            solving::conflict(&answer, self.solving.is_explaining()).map(|each| format!("conflict: {each}"));
        let (comments, code) = match verdict {
            Verdict::Unsatisfiable => {
                ([must_fail(&report)].into_iter().chain(conflict).collect(), exit::UNSATISFIABLE)
            }
            Verdict::Satisfiable => (Vec::from_iter(soft_ones_ignored(&answer.instance)), exit::SATISFIABLE),
            Verdict::Unknown => (advice(&answer, &report, self.solving.method.is_named()), exit::SUCCESS),
        };
        self.solving.finish(
            &answer,
            &report,
            SolverOutput { verdict, answer: &answer, report: &report, comments },
        )?;
        Ok(code)
    }
}

fn must_fail(report: &Report) -> String {
    let claim = match report.bound {
        Some(bound) => {
            format!("every assignment violates at least {bound} of the {} constraints", report.constraints)
        }
        None => "the hard constraints cannot all hold".into(),
    };
    format!("{claim} ({}; {} check)", report.method, report.assurance)
}

/// A weighted file may be satisfiable and still have a cost.
fn soft_ones_ignored(instance: &Instance) -> Option<String> {
    (instance.format != Format::Cnf && instance.problem.constraints().any(|constraint| !constraint.hard))
        .then(|| "only hard constraints were asked to hold; `squarecert bound` optimises".into())
}

/// How far off the run was, and what to try.
fn advice(answer: &Answer, report: &Report, named_method: bool) -> Vec<String> {
    let (outcome, mut lines) = (&answer.outcome, vec![]);
    if let Some(ratio) = outcome.closest_ratio.filter(|ratio| ratio.is_finite() && *ratio >= 1.0) {
        lines.push(format!("the closest certificate was {ratio:.2} times as large as a refutation allows"));
        // A certificate grows as √m, and what a refutation allows as m.
        let needed = (report.constraints as f64 * ratio * ratio).ceil();
        lines.push(format!("estimate: such a formula is refuted from about {needed} constraints"));
    }
    lines.push(match report.best {
        Some(best) => format!("the best assignment found violates {best} of the constraints"),
        None => "no assignment was found that meets the hard constraints".into(),
    });
    match outcome.stop {
        Stop::TimeLimit => lines.push("the time ran out: try a longer --time-limit".into()),
        Stop::Interrupted if answer.out_of_memory => {
            lines.push("the memory ran out: try a larger --memory-limit".into())
        }
        Stop::Interrupted => lines.push("the run was interrupted".into()),
        _ if named_method => lines.push("try --method auto, which has stronger certificates".into()),
        _ => lines.push("a larger --time-limit or --memory-limit may allow a stronger certificate".into()),
    }
    let is_far = outcome.closest_ratio.is_none_or(|ratio| ratio > NEAR_MISS);
    if outcome.stop != Stop::Interrupted && (is_far || report.variables <= SMALL_FORMULA) {
        lines.push("small, sparse or structured formulas suit a dedicated SAT solver (CaDiCaL)".into());
    }
    lines
}

/// The output of a SAT solver.
struct SolverOutput<'a> {
    verdict: Verdict,
    answer: &'a Answer,
    report: &'a Report,
    comments: Vec<String>,
}

impl Display for SolverOutput<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { variables, constraints, seconds, notes, .. } = self.report;
        writeln!(out, "c {variables} variables, {constraints} constraints, {seconds:.3} s")?;
        notes.iter().chain(&self.comments).try_for_each(|comment| writeln!(out, "c {comment}"))?;
        writeln!(out, "s {}", self.verdict.name().to_uppercase())?;
        let (Verdict::Satisfiable, Some(assignment)) = (self.verdict, self.answer.assignment()) else {
            return Ok(());
        };
        if let Some(words) = solving::named_literals(self.answer) {
            return words
                .chunks(LITERALS_PER_LINE)
                .try_for_each(|words| writeln!(out, "v {}", words.join(" ")));
        }
        write!(out, "v")?;
        for (variable, &bit) in assignment[..*variables].iter().enumerate() {
            let separator = if variable > 0 && variable % LITERALS_PER_LINE == 0 { "\nv " } else { " " };
            write!(out, "{separator}{}", Literal::new(variable as u32, bit).to_dimacs())?;
        }
        writeln!(out, " 0")
    }
}
