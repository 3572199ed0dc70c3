//! The block `lemma`.

use serde_json::json;
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases, assert_rejected};
use crate::{least_cost, problem};

pub fn cases() -> Vec<Case> {
    vec![
        Case {
            problem: problem(Wcnf, "h 1 0|3 -1 0"),
            steps: json!(["lemma", {"expand": 1}, {"fix": [[0, 0, true]]}, "end", "substitute"]),
            wrong: vec![(json!({"fix": [[0, 0, true]]}), "already fixed")],
        },
        Case {
            problem: problem(Wcnf, "h t 00 1 0"),
            steps: json!(["lemma", {"infeasible": 0}, "end"]),
            wrong: vec![(json!("next"), "no case is left")],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn what_a_cutoff_fixed_leaves_the_lemma_with_that_cutoff() {
    // The optimum is 6, with the first variable false. Without the cutoff, the bound would be 10.
    let problem = problem(Wcnf, "5 1 0|9 -1 2 0|9 -1 -2 0|1 -3 0|1 3 0");
    let steps =
        json!(["lemma", {"expand": 1}, {"cutoff": 4}, {"harden": [0]}, "end", {"enumerate": [[1, 2]]}]);
    assert_eq!(least_cost(&problem, &steps), Ok(Some(4)));
}

#[test]
fn the_function_and_what_was_appended_stay_behind() {
    let problem = problem(Wcnf, "3 1 0|5 -1 0");
    assert_eq!(least_cost(&problem, &json!(["lemma", {"expand": 1}, "end"])), Ok(Some(0)));
    let constant = |least: i64| json!({"define": [{"sum": {"terms": [], "least": least}}]});
    let lemma = || json!(["lemma", constant(0), {"fix": [[3, 1, true]]}, "end"]).as_array().unwrap().clone();
    assert_rejected(&problem, [lemma(), vec![json!({"infeasible": 2})]].concat().into(), "no constraint 2");
    // The next variable of that number is false, and its namesake's value must not make that a conflict.
    let steps = [lemma(), vec![constant(1), json!({"infeasible": 2})]].concat().into();
    assert_rejected(&problem, steps, "can still hold");
}
