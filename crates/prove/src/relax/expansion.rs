//! Decides which constraints join the polynomial. The others stay as they are, and count as never violated.

use squarecert_model::Predicate;
use squarecert_model::fourier::MAX_EXPANDED_ARITY;
use squarecert_model::subsets::binomial;
use squarecert_proof::{MAX_ENUMERATED, Replay, Step};

use crate::Method;
use crate::engine::{Need, Width};
use crate::schedule::cost::{self, BYTES_PER_NEW_TERM, SECONDS};
use crate::task::Task;

/// A residual past this size is expanded by one task alone, so the later ones need not count that work.
const SHARED_SIZE: f64 = 5e4;
/// The share of the time that an expansion may take.
const TIME_SHARE: f64 = 0.4;

/// A clause of `k` literals brings `2^k` terms that are worth only one clause, so past this length it is
/// expanded only if the total stays tiny.
const USEFUL_ARITY: usize = 6;
const FEW_TERMS: f64 = 1e5;

/// Terms above this degree are often out of a certificate's reach, and then cost more than a clause brings.
/// So longer constraints are left out while they hold at most this share of the mean cost.
const REACHABLE_ARITY: usize = 4;
const NEGLIGIBLE_SHARE: f64 = 0.1;

/// The checker at the point where it bounds what the residual asks about. Without soft constraints that is the
/// hard ones, each of weight 1.
pub fn unexpanded(task: &mut Task) -> Option<Replay> {
    let (start, profile) = (task.residual.start.clone(), task.residual.profile);
    if !profile.is_decision() || profile.hard == 0 {
        return Some(start);
    }
    let weights = task.problem.constraints().map(|constraint| f64::from(constraint.hard)).collect();
    task.extend(&start, [Step::Feasibility, Step::Penalty(weights)])
}

/// Its expansion, which the tasks of a residual share. Each counts the work, so that none depends on which
/// came first.
pub async fn objective(task: &mut Task) -> Option<Replay> {
    let (replay, residual) = (unexpanded(task)?, task.residual.clone());
    let arity = if residual.expansion.get().is_some() && residual.size() > SHARED_SIZE {
        0
    } else {
        affordable_arity(task, &replay, MAX_EXPANDED_ARITY).await?
    };
    // Outside the cell, since a thread that waits for parallel work takes up other jobs meanwhile.
    let base = residual.expansion.get().cloned().or_else(|| expand_at(task, &replay, arity))?;
    task.hold(0.0);
    offer(task, residual.expansion.get_or_init(|| base));
    residual.expansion.get().cloned()
}

/// The expansion of the soft constraints that ample time and memory would give, if it fits.
pub async fn whole(task: &mut Task) -> Option<Replay> {
    let start = task.residual.start.clone();
    let (arity, need) = planned_arity(task, &start, MAX_EXPANDED_ARITY, f64::INFINITY, f64::INFINITY);
    task.reserve(need).await.then(|| task.extend(&start, [Step::Expand(arity)]))?
}

/// The expansion, if it is quadratic. Otherwise the longer constraints stay out, to enter by their slacks.
pub async fn quadratic_part(task: &mut Task) -> Option<Replay> {
    let profile = task.residual.profile;
    if profile.is_quadratic() && !profile.is_decision() {
        return objective(task).await;
    }
    let replay = unexpanded(task)?;
    expand_up_to(task, &replay, if profile.longest <= 3 && profile.other_predicates > 0 { 3 } else { 2 })
        .await
}

/// Expands the constraints that are worth it, up to the greatest length that the time and memory allow.
pub async fn expand(task: &mut Task, replay: &Replay) -> Option<Replay> {
    expand_up_to(task, replay, MAX_EXPANDED_ARITY).await
}

/// The same with a limit on the length, of at least 2.
async fn expand_up_to(task: &mut Task, replay: &Replay, limit: usize) -> Option<Replay> {
    let arity = affordable_arity(task, replay, limit).await?;
    let expanded = expand_at(task, replay, arity)?;
    task.hold(cost::expansion_bytes(&expanded));
    offer(task, &expanded);
    Some(expanded)
}

/// The bound of an expansion says nothing of what the engine will make of it.
fn offer(task: &mut Task, expanded: &Replay) {
    task.charge(cost::conclusion_seconds(expanded));
    expanded.close().into_iter().for_each(|closed| task.raise(closed, "absolute values"));
}

/// The checker has the last word on memory, and a lower arity is always an option.
fn expand_at(task: &mut Task, replay: &Replay, longest: usize) -> Option<Replay> {
    (2..=longest).rev().find_map(|arity| task.extend(replay, [Step::Expand(arity)]))
}

/// Chooses the length, and waits for a turn with room for that expansion.
async fn affordable_arity(task: &mut Task, replay: &Replay, limit: usize) -> Option<usize> {
    let (seconds, bytes) = (TIME_SHARE * task.time_left(), task.memory());
    let (mut arity, mut need) = planned_arity(task, replay, limit, f64::INFINITY, bytes);
    if need.seconds > seconds {
        (arity, need) = planned_arity(task, replay, limit, seconds, bytes);
        task.hurry();
    }
    task.reserve(need).await.then_some(arity)
}

fn planned_arity(task: &Task, replay: &Replay, limit: usize, seconds: f64, bytes: f64) -> (usize, Need) {
    let Census { counts, means } = Census::of(replay);
    let (by_time, by_memory) = (seconds / SECONDS.added_term, bytes / BYTES_PER_NEW_TERM);
    let terms = |arity: usize| (0..=arity).map(|length| counts[length] * f64::from(1 << length)).sum::<f64>();
    // Monomials of low degree merge, and there are only so many.
    let distinct = |arity: usize| {
        let (variables, level) = (task.problem.variables(), |degree: usize| {
            (degree..=arity).map(|length| counts[length] * binomial(length, degree)).sum::<f64>()
        });
        counts[0]
            + (1..=arity).map(|degree| level(degree).min(2.0 * binomial(variables, degree))).sum::<f64>()
    };
    let fits =
        |arity: usize| distinct(arity) <= by_memory && (arity <= USEFUL_ARITY || terms(arity) <= FEW_TERMS);
    let mean_from = |arity: usize| means[arity..].iter().sum::<f64>();
    // Enumeration is quickest on a polynomial, and the other named methods promise to bound all of it.
    let choosy = matches!(task.options.method, Method::Auto | Method::Spectral { level: None })
        && task.problem.variables() > MAX_ENUMERATED;
    let wanted = |arity: usize| {
        !choosy || arity <= REACHABLE_ARITY || mean_from(arity) > NEGLIGIBLE_SHARE * mean_from(0)
    };
    let arity =
        (3..=limit).rfind(|&arity| fits(arity) && wanted(arity) && terms(arity) <= by_time).unwrap_or(2);
    let width = if task.residual.size() > SHARED_SIZE { Width::All } else { Width::One };
    (arity, Need::new(SECONDS.added_term * terms(arity), BYTES_PER_NEW_TERM * distinct(arity)).on(width))
}

/// The weighted constraints by their number of free literals. Parities are always expanded, and count as
/// empty.
#[derive(Default)]
struct Census {
    counts: [f64; MAX_EXPANDED_ARITY + 1],
    /// About what they cost at a random assignment.
    means: [f64; MAX_EXPANDED_ARITY + 1],
}

impl Census {
    fn of(replay: &Replay) -> Self {
        let mut census = Self::default();
        for (index, constraint) in replay.problem().constraints().enumerate() {
            let weight = replay.weight(index).abs();
            let free = constraint.literals.iter().filter(|l| replay.fixed(l.variable()).is_none()).count();
            let (arity, halvings) = match constraint.predicate {
                Predicate::Xor => (0, 1),
                Predicate::Or => (free, free),
                Predicate::NotAllEqual => (free, free.saturating_sub(1)),
                _ => (free, 1),
            };
            if weight > 0.0 && arity <= MAX_EXPANDED_ARITY {
                census.counts[arity] += 1.0;
                census.means[arity] += weight / f64::from(1 << halvings);
            }
        }
        census
    }
}
