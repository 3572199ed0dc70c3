//! A hard equation whose coefficients share a divisor that its right-hand side lacks cannot hold.

use squarecert_model::Predicate;
use squarecert_proof::Step;
use squarecert_proof::step::Derivation;

use super::reduction::Reduction;

pub fn refute(reduction: &mut Reduction) -> Option<()> {
    let state = reduction.state().clone();
    let sums = state
        .problem()
        .constraints()
        .enumerate()
        .filter(|(_, c)| c.hard && matches!(c.predicate, Predicate::Sum(_)));
    let mut equations =
        sums.filter_map(|(index, c)| Some((index, c.comparison().filter(|found| found.equation)?)));
    let found = equations.find_map(|(index, equation)| {
        let (mut divisor, mut right) = (0, equation.right);
        for (coefficient, factors) in equation.products {
            let [literal] = factors else { return None };
            match state.fixed(literal.variable()) {
                Some(value) => right -= coefficient * i128::from(literal.holds(value)),
                None => divisor = num_integer::gcd(divisor, coefficient),
            }
        }
        (divisor > 1 && right % divisor != 0).then_some((index, divisor))
    });
    let Some((index, divisor)) = found.filter(|_| !state.is_infeasible()) else { return Some(()) };
    // Each side rounds towards the other, and the two then add up to `0 ≥ 1`, or one is false by itself.
    let (next, side) = (state.problem().constraint_count(), |sign| Derivation {
        constraints: vec![(index, sign)],
        literals: vec![],
        divisor,
    });
    let sum = Derivation { constraints: vec![(next, 1), (next + 1, 1)], literals: vec![], divisor: 1 };
    let before = state.clone();
    reduction.apply("divisibility", [Step::Derive(vec![side(1), side(-1), sum])])?;
    let state = reduction.state();
    match (next..next + 3)
        .find(|&derived| !state.problem().constraint(derived).can_be(true, |v| state.fixed(v)))
    {
        Some(derived) => reduction.apply("divisibility", [Step::Infeasible(derived)]),
        // Coefficients were cut to the right-hand side, and no longer cancel.
        None => {
            reduction.revert(before);
            Some(())
        }
    }
}
