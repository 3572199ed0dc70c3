//! Decides which constraints join the polynomial. The others stay as they are, and count as never violated.

use squarecert_model::Predicate;
use squarecert_model::fourier::MAX_EXPANDED_ARITY;
use squarecert_proof::{MAX_ENUMERATED, Replay, Step};

use crate::Method;

use crate::session::Session;

/// What the checker spends on one term of an expansion.
const SECONDS_PER_TERM: f64 = 7e-8;
const BYTES_PER_TERM: f64 = 50.0;

/// A clause of `k` literals brings `2^k` terms that are worth only one clause, so past this length it is
/// expanded only if the total stays tiny.
const USEFUL_ARITY: usize = 6;
const FEW_TERMS: f64 = 1e5;

/// Terms above this degree are often out of a certificate's reach, and then cost more than a clause brings.
/// So longer constraints are left out while they hold at most this share of the mean cost.
const REACHABLE_ARITY: usize = 4;
const NEGLIGIBLE_SHARE: f64 = 0.1;

/// Expands the constraints that are worth it, up to the greatest length that the time and memory allow.
pub fn expand(session: &mut Session<'_>, replay: Replay) -> Option<Replay> {
    expand_up_to(session, replay, MAX_EXPANDED_ARITY)
}

/// The same with a limit on the length, of at least 2.
pub fn expand_up_to(session: &mut Session<'_>, replay: Replay, limit: usize) -> Option<Replay> {
    if !session.begin("Fourier expansion") {
        return None;
    }
    let Census { counts, means } = Census::of(&replay);
    let affordable = (0.4 * session.time_left() / SECONDS_PER_TERM).min(session.memory / BYTES_PER_TERM);
    let fits = |arity: usize| {
        let terms: f64 = (3..=arity).map(|length| counts[length] * f64::from(1 << length)).sum();
        terms <= affordable && (arity <= USEFUL_ARITY || terms <= FEW_TERMS)
    };
    let mean_from = |arity: usize| means[arity..].iter().sum::<f64>();
    // Enumeration is quickest on a polynomial, and the other named methods promise to bound all of it.
    let choosy = matches!(session.options.method, Method::Auto | Method::Spectral { level: None })
        && session.problem.variables() > MAX_ENUMERATED;
    let wanted = |arity: usize| {
        !choosy || arity <= REACHABLE_ARITY || mean_from(arity) > NEGLIGIBLE_SHARE * mean_from(0)
    };
    let longest = (3..=limit).rfind(|&arity| fits(arity) && wanted(arity)).unwrap_or(2);
    // The checker has the last word on memory, and a lower arity is always an option.
    let expanded = (2..=longest).rev().find_map(|arity| replay.clone().apply(Step::Expand(arity)).ok())?;
    session.offer(&expanded, "absolute values");
    Some(expanded)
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
