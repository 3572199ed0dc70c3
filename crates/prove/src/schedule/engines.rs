//! The table of engines.

use crate::engine::Engine;
use crate::{Method, Options, logic, primal, relax};

/// Those that `auto` chooses from. On a tie the earlier one has its turn first.
const AUTO: &[&dyn Engine] = &[
    &primal::LocalSearch,
    &logic::Enumeration,
    &logic::BucketElimination,
    &logic::Gauss,
    &logic::LookAhead,
    &logic::ClauseLearning,
    &relax::CliqueCover,
    &relax::LinearProgram,
    &relax::Semidefinite,
    &relax::CycleProgram,
    &relax::Majorants,
    &relax::Spectral,
    &relax::SumsOfSquares,
];

/// Those whose refutations have an LRAT form, and the search.
const BY_RESOLUTION: &[&dyn Engine] = &[&primal::LocalSearch, &logic::LookAhead, &logic::ClauseLearning];

/// The names that [`Options::engine`] takes.
pub fn engine_names() -> impl Iterator<Item = &'static str> {
    AUTO.iter().map(|engine| engine.name())
}

/// The engines that the options allow.
pub fn allowed(options: &Options) -> Vec<&'static dyn Engine> {
    let chosen = |engine: &&dyn Engine| {
        options.engine.as_ref().is_none_or(|name| [name, primal::LocalSearch.name()].contains(&engine.name()))
    };
    match options.method {
        Method::Auto if options.lrat => BY_RESOLUTION.iter().copied().filter(chosen).collect(),
        Method::Auto => AUTO.iter().copied().filter(chosen).collect(),
        _ => vec![&super::named::Named],
    }
}
