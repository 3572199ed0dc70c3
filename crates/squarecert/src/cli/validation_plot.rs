//! The picture of a completion: held-out predictions against the truth, and the error by rank.

use plotters::prelude::*;
use squarecert_complete::{Kind, Summary};

use crate::chart::{Area, Axis, COLOURS, Drawn, blank, chart, extremes, legend, line, page};
use crate::layout::rounded;

/// The models whose rank is chosen by their error.
const RANKED: [Kind; 3] = [Kind::Cp, Kind::BayesianCp, Kind::Blend];

/// More points than this would only make the file large.
const MOST_POINTS: usize = 2000;

/// An SVG document. `held_out` has each truth and its prediction.
pub(super) fn draw(summary: &Summary, held_out: &[(f64, f64)]) -> String {
    page(&format!("Completion by {}", summary.model.description()), |left, right| {
        match summary.validation_rmse {
            Some(rmse) => draw_scatter(left, rmse, held_out),
            None => blank(left, "Nothing was held out"),
        }?;
        match summary.baseline_rmse.filter(|&baseline| baseline > 0.0 && !summary.trials.is_empty()) {
            Some(baseline) => draw_errors(right, summary, baseline),
            None => blank(right, "No ranks were compared"),
        }
    })
}

fn draw_scatter(area: &Area, rmse: f64, held_out: &[(f64, f64)]) -> Drawn {
    let points = || held_out.iter().copied().step_by(held_out.len().div_ceil(MOST_POINTS).max(1));
    let (low, high) = extremes(points().flat_map(|(truth, prediction)| [truth, prediction]));
    let room = if high - low > 1e-9 * high.abs() { (high - low) / 25.0 } else { high.abs().max(1.0) };
    let (low, high) = (low - room, high + room);
    let [x, y] = ["truth", "prediction"].map(|name| Axis::linear(name, low..high));
    let mut chart = chart(area, &format!("Held-out entries: RMSE {}", rounded(rmse)), x, y)?;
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
