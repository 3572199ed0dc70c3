//! The hard constraints, as inequalities of degree at most 2.

use squarecert_model::fourier::Expander;
use squarecert_model::{Polynomial, TermSum};
use squarecert_proof::{Replay, Slack};

use super::inequality::{Constrained, Source};

/// The longest constraint whose violation is tried as a quadratic.
pub const MAX_ARITY: usize = 3;

/// The most terms that the squares of equations may bring in all.
const SQUARE_BUDGET: usize = 1_000_000;

/// The violation itself where that is quadratic, and otherwise the slack, which is as short as the constraint.
pub fn inequalities(base: &Replay<'_>) -> Vec<Constrained> {
    let (mut found, mut expander, mut budget) = (vec![], Expander::default(), SQUARE_BUDGET);
    let mut keep = |source: Source, polynomial: Polynomial<f64>| {
        let usable = polynomial.degree() <= 2;
        found.extend((usable && polynomial.degree() > 0).then_some(Constrained { source, polynomial }));
        usable
    };
    for (index, constraint) in
        base.problem().constraints().enumerate().filter(|(_, constraint)| constraint.hard)
    {
        let mut violation = TermSum::default();
        let short = expander.expand(
            constraint,
            |variable| base.fixed(variable),
            MAX_ARITY,
            |monomial, top, bits| {
                violation.add(monomial, -f64::from(top) / f64::from(1 << bits));
            },
        );
        if short && keep(Source::Penalty(index), violation.finish()) {
            continue;
        }
        let Some(Slack { terms, equation }) = Slack::of(constraint, |variable| base.fixed(variable)) else {
            continue;
        };
        let mut slack = TermSum::default();
        terms.into_iter().for_each(|(variables, coefficient)| slack.add_product(variables, coefficient));
        let slack = slack.finish();
        if equation {
            keep(Source::Slack(index, true), slack.map(|variable| variable, |coefficient| -coefficient));
            if let Some(left) = budget.checked_sub(slack.term_count().pow(2)).filter(|_| slack.degree() == 1)
            {
                budget = left;
                keep(Source::SquaredSlack(index), negated_square(&slack));
            }
        }
        keep(Source::Slack(index, false), slack);
    }
    found
}

fn negated_square(polynomial: &Polynomial<f64>) -> Polynomial<f64> {
    let terms = || polynomial.terms().chain([(&[][..], polynomial.constant)]);
    let mut square = TermSum::default();
    for ((left, a), (right, b)) in terms().flat_map(|left| terms().map(move |right| (left, right))) {
        square.add_product(left.iter().chain(right).copied(), -a * b);
    }
    square.finish()
}
