//! What is left of a constraint once some variables have values.

use std::sync::Arc;

use crate::{Constraint, Literal, Predicate, Sum, TruthTable};

impl Constraint<'_> {
    /// The same condition on the free literals alone, which keep their order.
    pub fn restricted(&self, fixed: impl Fn(usize) -> Option<bool>) -> (Predicate, Vec<Literal>) {
        let truth = |literal: &Literal| fixed(literal.variable()).map(|value| literal.holds(value));
        let mut free: Vec<Literal> = self.literals.iter().copied().filter(|l| truth(l).is_none()).collect();
        if free.len() == self.literals.len() {
            return (self.predicate.clone(), free);
        }
        let settled = |verdict| (if verdict { Predicate::AtLeast(0) } else { Predicate::Or }, vec![]);
        if let Some(verdict) = [true, false].into_iter().find(|&verdict| !self.can_be(!verdict, &fixed)) {
            return settled(verdict);
        }
        let trues = self.literals.iter().filter(|l| truth(l) == Some(true)).count() as u32;
        let predicate = match self.predicate {
            Predicate::Or => Predicate::Or,
            Predicate::Xor => {
                free[0] = if trues % 2 == 1 { !free[0] } else { free[0] };
                Predicate::Xor
            }
            // The fixed literals are all equal, so a free one must differ from them.
            Predicate::NotAllEqual => {
                free.iter_mut().filter(|_| trues > 0).for_each(|literal| *literal = !*literal);
                Predicate::Or
            }
            Predicate::AtLeast(least) => Predicate::AtLeast(least - trues),
            Predicate::AtMost(most) => Predicate::AtMost(most - trues),
            Predicate::Table(table) => {
                let agrees = |row: usize| {
                    let mut truths = self.literals.iter().map(truth).enumerate();
                    truths.all(|(bit, truth)| truth.is_none_or(|truth| truth == (row >> bit & 1 == 1)))
                };
                let rows = table.rows().iter().enumerate().filter(|&(row, _)| agrees(row)).map(|row| *row.1);
                Predicate::Table(Arc::new(TruthTable::new(rows.collect()).expect("a subcube is a cube")))
            }
            Predicate::Sum(sum) => {
                let (mut terms, mut right) = (vec![], sum.right());
                free.clear();
                let alive =
                    |(_, factors): &(i128, &[Literal])| factors.iter().all(|f| truth(f) != Some(false));
                for (coefficient, factors) in sum.products(self.literals).filter(alive) {
                    let before = free.len();
                    free.extend(factors.iter().filter(|factor| truth(factor).is_none()));
                    match free.len() - before {
                        0 => right -= coefficient,
                        count => terms.push((coefficient, count as u32)),
                    }
                }
                Predicate::Sum(Arc::new(Sum::new(terms, sum.relation(), right).expect("nothing has grown")))
            }
        };
        (predicate, free)
    }
}
