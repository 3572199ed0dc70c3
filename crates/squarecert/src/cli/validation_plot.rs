//! The picture of a completion: held-out predictions against the truth, and the error by rank.

use plotters::coord::Shift;
use plotters::prelude::*;
use squarecert_complete::{Kind, Summary};

use super::complete::rounded;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

const SIZE: (u32, u32) = (1100, 480);
const LABELS: (&str, u32) = ("sans-serif", 15);
const CAPTIONS: (&str, u32) = ("sans-serif", 17);
const GRID: RGBColor = RGBColor(228, 228, 228);

/// Three of Okabe and Ito's colours, which stay distinct with any kind of colour blindness.
const SERIES: [(Kind, RGBColor); 3] = [
    (Kind::Cp, RGBColor(0, 114, 178)),
    (Kind::BayesianCp, RGBColor(230, 159, 0)),
    (Kind::Blend, RGBColor(0, 158, 115)),
];

/// More points than this would only make the file large.
const MOST_POINTS: usize = 2000;

/// An SVG document. `held_out` has each truth and its prediction.
pub(super) fn draw(summary: &Summary, held_out: &[(f64, f64)]) -> String {
    let mut svg = String::new();
    draw_page(&SVGBackend::with_string(&mut svg, SIZE).into_drawing_area(), summary, held_out)
        .expect("drawing into a string cannot fail");
    svg
}

fn draw_page(page: &Area, summary: &Summary, held_out: &[(f64, f64)]) -> Drawn {
    page.fill(&WHITE)?;
    let (left, right) = page.split_horizontally(SIZE.0 / 2);
    draw_scatter(&left, summary, held_out)?;
    match summary.baseline_rmse.filter(|&baseline| baseline > 0.0 && !summary.trials.is_empty()) {
        Some(baseline) => draw_errors(&right, summary, baseline)?,
        None => drop(right.margin(220, 0, 0, 0).titled("No ranks were compared", CAPTIONS)?),
    }
    page.present()
}

fn chart<'a, 'b>(area: &'a Area<'b>, caption: &str) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.caption(caption, CAPTIONS).margin(18).x_label_area_size(48).y_label_area_size(72);
    builder
}

fn extremes(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.map(|number| (number, number)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0))
}

fn draw_scatter(area: &Area, summary: &Summary, held_out: &[(f64, f64)]) -> Drawn {
    let points = || held_out.iter().copied().step_by(held_out.len().div_ceil(MOST_POINTS).max(1));
    let (low, high) = extremes(points().flat_map(|(truth, prediction)| [truth, prediction]));
    let room = ((high - low) / 25.0).max(1e-9 * high.abs()).max(1e-100);
    let (low, high) = (low - room, high + room);
    let caption = summary
        .validation_rmse
        .map_or("Nothing was held out".into(), |rmse| format!("Held-out entries: RMSE {}", rounded(rmse)));
    let mut chart = chart(area, &caption).build_cartesian_2d(low..high, low..high)?;
    // A tick at zero can carry rounding dust.
    let label = |tick: &f64| rounded(if tick.abs() < 1e-6 * (high - low) { 0.0 } else { *tick });
    (chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style(LABELS)
        .x_labels(7)
        .y_labels(7))
    .x_label_formatter(&label)
    .y_label_formatter(&label)
    .x_desc("truth")
    .y_desc("prediction")
    .draw()?;
    chart.draw_series(LineSeries::new([(low, low), (high, high)], BLACK))?;
    chart.draw_series(points().map(|point| Circle::new(point, 2, SERIES[0].1.mix(0.45).filled()))).map(drop)
}

fn draw_errors(area: &Area, summary: &Summary, baseline: f64) -> Drawn {
    // The axis is linear in the logarithm, which gives evenly spread ticks over any range.
    let height = |rmse: f64| rmse.max(1e-12 * baseline).log10();
    let (low, high) =
        extremes(summary.trials.iter().map(|trial| height(trial.rmse)).chain([height(baseline)]));
    let (room, ranks) = (
        (high - low).max(0.1) / 12.0,
        summary.trials.iter().map(|trial| trial.rank).max().unwrap_or(0) as f64 + 1.0,
    );
    // Ranks are floats, because plotters never finishes an integer axis that has no light lines.
    let mut chart = chart(area, "Held-out error by rank")
        .build_cartesian_2d(0.0..ranks, low - room..high + 4.0 * room)?;
    (chart.configure_mesh().max_light_lines(0).bold_line_style(GRID).label_style(LABELS).y_labels(8))
        .y_label_formatter(&|height| rounded(format!("{:.2e}", 10f64.powf(*height)).parse().unwrap_or(0.0)))
        .x_label_formatter(&|rank| if rank.fract() == 0.0 { rank.to_string() } else { String::new() })
        .x_desc("rank")
        .y_desc("RMSE")
        .draw()?;
    let swatch =
        |colour: RGBColor| move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2));
    (chart.draw_series(LineSeries::new([0.0, ranks].map(|rank| (rank, height(baseline))), BLACK))?)
        .label(Kind::Mean.description())
        .legend(swatch(BLACK));
    for (kind, colour) in SERIES {
        let points: Vec<_> = summary
            .trials
            .iter()
            .filter(|trial| trial.model == kind)
            .map(|trial| (trial.rank as f64, height(trial.rmse)))
            .collect();
        if !points.is_empty() {
            let line = LineSeries::new(points, colour.filled().stroke_width(2)).point_size(4);
            chart.draw_series(line)?.label(kind.description()).legend(swatch(colour));
        }
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .label_font(LABELS)
        .background_style(WHITE)
        .draw()
}
