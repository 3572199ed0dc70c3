//! The layouts that suit a polynomial, each with its predicted value, time and memory.
//!
//! Predictions use the rule of thumb that an unstructured matrix with `N` rows has the norm `2‖M‖_F / √N`, so
//! that its certificate is worth `2√N·‖M‖_F`. They rank the layouts and set the Cauchy–Schwarz multipliers,
//! and prove nothing.

use squarecert_model::Polynomial;
use squarecert_model::subsets::binomial;
use squarecert_proof::recipe::{MAX_DEGREE, needs_cauchy_schwarz};
use squarecert_proof::step::{Form, Layout};
use squarecert_proof::{Draft, Replay};

use crate::engine::Need;
use crate::schedule::cost::{self, SECONDS, dense_seconds, product_seconds, product_width};
use crate::task::Task;

/// The fewest products with which an estimate and a check make sense.
const FEWEST_PRODUCTS: f64 = 40.0;

/// A layout and what to expect of it.
#[derive(Clone, Debug)]
pub struct Plan {
    pub layout: Layout,
    pub name: String,
    /// What the levels in the layout are predicted to be worth, in cost units.
    pub predicted: f64,
    /// The least time in which it gives a result.
    pub seconds: f64,
    pub bytes: f64,
    pub rows: f64,
    /// The entries that are stored, and the multiply-adds of a product.
    stored: f64,
    work: f64,
}

impl Plan {
    /// Waits for a turn with room for the matrix, and builds it.
    pub async fn draft(&self, task: &mut Task, base: &Replay) -> Option<Draft> {
        let need = Need::new(SECONDS.placed_entry * self.stored, self.bytes + cost::expansion_bytes(base));
        task.reserve(need.on(product_width(self.work))).await.then(|| base.draft(self.layout.clone()).ok())?
    }

    pub fn fits(&self, task: &Task) -> bool {
        let exact =
            !matches!(self.layout.form, Form::Pairs { .. }) && dense_seconds(self.rows) <= task.time_left();
        self.bytes <= task.memory() && self.seconds <= task.time_left() && (exact || !task.options.exact)
    }
}

#[derive(Clone, Copy)]
struct LevelSize {
    degree: usize,
    terms: f64,
    /// The sum of the squared coefficients, over the unit.
    energy: f64,
}

/// One `q_i` of Cauchy–Schwarz.
#[derive(Clone, Copy, Default)]
struct Quotient {
    terms: f64,
    energy: f64,
    fourth_powers: f64,
}

/// The statistics of the levels that go into one matrix.
pub struct Levels {
    unit: f64,
    sizes: Vec<LevelSize>,
    /// One per variable that occurs.
    quotients: Vec<Quotient>,
}

impl Levels {
    /// `None` if the polynomial is constant, or of too high a degree.
    pub fn of(polynomial: &Polynomial<f64>) -> Option<Self> {
        let support = (1..=MAX_DEGREE).contains(&polynomial.degree()).then(|| polynomial.support())?;
        let unit = polynomial.terms().map(|term| term.1.abs()).fold(0.0, f64::max);
        let mut quotients = vec![Quotient::default(); *support.last()? as usize + 1];
        for (monomial, coefficient) in polynomial.select_degrees(needs_cauchy_schwarz).terms() {
            let square = (coefficient / unit / monomial.len() as f64).powi(2);
            for &variable in monomial {
                let Quotient { terms, energy, fourth_powers } = &mut quotients[variable as usize];
                (*terms, *energy, *fourth_powers) =
                    (*terms + 1.0, *energy + square, *fourth_powers + square * square);
            }
        }
        let sizes = polynomial.levels().map(|level| LevelSize {
            degree: level.degree(),
            terms: level.coefficients().len() as f64,
            energy: level.coefficients().iter().map(|coefficient| (coefficient / unit).powi(2)).sum(),
        });
        Some(Self {
            unit,
            sizes: sizes.collect(),
            quotients: support.iter().map(|&v| quotients[v as usize]).collect(),
        })
    }

    /// The lowest Kikuchi level that holds every term, if odd terms take the homogenising variable.
    pub fn lowest_level(&self) -> usize {
        self.sizes[self.sizes.len() - 1].degree.div_ceil(2)
    }

    /// The lowest Kikuchi level that holds every term after Cauchy–Schwarz.
    pub fn lowest_squared_level(&self) -> usize {
        self.top_squared().map_or(0, |degree| degree - 1).max(self.lowest_level())
    }

    pub fn is_one_even_degree(&self) -> bool {
        matches!(self.sizes[..], [only] if only.degree % 2 == 0)
    }

    /// Every form at one Kikuchi level.
    pub fn plans_at(&self, level: usize) -> Vec<Plan> {
        let squared = self.top_squared().is_some();
        let forms = [(false, false), (true, false), (squared, true)];
        let wanted =
            forms.into_iter().filter(|&(pivots, operator)| squared >= pivots && (!operator || level == 2));
        wanted.filter_map(|(pivots, operator)| self.kikuchi(level, pivots, operator)).collect()
    }

    /// The form of the lecture for a single level, or the bordered one if that does not fit.
    pub fn textbook_plan(mut self, task: &Task) -> Option<Plan> {
        let count = self.quotients.len() as f64;
        let mean = |part: fn(&Quotient) -> f64| self.quotients.iter().map(part).sum::<f64>() / count;
        let equal = Quotient {
            terms: mean(|q| q.terms),
            energy: mean(|q| q.energy),
            fourth_powers: mean(|q| q.fourth_powers),
        };
        self.quotients.fill(equal);
        let (level, squared) = (self.lowest_squared_level(), self.top_squared().is_some());
        let plans =
            [squared.then(|| self.kikuchi(level, true, true)).flatten(), self.kikuchi(level, squared, false)];
        plans.into_iter().flatten().chain([self.bordered()]).find(|plan| plan.fits(task))
    }

    pub fn bordered(&self) -> Plan {
        // The energy and the entries in the rows of each size.
        let mut blocks = [(0.0, 0.0); MAX_DEGREE / 2 + 1];
        for &LevelSize { degree, terms, energy } in &self.sizes {
            let splits = binomial(degree, degree / 2) * if degree % 2 == 1 { 2.0 } else { 1.0 };
            for size in [degree / 2, degree.div_ceil(2)] {
                blocks[size] =
                    (blocks[size].0 + 0.5 * energy / splits, blocks[size].1 + 0.5 * terms * splits);
            }
        }
        let (mut value, mut rows, mut entries) = (0.0, 0.0, 0.0);
        for (size, &(energy, count)) in blocks.iter().enumerate().filter(|(_, block)| block.1 > 0.0) {
            let sets = binomial(self.quotients.len(), size);
            value += 2.0 * (effective_rows(sets, count) * energy).sqrt();
            (rows, entries) = (rows + sets.min(count), entries + count);
        }
        self.plan(Form::Bordered, "spectral, bordered".to_owned(), value, rows, entries, entries)
    }

    fn top_squared(&self) -> Option<usize> {
        self.sizes.iter().map(|size| size.degree).rfind(|&degree| needs_cauchy_schwarz(degree))
    }

    fn kikuchi(&self, level: usize, squared: bool, operator: bool) -> Option<Plan> {
        let direct = || self.sizes.iter().filter(|size| !(squared && needs_cauchy_schwarz(size.degree)));
        let universe = self.quotients.len() + usize::from(direct().any(|size| size.degree % 2 == 1));
        let half = if squared { self.lowest_squared_level() } else { self.lowest_level() };
        if half > level.min(MAX_DEGREE / 2)
            || level + half > universe
            || level > MAX_DEGREE
            || (operator && level != 2)
        {
            return None;
        }
        let fillings = |half: usize| binomial(universe - 2 * half, level - half);
        let (mut energy, mut entries, mut quadratic_terms, mut quartic_entries) = (0.0, 0.0, 0.0, 0.0);
        for size in direct() {
            let half = size.degree.div_ceil(2);
            let spread = binomial(2 * half, half) * fillings(half);
            // A lower level lifts to a sum of commuting copies, whose norms add instead of their squares.
            energy += size.energy / spread * (level as f64 / half as f64).powf(0.7);
            entries += size.terms * spread;
            *(if half == 1 { &mut quadratic_terms } else { &mut quartic_entries }) +=
                size.terms * if half == 1 { 1.0 } else { spread };
        }
        let factor = self.top_squared().filter(|_| squared).map_or(0, |degree| degree - 1);
        let spread = binomial(factor, factor / 2).powi(2) * fillings(factor);
        let cross_terms: f64 =
            self.quotients.iter().filter(|_| squared).map(|q| 0.5 * q.terms * q.terms).sum();
        // Terms that share a variable multiply to a lower degree, which is spread far more widely.
        let overlaps = (cross_terms * (factor * factor) as f64 / universe as f64)
            .min(binomial(universe, (2 * factor).saturating_sub(2)));
        if squared {
            entries +=
                cross_terms * spread + overlaps * binomial(2 * factor - 2, factor - 1) * fillings(factor - 1);
        }
        let sets = binomial(universe, level);
        let (pivots, value) = self.pivots(squared.then_some(spread), effective_rows(sets, entries), energy);
        let pivots = pivots.into_iter().collect();
        if !operator {
            let name = format!("spectral, level {level}{}", if squared { ", Cauchy–Schwarz" } else { "" });
            return Some(self.plan(
                Form::Kikuchi { level, pivots },
                name,
                value,
                sets.min(entries),
                entries,
                entries,
            ));
        }
        let n = universe as f64;
        let sandwich: f64 = self.quotients.iter().map(|q| q.terms * (2.0 * q.terms).min(n)).sum();
        let work =
            quartic_entries + sandwich + n * (0.15 * (quadratic_terms + overlaps).min(n * n / 2.0) + 2.0 * n);
        let mut plan = self.plan(
            Form::Pairs { pivots },
            "spectral, level 2, operator".to_owned(),
            value,
            sets,
            quartic_entries,
            work,
        );
        plan.bytes += 32.0 * n * n;
        plan.seconds += SECONDS.placed_entry * 4.0 * cross_terms / n;
        Some(plan)
    }

    /// The multipliers that minimise the predicted value, and that value. `spread` is the entries per cross
    /// term.
    fn pivots(&self, spread: Option<f64>, rows: f64, direct_energy: f64) -> (Vec<f64>, f64) {
        let Some(spread) = spread else { return (vec![], 2.0 * (rows * direct_energy).sqrt()) };
        // With the multiplier s, a quotient costs 1/(4s) + s·energy, and gives the matrix the energy
        // s²·cross.
        let cross = |q: &Quotient| 2.0 * (q.energy * q.energy - q.fourth_powers).max(0.0) / spread;
        let mut pivots = vec![0.0; self.quotients.len()];
        let mut form = f64::INFINITY;
        for _ in 0..24 {
            for (pivot, q) in pivots.iter_mut().zip(&self.quotients) {
                *pivot = (0.5 / (q.energy + 4.0 * rows * cross(q) * *pivot / form).sqrt()).clamp(1e-12, 1e12);
            }
            let energy: f64 = pivots.iter().zip(&self.quotients).map(|(s, q)| s * s * cross(q)).sum();
            form = (2.0 * (rows * (direct_energy + energy)).sqrt()).max(1e-12);
        }
        let constant: f64 = pivots.iter().zip(&self.quotients).map(|(s, q)| 0.25 / s + s * q.energy).sum();
        (pivots, constant + form)
    }

    fn plan(&self, form: Form, name: String, value: f64, rows: f64, stored: f64, work: f64) -> Plan {
        let terms: f64 = self.sizes.iter().map(|size| size.terms).sum();
        // Rows that most sets lack are found by sorting, which takes more memory than the matrix.
        let per_entry = if rows < 0.5 * stored { 8.0 } else { 40.0 };
        Plan {
            layout: Layout {
                degrees: self.sizes.iter().map(|size| size.degree).collect(),
                unit: self.unit,
                form,
            },
            name,
            predicted: value * self.unit,
            seconds: SECONDS.placed_entry * stored + FEWEST_PRODUCTS * product_seconds(rows, work),
            bytes: per_entry * stored + 180.0 * rows + 100.0 * terms,
            rows,
            stored,
            work,
        }
    }
}

/// With less than one entry per set, the certificate tends to the sum of the entries' absolute values.
fn effective_rows(sets: f64, entries: f64) -> f64 {
    (sets.powi(-2) + (4.0 / entries).powi(2)).sqrt().recip()
}
