//! Fixed values and infeasibility are facts about the feasible points below the cutoff, whatever `F` was when
//! they were shown. So `F` may return to what it was, while they and the cutoff stay. Variables that the
//! lemma defined are functions of the others, and go with their definitions.

use std::sync::Arc;

use crate::Replay;

/// What a state knows of the feasible points.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Values that every feasible assignment has. Variables past its end are free.
    pub fixed: Arc<Vec<Option<bool>>>,
    /// Assignments whose cost, less the offset, is at least this do not count as feasible.
    pub cutoff: Option<i128>,
    pub infeasible: bool,
}

pub fn join(replay: &mut Replay, facts: &Facts) {
    replay.facts = facts.clone();
    if facts.fixed.len() > replay.problem.variables() {
        Arc::make_mut(&mut replay.facts.fixed).truncate(replay.problem.variables());
    }
}
