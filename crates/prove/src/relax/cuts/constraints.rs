//! The constraints that are not in the polynomial, as inequalities of degree at most 2.

use squarecert_model::fourier::Expander;
use squarecert_model::{Polynomial, TermSum};
use squarecert_proof::{Replay, Slack};

use super::inequality::{Constrained, Source};

/// The longest hard constraint whose violation is tried as a quadratic.
pub const MAX_ARITY: usize = 3;

/// A hard constraint's violation where that is quadratic, and otherwise the slack, which is as short as the
/// constraint. The multiplier of a soft one is capped by its weight.
pub fn inequalities(base: &Replay) -> Vec<Constrained> {
    let (mut found, mut expander) = (vec![], Expander::default());
    let mut keep = |source: Source, polynomial: Polynomial<f64>, cap: f64| {
        let usable = polynomial.degree() <= 2;
        found.extend((usable && polynomial.degree() > 0).then_some(Constrained { source, polynomial, cap }));
        usable
    };
    let fixed = |variable| base.fixed(variable);
    for (index, constraint) in base.problem().constraints().enumerate() {
        if constraint.hard && !constraint.can_be(false, fixed) {
            continue;
        } else if constraint.hard {
            let mut violation = TermSum::default();
            let short = expander.expand(constraint, fixed, MAX_ARITY, |monomial, top, bits| {
                violation.add(monomial, -f64::from(top) / f64::from(1 << bits));
            });
            if short && keep(Source::Penalty(index), violation.finish(), f64::INFINITY) {
                continue;
            }
        } else if base.weight(index) <= 0.0 {
            continue;
        }
        let Some(Slack { terms, equation, deficit }) = Slack::of(constraint, fixed) else { continue };
        // It cannot fail. Its cap would be infinite, as only a hard one's may be.
        if !constraint.hard && deficit <= 0.0 {
            continue;
        }
        let mut slack = TermSum::default();
        terms.into_iter().for_each(|(variables, coefficient)| slack.add_product(variables, coefficient));
        let slack = slack.finish();
        let cap = if constraint.hard { f64::INFINITY } else { base.weight(index) / deficit };
        if equation {
            keep(Source::Slack(index, true), slack.map(|variable| variable, |coefficient| -coefficient), cap);
        }
        keep(Source::Slack(index, false), slack, cap);
    }
    found
}
