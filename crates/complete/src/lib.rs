//! Matrix and tensor completion, with an error estimate and prediction intervals.
//!
//! ```
//! use squarecert_complete::{Deadline, Options, RandomTensor, complete};
//!
//! let recipe = RandomTensor { shape: vec![30, 30, 30], rank: 2, ..Default::default() };
//! let sample = recipe.sample(2000, 1)?;
//! let completion = complete(sample.observed, &Options::default(), &Deadline::never(), &|_| {})?;
//! assert_eq!(completion.summary.rank, Some(2));
//! let prediction = completion.model.predict(sample.unseen.indices())?[0];
//! assert!((prediction.value - sample.unseen.values()[0]).abs() < 1e-4);
//! # Ok::<(), squarecert_complete::Error>(())
//! ```

mod auto;
mod completion;
mod cp;
mod domain;
mod entries;
mod error;
mod field;
mod holdout;
mod model;
mod moments;
mod numbers;
mod options;
mod posterior;
mod random;
mod rank_search;
mod table;
mod training;
mod validation;
mod vectors;

pub use completion::{ColumnSummary, Completion, HeldOut, Kind, Share, Summary, Trial};
pub use cp::Cp;
pub use domain::Domain;
pub use entries::{Entries, MAX_ENTRIES, MAX_ORDER, MAX_VALUE};
pub use error::Error;
pub use model::file::{read_model, write_model};
pub use model::intervals::COVERAGE;
use model::known::Known;
use model::layout::Layout;
pub use model::layout::MAX_SYMMETRIC_ORDER;
pub use model::{Model, Prediction, UNSEEN};
pub use moments::generalisation::Generalisation;
use options::Context;
pub use options::{MAX_RANK, Method, Options, Progress, Stage};
pub use random::{Factors, MAX_RANDOM_SIZE, RandomTensor, Sample};
pub use squarecert_linalg::Deadline;
pub use table::{Column, Filling, Frame, GAP, Imputer, Values, fill};
pub use training::shards::{Request, Shard, Shards};

/// The entries on which the error in new slices is measured.
const UNSEEN_SAMPLE: usize = 1000;

/// Fits a model to the entries. At the deadline it returns the best one found so far.
pub fn complete(
    entries: Entries,
    options: &Options,
    deadline: &Deadline,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Completion, Error> {
    let context = Context { options, deadline: deadline.clone(), progress };
    check(&entries, options)?;
    let mut layout = Layout::compact(&entries, options.symmetric)?;
    let given = entries.len();
    let entries = layout.placed(entries).merged();
    let sample = layout.unplaced(entries.filter(|entry| entry % entries.len().div_ceil(UNSEEN_SAMPLE) == 0));
    let summary = Summary::new(options.method, &entries, given, layout.empty_slices(&entries));
    if options.method == Method::Flatten && entries.order() > 2 {
        layout.unfold(&entries)?;
    }
    let known =
        if options.symmetric || options.keeps_entries { Known::new(&entries) } else { Known::default() };
    let mut completion = match options.method {
        Method::Auto | Method::Flatten => {
            let wanted =
                options.wanted.as_ref().map(|tuples| layout.placed(Entries::at(entries.shape(), tuples)));
            let wanted = wanted.as_ref().map(Entries::indices);
            let plan =
                (!options.symmetric).then(|| holdout::tensor::like_gaps(&entries, wanted, options.seed));
            auto::complete(entries, layout, None, plan.flatten(), summary, &context)
        }
        Method::Sos => moments::complete(entries, layout, summary, &context),
    }?;
    let Completion { model, summary, .. } = &mut completion;
    model.known = known;
    model.calibrate_unseen(&sample, options.coverage());
    if let Some((wanted, rmse)) = options.wanted.as_ref().zip(summary.validation_rmse) {
        summary.validation_rmse = model.error_on(wanted, &sample, rmse * rmse).map(f64::sqrt);
        let errors = summary.validation_rmse.zip(summary.baseline_rmse);
        summary.beats_mean = errors.is_some_and(|(rmse, baseline)| Summary::is_better(rmse, baseline));
    }
    Ok(completion)
}

/// [`complete`] by the automatic method, for entries that are spread over machines.
///
/// `sample` is a random sample of the entries, and `shards` hold all the others. Every sweep learns from
/// both, but new components are looked for in the sample alone, and the held-out entries come from it.
pub fn complete_sharded(
    sample: Entries,
    shards: &dyn Shards,
    options: &Options,
    deadline: &Deadline,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Completion, Error> {
    check(&sample, options)?;
    if options.method != Method::Auto || options.symmetric {
        return Err(Error::Options("sharded entries take only the auto method, without symmetry".into()));
    }
    let (layout, given) = (Layout::whole(sample.shape()), sample.len());
    let sample = sample.merged();
    let mut summary = Summary::new(options.method, &sample, given, 0);
    for mode in 0..sample.order() {
        let elsewhere = shards.counts(mode)?;
        summary.entries += if mode == 0 { elsewhere.iter().sum() } else { 0 };
        summary.empty_slices +=
            sample.counts(mode).iter().zip(elsewhere).filter(|&(here, there)| here + there == 0).count();
    }
    auto::complete(
        sample,
        layout,
        Some(shards),
        None,
        summary,
        &Context { options, deadline: deadline.clone(), progress },
    )
}

fn check(entries: &Entries, options: &Options) -> Result<(), Error> {
    options.check()?;
    if entries.is_empty() { Err(Error::Empty) } else { Ok(()) }
}
