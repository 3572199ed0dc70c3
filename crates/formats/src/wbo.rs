//! WBO's rule that an assignment whose cost reaches the top is no solution.

use std::sync::Arc;

use squarecert_model::{Decimal, Literal, ModelError, Predicate, Problem, Relation, Sum, Weight};

use crate::legend::Group;
use crate::{Comparison, Legend};

/// Unless the soft weights cannot reach `top`, gives each soft constraint a variable that is true when it is
/// violated, and keeps their weighted sum below `top`.
pub(crate) fn limit_cost(
    problem: &mut Problem,
    top: Decimal,
    line: u64,
    legend: &mut Legend,
) -> Result<(), ModelError> {
    let soft =
        Vec::from_iter((0..problem.constraint_count()).filter(|&index| problem.constraint(index).weight > 0));
    let terms =
        Vec::from_iter(soft.iter().map(|&index| (problem.value(problem.constraint(index).weight), 1)));
    if problem.value(problem.constraints().map(|constraint| constraint.weight).sum()) < top {
        return Ok(());
    }
    let (start, first) = (problem.constraint_count(), problem.variables());
    problem.declare_variables(first + soft.len())?;
    let indicators =
        Vec::from_iter((first..first + soft.len()).map(|variable| Literal::new(variable as u32, true)));
    for (&index, &indicator) in soft.iter().zip(&indicators) {
        let comparison = problem.constraint(index).comparison().expect("every statement is a sum");
        let signs: &[i128] = if comparison.equation { &[1, -1] } else { &[1] };
        let mut literals = problem.constraint(index).literals.to_vec();
        literals.push(indicator);
        let relaxed = Vec::from_iter(signs.iter().map(|sign| {
            let mut terms = Vec::from_iter(
                comparison.products.iter().map(|(each, factors)| (sign * each, factors.len() as u32)),
            );
            let shortfall = sign * comparison.right - terms.iter().map(|term| term.0.min(0)).sum::<i128>();
            terms.push((shortfall.max(0), 1));
            Sum::new(terms, Relation::AtLeast, sign * comparison.right)
        }));
        relaxed
            .into_iter()
            .try_for_each(|sum| problem.add(Predicate::Sum(Arc::new(sum?)), &literals, Weight::Hard))?;
    }
    let places = problem.value(0).places.max(top.places);
    let below = Decimal { units: top.units_at(places).ok_or(ModelError::TooLarge)? - 1, places };
    problem.add(Comparison::AT_MOST.predicate(&terms, below)?, &indicators, Weight::Hard)?;
    let (constraints, name) = (start..problem.constraint_count(), Some(format!("the cost limit of {top}")));
    legend.origins.groups.push(Group { constraints, line: Some(line), name, premises: vec![] });
    legend.variables.indicators = soft;
    Ok(())
}
