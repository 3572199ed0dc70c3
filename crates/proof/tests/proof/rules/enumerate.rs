//! The rule `enumerate`.

use serde_json::json;
use squarecert_formats::Format::Wcnf;
use squarecert_model::{Problem, Weight};
use squarecert_testkit::{awkward_problem, optimum};

use super::{Case, assert_cases};
use crate::{least_cost, problem};

pub fn cases() -> Vec<Case> {
    let chain = problem(Wcnf, "h 1 0|h -1 2 0|h d 2 -2 3 4 0|5 -3 0|1 5 0");
    vec![
        Case {
            problem: chain,
            steps: json!([{"fix": [[0, 0, true]]}, {"enumerate": [[1, 2, 3], [4]]}]),
            wrong: vec![
                (json!({"enumerate": [[1, 2], [2]]}), "repeated or fixed"),
                (json!({"enumerate": [[0]]}), "repeated or fixed"),
                (json!({"enumerate": [[5]]}), "no variable 5"),
                (json!({"enumerate": [(1..32).collect::<Vec<_>>()]}), "more than 30"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h x 1 2 0|h x 1 -2 0|1 3 0"),
            steps: json!([{"enumerate": [[2], [0, 1]]}]),
            wrong: vec![],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn all_variables_together_give_the_optimum_whatever_was_expanded() {
    for seed in 0..300 {
        // The largest take several transforms.
        let problem = awkward_problem(seed, if seed < 20 { 15 } else { 7 }, 4);
        let mut without_empty = Problem::new(problem.sense());
        without_empty.declare_variables(problem.variables()).unwrap();
        for constraint in problem.constraints().filter(|constraint| !constraint.literals.is_empty()) {
            let weight = if constraint.hard { Weight::Hard } else { Weight::Soft(constraint.weight.into()) };
            without_empty.add(constraint.predicate.clone(), constraint.literals, weight).unwrap();
        }
        let all: Vec<_> = (0..problem.variables()).rev().collect();
        let steps = json!([{"expand": seed % 5}, {"enumerate": [all]}]);
        assert_eq!(least_cost(&without_empty, &steps), Ok(optimum(&without_empty)), "seed {seed}");
    }
}

#[test]
fn what_spans_two_sets_is_left_alone() {
    let problem = problem(Wcnf, "3 1 0|3 2 0|2 x 1 2 0|h -1 -2 0");
    let bound = |sets| least_cost(&problem, &json!([{"expand": 2}, {"enumerate": sets}]));
    assert_eq!([json!([[0], [1]]), json!([[0, 1]])].map(bound), [Ok(Some(0)), Ok(Some(3))]);
}
