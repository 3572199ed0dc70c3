//! Which literals are worth a look, and what each is worth once it is implied.
//!
//! A literal's *impact* is the weight of the clauses that it shortens, and a clause weighs the product of the
//! impacts of the literals that it has left. A few rounds of this are the recursive weights of Mijnders, de
//! Wilde and Heule.

use crate::formula::{Formula, Lit};
use crate::lanes::LANES;
use crate::trail::Trail;

/// Rounds of the recursion. A fourth saves about as many nodes as it costs.
const ROUNDS: usize = 3;
/// What a clause weighs, over one with a literal less. Past some length it weighs no less, so as not to vanish.
const LENGTH_DISCOUNT: f32 = 0.2;
const LONGEST_DISCOUNTED: usize = 15;
/// With more triples than this for each variable, a node changes too few of them to repay reading them all.
const SCANNED_TRIPLES: usize = 10;
/// Impacts have the mean 1 and stay in this range, so that no few literals take all the weight.
const LEAST_IMPACT: f32 = 0.01;
const MOST_IMPACT: f32 = 8.0;

pub struct Ranking {
    /// For each literal, the weight of the clauses that are too many to look at in every node.
    fixed_weights: Vec<f32>,
    scans_triples: bool,
    /// The same, but zero for literals that have a value.
    base: Vec<f32>,
    /// For each literal, the weight of the clauses that it shortens without making them unit.
    pub weights: Vec<f32>,
    impacts: Vec<f32>,
    next_impacts: Vec<f32>,
    binaries: Vec<[Lit; 2]>,
    ternaries: Vec<[Lit; 3]>,
    ranks: Vec<u64>,
    /// Each followed by its negation.
    pub candidates: Vec<Lit>,
}

impl Ranking {
    pub fn new(formula: &Formula) -> Self {
        let scans_triples = formula.triples.len() <= SCANNED_TRIPLES * formula.variables;
        let discounts: Vec<f32> =
            (3..=LONGEST_DISCOUNTED).map(|length| LENGTH_DISCOUNT.powi(length as i32 - 3)).collect();
        let weight = |literal: usize| {
            let triples = if scans_triples { 0 } else { formula.pairs[literal].len() };
            let long = formula.long[literal].iter();
            triples as f32
                + long
                    .map(|&clause| {
                        discounts[formula.clauses[clause as usize].len().min(LONGEST_DISCOUNTED) - 3]
                    })
                    .sum::<f32>()
        };
        let zeros = vec![0.0; 2 * formula.variables + 2];
        Self {
            fixed_weights: (0..zeros.len()).map(weight).collect(),
            scans_triples,
            base: zeros.clone(),
            weights: zeros.clone(),
            impacts: zeros.clone(),
            next_impacts: zeros,
            binaries: vec![],
            ternaries: vec![],
            ranks: vec![],
            candidates: vec![],
        }
    }

    /// Weighs the literals, and chooses the candidates. There are none only if every clause is satisfied.
    pub fn update(&mut self, formula: &Formula, trail: &mut Trail) {
        self.collect(formula, trail);
        self.impacts.fill(1.0);
        let free = (2 * (formula.variables + 1 - trail.literals.len())).max(1) as f32;
        for _ in 0..ROUNDS {
            let (weights, impacts) = (&mut self.weights[..], &self.impacts[..]);
            weights.copy_from_slice(&self.base);
            for triple in &self.ternaries {
                let [a, b, c] = triple.map(|literal| impacts[literal as usize]);
                for (literal, weight) in triple.iter().zip([b * c, a * c, a * b]) {
                    weights[(literal ^ 1) as usize] += weight;
                }
            }
            // A literal that is implied brings its own clauses.
            let implied = (sum(weights) / free).max(1e-3);
            self.next_impacts.copy_from_slice(weights);
            for &[a, b] in &self.binaries {
                self.next_impacts[(a ^ 1) as usize] += implied * impacts[b as usize];
                self.next_impacts[(b ^ 1) as usize] += implied * impacts[a as usize];
            }
            let scale = free / sum(&self.next_impacts).max(1e-20);
            let scaled = self.impacts.iter_mut().zip(&self.next_impacts);
            scaled.for_each(|(impact, next)| *impact = (next * scale + LEAST_IMPACT).min(MOST_IMPACT));
            trail.work += (2 * self.ternaries.len() + self.binaries.len() + formula.variables / 2) as u64;
        }
        self.choose(trail);
    }

    /// Lists the clauses that have two or three free literals left.
    fn collect(&mut self, formula: &Formula, trail: &mut Trail) {
        let values = &trail.values[..];
        let given = if self.scans_triples { &formula.triples[..] } else { &[] };
        let mut count = 0;
        self.ternaries.resize(given.len() + trail.triples.len() + 1, [0; 3]);
        for triples in [given, &trail.triples] {
            for &triple in triples {
                self.ternaries[count] = triple;
                count +=
                    usize::from(triple.iter().fold(0, |any, &literal| any | values[literal as usize]) == 0);
            }
        }
        self.ternaries.truncate(count);
        let shortened = |&literal: &Lit| [&formula.pairs[literal as usize], &trail.pairs[literal as usize]];
        let visits: usize = trail.literals.iter().flat_map(shortened).map(<[_]>::len).sum();
        self.binaries.resize(visits + 1, [0; 2]);
        count = 0;
        for pairs in trail.literals.iter().flat_map(shortened) {
            for pair in pairs {
                self.binaries[count] = pair.literals;
                count +=
                    usize::from(values[pair.literals[0] as usize] | values[pair.literals[1] as usize] == 0);
            }
        }
        self.binaries.truncate(count);

        for ((base, &weight), &value) in self.base.iter_mut().zip(&self.fixed_weights).zip(values) {
            *base = if value == 0 { weight } else { 0.0 };
        }
        trail.work += (given.len() + trail.triples.len() + visits + formula.variables) as u64;
    }

    fn choose(&mut self, trail: &Trail) {
        self.ranks.clear();
        for (variable, &[on, off]) in (0..).zip(self.next_impacts.as_chunks().0) {
            if on + off > 0.0 && trail.value(2 * variable) == 0 {
                // The bits of positive floats are in the order of their values.
                self.ranks.push(u64::from(!merit([on, off]).to_bits()) << 32 | u64::from(variable));
            }
        }
        let most = LANES / 2;
        if self.ranks.len() > most {
            self.ranks.select_nth_unstable(most);
            self.ranks.truncate(most);
        }
        self.ranks.sort_unstable();
        self.candidates.clear();
        self.candidates.extend(self.ranks.iter().flat_map(|&rank| [2 * rank as Lit, 2 * rank as Lit + 1]));
    }
}

/// What a variable is worth to branch on: most when both sides weigh much.
pub fn merit([on, off]: [f32; 2]) -> f32 {
    on * off + 1e-3 * (on + off)
}

/// In a fixed order that the compiler can vectorise.
fn sum(numbers: &[f32]) -> f32 {
    let (rows, rest) = numbers.as_chunks::<8>();
    let sums = rows.iter().fold([0.0; 8], |sums, row| std::array::from_fn(|lane| sums[lane] + row[lane]));
    sums.iter().chain(rest).sum()
}
