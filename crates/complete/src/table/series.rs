//! A vector autoregression over rows with gaps, fitted by EM.
//!
//! Each row is a linear function of some earlier rows, plus noise that is correlated across columns. With
//! `zₜ` the row, its lagged rows and a 1, the log-likelihood is `−½ Σ zₜᵀ H zₜ`. That is a quadratic in the gaps
//! whose matrix is banded, so their means and covariances are exact, and take time linear in the rows.

use rand::Rng;
use squarecert_linalg::lanes::vectorised;
use squarecert_linalg::{Deadline, Dense, Mat, MatRef};

use super::banded::Banded;
use super::matrix::Matrix;
use super::small::{invert, regularised};
use super::{interpolation, lags};
use crate::numbers::{dot, normals};

/// Steps of EM, and how often among them the priors are chosen again.
const STEPS: usize = 8;
const STEPS_PER_CHOICE: usize = 3;

/// Multiply-adds for each cell in one step, which limits the band and so the longest lag.
const CELL_WORK: f64 = 4500.0;

/// The prior variance of a column's own lag is this over the square of its place among the lags.
const OWN_VARIANCE: f64 = 2.0;

/// Other columns' lags get one of these multiples of that: whichever makes the data likeliest.
const CROSS_VARIANCES: [f64; 5] = [1e-5, 1e-3, 1e-2, 1e-1, 1.0];

/// The rows before the first are unknown, with this precision.
const START_PRECISION: f64 = 0.3;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Series {
    /// From 0, for the row itself.
    lags: Vec<usize>,
    width: usize,
    /// `H`, row after row.
    energy: Vec<f64>,
    /// Each column's noise variance, and its multiple for the lags of others.
    noise: Vec<f64>,
    cross: Vec<f64>,
}

/// A stretch of rows, after as many unknown ones as the longest lag.
struct Stretch {
    /// Zero for a gap, until it is solved for.
    values: Vec<f64>,
    /// The position of each gap among the values, and where each row's gaps start in that list.
    gaps: Vec<usize>,
    firsts: Vec<usize>,
}

impl Series {
    /// Fits stretches of standardised rows, which are independent of each other.
    pub fn fit(blocks: &[Matrix], deadline: &Deadline) -> Self {
        let longest = blocks.iter().max_by_key(|block| block.height()).expect("there is a stretch");
        let (width, rows) = (longest.width, blocks.iter().map(Matrix::height).sum::<usize>() as f64);
        let gaps = blocks.iter().flat_map(|block| &block.values).filter(|x| x.is_nan()).count() as f64;
        let work = CELL_WORK * rows * width as f64;
        // The unknown rows before each stretch are a dense block of the band.
        let affordable = ((work / gaps.max(1.0)).sqrt() * rows / gaps.max(1.0))
            .min((work / blocks.len() as f64).cbrt() / width as f64);
        let lags = [vec![0], lags::choose(longest, affordable as usize)].concat();
        let mut series =
            Self { lags, width, energy: vec![], noise: vec![1.0; width], cross: vec![0.01; width] };
        let mut moments = Mat::zeros(series.terms(), series.terms());
        for block in blocks {
            let mut filled = block.clone();
            interpolation::complete(&mut filled);
            series.add_moments(&series.stretch(&filled), None, &mut moments);
        }
        series.maximise(&moments, false);
        series.maximise(&moments, true);
        for step in (1..STEPS).take_while(|_| !deadline.expired()) {
            moments.fill(0.0);
            for block in blocks {
                let (stretch, band) = series.smooth(block);
                series.add_moments(&stretch, Some(&band), &mut moments);
            }
            series.maximise(&moments, step % STEPS_PER_CHOICE == 0);
        }
        series
    }

    fn reach(&self) -> usize {
        self.lags[self.lags.len() - 1]
    }

    /// The length of `z`.
    fn terms(&self) -> usize {
        self.lags.len() * self.width + 1
    }

    fn stretch(&self, block: &Matrix) -> Stretch {
        let mut values = [vec![f64::NAN; self.reach() * self.width], block.values.clone()].concat();
        let (mut gaps, mut firsts) = (vec![], vec![0]);
        for (position, value) in values.iter_mut().enumerate() {
            if value.is_nan() {
                gaps.push(position);
                *value = 0.0;
            }
            firsts.extend(((position + 1) % self.width == 0).then_some(gaps.len()));
        }
        Stretch { values, gaps, firsts }
    }

    /// Writes `z` for a row.
    #[inline(always)]
    fn gather(&self, stretch: &Stretch, row: usize, terms: &mut [f64]) {
        for (part, lag) in terms.chunks_exact_mut(self.width).zip(&self.lags) {
            part.copy_from_slice(&stretch.values[(row - lag) * self.width..][..self.width]);
        }
        terms[self.terms() - 1] = 1.0;
    }

    /// Lists the gaps in a row's `z`, in order: each one's number, and its place in `z`.
    #[inline(always)]
    fn unknowns(&self, stretch: &Stretch, row: usize, unknowns: &mut Vec<(usize, usize)>) {
        unknowns.clear();
        for (part, lag) in self.lags.iter().enumerate().rev() {
            let (gaps, start) =
                (stretch.firsts[row - lag]..stretch.firsts[row - lag + 1], (row - lag) * self.width);
            unknowns.extend(gaps.map(|gap| (gap, part * self.width + stretch.gaps[gap] - start)));
        }
    }

    /// The Cholesky factor `U` of the gaps' precision, and `U` times their mean.
    fn factored(&self, stretch: &Stretch) -> (Banded, Vec<f64>) {
        let (rows, size) = (stretch.firsts.len() - 1, self.terms());
        let length = |(gap, position): (usize, &usize)| {
            stretch.firsts[(position / self.width + self.reach() + 1).min(rows)] - gap
        };
        let mut band = Banded::zeros(&stretch.gaps.iter().enumerate().map(length).collect::<Vec<_>>());
        (0..stretch.firsts[self.reach()]).for_each(|gap| band.row_mut(gap)[0] = START_PRECISION);
        let (mut target, mut terms, mut unknowns) = (vec![0.0; stretch.gaps.len()], vec![0.0; size], vec![]);
        vectorised(
            #[inline(always)]
            || {
                for row in self.reach()..rows {
                    self.gather(stretch, row, &mut terms);
                    self.unknowns(stretch, row, &mut unknowns);
                    for (number, &(gap, place)) in unknowns.iter().enumerate() {
                        let (energy, line) = (&self.energy[place * size..][..size], band.row_mut(gap));
                        target[gap] -= dot(energy, &terms);
                        unknowns[number..].iter().for_each(|&(other, at)| line[other - gap] += energy[at]);
                    }
                }
            },
        );
        band.factor();
        band.forward(&mut target);
        (band, target)
    }

    /// The rows with each gap at its mean, and the band of the gaps' covariance.
    fn smooth(&self, block: &Matrix) -> (Stretch, Banded) {
        let mut stretch = self.stretch(block);
        let (mut band, mut means) = self.factored(&stretch);
        band.backward(&mut means);
        stretch.gaps.iter().zip(means).for_each(|(&position, mean)| stretch.values[position] = mean);
        band.invert();
        (stretch, band)
    }

    /// Adds the expectation of `z zᵀ` for each row whose lags all lie within the stretch.
    fn add_moments(&self, stretch: &Stretch, covariance: Option<&Banded>, moments: &mut Mat<f64>) {
        let (size, rows) = (self.terms(), 2 * self.reach()..stretch.firsts.len() - 1);
        let (mut design, mut spread, mut unknowns) =
            (vec![0.0; rows.len() * size], vec![0.0; size * size], vec![]);
        for (row, terms) in rows.clone().zip(design.chunks_exact_mut(size)) {
            self.gather(stretch, row, terms);
            let Some(covariance) = covariance else { continue };
            self.unknowns(stretch, row, &mut unknowns);
            for (number, &(gap, place)) in unknowns.iter().enumerate() {
                let (sums, line) = (&mut spread[place * size..][..size], covariance.row(gap));
                unknowns[number..].iter().for_each(|&(other, at)| sums[at] += line[other - gap]);
            }
        }
        let design = MatRef::from_row_major_slice(&design, rows.len(), size);
        f64::multiply_add(moments.as_mut(), design.transpose(), design, 1.0);
        for (a, b) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
            moments[(a, b)] += spread[a * size + b] + if a == b { 0.0 } else { spread[b * size + a] };
        }
    }

    /// One column's ridge regression on the lagged terms, and twice the log of its evidence.
    fn regress(&self, moments: &Mat<f64>, column: usize, cross: f64) -> Option<(f64, Vec<f64>)> {
        let (width, inputs) = (self.width, self.terms() - self.width);
        let penalty = |input: usize| {
            let (part, other) = (input / width + 1, input % width);
            // A period starts a new group of lags, which is as telling as the second lag.
            let place = if self.lags.get(part).is_some_and(|&lag| lag > part) { 2 } else { part };
            let share = if other == column { 1.0 } else { cross };
            if input + 1 == inputs {
                1e-6
            } else {
                self.noise[other] * (place * place) as f64 / (OWN_VARIANCE * share)
            }
        };
        // With the target last, the factor's last row holds the solution, and its corner the residual.
        let term = |at: usize| if at < inputs { width + at } else { column };
        let mut system = Mat::from_fn(inputs + 1, inputs + 1, |a, b| moments[(term(a), term(b))]);
        (0..inputs).for_each(|input| system[(input, input)] += penalty(input));
        system[(inputs, inputs)] += 1e-9 * (1.0 + system[(inputs, inputs)]);
        f64::cholesky(system.as_mut()).then_some(())?;
        let mut weights = vec![0.0; inputs];
        for a in (0..inputs).rev() {
            let later = &system.col_as_slice(a)[a + 1..];
            weights[a] = (system[(inputs, a)] - dot(later, &weights[a + 1..])) / system[(a, a)];
        }
        let rows = moments[(self.terms() - 1, self.terms() - 1)];
        let complexity: f64 = (0..inputs).map(|a| (system[(a, a)].powi(2) / penalty(a)).ln()).sum();
        Some((-complexity - 2.0 * rows * system[(inputs, inputs)].ln(), weights))
    }

    fn maximise(&mut self, moments: &Mat<f64>, choose: bool) {
        let (width, size) = (self.width, self.terms());
        // The filter turns `z` into the noise.
        let mut filter = Mat::from_fn(width, size, |column, term| f64::from(column == term));
        for column in 0..width {
            let choices = if choose { &CROSS_VARIANCES[..] } else { &[self.cross[column]] };
            let fits =
                choices.iter().filter_map(|&cross| Some((self.regress(moments, column, cross)?, cross)));
            if let Some(((_, weights), cross)) = fits.max_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
                weights
                    .iter()
                    .enumerate()
                    .for_each(|(input, weight)| filter[(column, width + input)] = -weight);
                self.cross[column] = cross;
            }
        }
        let scatter =
            f64::product(f64::product(filter.as_ref(), moments.as_ref()).as_ref(), filter.transpose());
        let elements =
            |matrix: &Mat<f64>| matrix.col_iter().flat_map(|column| column.iter().copied()).collect();
        let mut covariance = regularised(elements(&scatter), width, moments[(size - 1, size - 1)], 1e-9);
        self.noise = covariance.iter().step_by(width + 1).copied().collect();
        invert(&mut covariance, width);
        let weighted = f64::product(MatRef::from_row_major_slice(&covariance, width, width), filter.as_ref());
        self.energy = elements(&f64::product(filter.transpose(), weighted.as_ref()));
    }

    /// Replaces each gap by its mean, and returns every cell's variance.
    pub fn complete(&self, block: &mut Matrix) -> Vec<f64> {
        let (stretch, covariance) = self.smooth(block);
        let (before, mut variances) = (self.reach() * self.width, vec![0.0; block.values.len()]);
        block.values.copy_from_slice(&stretch.values[before..]);
        for (gap, position) in stretch.gaps.iter().enumerate().skip(before) {
            variances[position - before] = covariance.row(gap)[0];
        }
        variances
    }

    /// Replaces the gaps by one joint draw.
    pub fn draw(&self, block: &mut Matrix, rng: &mut impl Rng) {
        let (stretch, before) = (self.stretch(block), self.reach() * self.width);
        let (factor, mut drawn) = self.factored(&stretch);
        drawn.iter_mut().zip(normals(stretch.gaps.len(), rng)).for_each(|(drawn, noise)| *drawn += noise);
        factor.backward(&mut drawn);
        for (position, drawn) in stretch.gaps.iter().zip(drawn).skip(before) {
            block.values[position - before] = drawn;
        }
    }
}
