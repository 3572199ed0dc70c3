//! A quadratic objective as a spin glass: `SCALE · cost = constant + Σ h_i x_i + Σ J_ij x_i x_j`.

use squarecert_model::fourier::Expander;
use squarecert_model::{Problem, TermSum};

use crate::landscape::{Landscape, Point, Score};
use crate::lists::Lists;

/// Longer constraints are not examined: they are hardly ever quadratic.
const MAX_ARITY: u32 = 4;
/// Makes every Fourier coefficient an integer.
const SCALE: i64 = 1 << MAX_ARITY;
/// The limit on the total weight that keeps every energy inside an `i64`.
const MAX_WEIGHT: u128 = 1 << 54;

/// The far end of a coupling and its strength, in 12 bytes because large graphs wait for memory.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Coupling {
    neighbour: u32,
    strength: i64,
}

/// The polynomial, by variable.
pub(crate) struct Quadratic {
    offset: i128,
    constant: i64,
    biases: Vec<i64>,
    couplings: Lists<Coupling>,
}

fn spin(value: bool) -> i64 {
    2 * i64::from(value) - 1
}

impl Quadratic {
    /// `None` if a constraint is hard or of higher degree, or the weights are too large.
    pub fn new(problem: &Problem) -> Option<Self> {
        let (mut sum, mut expander, mut total) = (TermSum::<i64>::default(), Expander::default(), 0);
        for constraint in problem.constraints() {
            total += constraint.weight.unsigned_abs();
            if constraint.hard || total > MAX_WEIGHT {
                return None;
            }
            let mut degree = 0;
            let add = |monomial: &[u32], numerator: i32, arity: u32| {
                degree = degree.max(monomial.len());
                sum.add(monomial, constraint.weight as i64 * i64::from(numerator) * (SCALE >> arity));
            };
            if !expander.expand(constraint, |_| None, MAX_ARITY as usize, add) || degree > 2 {
                return None;
            }
        }
        let polynomial = sum.finish();
        let mut biases = vec![0; problem.variables()];
        let (linear, pairs) = (polynomial.select_degrees(|d| d == 1), polynomial.select_degrees(|d| d == 2));
        linear.terms().for_each(|(monomial, bias)| biases[monomial[0] as usize] = bias);
        let ends = pairs.terms().flat_map(|(pair, strength)| {
            [0, 1].map(|end| (pair[end] as usize, Coupling { neighbour: pair[1 - end], strength }))
        });
        let couplings = Lists::grouped(biases.len(), ends);
        Some(Self { offset: problem.offset(), constant: polynomial.constant, biases, couplings })
    }

    /// The work of one pass over the couplings.
    pub fn size(&self) -> u64 {
        (self.couplings.item_count() + self.biases.len()) as u64
    }

    /// The landscape around an assignment.
    pub fn at(&self, values: &[bool]) -> Spins<'_> {
        let pull = |coupling: &Coupling| coupling.strength * spin(values[coupling.neighbour as usize]);
        let fields: Vec<i64> = (0..values.len())
            .map(|v| self.biases[v] + self.couplings[v].iter().map(pull).sum::<i64>())
            .collect();
        let doubled: i64 = (0..values.len()).map(|v| spin(values[v]) * (fields[v] + self.biases[v])).sum();
        Spins { quadratic: self, values: values.to_vec(), fields, energy: self.constant + doubled / 2 }
    }

    /// Improves `base` by parts of `other`. The variables on which they differ fall into connected clusters
    /// that do not interact, so each is flipped if that alone helps. The clusters on which they agree are
    /// tried too, as they are the differences from the mirror image of `other`.
    pub fn recombine(&self, base: &[bool], other: &[bool]) -> Point {
        let mut spins = self.at(base);
        let differs = |variable: usize| base[variable] != other[variable];
        let (mut seen, mut cluster) = (vec![false; base.len()], vec![]);
        for side in [true, false] {
            for root in (0..base.len()).filter(|&root| differs(root) == side) {
                if std::mem::replace(&mut seen[root], true) {
                    continue;
                }
                cluster.clear();
                cluster.push(root);
                let (mut next, mut boundary) = (0, 0);
                while let Some(&variable) = cluster.get(next) {
                    next += 1;
                    let mut outside = self.biases[variable];
                    for &Coupling { neighbour, strength } in &self.couplings[variable] {
                        let neighbour = neighbour as usize;
                        if differs(neighbour) != side {
                            outside += strength * spin(spins.values[neighbour]);
                        } else if !std::mem::replace(&mut seen[neighbour], true) {
                            cluster.push(neighbour);
                        }
                    }
                    boundary += spin(spins.values[variable]) * outside;
                }
                if boundary > 0 {
                    cluster.iter().for_each(|&variable| _ = spins.flip(variable));
                }
            }
        }
        Point { score: spins.score(), values: spins.values }
    }
}

/// An assignment with the field `h_i + Σ_j J_ij x_j` that acts on each variable.
pub(crate) struct Spins<'a> {
    quadratic: &'a Quadratic,
    values: Vec<bool>,
    fields: Vec<i64>,
    energy: i64,
}

impl Landscape for Spins<'_> {
    #[inline]
    fn values(&self) -> &[bool] {
        &self.values
    }

    #[inline]
    fn score(&self) -> Score {
        Score::feasible(self.quadratic.offset + i128::from(self.energy >> MAX_ARITY))
    }

    #[inline]
    fn rise(&self, variable: usize) -> i64 {
        -2 * spin(self.values[variable]) * self.fields[variable]
    }

    #[inline]
    fn flip(&mut self, variable: usize) -> u64 {
        self.energy += self.rise(variable);
        self.values[variable] ^= true;
        let (change, couplings) = (2 * spin(self.values[variable]), &self.quadratic.couplings[variable]);
        let fields = self.fields.as_mut_slice();
        couplings
            .iter()
            .for_each(|coupling| fields[coupling.neighbour as usize] += change * coupling.strength);
        14 + couplings.len() as u64 / 2
    }
}
