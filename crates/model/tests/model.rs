//! What the checker takes from the model, against direct evaluation.

use std::sync::Arc;

use rand::Rng;
use squarecert_model::{
    Constraint, Decimal, Literal, MAX_VARIABLES, ModelError, Predicate, Problem, Relation, Sense, Sum,
    TruthTable, Weight,
};
use squarecert_testkit::{assignments, awkward_problem, literals, rng};

fn number(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[test]
fn a_restriction_holds_exactly_where_its_constraint_does() {
    for seed in 0..300 {
        let (problem, rng) = (awkward_problem(seed, 5, 5), &mut rng(seed));
        for constraint in problem.constraints() {
            let fixed = [(); 5].map(|()| rng.random_bool(0.4).then(|| rng.random::<bool>()));
            let (predicate, free) = constraint.restricted(|variable| fixed[variable]);
            let restricted = Constraint { predicate: &predicate, literals: &free, ..constraint };
            for values in assignments(5) {
                let holds = constraint.holds(|variable| fixed[variable].unwrap_or(values[variable]));
                assert_eq!(restricted.holds(|variable| values[variable]), holds, "{constraint:?} {fixed:?}");
                assert!(constraint.can_be(holds, |variable| fixed[variable]));
            }
            let room = constraint.comparison().map(|comparison| comparison.room(|variable| fixed[variable]));
            assert!(
                room.is_none_or(|room| (room >= 0) == constraint.can_be(true, |variable| fixed[variable]))
            );
        }
    }
}

#[test]
fn a_predicate_gets_the_literals_that_it_takes() {
    let table = Predicate::Table(Arc::new(TruthTable::new(vec![true; 4]).unwrap()));
    let sum = Predicate::Sum(Arc::new(Sum::new(vec![(1, 2)], Relation::Equal, 1).unwrap()));
    for predicate in [table, sum] {
        let added = Problem::new(Sense::Min).add(predicate, &literals(&[1, 2, 3]), Weight::Hard);
        assert_eq!(added, Err(ModelError::Arity { expected: 2, found: 3 }));
    }
}

#[test]
fn variables_are_declared_up_to_the_limit() {
    let mut problem = Problem::new(Sense::Max);
    problem.add_edge(4, 2, 1.into()).unwrap();
    assert_eq!((problem.variables(), problem.literal_count()), (5, 2));
    let fits = [MAX_VARIABLES + 2, MAX_VARIABLES].map(|count| problem.declare_variables(count).is_ok());
    assert_eq!(fits, [false, true]);
    assert_eq!([1 << 31, (1 << 31) + 1].map(|number| Literal::from_dimacs(number).is_some()), [true, false]);
}

#[test]
fn a_decimal_is_rounded_down_and_says_if_that_changed_it() {
    let floors = ["1.25", "-1.25", "0.04", "7", "-1e-300"].map(|text| number(text).floor_at(1).unwrap());
    assert_eq!(floors, [(12, true), (-13, true), (0, true), (70, false), (-1, true)]);
    assert_eq!(Decimal { units: -1200, places: 3 }.floor_at(1), Some((-12, false)));
    assert!(number("0.5") != number("5") && Decimal::try_from(1e22) == Ok(number("1e22")));
}

#[test]
fn the_true_value_lies_between_a_rounded_cost_and_its_loss() {
    // The large numbers force the fine ones to be rounded, before they come or after. All fit 10⁻³² exactly.
    for seed in 0..300 {
        let rng = &mut rng(seed);
        let (sense, sign) = [(Sense::Min, 1), (Sense::Max, -1)][seed as usize % 2];
        let (mut problem, mut terms) = (Problem::new(sense), vec![]);
        problem.declare_variables(2).unwrap();
        problem.limit_precision(if seed % 3 == 0 { 4 } else { 99 });
        for _ in 0..6 {
            let weight = Decimal {
                units: rng.random_range(-99_999..99_999),
                places: [0, 2, 27, 32][rng.random_range(0..4)],
            };
            let variable = rng.random_bool(0.6).then(|| rng.random_range(0..2));
            match variable {
                Some(variable) => problem.add_product(weight, &[Literal::new(variable, true)]).unwrap(),
                None => problem.add_constant(weight).unwrap(),
            }
            terms.push((weight.units_at(32).unwrap(), variable));
        }
        assert!(seed % 3 != 0 || problem.value(1).places <= 4);
        for values in assignments(2) {
            let counted = terms.iter().filter(|term| term.1.is_none_or(|variable| values[variable as usize]));
            let truth = sign * counted.map(|term| term.0).sum::<i128>();
            let (cost, loss) = (problem.cost(&values).unwrap(), problem.rounding_loss(&values));
            let [low, high] =
                [cost, cost + loss].map(|cost| sign * problem.value(cost).units_at(32).unwrap());
            assert!((low..=high).contains(&truth) && loss < 20, "seed {seed}");
            assert!(problem.least_conceivable_cost() <= cost);
        }
    }
}
