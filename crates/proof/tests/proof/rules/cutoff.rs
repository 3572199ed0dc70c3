//! The rules `cutoff` and `harden`.

use serde_json::{Value, json};
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases, assert_rejected};
use crate::{least_cost, problem};

/// The optimum is 2. Making the first variable false costs 5, and the second true 2.
const LINEAR: &str = "5 1 0|2 -2 0|2 3 0|2 -3 0";

pub fn cases() -> Vec<Case> {
    vec![Case {
        problem: problem(Wcnf, LINEAR),
        steps: json!([{"cutoff": 7}, {"expand": 1}, {"harden": [0]}]),
        wrong: vec![
            (json!({"harden": [1]}), "either value"),
            (json!({"harden": [2]}), "no linear term"),
            (json!({"harden": [0, 0]}), "already fixed"),
        ],
    }]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn a_bound_is_never_above_the_lowest_cutoff() {
    let even = problem(Wcnf, "4 1 0|6 -1 0");
    let bound = |cutoffs: [i64; 2]| {
        least_cost(&even, &json!([{"cutoff": cutoffs[0]}, {"cutoff": cutoffs[1]}, {"expand": 1}]))
    };
    assert_eq!([[1, 9], [9, 1], [9, 9], [-3, 0]].map(bound), [2, 2, 4, -2].map(|cost| Ok(Some(cost))));
}

#[test]
fn infeasibility_below_a_cutoff_proves_only_the_cutoff() {
    let impossible = problem(Wcnf, "h t 00 1 0|5 2 0");
    let bound = |cutoff: i64| least_cost(&impossible, &json!([{"cutoff": cutoff}, {"infeasible": 0}]));
    assert_eq!([5, 6].map(bound), [Ok(Some(5)), Ok(None)]);
}

#[test]
fn a_variable_is_hardened_to_its_cheap_side_and_only_at_the_cutoff() {
    // The hard clauses force the last variable once another is on its cheap side.
    let linear = problem(Wcnf, &format!("{LINEAR}|h -1 4 0|h 2 -4 0"));
    let hardened = |cutoff: i64, variable: u32, then: Value| {
        least_cost(
            &linear,
            &json!([{"cutoff": cutoff}, {"expand": 1}, {"harden": [variable]}, {"fix": [then]}]),
        )
        .is_ok()
    };
    assert_eq!([7, 8].map(|cutoff| hardened(cutoff, 0, json!([4, 3, true]))), [true, false]);
    assert_eq!([4, 5].map(|cutoff| hardened(cutoff, 1, json!([5, 3, false]))), [true, false]);
}

#[test]
fn hardening_needs_a_cutoff_and_the_objective() {
    let hard = problem(Wcnf, "h 1 0");
    assert_rejected(&hard, json!([{"penalty": [9]}, {"expand": 1}, {"harden": [0]}]), "no cutoff");
    let dropped = json!([{"cutoff": 1}, "feasibility", {"penalty": [9]}, {"expand": 1}, {"harden": [0]}]);
    assert_rejected(&hard, dropped, "no cutoff");
}
