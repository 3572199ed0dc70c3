//! Pictures of a run, and of other solvers' samples.

use plotters::prelude::*;

use crate::chart::{Area, Axis, COLOURS, Drawn, blank, chart, extremes, legend, page, steps};
use crate::{Answer, Decimal, Improvement, Scores};

const BEST: RGBColor = COLOURS[0];
const BOUND: RGBColor = COLOURS[3];

/// Times before this are all the same to a reader.
const FIRST_SECOND: f64 = 1e-4;

const MOST_BINS: usize = 40;

/// The range with a margin, which a single value gets too.
fn padded((least, most): (f64, f64)) -> std::ops::Range<f64> {
    let margin = (0.08 * (most - least)).max(1e-9 * most.abs().max(least.abs()));
    let margin = if most > least { margin } else { (0.05 * most.abs()).max(1.0) };
    least - margin..most + margin
}

impl Answer {
    /// An SVG document: the best value and the bound over time, and their gap.
    pub fn plot(&self) -> String {
        let known = |name, value: Option<Decimal>| {
            value.map(|value| format!("{name} {}, ", crate::layout::brief(value)))
        };
        let values = [known("best", self.best()), known("bound", self.bound())];
        let title = format!(
            "{}{} after {:.3} s",
            String::from_iter(values.into_iter().flatten()),
            self.status().name(),
            self.seconds
        );
        page(&title, |left, right| {
            self.draw_curves(left)?;
            self.draw_gap(right)
        })
    }

    /// The value after each improvement that has one, and at the end.
    fn curve(&self, value: impl Fn(&Improvement) -> Option<f64>) -> Vec<(f64, f64)> {
        let point = |each: &Improvement| Some((each.seconds.max(FIRST_SECOND), value(each)?));
        let mut points = Vec::from_iter(self.history.0.iter().filter_map(point));
        points.dedup_by_key(|point| point.1);
        points.extend(points.last().map(|last| (self.seconds.max(last.0), last.1)));
        points
    }

    fn time_axis(&self) -> Axis {
        let times = self.history.0.iter().map(|each| each.seconds).chain([self.seconds]);
        Axis::logarithmic("seconds", times.map(|seconds| seconds.max(FIRST_SECOND)))
    }

    fn draw_curves(&self, area: &Area) -> Drawn {
        let best = self.curve(|each| each.best.map(Decimal::to_f64));
        let bound = self.curve(|each| each.bound.map(Decimal::to_f64));
        if best.is_empty() && bound.is_empty() {
            return blank(area, "There is no value and no bound to show");
        }
        // A curve's first value is the trivial one, which would flatten the rest.
        let shown = [&best, &bound].into_iter().flat_map(|curve| &curve[usize::from(curve.len() > 2)..]);
        let range = padded(extremes(shown.map(|point| point.1)));
        let mut chart =
            chart(area, "Best value and proved bound", self.time_axis(), Axis::linear("objective", range))?;
        steps(&mut chart, "best", &best, BEST)?;
        steps(&mut chart, "bound", &bound, BOUND)?;
        legend(&mut chart, SeriesLabelPosition::MiddleLeft)
    }

    fn draw_gap(&self, area: &Area) -> Drawn {
        let mut gaps = self.curve(|each| Some((each.best?.to_f64() - each.bound?.to_f64()).abs()));
        let closed = gaps.iter().position(|point| point.1 == 0.0).map(|place| gaps.split_off(place)[0].0);
        let Some(&(_, last)) = gaps.last() else {
            return blank(
                area,
                if closed.is_some() { "The first assignment was optimal" } else { "No assignment was found" },
            );
        };
        gaps.extend(closed.map(|seconds| (seconds, last)));
        let caption = closed.map_or("Gap".into(), |seconds| format!("Gap, closed after {seconds:.3} s"));
        let y = Axis::logarithmic("gap", gaps.iter().map(|point| point.1));
        steps(&mut chart(area, &caption, self.time_axis(), y)?, "gap", &gaps, COLOURS[2])
    }
}

impl Scores {
    /// An SVG document: a histogram of the values beside the bound, and the values from best to worst.
    pub fn plot(&self) -> String {
        let mut values = Vec::from_iter(self.values.iter().flatten().map(|value| value.0.to_f64()));
        values.sort_by(|a, b| if self.sense == "min" { a.total_cmp(b) } else { b.total_cmp(a) });
        let bound = self.proved.as_ref().and_then(|proved| proved.bound);
        let known = [("best", self.best), ("proved bound", bound)];
        let known = known
            .iter()
            .filter_map(|(name, value)| Some(format!(", {name} {}", crate::layout::brief((*value)?.0))));
        let title = format!(
            "{} of {} samples are feasible{}",
            values.len(),
            self.values.len(),
            String::from_iter(known)
        );
        let bound = bound.map(|bound| bound.0.to_f64());
        page(&title, |left, right| {
            if values.is_empty() {
                return blank(left, "There is no value to show");
            }
            let range = padded(extremes(values.iter().copied().chain(bound)));
            draw_histogram(left, &values, bound, range.clone())?;
            let (count, y) = (values.len() as f64, Axis::linear("objective", range));
            let mut chart = chart(right, "From best to worst", Axis::counting("samples", values.len()), y)?;
            let mut ranked =
                Vec::from_iter(values.iter().zip(0..).map(|(&value, rank)| (f64::from(rank), value)));
            ranked.dedup_by_key(|point| point.1);
            ranked.push((count, values[values.len() - 1]));
            steps(&mut chart, "samples", &ranked, BEST)?;
            bound.iter().try_for_each(|&bound| {
                steps(&mut chart, "proved bound", &[(0.0, bound), (count, bound)], BOUND)
            })?;
            legend(
                &mut chart,
                if self.sense == "min" {
                    SeriesLabelPosition::UpperLeft
                } else {
                    SeriesLabelPosition::LowerLeft
                },
            )
        })
    }
}

/// `values` are sorted.
fn draw_histogram(area: &Area, values: &[f64], bound: Option<f64>, range: std::ops::Range<f64>) -> Drawn {
    // Energies lie on a grid, and a bin that is not a whole number of its steps would make a comb.
    let finest = (range.end - range.start) / MOST_BINS as f64;
    let step = values
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .filter(|&step| step > 1e-6 * finest)
        .reduce(f64::min);
    let step = step.filter(|&step| step < 4.0 * finest).unwrap_or(finest);
    let (width, start) = (step * (finest / step).ceil(), extremes(values.iter().copied()).0 - step / 2.0);
    let bin = |value: f64| ((value - start) / width).floor();
    let bins = Vec::from_iter(
        values.chunk_by(|&a, &b| bin(a) == bin(b)).map(|run| (start + bin(run[0]) * width, run.len())),
    );
    let tallest = bins.iter().map(|bin| bin.1).max().unwrap_or(1);
    let top = tallest + tallest / 5;
    let mut chart = chart(
        area,
        "Values of the samples",
        Axis::linear("objective", range),
        Axis::counting("samples", top),
    )?;
    let bar = |&(left, count): &(f64, usize)| {
        Rectangle::new([(left + 0.05 * width, 0.0), (left + 0.95 * width, count as f64)], BEST.filled())
    };
    chart.draw_series(bins.iter().map(bar))?;
    let Some(bound) = bound else { return Ok(()) };
    steps(&mut chart, "proved bound", &[(bound, 0.0), (bound, top as f64 + 1.0)], BOUND)?;
    legend(&mut chart, SeriesLabelPosition::UpperMiddle)
}
