//! Hides an assignment, by drawing each constraint conditioned on that assignment's verdict.

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::{Family, Recipe, tuples};

pub(super) struct Plant<'a> {
    pub assignment: Vec<bool>,
    recipe: &'a Recipe,
    noise: f64,
    /// A truth table's false rows, then its true rows.
    rows_by_verdict: [Vec<usize>; 2],
}

impl<'a> Plant<'a> {
    /// Half of the variables are true, so that a planted cut has edges on and across both sides.
    pub fn new(recipe: &'a Recipe, noise: f64, rng: &mut impl Rng) -> Self {
        let mut assignment: Vec<bool> = (0..recipe.variables).map(|variable| variable % 2 == 0).collect();
        assignment.shuffle(rng);
        let mut rows_by_verdict = [vec![], vec![]];
        if let Family::Table(table) = &recipe.family {
            table
                .rows()
                .iter()
                .enumerate()
                .for_each(|(row, &holds)| rows_by_verdict[usize::from(holds)].push(row));
        }
        Self { assignment, recipe, noise, rows_by_verdict }
    }

    /// Draws the signs of a constraint. An edge has none, so its ends are drawn again instead.
    pub fn fit(&self, tuple: &mut [u32], signs: &mut [bool], rng: &mut impl Rng) {
        let holds = !rng.random_bool(self.noise);
        let value = |variable: u32| self.assignment[variable as usize];
        if self.recipe.family == Family::Cut {
            while (value(tuple[0]) != value(tuple[1])) != holds {
                tuples::draw(self.recipe, tuple, rng);
            }
            return;
        }
        self.draw_truths(holds, signs, rng);
        signs.iter_mut().zip(tuple).for_each(|(sign, variable)| *sign = *sign == value(*variable));
    }

    /// Draws uniformly among the truth values of the literals that give this verdict.
    fn draw_truths(&self, holds: bool, truths: &mut [bool], rng: &mut impl Rng) {
        match &self.recipe.family {
            Family::Table(_) => {
                let row =
                    self.rows_by_verdict[usize::from(holds)].choose(rng).expect("the table is not constant");
                truths.iter_mut().enumerate().for_each(|(bit, truth)| *truth = row >> bit & 1 == 1);
            }
            Family::Sat if !holds => truths.fill(false),
            Family::Nae if !holds => truths.fill(rng.random()),
            // At least a quarter of all draws give any other verdict.
            family => {
                let predicate = family.predicate(truths.len());
                rng.fill(truths);
                while predicate.holds(truths.iter().copied()) != holds {
                    rng.fill(truths);
                }
            }
        }
    }
}
