//! The picture of a completion: held-out predictions against the truth, and the error by column or by rank.

use plotters::prelude::*;
use squarecert_complete::{ColumnSummary, HeldOut, Kind, Summary};

use super::completion_report::{listed_columns, shown};
use crate::chart::{Area, Axis, COLOURS, Drawn, blank, chart, extremes, legend, line, page};
use crate::layout::rounded;

/// The models whose rank is chosen by their error.
const RANKED: [Kind; 3] = [Kind::Cp, Kind::BayesianCp, Kind::Blend];

/// More points than this would only make the file large.
const MOST_POINTS: usize = 2000;

/// An SVG document.
pub(super) fn draw(summary: &Summary, held_out: &[HeldOut]) -> String {
    page(&format!("Completion by {}", summary.model.description()), |left, right| {
        let columns = listed_columns(summary);
        match summary.validation_rmse {
            _ if held_out.is_empty() => blank(left, "Nothing was held out"),
            Some(rmse) if summary.shares.is_empty() && columns.is_empty() => {
                draw_scatter(left, &format!("Held-out entries: RMSE {}", rounded(rmse)), held_out)
            }
            _ if summary.shares.is_empty() => draw_scatter(left, "Held-out entries", held_out),
            _ => draw_scatter(left, "Held-out cells, in standard deviations", held_out),
        }?;
        if !columns.is_empty() {
            return draw_columns(right, &columns);
        }
        match summary.baseline_rmse.filter(|&baseline| baseline > 0.0 && !summary.trials.is_empty()) {
            Some(baseline) => draw_errors(right, summary, baseline),
            None => blank(right, "No ranks were compared"),
        }
    })
}

fn draw_scatter(area: &Area, caption: &str, held_out: &[HeldOut]) -> Drawn {
    let points = || {
        held_out
            .iter()
            .map(|one| (one.truth, one.prediction))
            .step_by(held_out.len().div_ceil(MOST_POINTS).max(1))
    };
    let (low, high) = extremes(points().flat_map(|(truth, prediction)| [truth, prediction]));
    let room = if high - low > 1e-9 * high.abs() { (high - low) / 25.0 } else { high.abs().max(1.0) };
    let (low, high) = (low - room, high + room);
    let [x, y] = ["truth", "prediction"].map(|name| Axis::linear(name, low..high));
    let mut chart = chart(area, caption, x, y)?;
    chart.draw_series(LineSeries::new([(low, low), (high, high)], BLACK))?;
    chart.draw_series(points().map(|point| Circle::new(point, 2, COLOURS[0].mix(0.45).filled()))).map(drop)
}

fn draw_errors(area: &Area, summary: &Summary, baseline: f64) -> Drawn {
    let height = |rmse: f64| rmse.clamp(1e-12 * baseline, 1e12 * baseline);
    let (low, high) = extremes(summary.trials.iter().map(|trial| height(trial.rmse)).chain([baseline]));
    // The top quarter is the legend's.
    let y = Axis::logarithmic("RMSE", [low, high * (high / low).cbrt()].into_iter());
    let most = summary.trials.iter().map(|trial| trial.rank).max().unwrap_or(0);
    let mut chart = chart(area, "Held-out error by rank", Axis::counting("rank", most), y)?;
    line(&mut chart, Kind::Mean.description(), vec![(0.0, baseline), (most as f64 + 1.0, baseline)], BLACK)?;
    for (kind, colour) in RANKED.into_iter().zip(COLOURS) {
        let trials = summary.trials.iter().filter(|trial| trial.model == kind);
        let points: Vec<_> = trials.map(|trial| (trial.rank as f64, height(trial.rmse))).collect();
        if !points.is_empty() {
            line(&mut chart, kind.description(), points, colour)?;
        }
    }
    legend(&mut chart, SeriesLabelPosition::UpperRight)
}

/// A bar for each column's error as a share of its mean's, and a dot for its coverage.
fn draw_columns(area: &Area, columns: &[&ColumnSummary]) -> Drawn {
    let (x, count) =
        (Axis::linear("error over the mean's (bar), coverage (dot)", 0.0..1.15), columns.len() as f64);
    let mut chart = chart(area, "Error and coverage by column", x, Axis::unlabelled(0.0..count))?;
    for (place, column) in columns.iter().enumerate() {
        let height = count - place as f64 - 0.5;
        let errors = column.validation_rmse.zip(column.baseline_rmse);
        let share =
            errors.map(|(rmse, baseline)| if baseline > 0.0 { (rmse / baseline).min(1.15) } else { 0.0 });
        let bar = |share| {
            Rectangle::new([(0.0, height - 0.4), (share, height + 0.4)], COLOURS[5].mix(0.6).filled())
        };
        chart.draw_series(share.or(column.error_rate).map(bar))?;
        chart
            .draw_series(column.coverage.map(|share| Circle::new((share, height), 4, COLOURS[3].filled())))?;
        let name =
            shown(&column.name) + if share.or(column.error_rate).is_some() { "" } else { " (not measured)" };
        chart
            .draw_series([EmptyElement::at((0.0, height)) + Text::new(name, (6, -5), ("sans-serif", 13))])?;
    }
    Ok(())
}
