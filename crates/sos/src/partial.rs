//! Bases between two degrees.
//!
//! A partial basis has every monomial up to the highest degree that fits, and the monomials of the next
//! degree that matter most. First come those without which a term of the objective is no product of two rows,
//! since such a term costs its whole magnitude. The other rows go to the monomials that share the most energy
//! with the objective, among variables that a smaller relaxation left undecided.

use std::collections::HashMap;

use squarecert_model::{Polynomial, TermSum};

use crate::basis::subsets;
use crate::cover::{cover, parts};
use crate::{Basis, Parity, Size};

/// How undecided a variable counts as when its pseudo-moment is ±1. Less trusts the smaller relaxation more.
const LEAST_DOUBT: f64 = 0.3;

/// The energy of a monomial that lies in no term, as a share of the mean. It lets heavy variables break ties.
const BACKGROUND_ENERGY: f64 = 0.1;

/// The weight of a monomial's own coefficient in its energy. That term is already a product of two other
/// rows.
const OWN_ENERGY: f64 = 0.3;

impl Basis {
    /// At most `rows` monomials for bounding `objective`. `moment` gives the pseudo-moments of a smaller
    /// relaxation, or 0 if there was none. Takes time proportional to `rows · variables`.
    pub fn partial(
        objective: &Polynomial<f64>,
        variables: usize,
        rows: usize,
        moment: impl Fn(&[u32]) -> f64,
    ) -> Self {
        let energies = variable_energies(objective, variables);
        if Parity::of(objective) == Parity::Mixed || variables == 0 {
            let means: Vec<f64> = (0..variables as u32).map(|variable| moment(&[variable])).collect();
            return Self::new(choose(objective, &energies, &means, rows));
        }

        // An even objective loses nothing when its heaviest variable is set to 1, which saves a degree. That
        // variable then multiplies each monomial of odd degree.
        let heaviest =
            (0..variables).max_by(|&a, &b| energies[a].total_cmp(&energies[b])).unwrap_or(0) as u32;
        let lift = |monomial: &[u32]| {
            let mut lifted: Vec<u32> = monomial.iter().map(|&v| v + u32::from(v >= heaviest)).collect();
            lifted.extend((monomial.len() % 2 == 1).then_some(heaviest));
            lifted.sort_unstable();
            lifted
        };
        let mut rest = TermSum::default();
        for (monomial, coefficient) in objective.terms() {
            let others = monomial.iter().filter(|&&v| v != heaviest);
            rest.add_product(others.map(|&v| v - u32::from(v > heaviest)), coefficient);
        }
        let rest = rest.finish();
        let means: Vec<f64> = (0..variables as u32 - 1).map(|variable| moment(&lift(&[variable]))).collect();
        let chosen = choose(&rest, &variable_energies(&rest, variables - 1), &means, rows);
        Self::new(chosen.iter().map(|monomial| lift(monomial)).collect())
    }
}

fn choose(objective: &Polynomial<f64>, energies: &[f64], means: &[f64], rows: usize) -> Vec<Vec<u32>> {
    let variables = means.len();
    let overflows = |&size: &usize| Size::full(variables, 2 * size, Parity::Mixed).rows > rows as f64;
    let Some(size) = (1..=variables).find(overflows) else {
        return Basis::full(variables, 2 * variables, Parity::Mixed).monomials().to_vec();
    };
    let mut basis: Vec<Vec<u32>> = (0..size).flat_map(|size| subsets(variables, size)).collect();
    let scores = scores(objective, energies, means, size);
    let mut chosen = cover(objective, &scores, size, rows.saturating_sub(basis.len()));
    let mut ranked: Vec<(Vec<u32>, f64)> = scores.into_iter().collect();
    ranked.sort_unstable_by(|left, right| right.1.total_cmp(&left.1).then_with(|| left.0.cmp(&right.0)));
    for (monomial, _) in ranked {
        if basis.len() + chosen.len() >= rows {
            break;
        }
        chosen.insert(monomial);
    }
    basis.extend(chosen);
    basis
}

/// The sum of the squared coefficients of each variable's terms, relative to the mean over the variables.
fn variable_energies(objective: &Polynomial<f64>, variables: usize) -> Vec<f64> {
    let mut energies = vec![0.0; variables];
    for (monomial, coefficient) in objective.terms() {
        monomial.iter().for_each(|&variable| energies[variable as usize] += coefficient * coefficient);
    }
    let mean = (energies.iter().sum::<f64>() / variables as f64).max(f64::MIN_POSITIVE);
    energies.iter().map(|energy| energy / mean).collect()
}

/// How much each monomial of `size` variables is likely to help.
fn scores(
    objective: &Polynomial<f64>,
    energies: &[f64],
    means: &[f64],
    size: usize,
) -> HashMap<Vec<u32>, f64> {
    let mut scores: HashMap<Vec<u32>, f64> =
        subsets(means.len(), size).map(|monomial| (monomial, 0.0)).collect();
    let mut total = 0.0;
    for (term, coefficient) in objective.terms().filter(|(term, _)| term.len() <= 2 * size) {
        let energy = coefficient * coefficient * if term.len() == size { OWN_ENERGY } else { 1.0 };
        for part in parts(term, size) {
            *scores.entry(part).or_default() += energy;
            total += energy;
        }
    }
    let mean = (total / scores.len() as f64).max(f64::MIN_POSITIVE);
    for (monomial, score) in &mut scores {
        let product =
            |factor: &dyn Fn(usize) -> f64| monomial.iter().map(|&v| factor(v as usize)).product::<f64>();
        let doubt = product(&|variable| (1.0 - means[variable].powi(2)).max(0.0) + LEAST_DOUBT);
        *score = (*score / mean + BACKGROUND_ENERGY * product(&|variable| energies[variable])) * doubt;
    }
    scores
}
