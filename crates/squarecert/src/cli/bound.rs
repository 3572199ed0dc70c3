//! `squarecert bound`

use clap::Args;

use super::solving::{self, Solving};
use super::{Exit, exit, output};
use crate::files::bits;
use crate::layout::{Sheet, some_of};
use crate::{Answer, Assignment, Number, Progress, Report};

/// A longer assignment would bury the result, so it is left to `--solution`.
const SHOWN_CHARACTERS: usize = 100;

/// Find a good assignment and prove a bound on the optimum
#[derive(Args)]
#[command(after_help = "Examples:
  squarecert bound G1.txt --time-limit 10 --proof p.json --solution cut.txt
  squarecert bound instance.wcnf.xz --json")]
pub(super) struct Bound {
    /// Print the MaxSAT Evaluation's o lines as they are found, then its s and v lines, and exit with 30, 20, 10 or 0
    #[arg(long, conflicts_with = "json")]
    competition: bool,

    #[command(flatten)]
    solving: Solving,
}

impl Bound {
    pub fn run(self) -> Exit {
        let mut printed = None;
        let print_improvement = |progress: &Progress| {
            if let Some(best) =
                progress.best.filter(|&best| self.competition && printed.replace(best) != Some(best))
            {
                // A failure to print shows again with the result.
                let _ = output::print(format_args!("o {best}\n"));
            }
        };
        let machine_readable = self.solving.json || self.competition;
        let answer = self.solving.run(
            |solver, instance| solver.bound(instance),
            machine_readable,
            print_improvement,
        )?;
        let report = Report::new(&answer);
        let (text, code) = if self.competition {
            competition(&answer, &report)
        } else {
            (summary(&answer, &report, &self.solving), exit::SUCCESS)
        };
        self.solving.finish(&answer, &report, text)?;
        Ok(code)
    }
}

fn summary(answer: &Answer, report: &Report, solving: &Solving) -> String {
    let mut sheet = Sheet::default();
    let (goal, beyond) = if report.sense == "min" { ("minimise", "below") } else { ("maximise", "above") };
    let Report { format, variables, constraints, .. } = report;
    let objective = report.objective.map(|objective| format!(" the {objective}")).unwrap_or_default();
    sheet.line(
        "problem",
        format_args!("{format}, {goal}{objective}, {variables} variables, {constraints} constraints"),
    );
    report.notes.iter().for_each(|note| sheet.line("note", note));
    match report.bound {
        Some(bound) => {
            sheet.line(
                "best",
                report.best.map_or("no feasible assignment was found".into(), |best| best.to_string()),
            );
            sheet.line("bound", format_args!("{bound} (proved: no assignment is {beyond} it)"));
        }
        None => sheet.line("bound", "none (proved: the hard constraints cannot all hold)"),
    }
    match report.gap.zip(report.best) {
        Some((Number(gap), Number(best))) if gap.units != 0 && best.units != 0 => {
            sheet.line("gap", format_args!("{gap} ({:.2}%)", 100.0 * gap.to_f64() / best.to_f64().abs()));
        }
        Some((gap, _)) => sheet.line("gap", gap),
        None => {}
    }
    sheet.line("status", report.status);
    solving::conflict(answer, solving.is_explaining())
        .iter()
        .for_each(|conflict| sheet.line("conflict", conflict));
    if let Some(violated) = report.violated.as_ref().filter(|violated| !violated.0.is_empty()) {
        sheet.line("violated", some_of(&violated.0));
    }
    if let Some(solutions) = report.solutions.as_ref().filter(|solutions| !solutions.is_empty()) {
        sheet.line("solutions", some_of(&Vec::from_iter(solutions.iter().map(|each| each.value))));
    }
    sheet.line("proof", format_args!("{}; {} check", report.method, report.assurance));
    sheet.line("seconds", format_args!("{:.3} ({})", report.seconds, report.stopped));
    match (report.assignment.as_ref().map(in_brief), &solving.solution) {
        (None, _) => {}
        (Some(Some(text)), _) => sheet.line("assignment", text),
        (_, Some(path)) => sheet.line("assignment", format_args!("see {}", path.display())),
        (_, None) => sheet.line("assignment", "too long to show; --solution OUT writes it"),
    }
    sheet.to_string()
}

/// The assignment on one line, if it fits.
fn in_brief(assignment: &Assignment) -> Option<String> {
    let text = match assignment {
        Assignment::Bits(bits) => bits[..bits.len().min(SHOWN_CHARACTERS + 1)].to_owned(),
        Assignment::Named(values) => {
            let pairs = values
                .iter()
                .take(SHOWN_CHARACTERS)
                .map(|(name, value)| format!("{}={value}", name.escape_debug()));
            Vec::from_iter(pairs).join(" ")
        }
    };
    (text.len() <= SHOWN_CHARACTERS).then_some(text)
}

fn competition(answer: &Answer, report: &Report) -> (String, u8) {
    let mut text: String = report.notes.iter().map(|note| format!("c {note}\n")).collect();
    text.extend(
        report
            .bound
            .map(|bound| format!("c proved bound {bound} ({}; {} check)\n", report.method, report.assurance)),
    );
    let (status, code) = match (report.bound, report.best) {
        (None, _) => ("UNSATISFIABLE", exit::UNSATISFIABLE),
        (_, None) => ("UNKNOWN", exit::SUCCESS),
        (bound, best) if bound == best => ("OPTIMUM FOUND", exit::OPTIMUM),
        _ => ("SATISFIABLE", exit::SATISFIABLE),
    };
    text += &format!("s {status}\n");
    let in_bits = || answer.assignment().map(|assignment| bits(&assignment[..report.variables]));
    let values = solving::named_literals(answer).map(|words| words.join(" ")).or_else(in_bits);
    text.extend(values.map(|values| format!("v {values}\n")));
    (text, code)
}
