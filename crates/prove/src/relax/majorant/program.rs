//! The linear program for one predicate, and the exact polynomial that is made of its answer.

use microlp::{ComparisonOp, OptimizationDirection};
use squarecert_model::Predicate;
use squarecert_model::subsets::binomial;
use squarecert_proof::step::Numerators;

/// The longest predicate that is treated by its truth table, with a row of the program for each entry.
const LONGEST_TABLE: usize = 8;
/// The most rows of the program for a counting predicate. The other levels are only checked afterwards.
const MOST_LEVELS: usize = 400;
/// Makes the simple fractions at a vertex exact, and the rounding of others negligible.
pub(super) const DENOMINATOR: u64 = 720_720 << 20;
/// The predicted costs are multiplied by each of these until some `q` is worth them. Structure, and levels
/// that share one matrix, make real costs lower.
const DISCOUNTS: [f64; 4] = [1.0, 0.5, 0.25, 0.02];

/// One coefficient of `q` other than the constant.
struct Column {
    /// Its index among the step's numerators.
    place: usize,
    degree: usize,
    /// The norm of what it multiplies, over all assignments.
    norm: f64,
}

/// `q ≤ violated` at each point, which is a number of true literals or a row of the truth table.
pub(super) struct Program {
    arity: usize,
    symmetric: bool,
    columns: Vec<Column>,
    /// What each column multiplies there, and whether the predicate is violated.
    points: Vec<(Vec<i128>, bool)>,
}

impl Program {
    pub fn new(predicate: &Predicate, arity: usize, degree: usize) -> Option<Self> {
        if predicate.holds_for_count(0, arity).is_some() {
            let column = |t| Column { place: t, degree: t, norm: binomial(arity, t).sqrt() };
            let point = |count| {
                (krawtchouk(arity, count, degree), predicate.holds_for_count(count, arity) == Some(false))
            };
            let (columns, points) = ((1..=degree).map(column).collect(), (0..=arity).map(point).collect());
            return Some(Self { arity, symmetric: true, columns, points });
        }
        let subsets = 0..(arity <= LONGEST_TABLE).then(|| 1usize << arity)?;
        let column = |place: usize| Column { place, degree: place.count_ones() as usize, norm: 1.0 };
        let columns: Vec<Column> =
            subsets.clone().skip(1).map(column).filter(|c| c.degree <= degree).collect();
        let point = |falses: usize| {
            let signs =
                columns.iter().map(|column| 1 - 2 * i128::from((column.place & falses).count_ones() % 2));
            (signs.collect(), !predicate.holds((0..arity).map(|bit| falses >> bit & 1 == 0)))
        };
        let points = subsets.map(point).collect();
        Some(Self { arity, symmetric: false, columns, points })
    }

    /// The best `q` and its predicted margin, unless there is none or it is the violation itself.
    pub fn best(&self, level_cost: impl Fn(usize) -> f64) -> Option<(Numerators, f64)> {
        // A table's level is priced as if its coefficients were equal, which keeps the program linear.
        let spread = |degree| if self.symmetric { 1.0 } else { binomial(self.arity, degree).sqrt() };
        let costs: Vec<f64> = self.columns.iter().map(|c| level_cost(c.degree) / spread(c.degree)).collect();
        let (mean, coefficients) = DISCOUNTS.iter().find_map(|&discount| self.solve(&costs, discount))?;
        let margin = mean - costs.iter().zip(&coefficients).map(|(cost, c)| cost * c.abs()).sum::<f64>();

        // The program's answer is only a guess. The constant is the largest that is exactly valid.
        let top = |(column, c): (&Column, &f64)| (c / column.norm * DENOMINATOR as f64).round() as i64;
        let tops: Vec<i64> = self.columns.iter().zip(&coefficients).map(top).collect();
        let room = self.points.iter().map(|(values, violated)| {
            let rest: i128 = values.iter().zip(&tops).map(|(value, &top)| value * i128::from(top)).sum();
            i128::from(u64::from(*violated) * DENOMINATOR) - rest
        });
        let constant = room.clone().min().filter(|&least| least > 0 && Some(least) != room.max())?;
        let mut numerators = vec![0; if self.symmetric { self.columns.len() + 1 } else { self.points.len() }];
        numerators[0] = i64::try_from(constant).ok()?;
        self.columns.iter().zip(tops).for_each(|(column, top)| numerators[column.place] = top);
        if !self.symmetric {
            return Some((Numerators::BySubset(numerators), margin));
        }
        while numerators.pop_if(|top| *top == 0).is_some() {}
        Some((Numerators::ByDegree(numerators), margin))
    }

    /// The mean of `q` and its coefficients on the normalised columns, if it is worth its discounted cost.
    fn solve(&self, costs: &[f64], discount: f64) -> Option<(f64, Vec<f64>)> {
        const NEGLIGIBLE: f64 = 1e-6;
        let mut program = microlp::Problem::new(OptimizationDirection::Maximize);
        let mean = program.add_var(1.0, (0.0, 1.0));
        // Each coefficient is the difference of two parts, whose sum is its absolute value at the optimum.
        let parts: Vec<_> = costs
            .iter()
            .map(|cost| [(); 2].map(|()| program.add_var(-discount * cost, (0.0, 1.0))))
            .collect();
        let stride = self.points.len().div_ceil(MOST_LEVELS);
        let verdict = |index: usize| self.points.get(index).map(|point| point.1);
        for (index, (values, violated)) in self.points.iter().enumerate() {
            let at_an_edge = verdict(index.wrapping_sub(1)) != verdict(index + 1);
            if index % stride == 0 || at_an_edge {
                let entries =
                    values.iter().zip(&self.columns).map(|(&value, column)| value as f64 / column.norm);
                let size = entries.clone().fold(1.0, |size, entry| entry.abs().max(size));
                let terms = entries
                    .zip(&parts)
                    .flat_map(|(entry, &[plus, minus])| [(plus, entry / size), (minus, -entry / size)]);
                program.add_constraint(
                    terms.chain([(mean, 1.0 / size)]),
                    ComparisonOp::Le,
                    f64::from(*violated) / size,
                );
            }
        }
        let solution = program
            .solve()
            .ok()?
            .into_solution()
            .ok()
            .filter(|solution| solution.objective() > NEGLIGIBLE)?;
        Some((solution[mean], parts.iter().map(|&[plus, minus]| solution[plus] - solution[minus]).collect()))
    }
}

/// For each t from 1 to `degree`, the sum of all products of t literals when `count` of them are true.
fn krawtchouk(arity: usize, count: usize, degree: usize) -> Vec<i128> {
    let (arity, sum) = (arity as i128, 2 * count as i128 - arity as i128);
    let (mut previous, mut current) = (0, 1);
    let next = |t: i128| {
        (previous, current) = (current, (sum * current - (arity - t + 1) * previous) / (t + 1));
        current
    };
    (0..degree as i128).map(next).collect()
}
