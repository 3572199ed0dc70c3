//! A search that stays within the solutions of the linear system.
//!
//! It gives values to variables one by one, each time the one that the open clauses want most, for as long as
//! the equations leave a choice. Flipping a variable cannot do this when the parities are long, as it breaks
//! half of them.

use rand::Rng;
use squarecert_model::{Literal, Predicate, Problem};

use super::triangular::Equation;

/// The equations in reduced echelon form, as rows of bits with the right-hand side last.
#[derive(Clone)]
pub struct System {
    rows: Vec<Vec<u64>>,
    /// For each row that still has a variable: one that no other row has.
    pivots: Vec<Option<usize>>,
    values: Vec<Option<bool>>,
}

impl System {
    /// About the word operations of [`new`](Self::new) or of a [`dive`](Self::dive), and the literals read.
    pub fn work(problem: &Problem, equations: usize) -> f64 {
        let variables = problem.variables() as f64;
        variables * (equations as f64 * (2.0 + variables / 64.0) + 2.0 * problem.literal_count() as f64)
    }

    /// Equations that contradict earlier ones are dropped.
    pub fn new<'e>(variables: usize, equations: impl Iterator<Item = &'e Equation>) -> Self {
        let row = |equation: &Equation| {
            let mut row = vec![0; variables / 64 + 1];
            let columns = equation.variables.iter().map(|&variable| variable as usize);
            columns.chain(equation.odd.then_some(variables)).for_each(|column| toggle(&mut row, column));
            row
        };
        let rows: Vec<_> = equations.map(row).collect();
        let mut system = Self { pivots: vec![None; rows.len()], rows, values: vec![None; variables] };
        (0..system.rows.len()).for_each(|row| system.pivot(row));
        system
    }

    /// The number of solutions.
    pub fn solutions(&self) -> f64 {
        ((self.values.len() - self.pivots.iter().flatten().count()) as f64).exp2()
    }

    /// One solution, which satisfies as many clauses as a greedy choice with some noise does.
    pub fn dive(mut self, problem: &Problem, rng: &mut impl Rng) -> Vec<bool> {
        loop {
            self.take_forced_values();
            let mut wishes = vec![[0.0f32; 2]; self.values.len()];
            for clause in problem.constraints().filter(|constraint| *constraint.predicate == Predicate::Or) {
                let truth =
                    |literal: &Literal| self.values[literal.variable()].map(|value| literal.holds(value));
                if clause.literals.iter().all(|literal| truth(literal) != Some(true)) {
                    let free = clause.literals.iter().filter(|literal| truth(literal).is_none());
                    let urgency = 0.2f32.powi(free.clone().count() as i32);
                    free.for_each(|l| wishes[l.variable()][usize::from(l.is_positive())] += urgency);
                }
            }
            let free = wishes.iter().enumerate().filter(|&(variable, _)| self.values[variable].is_none());
            let scored = free.map(|(variable, [off, on])| {
                ((on - off).abs() * rng.random_range(0.5..1.0), variable, on > off)
            });
            let Some((_, variable, value)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) else {
                return self.values.into_iter().flatten().collect();
            };
            self.assign(variable, value);
        }
    }

    fn take_forced_values(&mut self) {
        let right = self.values.len();
        for row in 0..self.rows.len() {
            let (bits, odd) =
                (self.rows[row].iter().map(|word| word.count_ones()), has(&self.rows[row], right));
            if let Some(variable) = self.pivots[row].filter(|_| bits.sum::<u32>() == 1 + u32::from(odd)) {
                self.assign(variable, odd);
            }
        }
    }

    fn assign(&mut self, variable: usize, value: bool) {
        self.values[variable] = Some(value);
        for row in self.rows.iter_mut().filter(|row| has(row, variable)) {
            toggle(row, variable);
            if value {
                toggle(row, self.values.len());
            }
        }
        self.pivots
            .iter()
            .position(|&pivot| pivot == Some(variable))
            .into_iter()
            .for_each(|row| self.pivot(row));
    }

    /// Takes the row's first variable out of every other row.
    fn pivot(&mut self, row: usize) {
        let own = std::mem::take(&mut self.rows[row]);
        let first = own
            .iter()
            .position(|&word| word != 0)
            .map(|word| 64 * word + own[word].trailing_zeros() as usize);
        self.pivots[row] = first.filter(|&column| column < self.values.len());
        if let Some(column) = self.pivots[row] {
            for other in self.rows.iter_mut().filter(|other| !other.is_empty() && has(other, column)) {
                other.iter_mut().zip(&own).for_each(|(word, bits)| *word ^= bits);
            }
        }
        self.rows[row] = own;
    }
}

fn has(row: &[u64], column: usize) -> bool {
    row[column / 64] >> (column % 64) & 1 == 1
}

fn toggle(row: &mut [u64], column: usize) {
    row[column / 64] ^= 1 << (column % 64);
}
