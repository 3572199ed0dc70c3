//! What the search for one CP model revealed about the data, which decides what else is worth its time.

use super::survey::Survey;
use crate::rank_search::leftovers::Leftovers;

/// While the unknowns are fewer than this share of the entries, a prior adds little to least squares.
const WELL_DETERMINED: f64 = 0.15;

/// From the least that is left to gain to the most.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Structure {
    /// One CP model is as good as any.
    Settled,
    /// A sharp rank and independent errors. Priors, and a noise level for each slice, may still help.
    LowRank,
    /// Components that fade into the noise, so that a higher rank may help too.
    Fading,
    /// Errors that vary smoothly, which takes a Gaussian field.
    Rough,
}

impl Structure {
    pub fn of(survey: &Survey) -> Self {
        let (search, folds) = (&survey.searches[0], &survey.folds);
        let (cp, training) = (&search.fit.cp, &folds[0].training);
        let leftovers = Leftovers::new(cp, &training.entries);
        // Several folds mean few entries, which cannot vouch for a structure and are cheap to try everything
        // on.
        if folds.len() > 1 || leftovers.are_correlated() {
            return Self::Rough;
        }
        if !search.sharp {
            return Self::Fading;
        }
        let used = (cp.rank * cp.component_unknowns()) as f64 / training.total as f64;
        let is_modelled = search.fit.noise.tolerance.is_some() || !leftovers.are_heavy_tailed();
        if used < WELL_DETERMINED && is_modelled { Self::Settled } else { Self::LowRank }
    }
}
