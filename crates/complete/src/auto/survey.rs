//! The search for one CP model on every fold, which all later choices start from.

use rayon::prelude::*;

use crate::completion::FEWEST_HELD_OUT;
use crate::holdout::Plan;
use crate::model::draws::{Draws, Estimate};
use crate::model::layout::Layout;

use crate::rank_search::als::Fit;
use crate::rank_search::{RankSearch, search};
use crate::validation::{self, Fold};
use crate::{Context, Cp, Entries, Error, Shards};

/// The folds, and the outcome on each.
pub(crate) struct Survey<'a> {
    pub folds: Vec<Fold<'a>>,
    pub searches: Vec<RankSearch>,
}

impl<'a> Survey<'a> {
    /// If the first fold finds an exact model, others only add enough entries to measure its error on.
    pub fn run(
        entries: &Entries,
        layout: &Layout,
        remote: Option<&'a dyn Shards>,
        plan: &Plan,
        context: &Context,
    ) -> Result<Self, Error> {
        let mut folds = validation::folds(entries, layout, remote, plan)?;
        let first = search(&folds[0], 0, context)?;
        let is_tiny = folds[0].held_out.len() < FEWEST_HELD_OUT;
        folds.truncate(if first.exact && !plan.needs_all && !is_tiny { 1 } else { usize::MAX });
        let others: Vec<_> =
            (1..folds.len()).into_par_iter().map(|fold| search(&folds[fold], fold, context)).collect();
        let searches = std::iter::once(Ok(first)).chain(others).collect::<Result<Vec<_>, _>>()?;
        // A tiny fold may take an entry without which the exact model cannot be found, or be exact by luck.
        let exact = searches.iter().filter(|search| search.exact).count();
        let is_settled = !plan.needs_all && 2 * exact >= searches.len();
        let mut pairs: Vec<_> =
            folds.into_iter().zip(searches).filter(|(_, search)| search.exact || !is_settled).collect();
        pairs.iter_mut().for_each(|(_, search)| search.exact &= 2 * exact >= plan.folds.len() || !is_tiny);
        let (folds, searches) = pairs.into_iter().unzip();
        Ok(Self { folds, searches })
    }

    pub fn is_exact(&self) -> bool {
        self.searches[0].exact
    }

    pub fn fits(&self) -> Vec<&Fit> {
        self.searches.iter().map(|search| &search.fit).collect()
    }

    /// The fit of median rank.
    pub fn into_typical_fit(mut self) -> Fit {
        self.searches.sort_by_key(|search| search.fit.cp.rank);
        self.searches.swap_remove(self.searches.len() / 2).fit
    }

    /// The estimates of all held-out entries by their fold's CP model.
    pub fn by_cp(&self) -> Vec<Estimate> {
        self.estimates(&self.fits())
    }

    /// The same by their fold's mean.
    pub fn by_mean(&self) -> Vec<Estimate> {
        let mean =
            |fold: &Fold| Fit::new(Cp::constant(fold.training.shape(), fold.training.entries.mean()), fold);
        let means: Vec<Fit> = self.folds.iter().map(mean).collect();
        self.estimates(&Vec::from_iter(&means))
    }

    fn estimates(&self, fits: &[&Fit]) -> Vec<Estimate> {
        let variance = fits.iter().map(|fit| fit.error).sum::<f64>() / fits.len() as f64;
        let estimate = |(fold, fit): (&Fold, &&Fit)| {
            Draws::single(fit.cp.clone(), variance, &fold.training).estimates(&fold.held_out)
        };
        self.folds.iter().zip(fits).flat_map(estimate).collect()
    }
}
