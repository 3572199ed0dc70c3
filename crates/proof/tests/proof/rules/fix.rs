//! The rule `fix`.

use rand::Rng;
use serde_json::json;
use squarecert_formats::Format::Wcnf;
use squarecert_linalg::Deadline;
use squarecert_model::{Literal, Predicate, Problem, Relation, Sense, Sum, Weight};
use squarecert_proof::{Limits, Proof, Step};
use squarecert_testkit::{random_literals, rng};

use super::{Case, assert_cases};
use crate::{least_cost, problem, replay};

pub fn cases() -> Vec<Case> {
    let chain = problem(Wcnf, "h 1 0|h -1 2 0|h d 2 -2 3 4 0|5 -3 0|1 5 0");
    let fix = |constraint, variable, value| json!({"fix": [[0, 0, true], [1, 1, true], [constraint, variable, value]]});
    let conflict = problem(Wcnf, "h 1 0|h -1 2 0|h t 1110 1 2 0|1 -1 0");
    vec![
        Case {
            problem: chain,
            steps: json!([fix(2, 2, true), {"expand": 1}]),
            wrong: vec![(fix(2, 2, true), "already fixed")],
        },
        Case {
            problem: problem(Wcnf, "h 1 0|h -1 2 0|h d 2 -2 3 4 0|1 5 0"),
            steps: json!([fix(2, 2, true)]),
            wrong: vec![
                (fix(2, 2, false), "does not force"),
                (fix(2, 4, true), "does not force"),
                (fix(3, 4, true), "not hard"),
                (fix(4, 2, true), "no constraint 4"),
                (fix(2, 5, true), "no variable 5"),
            ],
        },
        Case {
            problem: conflict,
            steps: json!([{"fix": [[0, 0, true], [1, 1, true]]}, {"infeasible": 2}]),
            wrong: vec![(json!({"infeasible": 1}), "can still hold"), (json!({"infeasible": 3}), "not hard")],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn a_long_sum_forces_exactly_what_its_extreme_totals_say() {
    let (rng, mut forced) = (&mut rng(1), 0);
    for _ in 0..200 {
        let mut problem = Problem::new(Sense::Min);
        for _ in 0..2 {
            let terms: Vec<_> = (0..40).map(|_| (rng.random_range(-9..=9), 1)).collect();
            let total = |part: fn(i128, i128) -> i128| terms.iter().map(|term| part(term.0, 0)).sum::<i128>();
            let (relation, right) = match (rng.random_range(0..3), rng.random_range(0..12)) {
                (0, room) => (Relation::AtLeast, total(i128::max) - room),
                (1, room) => (Relation::Equal, total(i128::max) - room),
                (_, room) => (Relation::Equal, total(i128::min) + room),
            };
            let sum = Predicate::Sum(Sum::new(terms, relation, right).unwrap().into());
            problem.add(sum, &random_literals(40, 200, rng), Weight::Hard).unwrap();
        }
        let (mut fixed, mut list) = ([None; 200], vec![]);
        for _ in 0..30 {
            let (index, value) = (rng.random_range(0..2), rng.random::<bool>());
            let variable = problem.constraint(index).literals[rng.random_range(0..40)].variable();
            let opposite = |other: usize| if other == variable { Some(!value) } else { fixed[other] };
            let right = fixed[variable].is_none() && !problem.constraint(index).can_be(true, opposite);
            list.push((index, variable, value));
            assert_eq!(least_cost(&problem, &json!([{"fix": list}])).is_ok(), right, "{list:?} {problem:?}");
            if right {
                (fixed[variable], forced) = (Some(value), forced + 1);
            } else {
                list.pop();
            }
        }
    }
    assert!((1_000..5_000).contains(&forced), "{forced}");
}

#[test]
fn a_sum_may_force_each_of_very_many_variables() {
    // Reading it anew for each would take minutes.
    let (count, mut problem) = (200_000, Problem::new(Sense::Min));
    let literals: Vec<_> = (0..count).map(|variable| Literal::new(variable, true)).collect();
    problem.add(Predicate::AtLeast(count), &literals, Weight::Hard).unwrap();
    let steps = [Step::Fix((0..count).map(|variable| (0, variable, true)).collect())];
    let limits = Limits { deadline: Deadline::after(20.0), ..Limits::default() };
    assert_eq!(replay(&problem, &Proof::new(None, steps), &limits), Ok(Some(0)));
}
