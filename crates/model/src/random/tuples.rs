//! The tuples of each random model, laid end to end.

use std::collections::HashSet;

use rand::Rng;
use rand::seq::{SliceRandom, index};
use rand_distr::{Binomial, Distribution, Poisson};

use super::{Poll, Recipe};

/// Draws one tuple uniformly.
pub(super) fn draw(recipe: &Recipe, tuple: &mut [u32], rng: &mut impl Rng) {
    let (n, k) = (recipe.variables, recipe.arity);
    if recipe.repeats {
        tuple.fill_with(|| rng.random_range(0..n as u32));
    } else if k * k > n {
        tuple.iter_mut().zip(index::sample(rng, n, k)).for_each(|(slot, variable)| *slot = variable as u32);
    } else {
        // Collisions are rare here, and drawing again saves an allocation per tuple.
        for filled in 0..k {
            tuple[filled] = rng.random_range(0..n as u32);
            while tuple[..filled].contains(&tuple[filled]) {
                tuple[filled] = rng.random_range(0..n as u32);
            }
        }
    }
}

pub(super) fn uniform(recipe: &Recipe, rng: &mut impl Rng, poll: &mut Poll) -> Option<Vec<u32>> {
    let mut tuples = vec![0; recipe.constraints * recipe.arity];
    for tuple in tuples.chunks_exact_mut(recipe.arity) {
        poll.after(recipe.arity)?;
        draw(recipe, tuple, rng);
    }
    Some(tuples)
}

/// Draws how many tuples are kept, and then that many different ones.
pub(super) fn binomial(recipe: &Recipe, rng: &mut impl Rng, poll: &mut Poll) -> Option<Vec<u32>> {
    let (n, m) = (recipe.variables as u64, recipe.constraints as f64);
    let choices = (0..recipe.arity as u64).map(|taken| if recipe.repeats { n } else { n - taken });
    let mean = choices.clone().fold(m, |mean, choices| mean * choices as f64 / n as f64);
    let eligible = choices.into_iter().try_fold(1u64, u64::checked_mul).filter(|&count| count < 1 << 53);
    let count = match eligible {
        Some(eligible) => {
            Binomial::new(eligible, (mean / eligible as f64).min(1.0)).map_or(0, |law| law.sample(rng))
        }
        // Among this many tuples, the two laws differ by less than 2⁻²⁴.
        None => Poisson::new(mean).map_or(0, |law| law.sample(rng) as u64),
    };
    let (mut tuples, mut seen, mut tuple) = (vec![], HashSet::new(), vec![0; recipe.arity]);
    while (seen.len() as u64) < count {
        poll.after(recipe.arity)?;
        draw(recipe, &mut tuple, rng);
        if seen.insert(tuple.clone()) {
            tuples.extend(&tuple);
        }
    }
    Some(tuples)
}

/// The configuration model: deals out equally many copies of each variable, then swaps repeats away.
pub(super) fn regular(recipe: &Recipe, rng: &mut impl Rng, poll: &mut Poll) -> Option<Vec<u32>> {
    let k = recipe.arity;
    let mut slots: Vec<u32> = (0..recipe.variables as u32).cycle().take(recipe.constraints * k).collect();
    slots.shuffle(rng);
    if recipe.repeats {
        return Some(slots);
    }
    let occurrences = |slots: &[u32], slot: usize, variable: u32| {
        slots[slot / k * k..][..k].iter().filter(|&&other| other == variable).count()
    };
    for slot in 0..slots.len() {
        poll.after(k)?;
        while occurrences(&slots, slot, slots[slot]) > 1 {
            poll.after(k)?;
            // Such a partner exists by counting, and the swap lowers the number of repeats.
            let partner = rng.random_range(0..slots.len());
            let partner_is_no_worse = occurrences(&slots, partner, slots[slot]) == 0
                || occurrences(&slots, partner, slots[partner]) > 1;
            if partner_is_no_worse && occurrences(&slots, slot, slots[partner]) == 0 {
                slots.swap(slot, partner);
            }
        }
    }
    Some(slots)
}
