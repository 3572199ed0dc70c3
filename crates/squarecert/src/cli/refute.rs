//! `squarecert refute`

use std::fmt::{self, Display};

use clap::Args;

use super::solving::{Job, Solving};
use super::{Exit, exit};
use crate::{Error, FileError, Format, Literal, Method, Outcome, Report, Stop, Verdict, refute};

const LITERALS_PER_LINE: usize = 10;

/// Up to this ratio, a stronger certificate may close the distance, so no other tool is suggested.
const NEAR_MISS: f64 = 1.3;

/// With this few variables, clause learning decides even a hard random formula.
const SMALL_FORMULA: usize = 400;

/// Decide whether a formula's constraints (in wcnf and opb, the hard ones) can all hold
///
/// Prints `s UNSATISFIABLE` and exits with 20, `s SATISFIABLE` with 10, or `s UNKNOWN` with 0.
#[derive(Args)]
#[command(after_help = "Example:\n  squarecert refute random.cnf --proof proof.json")]
pub(super) struct Refute {
    #[command(flatten)]
    solving: Solving,
}

impl Refute {
    pub fn run(self) -> Exit {
        let mut job = self.solving.start(true)?;
        let progress = &mut |progress: &_| job.live.update(progress);
        let (verdict, outcome) =
            refute(job.problem.clone(), job.format, &job.options, &job.session.deadline, progress)
                .map_err(|error: Error| FileError::new(self.solving.file.path.display(), error))?;
        let report = Report { verdict: Some(verdict.name()), ..job.report(&outcome) };
        let (comments, code) = match verdict {
            Verdict::Unsatisfiable => (vec![must_fail(&report)], exit::UNSATISFIABLE),
            Verdict::Satisfiable => (Vec::from_iter(soft_ones_ignored(&job)), exit::SATISFIABLE),
            Verdict::Unknown => (advice(&job, &outcome, &report), exit::SUCCESS),
        };
        self.solving.finish(&outcome, &report, Answer { verdict, report: &report, comments })?;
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
fn soft_ones_ignored(job: &Job) -> Option<String> {
    (job.format != Format::Cnf && job.problem.constraints().any(|constraint| !constraint.hard))
        .then(|| "only hard constraints were asked to hold; `squarecert bound` optimises".into())
}

/// How far off the run was, and what to try.
fn advice(job: &Job, outcome: &Outcome, report: &Report) -> Vec<String> {
    let mut lines = vec![];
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
        Stop::Interrupted => lines.push("the run was interrupted".into()),
        _ if job.options.method != Method::Auto => {
            lines.push("try --method auto, which has stronger certificates".into())
        }
        _ => lines.push("a larger --time-limit or --memory-limit may allow a stronger certificate".into()),
    }
    let is_far = outcome.closest_ratio.is_none_or(|ratio| ratio > NEAR_MISS);
    if outcome.stop != Stop::Interrupted && (is_far || report.variables <= SMALL_FORMULA) {
        lines.push("small, sparse or structured formulas suit a dedicated SAT solver (CaDiCaL)".into());
    }
    lines
}

/// The output of a SAT solver.
struct Answer<'a> {
    verdict: Verdict,
    report: &'a Report,
    comments: Vec<String>,
}

impl Display for Answer<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { variables, constraints, seconds, notes, .. } = self.report;
        writeln!(out, "c {variables} variables, {constraints} constraints, {seconds:.3} s")?;
        notes.iter().chain(&self.comments).try_for_each(|comment| writeln!(out, "c {comment}"))?;
        writeln!(out, "s {}", self.verdict.name().to_uppercase())?;
        let (Verdict::Satisfiable, Some(bits)) = (self.verdict, &self.report.assignment) else {
            return Ok(());
        };
        write!(out, "v")?;
        for (variable, bit) in bits.bytes().enumerate() {
            let separator = if variable > 0 && variable % LITERALS_PER_LINE == 0 { "\nv " } else { " " };
            write!(out, "{separator}{}", Literal::new(variable as u32, bit == b'1').to_dimacs())?;
        }
        writeln!(out, " 0")
    }
}
