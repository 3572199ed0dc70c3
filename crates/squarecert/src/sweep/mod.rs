//! A resumable grid of random instances, and the refutation threshold that it shows.
//!
//! Cells are independent: run each with [`Experiment::run`], anywhere and in any order, and collect the rows
//! in a [`Table`].

mod grid;
#[cfg(feature = "plot")]
mod plot;
mod table;
mod threshold;

use std::sync::Arc;
use std::time::Instant;

pub use grid::{Cell, Sizes, grid};
use serde::{Deserialize, Serialize};
pub use table::Table;
pub use threshold::{Curve, PowerLaw, Summary};

use crate::random::{Model, Recipe};
use crate::{Assurance, Deadline, Error, Method, Options, Stop, solve};

/// What the cells of a sweep have in common.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The instances. Each cell replaces the sizes and the seed.
    pub recipe: Recipe,
    /// How each is bounded.
    pub options: Options,
    /// The seconds allowed for each.
    pub time_limit: f64,
}

/// The result of one cell: a line of the CSV.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    /// The variables.
    pub n: usize,
    /// The constraints asked for.
    pub m: usize,
    /// The seed of the instance.
    pub seed: u64,
    /// The constraints drawn, which differ from `m` in the binomial model.
    pub constraints: usize,
    /// At least this many are violated by every assignment.
    pub bound: i64,
    /// `bound / constraints`
    pub fraction: f64,
    /// How many the best assignment found violates.
    pub best: Option<i64>,
    /// Whether `bound` is positive.
    pub refuted: bool,
    /// `"exact"` or `"randomized"`.
    pub assurance: String,
    /// What produced the bound.
    pub method: String,
    /// The wall time, with the drawing of the instance.
    pub seconds: f64,
    /// Whether the time limit cut a named method short. `auto` is meant to use all its time.
    pub timed_out: bool,
    /// The [`Experiment::label`], which keeps a resumed sweep from mixing two experiments.
    pub experiment: String,
    /// The bytes that it was allowed. The first tables did not say.
    #[serde(default)]
    pub memory_limit: Option<u64>,
}

impl Row {
    const COLUMNS: [&str; 14] = [
        "n",
        "m",
        "seed",
        "constraints",
        "bound",
        "fraction",
        "best",
        "refuted",
        "assurance",
        "method",
        "seconds",
        "timed_out",
        "experiment",
        "memory_limit",
    ];
}

impl Experiment {
    /// Everything but the cell that decides a row, in words.
    pub fn label(&self) -> String {
        let Recipe { family, arity, model, repeats, planted, .. } = &self.recipe;
        let mut parts = vec![format!("{family} of arity {arity}")];
        parts.extend((*model != Model::Uniform).then(|| model.name().into()));
        parts.extend(repeats.then(|| "repeats".into()));
        parts.extend(planted.map(|noise| format!("planted {noise}")));
        parts.push(match self.options.method {
            Method::Auto => format!("auto for {} s", self.time_limit),
            Method::Textbook => "textbook".into(),
            Method::Spectral { level: None } => "spectral".into(),
            Method::Spectral { level: Some(level) } => format!("spectral at level {level}"),
            Method::Sos { degree: None } => "sos".into(),
            Method::Sos { degree: Some(degree) } => format!("sos at degree {degree}"),
            Method::Gauss => "gauss".into(),
        });
        parts.extend(self.options.exact.then(|| "exact".into()));
        parts.join("; ")
    }

    /// Refuses a grid with an impossible cell, before any time is spent on the others.
    pub fn validate(&self, cells: &[Cell]) -> Result<(), Error> {
        cells.iter().try_for_each(|&cell| {
            let recipe = self.recipe_of(cell);
            recipe.validate()?;
            if recipe.bytes() > self.options.memory_limit {
                let size = bytesize::ByteSize(recipe.bytes());
                return Err(Error::Usage(format!(
                    "n={} m={} takes {size} to draw; raise memory_limit",
                    cell.n, cell.m
                )));
            }
            Ok(())
        })
    }

    /// Draws the cell's instance, the one that `squarecert generate` gives for its seed, and bounds it.
    pub fn run(&self, cell: Cell, deadline: &Deadline) -> Result<Row, Error> {
        let (start, deadline) = (Instant::now(), deadline.within(self.time_limit));
        let undrawn = Row {
            n: cell.n,
            m: cell.m,
            seed: cell.seed,
            constraints: cell.m,
            bound: 0,
            fraction: 0.0,
            best: None,
            refuted: false,
            assurance: Assurance::Exact.name().into(),
            method: "not drawn in time".into(),
            seconds: 0.0,
            timed_out: true,
            experiment: self.label(),
            memory_limit: Some(self.options.memory_limit),
        };
        let Some(instance) = self.recipe_of(cell).generate_until(&|| deadline.expired())? else {
            return Ok(Row { seconds: start.elapsed().as_secs_f64(), ..undrawn });
        };
        let constraints = instance.problem.constraint_count();
        let outcome = solve(Arc::new(instance.problem), &self.options, &deadline, &mut |_| {})?;
        let bound = outcome.verified.least_cost().expect("no constraint is hard").max(0) as i64;
        Ok(Row {
            constraints,
            bound,
            fraction: bound as f64 / constraints.max(1) as f64,
            best: outcome.best.as_ref().map(|best| best.cost as i64),
            refuted: bound > 0,
            assurance: outcome.verified.assurance().name().into(),
            method: outcome.method,
            seconds: start.elapsed().as_secs_f64(),
            timed_out: outcome.stop == Stop::TimeLimit && self.options.method != Method::Auto,
            ..undrawn
        })
    }

    fn recipe_of(&self, cell: Cell) -> Recipe {
        Recipe { variables: cell.n, constraints: cell.m, seed: cell.seed, ..self.recipe.clone() }
    }
}
