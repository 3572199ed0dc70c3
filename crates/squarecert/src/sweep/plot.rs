//! The picture of a sweep: the proved fraction against density, and the threshold against n.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::{Experiment, Summary};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

const SIZE: (u32, u32) = (1100, 480);
const FONT: &str = "sans-serif";
const GRID: RGBColor = RGBColor(228, 228, 228);

/// Okabe and Ito's colours, which stay distinct with any kind of colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
];

impl Summary {
    /// An SVG document.
    pub fn plot(&self, experiment: &Experiment) -> String {
        let (mut svg, title, arity) = (String::new(), &experiment.label(), experiment.recipe.arity);
        self.draw(SVGBackend::with_string(&mut svg, SIZE).into_drawing_area(), title, arity)
            .expect("drawing into a string cannot fail");
        svg
    }

    /// What happens at the threshold, in words.
    pub fn criterion(&self) -> String {
        match self.fraction {
            0.0 => "refutation".into(),
            fraction => format!("{}% proved violated", (fraction * 1e6).round() / 1e4),
        }
    }

    fn draw(&self, page: Area, title: &str, arity: usize) -> Drawn {
        page.fill(&WHITE)?;
        let (left, right) =
            page.margin(10, 0, 0, 0).titled(title, (FONT, 22))?.split_horizontally(SIZE.0 * 4 / 7);
        self.draw_fractions(&left, arity as f64 / 2.0)?;
        self.draw_thresholds(&right)?;
        page.present()
    }

    fn draw_fractions(&self, area: &Area, power: f64) -> Drawn {
        let density = |n: usize, m: f64| (m / (n as f64).powf(power)).max(f64::MIN_POSITIVE.sqrt());
        let points = |curve: &super::Curve| {
            Vec::from_iter(curve.points.iter().map(|&(m, y)| (density(curve.n, m), y)))
        };
        let all: Vec<_> = self.curves.iter().flat_map(points).collect();
        let top = all.iter().fold(self.fraction.max(0.01), |top, point| top.max(point.1));
        let densities = span(all.iter().map(|point| point.0));
        let mut chart = frame(area, "Proved fraction, mean over seeds").build_cartesian_2d(
            densities.clone().log_scale().with_key_points(ticks(&densities)),
            0.0..1.1 * top,
        )?;
        (chart.configure_mesh().max_light_lines(0).bold_line_style(GRID))
            .label_style((FONT, 15))
            .x_label_formatter(&tick_label)
            .y_label_formatter(&tick_label)
            .x_desc(format!("m / n^{power}"))
            .y_desc("fraction proved violated")
            .draw()?;
        for (curve, &colour) in self.curves.iter().zip(COLOURS.iter().cycle()) {
            (chart.draw_series(
                LineSeries::new(points(curve), colour.filled().stroke_width(2)).point_size(3),
            )?)
            .label(format!("n = {}", curve.n))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2)));
            let marker = |m| TriangleMarker::new((density(curve.n, m), self.fraction), 8, colour.filled());
            chart.draw_series(curve.threshold.map(marker))?;
        }
        (chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft))
            .label_font((FONT, 15))
            .background_style(WHITE)
            .draw()
    }

    fn draw_thresholds(&self, area: &Area) -> Drawn {
        let caption = format!("Threshold of {}", self.criterion());
        let sizes = span(self.curves.iter().map(|curve| curve.n as f64));
        let thresholds = span(self.curves.iter().filter_map(|curve| curve.threshold));
        if self.curves.iter().all(|curve| curve.threshold.is_none()) {
            return area
                .margin(200, 0, 0, 0)
                .titled("No threshold lies inside this range of m", (FONT, 17))
                .map(drop);
        }
        let mut chart = frame(area, &caption).build_cartesian_2d(
            sizes.clone().log_scale().with_key_points(ticks(&sizes)),
            thresholds.clone().log_scale().with_key_points(ticks(&thresholds)),
        )?;
        (chart.configure_mesh().max_light_lines(0).bold_line_style(GRID))
            .label_style((FONT, 15))
            .x_label_formatter(&tick_label)
            .y_label_formatter(&tick_label)
            .x_desc("n")
            .y_desc("m")
            .draw()?;
        let found = self
            .curves
            .iter()
            .zip(COLOURS.iter().cycle())
            .filter_map(|(curve, colour)| Some(((curve.n as f64, curve.threshold?), colour)));
        if let Some(law) = self.fit {
            let line = found.clone().map(|((n, _), _)| (n, law.at(n)));
            (chart.draw_series(LineSeries::new(line, BLACK))?)
                .label(format!("fit: m = {} n^{:.2}", tick_label(&law.factor), law.exponent))
                .legend(|(x, y)| PathElement::new([(x, y), (x + 20, y)], BLACK));
            (chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft))
                .label_font((FONT, 15))
                .background_style(WHITE)
                .draw()?;
        }
        chart
            .draw_series(found.map(|(point, colour)| TriangleMarker::new(point, 8, colour.filled())))
            .map(drop)
    }
}

fn frame<'a, 'b>(area: &'a Area<'b>, caption: &str) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.caption(caption, (FONT, 17)).margin(18).x_label_area_size(48).y_label_area_size(72);
    builder
}

/// A logarithmic axis with some room around the values.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (least, most) =
        values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((1.0, 1.0));
    least / 1.3..most * 1.3
}

/// Round numbers on a logarithmic axis: the finest set of them that leaves room for the labels.
fn ticks(range: &Range<f64>) -> Vec<f64> {
    let decades = range.start.log10().floor() as i32..=range.end.log10().ceil() as i32;
    let with = |multiples: &[f64]| -> Vec<f64> {
        let all = decades
            .clone()
            .flat_map(|decade| multiples.iter().map(move |multiple| multiple * 10f64.powi(decade)));
        all.filter(|tick| range.contains(tick)).collect()
    };
    let finer = [with(&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0]), with(&[1.0, 2.0, 5.0])];
    finer.into_iter().find(|ticks| ticks.len() <= 9).unwrap_or_else(|| with(&[1.0]))
}

/// Three significant digits.
fn tick_label(value: &f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(*value);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}
