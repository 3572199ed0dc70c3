//! The search for one CP model on every fold, which all later choices start from.

use rayon::prelude::*;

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
    /// Keeps only the first fold if that finds an exact model.
    pub fn run(
        entries: &Entries,
        layout: &Layout,
        remote: Option<&'a dyn Shards>,
        context: &Context,
    ) -> Result<Self, Error> {
        let mut folds = validation::folds(entries, layout, remote, context.options.seed)?;
        let first = search(&folds[0], 0, context)?;
        folds.truncate(if first.exact { 1 } else { usize::MAX });
        let others: Vec<_> =
            (1..folds.len()).into_par_iter().map(|fold| search(&folds[fold], fold, context)).collect();
        Ok(Self { searches: std::iter::once(Ok(first)).chain(others).collect::<Result<_, _>>()?, folds })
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
