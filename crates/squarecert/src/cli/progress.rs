//! Progress on standard error: live on a terminal, plain lines with `--verbose`, and otherwise nothing.

use std::fmt::Display;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output;
use crate::{Decimal, Format, Problem, Progress};

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// The search improves many times a second at first, which would scroll the bounds away.
const SEARCH_ROW_INTERVAL: Duration = Duration::from_millis(500);

/// A bar, or a spinner if there is no `length`. It is hidden unless standard error is a terminal.
pub(super) fn bar(length: Option<usize>) -> ProgressBar {
    if !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length as u64), "{bar:30} {pos}/{len} {elapsed} {wide_msg}"),
        None => (ProgressBar::new_spinner(), "{spinner} {elapsed} {wide_msg}"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"));
    bar.enable_steady_tick(REDRAW_INTERVAL);
    bar.with_finish(ProgressFinish::AndClear)
}

/// A table with a row per improvement, above a spinner that names the work in hand.
pub(super) struct Live {
    spinner: ProgressBar,
    shown: bool,
    start: Instant,
    last_row: Option<(Instant, Option<Decimal>, Option<Decimal>)>,
}

impl Live {
    pub fn new(verbose: bool) -> Self {
        let spinner = bar(None).with_message("reading");
        Self { shown: verbose || !spinner.is_hidden(), spinner, start: Instant::now(), last_row: None }
    }

    pub fn begin(&mut self, problem: &Problem, format: Format) {
        self.line(format_args!(
            "{format}: {} variables, {} constraints",
            problem.variables(),
            problem.constraint_count()
        ));
        self.row("seconds", "bound", "best", "working on");
    }

    pub fn update(&mut self, progress: &Progress) {
        if !self.shown {
            return;
        }
        let Progress { bound, best, .. } = *progress;
        self.spinner.set_message(progress.stage.clone());
        let is_news = self.last_row.is_none_or(|(time, last_bound, last_best)| {
            bound != last_bound || (best != last_best && time.elapsed() >= SEARCH_ROW_INTERVAL)
        });
        if is_news {
            let cell = |value: Option<Decimal>| value.map_or("-".into(), |value| value.to_string());
            let seconds = format!("{:.2}", self.start.elapsed().as_secs_f64());
            self.row(&seconds, &cell(bound), &cell(best), &progress.stage);
            self.last_row = Some((Instant::now(), bound, best));
        }
    }

    pub fn end(&self) {
        self.spinner.finish_and_clear();
        self.line("");
    }

    fn row(&self, seconds: &str, bound: &str, best: &str, stage: impl Display) {
        self.line(format_args!("{seconds:>8} {bound:>14} {best:>14}  {stage}"));
    }

    fn line(&self, text: impl Display) {
        if self.shown {
            self.spinner.suspend(|| output::remark(text));
        }
    }
}
