//! The outcome of a fit.

use serde::{Deserialize, Serialize};

use crate::{Entries, Generalisation, Method, Model};

/// A model must leave at most this share of the mean's error to count as better than it.
const BETTER: f64 = 0.99;

/// An error is not reported from fewer held-out entries than this, which could all be lucky.
pub(crate) const FEWEST_HELD_OUT: usize = 8;

/// The kind of model that was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// A table's blend of several kinds, weighted for each column.
    Ensemble,
    /// One Gaussian over a table's rows.
    Linear,
    /// A mixture of Gaussians over them.
    Mixture,
    /// Boosted trees for each column.
    Trees,
    /// A vector autoregression over ordered rows.
    Series,
    /// Straight lines between a column's observations.
    Interpolation,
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
            Self::Ensemble => "a blend",
            Self::Linear => "linear regression",
            Self::Mixture => "Gaussian mixtures",
            Self::Trees => "boosted trees",
            Self::Series => "autoregression",
            Self::Interpolation => "interpolation",
        }
    }
}

/// One model that was tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Trial {
    /// Its kind.
    pub model: Kind,
    /// Its rank, or the components of a mixture.
    pub rank: usize,
    /// Its root mean squared error on held-out entries.
    pub rmse: f64,
}

/// How much one kind of model counts in a table's fills.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Share {
    /// The kind.
    pub model: Kind,
    /// Its mean weight over the gaps.
    pub share: f64,
}

/// How well one column is filled. A figure is `None` if too few cells could be held out to measure it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ColumnSummary {
    /// Its name.
    pub name: String,
    /// Its gaps.
    pub gaps: usize,
    /// The root mean squared error to expect on them.
    pub validation_rmse: Option<f64>,
    /// The same for predicting the column's own mean.
    pub baseline_rmse: Option<f64>,
    /// The share of its held-out cells that lay within their interval.
    pub coverage: Option<f64>,
    /// For text, the share of its held-out cells that got a wrong level.
    pub error_rate: Option<f64>,
    /// Its held-out cells.
    pub validation_entries: usize,
}

impl ColumnSummary {
    pub(crate) fn new(name: &str, gaps: usize) -> Self {
        Self { name: name.into(), gaps, ..Self::default() }
    }
}

/// An observed value, and what was predicted for it before the model saw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOut {
    /// The value.
    pub truth: f64,
    /// The prediction.
    pub prediction: f64,
    /// The model's own measure of its error, before calibration.
    pub deviation: f64,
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
    /// The root mean squared error to expect on the gaps, unless too few entries could be held out.
    pub validation_rmse: Option<f64>,
    /// The same for predicting the mean.
    pub baseline_rmse: Option<f64>,
    /// Whether the model's error is at least 1% below the mean's.
    pub beats_mean: bool,
    /// The share of the held-out entries that lay within their interval.
    pub coverage: Option<f64>,
    /// Whether entries were held out in blocks, as the gaps come, and not one by one.
    pub held_out_in_blocks: bool,
    /// Whether the model fits the entries, held-out ones too, to four digits or more.
    pub exact: bool,
    /// The same figures for each column that is filled.
    pub columns: Vec<ColumnSummary>,
    /// What a table's blend is made of, from the largest share down.
    pub shares: Vec<Share>,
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
            entries: entries.len(),
            duplicates: given - entries.len(),
            empty_slices,
            ..Self::empty(method)
        }
    }

    pub(crate) fn empty(method: Method) -> Self {
        Self {
            method: method.name(),
            model: Kind::Mean,
            rank: None,
            validation_rmse: None,
            baseline_rmse: None,
            beats_mean: false,
            coverage: None,
            held_out_in_blocks: false,
            exact: false,
            columns: vec![],
            shares: vec![],
            entries: 0,
            duplicates: 0,
            empty_slices: 0,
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
        let is_measured =
            self.validation_rmse.is_some() || self.columns.iter().any(|one| one.error_rate.is_some());
        let has_gaps = self.rank.is_some() || !self.columns.is_empty() || self.degree.is_some();
        let warnings = [
            (
                !is_measured && has_gaps,
                "the error cannot be estimated: too few entries like the gaps can be held out".into(),
            ),
            (
                self.validation_rmse.is_some() && !self.beats_mean && !is_constant,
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

    /// Records the errors on held-out entries, if there are enough of those.
    pub(crate) fn validate(&mut self, rmse: f64, baseline: f64, entries: usize) {
        let is_enough = entries >= FEWEST_HELD_OUT;
        (self.validation_rmse, self.baseline_rmse) = is_enough.then_some((rmse, baseline)).unzip();
        (self.beats_mean, self.validation_entries) = (Self::is_better(rmse, baseline), entries);
    }

    pub(crate) fn is_better(rmse: f64, baseline: f64) -> bool {
        rmse < BETTER * baseline
    }

    /// Allows in the error for a `share` of the queries that get only a mean.
    pub fn allow_for_means(&mut self, share: f64) {
        if let Some((rmse, baseline)) = self.validation_rmse.zip(self.baseline_rmse).filter(|_| share > 0.0) {
            let rmse = ((1.0 - share) * rmse * rmse + share * baseline * baseline).sqrt();
            (self.validation_rmse, self.beats_mean) = (Some(rmse), Self::is_better(rmse, baseline));
        }
    }

    /// Lists the value column of a long table or an array, with so many gaps, as the only one.
    pub fn name_values(&mut self, name: &str, gaps: usize) {
        let Self { validation_rmse, baseline_rmse, coverage, validation_entries, .. } = *self;
        self.columns = vec![ColumnSummary {
            validation_rmse,
            baseline_rmse,
            coverage,
            validation_entries,
            ..ColumnSummary::new(name, gaps)
        }];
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
    /// The held-out entries.
    pub held_out: Vec<HeldOut>,
}
