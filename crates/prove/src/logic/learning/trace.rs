//! Where each clause came from, and the part of that which a refutation needs.

use std::ops::Range;

use squarecert_model::Literal;
use squarecert_proof::step::Axiom;

enum Origin {
    Axiom(Option<usize>, Range<usize>),
    Chain(Range<usize>),
}

/// Clauses are named by their position.
#[derive(Default)]
pub struct Trace {
    origins: Vec<Origin>,
    literals: Vec<Literal>,
    antecedents: Vec<u32>,
}

impl Trace {
    pub fn axiom(&mut self, source: Option<usize>, clause: &[Literal]) -> u32 {
        let start = self.literals.len();
        self.literals.extend(clause);
        self.record(Origin::Axiom(source, start..self.literals.len()))
    }

    pub fn chain(&mut self, antecedents: impl IntoIterator<Item = u32>) -> u32 {
        let start = self.antecedents.len();
        self.antecedents.extend(antecedents);
        self.record(Origin::Chain(start..self.antecedents.len()))
    }

    /// About how many numbers a proof would have if it needed everything.
    pub fn size(&self) -> usize {
        self.origins.len() + self.literals.len() + self.antecedents.len()
    }

    /// The axioms and chains that the latest clause rests on, with each literal passed through `rename`.
    pub fn trimmed(&self, rename: impl Fn(Literal) -> Literal) -> (Vec<Axiom>, Vec<Vec<u32>>) {
        let mut needed = vec![false; self.origins.len()];
        needed.last_mut().into_iter().for_each(|last| *last = true);
        for (name, origin) in self.origins.iter().enumerate().rev() {
            if let (Origin::Chain(span), true) = (origin, needed[name]) {
                self.antecedents[span.clone()].iter().for_each(|&earlier| needed[earlier as usize] = true);
            }
        }
        let kept = || self.origins.iter().enumerate().filter(|&(name, _)| needed[name]);
        let (mut axioms, mut chains, mut positions) = (vec![], vec![], vec![0; needed.len()]);
        for (name, origin) in kept() {
            if let Origin::Axiom(source, span) = origin {
                positions[name] = axioms.len() as u32;
                let numbers = self.literals[span.clone()].iter().map(|&l| rename(l).to_dimacs() as i32);
                axioms.push(Axiom(*source, numbers.collect()));
            }
        }
        for (name, origin) in kept() {
            if let Origin::Chain(span) = origin {
                positions[name] = (axioms.len() + chains.len()) as u32;
                chains.push(self.antecedents[span.clone()].iter().map(|&a| positions[a as usize]).collect());
            }
        }
        (axioms, chains)
    }

    fn record(&mut self, origin: Origin) -> u32 {
        self.origins.push(origin);
        self.origins.len() as u32 - 1
    }
}
