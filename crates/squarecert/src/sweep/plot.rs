//! The picture of a sweep: the proved fraction against density, and the threshold against n.

use plotters::prelude::*;

use super::{Curve, Experiment, Summary};
use crate::chart::{Area, Axis, COLOURS, Drawn, blank, chart, legend, line, page};

impl Summary {
    /// An SVG document.
    pub fn plot(&self, experiment: &Experiment) -> String {
        page(&experiment.label(), |left, right| {
            self.draw_fractions(left, experiment.recipe.arity as f64 / 2.0)?;
            self.draw_thresholds(right)
        })
    }

    fn coloured_curves(&self) -> impl Iterator<Item = (&Curve, RGBColor)> {
        self.curves.iter().zip(COLOURS.into_iter().cycle())
    }

    fn draw_fractions(&self, area: &Area, power: f64) -> Drawn {
        let density = |n: usize, m: f64| (m / (n as f64).powf(power)).max(f64::MIN_POSITIVE.sqrt());
        let points =
            |curve: &Curve| Vec::from_iter(curve.points.iter().map(|&(m, y)| (density(curve.n, m), y)));
        let all: Vec<_> = self.curves.iter().flat_map(points).collect();
        let top = all.iter().fold(self.fraction.max(0.01), |top, point| top.max(point.1));
        let name = if power == 1.0 { "m / n".into() } else { format!("m / n^{power}") };
        let x = Axis::logarithmic(&name, all.iter().map(|point| point.0));
        let y = Axis::linear("fraction proved violated", 0.0..1.1 * top);
        let mut chart = chart(area, "Proved fraction, mean over seeds", x, y)?;
        for (curve, colour) in self.coloured_curves() {
            line(&mut chart, &format!("n = {}", curve.n), points(curve), colour)?;
            let marker = |m| TriangleMarker::new((density(curve.n, m), self.fraction), 8, colour.filled());
            chart.draw_series(curve.threshold.map(marker))?;
        }
        legend(&mut chart, SeriesLabelPosition::UpperLeft)
    }

    fn draw_thresholds(&self, area: &Area) -> Drawn {
        let found: Vec<_> = self
            .coloured_curves()
            .filter_map(|(curve, colour)| Some(((curve.n as f64, curve.threshold?), colour)))
            .collect();
        if found.is_empty() {
            return blank(area, "No threshold lies inside this range of m");
        }
        let x = Axis::logarithmic("n", self.curves.iter().map(|curve| curve.n as f64));
        let y = Axis::logarithmic("m", found.iter().map(|((_, m), _)| *m));
        let mut chart = chart(area, &format!("Threshold of {}", self.criterion()), x, y)?;
        if let Some(law) = self.fit {
            let points = found.iter().map(|&((n, _), _)| (n, law.at(n))).collect();
            line(&mut chart, &format!("fit: {law}"), points, BLACK)?;
            legend(&mut chart, SeriesLabelPosition::UpperLeft)?;
        }
        let markers = found.iter().map(|&(point, colour)| TriangleMarker::new(point, 8, colour.filled()));
        chart.draw_series(markers).map(drop)
    }
}
