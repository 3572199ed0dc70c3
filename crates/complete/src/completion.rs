//! The outcome of a fit.

use serde::Serialize;

use crate::{Entries, Generalisation, Method, Model};

/// A model must leave at most this share of the mean's error to count as better than it.
const BETTER: f64 = 0.99;

/// The kind of model that was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The mean of the observed values, because nothing did better.
    Mean,
    /// One CP model.
    Cp,
    /// The average of CP models drawn from their posterior.
    BayesianCp,
    /// That average, blended with a Gaussian field.
    Blend,
    /// The moments of a pseudoexpectation.
    Pseudoexpectation,
}

impl Kind {
    /// A few words for a summary or a legend.
    pub fn description(self) -> &'static str {
        match self {
            Self::Mean => "the mean",
            Self::Cp => "CP",
            Self::BayesianCp => "Bayesian CP",
            Self::Blend => "Bayesian CP with a Gaussian field",
            Self::Pseudoexpectation => "pseudoexpectation",
        }
    }
}

/// One model that was tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Trial {
    /// Its kind.
    pub model: Kind,
    /// Its rank.
    pub rank: usize,
    /// Its root mean squared error on held-out entries.
    pub rmse: f64,
}

/// What a fit chose, and how well that did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The method's name.
    pub method: &'static str,
    /// The kind of model.
    pub model: Kind,
    /// Its rank. For a pseudoexpectation, the rank that was given, if any.
    pub rank: Option<usize>,
    /// The root mean squared error on held-out entries, unless there is only one entry.
    pub validation_rmse: Option<f64>,
    /// The same for predicting the mean.
    pub baseline_rmse: Option<f64>,
    /// Whether the model's error is at least 1% below the mean's.
    pub beats_mean: bool,
    /// The distinct entries that were observed.
    pub entries: usize,
    /// The further entries that repeated one of those, and were averaged with it.
    pub duplicates: usize,
    /// The slices without any entry.
    pub empty_slices: usize,
    /// How many entries the errors were measured on.
    pub validation_entries: usize,
    /// Whether the deadline cut the fit short.
    pub stopped_early: bool,
    /// The lowest error at each rank that was tried, by kind of model.
    pub trials: Vec<Trial>,
    /// The mode, counted from 1, whose slices were brought to a common scale. The trials' errors are on that
    /// scale.
    pub standardised_mode: Option<usize>,
    /// The degree of a pseudoexpectation.
    pub degree: Option<usize>,
    /// The number by which its moments are multiplied.
    pub scale: Option<f64>,
    /// The entries that it ignored, because they repeat an index of a symmetric tensor.
    pub skipped: usize,
    /// Its guarantee on unseen entries, for a tensor of order 3.
    pub generalisation: Option<Generalisation>,
}

impl Summary {
    /// The summary of the mean of `entries`, which were merged from `given` ones.
    pub(crate) fn new(method: Method, entries: &Entries, given: usize, empty_slices: usize) -> Self {
        Self {
            method: method.name(),
            model: Kind::Mean,
            rank: None,
            validation_rmse: None,
            baseline_rmse: None,
            beats_mean: false,
            entries: entries.len(),
            duplicates: given - entries.len(),
            empty_slices,
            validation_entries: 0,
            stopped_early: false,
            trials: vec![],
            standardised_mode: None,
            degree: None,
            scale: None,
            skipped: 0,
            generalisation: None,
        }
    }

    /// What a user should be told besides the errors.
    pub fn warnings(&self) -> Vec<String> {
        let (empty, skipped) = (self.empty_slices, self.skipped);
        let is_constant = self.baseline_rmse == Some(0.0);
        let warnings = [
            (
                !self.beats_mean && !is_constant,
                "this is no better than predicting the mean; more entries may help".into(),
            ),
            (self.stopped_early, "the fit was cut short, and more time may improve it".into()),
            (
                empty > 0,
                format!("slices without any entry ({empty}) get a fallback prediction and a wide interval"),
            ),
            (skipped > 0, format!("entries with a repeated index ({skipped}) are ignored by the sos method")),
        ];
        let standardised = self.standardised_mode.map(|mode| {
            format!("the slices of mode {mode} differ widely in size, so each was fitted on its own scale")
        });
        warnings
            .into_iter()
            .filter_map(|(applies, warning)| applies.then_some(warning))
            .chain(standardised)
            .collect()
    }

    /// Records the errors on held-out entries.
    pub(crate) fn validate(&mut self, rmse: f64, baseline: f64, entries: usize) {
        (self.validation_rmse, self.baseline_rmse) = (Some(rmse), Some(baseline));
        (self.beats_mean, self.validation_entries) = (rmse < BETTER * baseline, entries);
    }

    /// Records a trial, unless the same kind and rank has done better.
    pub(crate) fn record(&mut self, trial: Trial) {
        let key = |trial: &Trial| (trial.model as u8, trial.rank);
        match self.trials.binary_search_by_key(&key(&trial), key) {
            Ok(known) => self.trials[known].rmse = self.trials[known].rmse.min(trial.rmse),
            Err(place) => self.trials.insert(place, trial),
        }
    }
}

/// A fitted model and its report.
#[derive(Clone, Debug)]
pub struct Completion {
    /// The model, fitted to all entries.
    pub model: Model,
    /// What was chosen, and how well it did.
    pub summary: Summary,
    /// Each held-out value, and what was predicted for it before the model saw it.
    pub held_out: Vec<(f64, f64)>,
}
