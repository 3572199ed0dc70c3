//! Progress on standard error: live on a terminal, plain lines with `--verbose`, and otherwise nothing.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output;
use crate::layout::{columns, rounded};
use crate::{Decimal, EngineStatistics, Instance, Progress};

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// A run that ends sooner shows no table on a terminal, where it would only repeat the result.
const QUIET_START: Duration = Duration::from_millis(500);

/// The search improves many times a second at first, which would scroll the bounds away.
const SEARCH_ROW_INTERVAL: Duration = Duration::from_millis(500);

/// A bar, or a spinner if there is no `length`. It is hidden unless standard error is a terminal.
pub(super) fn bar(length: Option<usize>) -> ProgressBar {
    if !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length as u64), "{bar:30} {pos}/{len} {elapsed} {wide_msg}"),
        None => (ProgressBar::new_spinner(), "{spinner} {elapsed}{prefix} {wide_msg}"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"));
    bar.enable_steady_tick(REDRAW_INTERVAL);
    bar.with_finish(ProgressFinish::AndClear)
}

/// A table with a row per improvement, above a spinner that names the work in hand.
pub(super) struct Live {
    spinner: ProgressBar,
    start: Instant,
    /// How long after the start the table appears, if at all.
    delay: Option<Duration>,
    /// Printed with the first row.
    heading: String,
    last_row: Option<(Instant, Option<Decimal>, Option<Decimal>)>,
}

impl Live {
    pub fn new(verbose: bool, time_limit: f64) -> Self {
        let limit = if time_limit.is_finite() { format!(" of {time_limit}s") } else { String::new() };
        let spinner = bar(None).with_prefix(limit).with_message("reading");
        let delay =
            if verbose { Some(Duration::ZERO) } else { (!spinner.is_hidden()).then_some(QUIET_START) };
        Self { spinner, start: Instant::now(), delay, heading: String::new(), last_row: None }
    }

    pub fn begin(&mut self, instance: &Instance) {
        let (format, variables, constraints) =
            (instance.format, instance.variables(), instance.constraints());
        let titles = row("seconds", "bound", "best", "working on");
        self.heading = format!("{format}: {variables} variables, {constraints} constraints\n{titles}\n");
    }

    pub fn update(&mut self, progress: &Progress) {
        if self.delay.is_none_or(|delay| self.start.elapsed() < delay) {
            return;
        }
        let Progress { bound, best, ref stage, .. } = *progress;
        self.spinner.set_message(format!("{stage} (Ctrl-C keeps the result so far)"));
        let is_news = self.last_row.is_none_or(|(time, last_bound, last_best)| {
            bound != last_bound || (best != last_best && time.elapsed() >= SEARCH_ROW_INTERVAL)
        });
        if is_news {
            let cell = |value: Option<Decimal>| value.map_or("-".into(), |value| value.to_string());
            let seconds = format!("{:.2}", self.start.elapsed().as_secs_f64());
            let text = std::mem::take(&mut self.heading) + &row(&seconds, &cell(bound), &cell(best), stage);
            self.spinner.suspend(|| output::remark(text));
            self.last_row = Some((Instant::now(), bound, best));
        }
    }

    pub fn end(&self) {
        self.spinner.finish_and_clear();
        if self.last_row.is_some() {
            output::remark("");
        }
    }
}

/// What each engine took and gave.
pub(super) fn engines(statistics: &[EngineStatistics]) -> String {
    let rows = statistics.iter().map(|each| {
        let [bound, best] = [each.bound_gain, each.best_gain]
            .map(|gain| if gain == 0.0 { "-".into() } else { rounded(gain) });
        [
            each.name.into(),
            format!("{:.3}", each.seconds),
            bound,
            best,
            (each.retries + each.rejections).to_string(),
        ]
    });
    columns(
        "Engines",
        ["engine", "seconds", "moved the bound", "improved the best", "steps turned down"],
        rows,
    )
}

fn row(seconds: &str, bound: &str, best: &str, stage: &str) -> String {
    format!("{seconds:>8} {bound:>14} {best:>14}  {stage}")
}
