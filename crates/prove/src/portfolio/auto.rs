//! Every method that may help, from the cheapest. The main search runs in instalments between them.

use squarecert_model::Constraint;
use squarecert_proof::{Replay, Step};

use super::{feasibility, glance, has_useful_slacks, is_count_or_sum, objective, quadratic_part};
use crate::cuts::{Effort, Relaxed};
use crate::session::Session;
use crate::spectral::{self, Reach};
use crate::{
    Goal, balance, branch, capping, cuts, enumerate, expansion, gauss, learning, majorant, neighbourhood,
    penalty, propagate, sdp, sos,
};

/// Enumeration settles this many variables sooner than anything else could help.
const TINY_VARIABLES: usize = 22;
/// A stage this short goes first, whatever its chances.
const MOMENT_SECONDS: f64 = 0.01;

/// Where a sum of squares is going to beat them, the methods before it plan for this share of its time.
const PRELUDE_SHARE: f64 = 0.1;
/// The same for cutting planes and for higher Kikuchi levels, either of which can beat it.
const RIVAL_SHARE: f64 = 0.3;

/// Up to this many variables branching follows the first cutting planes, and they go on only if it gives up.
const BRANCHING_VARIABLES: usize = 1_000;
/// Up to this many variables, clause learning may exhaust what the hard constraints allow.
const CONFINED_VARIABLES: usize = 100;

/// Clause learning's share of what a spectral refutation is predicted to take, and the seconds of its trial.
const LEARNING_FIRST: (f64, f64) = (0.4, 0.15);
/// Its share of the time and its most seconds: before branching, before the sums of squares, and after them.
/// The last goes past the second's limit only with hope.
const LEARNING_CONFINED: (f64, f64) = (0.1, 0.3);
const LEARNING_BEFORE: (f64, f64) = (0.02, 2.0);
const LEARNING_LAST: (f64, f64) = (0.5, 15.0);

pub fn run(session: &mut Session<'_>) {
    let Some(replay) = objective(session).and_then(|replay| propagate::fix_forced(session, replay)) else {
        return;
    };
    glance(session);
    let prelude = (PRELUDE_SHARE * sos::first_seconds(session)).max(MOMENT_SECONDS);
    if session.problem.variables() > TINY_VARIABLES {
        gauss::prove(session, &replay);
        multipliers_first(session, &replay);
        session.briefly(prelude, |session| majorant::prove(session, &replay, cheapest_relaxation));
    }
    match expansion::expand(session, replay.clone()) {
        Some(base) => Stages { replay, base, prelude }.run(session),
        None => session.finish_search(),
    }
}

/// The stages that need the polynomial.
struct Stages {
    /// With the file's weights.
    replay: Replay,
    /// Its expansion.
    base: Replay,
    /// The seconds for each method that a sum of squares is going to beat.
    prelude: f64,
}

impl Stages {
    fn run(mut self, session: &mut Session<'_>) {
        self.base = enumerate::solve_small_components(session, self.base, MOMENT_SECONDS);
        if session.done() {
            return;
        }
        if self.suits_learning(session) {
            let seconds = LEARNING_FIRST.0 * self.seconds_to_refute(session);
            learning::gamble(session, &self.replay, LEARNING_FIRST.1, seconds.max(MOMENT_SECONDS));
        }
        let outdone = !self.is_quadratic() && sos::reaches(&self.base);
        session.briefly(if outdone { self.prelude } else { f64::INFINITY }, |session| {
            self.cheap_relaxations(session)
        });
        self.cutting_planes(session);
        self.base = enumerate::solve_small_components(session, self.base, f64::INFINITY);
        self.learn(session, part(LEARNING_BEFORE, session.time_left()).min(self.prelude));
        self.strong_relaxations(session);
        let learning_first = self.looks_unsatisfiable(session);
        if !learning_first {
            session.finish_search();
        }
        self.learn(session, part(LEARNING_LAST, session.time_left()));
        if learning_first {
            session.finish_search();
        }
    }

    /// Whether a refutation is asked for, and the search has not come halfway from a random assignment to a
    /// satisfying one.
    fn looks_unsatisfiable(&self, session: &Session<'_>) -> bool {
        let violated = session.best_cost().map(|best| (best - session.problem.offset()) as f64);
        session.options.goal == Goal::Refute
            && violated.is_some_and(|violated| violated > -0.5 * self.base.polynomial().constant)
    }

    fn is_quadratic(&self) -> bool {
        self.base.polynomial().degree() <= 2
    }

    /// What a spectral certificate is predicted to take if one violation ends the run, and otherwise zero.
    fn seconds_to_refute(&self, session: &Session<'_>) -> f64 {
        if session.sufficient_ceiling(&self.base) < session.useful_ceiling(&self.base) {
            return 0.0;
        }
        spectral::seconds_to_refute(session, &self.base, &[1.0, balance::BEST_SHARE])
            .unwrap_or(session.time_left())
    }

    /// Clause learning proves few violations, so it is left out once another method is halfway to the best
    /// assignment. A quadratic without hard constraints is better served by the SDP.
    fn suits_learning(&self, session: &Session<'_>) -> bool {
        let unconstrained =
            self.is_quadratic() && !session.has_hard && session.options.goal == Goal::Optimise;
        let leads = session
            .verified()
            .proof()
            .steps()
            .unwrap_or_default()
            .iter()
            .any(|step| matches!(**step, Step::Resolution(_)));
        !unconstrained && (leads || session.closed_share() < 0.5)
    }

    fn learn(&self, session: &mut Session<'_>, seconds: f64) {
        if self.suits_learning(session) {
            learning::gamble(session, &self.replay, LEARNING_BEFORE.1, seconds);
        }
    }

    fn cheap_relaxations(&self, session: &mut Session<'_>) {
        if !self.is_quadratic() {
            let capped = capping::capped(session, &self.replay);
            let capped_base = capped.clone().and_then(|capped| expansion::expand(session, capped));
            balance::refute(
                session,
                capped.as_ref().unwrap_or(&self.replay),
                capped_base.as_ref().unwrap_or(&self.base),
            );
            capped_base.iter().for_each(|base| cheapest_relaxation(session, base));
        }
        cheapest_relaxation(session, &self.base);
        let unmet = |session: &Session<'_>| session.best_cost().is_none() && !session.deciding_feasibility();
        if unmet(session) {
            session.search_before(f64::INFINITY);
        }
        if unmet(session) {
            let hard_alone = feasibility(session).and_then(|replay| expansion::expand(session, replay));
            hard_alone.iter().for_each(|base| cheapest_relaxation(session, base));
        }
    }

    /// Cutting planes and, on a problem small enough for that, branching.
    fn cutting_planes(&self, session: &mut Session<'_>) {
        let useful = self.is_quadratic() || has_useful_slacks(session);
        let Some(quadratic) = useful.then(|| quadratic_part(session, &self.replay, &self.base)).flatten()
        else {
            return;
        };
        let variables = session.problem.variables();
        if self.is_quadratic() && variables <= BRANCHING_VARIABLES && session.options.goal == Goal::Optimise {
            let root = cuts::prove(session, &quadratic, Effort::Brief);
            neighbourhood::search(session, &root.leanings);
            if session.has_hard && variables <= CONFINED_VARIABLES {
                learning::prove(session, &self.replay, part(LEARNING_CONFINED, session.time_left()));
            }
            branch::prove(session, &root, bound_case);
        }
        let rivalled = !self.is_quadratic() || sos::first_seconds(session).is_finite();
        session.briefly(session.time_left() * if rivalled { RIVAL_SHARE } else { 1.0 }, |session| {
            let leanings = cuts::prove(session, &quadratic, Effort::Thorough).leanings;
            neighbourhood::search(session, &leanings);
        });
    }

    fn strong_relaxations(&self, session: &mut Session<'_>) {
        let mut base = self.base.clone();
        if session.has_hard && !session.deciding_feasibility() && !session.done() {
            let Some(penalised) = penalty::penalised(session, &base) else { return };
            base = penalised;
            cheapest_relaxation(session, &base);
        }
        // On a cubic objective a sum of squares beats higher spectral levels wherever it fits.
        let degree = base.polynomial().degree();
        if degree > 3 {
            let seconds =
                if sos::reaches(&base) { RIVAL_SHARE * sos::first_seconds(session) } else { f64::INFINITY };
            session.briefly(seconds, |session| spectral::prove(session, &base, Reach::Higher));
        }
        sos::climb(session, &base);
        if degree == 3 {
            spectral::prove(session, &base, Reach::Higher);
        }
    }
}

/// Soft counts and sums have a quick bound by multipliers, while the spectral certificate on their expansion
/// or their majorants may take all of the time.
fn multipliers_first(session: &mut Session<'_>, replay: &Replay) {
    let suited = |c: Constraint<'_>| !c.hard && c.literals.len() > 2 && is_count_or_sum(c);
    if !session.bound_first() && session.problem.constraints().any(suited) {
        session.briefly(PRELUDE_SHARE * session.time_left(), |session| {
            if let Some(quadratic) = expansion::expand_up_to(session, replay.clone(), 2) {
                cuts::prove(session, &quadratic, Effort::Constraints);
            }
        });
    }
}

/// A share of some seconds, up to a limit.
fn part((share, most): (f64, f64), seconds: f64) -> f64 {
    (share * seconds).min(most)
}

fn cheapest_relaxation(session: &mut Session<'_>, base: &Replay) {
    if base.polynomial().degree() <= 2 {
        sdp::prove(session, base);
    } else {
        spectral::prove(session, base, Reach::Lowest);
    }
}

fn bound_case(session: &mut Session<'_>) -> Relaxed {
    let fixed = propagate::fix_forced(session, session.start.clone());
    let Some(base) = fixed.and_then(|fixed| expansion::expand(session, fixed)) else {
        return Relaxed::default();
    };
    let base = enumerate::solve_small_components(session, base, MOMENT_SECONDS);
    cuts::prove(session, &base, Effort::Brief)
}
