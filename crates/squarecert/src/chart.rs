//! The look that the plots share: a page of two charts, their axes and their colours.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::layout::significant;

pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(crate) type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;
pub(crate) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// Okabe and Ito's colours, which stay distinct with any kind of colour blindness.
pub(crate) const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
];

const SIZE: (u32, u32) = (1100, 480);
const TITLE: (&str, u32) = ("sans-serif", 22);
const CAPTION: (&str, u32) = ("sans-serif", 17);
const LABEL: (&str, u32) = ("sans-serif", 15);
const GRID: RGBColor = RGBColor(228, 228, 228);

/// More labels than this would touch.
const MOST_TICKS: usize = 9;

/// An SVG document, whose left and right halves `draw` fills.
pub(crate) fn page(title: &str, draw: impl FnOnce(&Area, &Area) -> Drawn) -> String {
    let mut svg = String::new();
    let fill = |page: Area| {
        page.fill(&WHITE)?;
        let (left, right) = page.margin(10, 0, 0, 0).titled(title, TITLE)?.split_horizontally(SIZE.0 / 2);
        draw(&left, &right)?;
        page.present()
    };
    fill(SVGBackend::with_string(&mut svg, SIZE).into_drawing_area()).expect("a string takes any drawing");
    svg
}

/// An empty chart, with its grid and labels.
pub(crate) fn chart<'a, 'b>(area: &Area<'b>, caption: &str, x: Axis, y: Axis) -> Drawn<Chart<'a, 'b>> {
    let (x_name, y_name) = (x.name.clone(), y.name.clone());
    let mut chart = ChartBuilder::on(area)
        .caption(caption, CAPTION)
        .margin(18)
        .x_label_area_size(48)
        .y_label_area_size(72)
        .build_cartesian_2d(x, y)?;
    let mut mesh = chart.configure_mesh();
    mesh.bold_line_style(GRID).label_style(LABEL);
    mesh.x_desc(x_name).y_desc(y_name).draw()?;
    Ok(chart)
}

/// Says why there is no chart.
pub(crate) fn blank(area: &Area, reason: &str) -> Drawn {
    area.margin(200, 0, 0, 0).titled(reason, CAPTION).map(drop)
}

/// A line with its entry in the legend. It has a dot at each point, unless it is black: a reference.
pub(crate) fn line(chart: &mut Chart, label: &str, points: Vec<(f64, f64)>, colour: RGBColor) -> Drawn {
    let (width, dot) = if colour == BLACK { (1, 0) } else { (2, 3) };
    chart
        .draw_series(LineSeries::new(points, colour.filled().stroke_width(width)).point_size(dot))?
        .label(label)
        .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(width)));
    Ok(())
}

/// A value that holds from each point to the next, with its entry in the legend.
pub(crate) fn steps(chart: &mut Chart, label: &str, points: &[(f64, f64)], colour: RGBColor) -> Drawn {
    let corners =
        points.windows(2).flat_map(|pair| [pair[0], (pair[1].0, pair[0].1)]).chain(points.last().copied());
    // What lies outside the chart is left out, where plotters would draw it along the edge.
    let range = chart.y_range();
    let corners = corners.map(|(x, y)| (x, y.clamp(range.start, range.end)));
    let mut corners = Vec::from_iter(corners);
    let first_inside = corners.iter().position(|corner| range.start < corner.1 && corner.1 < range.end);
    corners.drain(..first_inside.unwrap_or(0).saturating_sub(1));
    chart
        .draw_series(LineSeries::new(corners, colour.stroke_width(2)))?
        .label(label)
        .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2)));
    Ok(())
}

/// Lists the lines drawn so far.
pub(crate) fn legend<'a, 'b: 'a>(chart: &mut Chart<'a, 'b>, position: SeriesLabelPosition) -> Drawn {
    chart.configure_series_labels().position(position).label_font(LABEL).background_style(WHITE).draw()
}

/// The least and the greatest value, or 1 and 1 if there is none.
pub(crate) fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((1.0, 1.0))
}

/// A named scale with round ticks. The logarithmic scale of plotters has almost none within a decade.
#[derive(Clone)]
pub(crate) struct Axis {
    name: String,
    range: Range<f64>,
    scale: fn(f64) -> f64,
    ticks: Vec<f64>,
}

impl Axis {
    pub fn linear(name: &str, range: Range<f64>) -> Self {
        // The tick at zero can carry rounding dust.
        let clean = |tick: f64| if tick.abs() < 1e-6 * (range.end - range.start) { 0.0 } else { tick };
        let ticks =
            RangedCoordf64::from(range.clone()).key_points(MOST_TICKS).into_iter().map(clean).collect();
        Self { name: name.into(), range, scale: |value| value, ticks }
    }

    /// Without a name or ticks, for rows that carry their own labels.
    pub fn unlabelled(range: Range<f64>) -> Self {
        Self { ticks: vec![], ..Self::linear("", range) }
    }

    /// From zero to just past `most`, with ticks only at whole numbers.
    pub fn counting(name: &str, most: usize) -> Self {
        let mut axis = Self::linear(name, 0.0..most as f64 + 1.0);
        axis.ticks.retain(|tick| (tick - tick.round()).abs() < 1e-6);
        axis
    }

    /// Leaves some room around the values, which are positive.
    pub fn logarithmic(name: &str, values: impl Iterator<Item = f64>) -> Self {
        let (least, most) = extremes(values);
        let range = least / 1.3..most * 1.3;
        let decades = range.start.log10().floor() as i32..=range.end.log10().ceil() as i32;
        let with = |multiples: &[f64]| -> Vec<f64> {
            let powers = decades.clone().map(|decade| 10f64.powi(decade));
            let all = powers.flat_map(|power| multiples.iter().map(move |multiple| multiple * power));
            all.filter(|tick| range.contains(tick)).collect()
        };
        let finer = [with(&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0]), with(&[1.0, 2.0, 5.0])];
        let ticks = finer.into_iter().find(|ticks| ticks.len() <= MOST_TICKS).unwrap_or_else(|| with(&[1.0]));
        Self { name: name.into(), range, scale: f64::ln, ticks }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        let Self { range, scale, .. } = self;
        RangedCoordf64::from(scale(range.start)..scale(range.end)).map(&scale(*value), pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { vec![] } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format(tick: &f64) -> String {
        // Enough to tell the ticks of a narrow range apart, and too few for rounding dust.
        significant(*tick, 12)
    }
}
