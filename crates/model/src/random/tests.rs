use std::collections::HashSet;

use super::*;

fn tuples_of(recipe: &Recipe) -> Vec<Vec<usize>> {
    let problem = recipe.generate().unwrap().problem;
    problem
        .constraints()
        .map(|constraint| constraint.literals.iter().map(|l| l.variable()).collect())
        .collect()
}

fn is_distinct(tuple: &[usize]) -> bool {
    tuple.iter().collect::<HashSet<_>>().len() == tuple.len()
}

#[test]
fn variables_repeat_only_when_asked() {
    for (model, n) in Model::ALL.into_iter().flat_map(|model| [(model, 6), (model, 20)]) {
        let recipe = Recipe { model, ..Recipe::new(Family::Sat, 3, n, 120) };
        assert!(tuples_of(&recipe).iter().all(|tuple| is_distinct(tuple)));
        assert!(!tuples_of(&Recipe { repeats: true, ..recipe }).iter().all(|tuple| is_distinct(tuple)));
    }
}

#[test]
fn the_regular_model_uses_every_variable_equally_often() {
    for (k, n, m) in [(3, 300, 1400), (5, 5, 40), (4, 6, 9)] {
        let tuples = tuples_of(&Recipe { model: Model::Regular, ..Recipe::new(Family::Nae, k, n, m) });
        assert!(tuples.iter().all(|tuple| is_distinct(tuple)));
        let mut degrees = vec![0; n];
        tuples.iter().flatten().for_each(|&variable| degrees[variable] += 1);
        assert_eq!(degrees, vec![m * k / n; n]);
    }
}

#[test]
fn the_binomial_model_keeps_each_tuple_at_most_once_at_the_stated_rate() {
    let binomial =
        |k, n, m, repeats| Recipe { model: Model::Binomial, repeats, ..Recipe::new(Family::Xor, k, n, m) };
    assert_eq!(tuples_of(&binomial(3, 5, 125, true)).into_iter().collect::<HashSet<_>>().len(), 125);
    assert_eq!(tuples_of(&binomial(3, 5, 125, false)).len(), 60);
    for (k, n) in [(3, 100), (8, 100_000)] {
        assert!(tuples_of(&binomial(k, n, 10_000, true)).len().abs_diff(10_000) < 400);
    }
}

#[test]
fn the_planted_assignment_violates_the_stated_fraction() {
    for (name, k) in [("sat", 30), ("xor", 3), ("nae", 3), ("cut", 2), ("majority", 4), ("table:00010000", 3)]
    {
        for noise in [0.0, 0.2] {
            let recipe = Recipe { planted: Some(noise), ..Recipe::new(name.parse().unwrap(), k, 50, 4000) };
            let Instance { problem, planted } = recipe.generate().unwrap();
            let violated = problem.cost(&planted.unwrap()).unwrap() as f64;
            assert!((violated - 4000.0 * noise).abs() <= 500.0 * noise, "{name} {noise}: {violated}");
        }
    }
}

#[test]
fn impossible_recipes_are_refused() {
    let sat = Recipe::new(Family::Sat, 3, 10, 11);
    let impossible = [
        Recipe { arity: 0, ..sat.clone() },
        Recipe { variables: 2, ..sat.clone() },
        Recipe { constraints: usize::MAX, ..sat.clone() },
        Recipe { model: Model::Regular, ..sat.clone() },
        Recipe { model: Model::Binomial, constraints: 1001, ..sat.clone() },
        Recipe { planted: Some(f64::NAN), ..sat.clone() },
        Recipe { family: "table:00000000".parse().unwrap(), planted: Some(0.0), ..sat.clone() },
        Recipe { family: Family::Cut, ..sat },
    ];
    impossible.iter().for_each(|recipe| assert!(recipe.generate().is_err(), "{recipe:?}"));
}
