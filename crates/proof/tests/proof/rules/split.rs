//! The block `split`.

use serde_json::{Value, json};
use squarecert_formats::Format::{Gset, Wcnf};

use super::{Case, assert_cases, assert_rejected, block};
use crate::{least_cost, problem};

fn on(variable: u32) -> Value {
    json!({"split": {"variable": variable}})
}

fn on_sum(terms: Value, least: i64) -> Value {
    json!({"split": {"sum": {"terms": terms, "least": least}}})
}

pub fn cases() -> Vec<Case> {
    let (rest, all) = (|| json!([{"enumerate": [[1, 2]]}]), || json!([{"enumerate": [[0, 1, 2]]}]));
    let clauses = || problem(Wcnf, "4 1 2 0|3 1 -2 0|2 -1 3 0|5 -1 -3 0");
    let cut = || problem(Gset, "3 3|1 2 2|2 3 3|1 3 4");
    let infeasible = || json!([{"infeasible": 0}]);
    vec![
        Case {
            problem: clauses(),
            steps: block(on(0), [rest(), rest()]),
            wrong: vec![(json!("next"), "no case is left"), (json!("substitute"), "no end")],
        },
        Case {
            problem: clauses(),
            steps: block(on_sum(json!([[2, [1, -2]], [-1, [3]]]), 1), [all(), all()]),
            wrong: vec![],
        },
        Case { problem: cut(), steps: block(on(0), [rest()]), wrong: vec![] },
        Case { problem: cut(), steps: block(on_sum(json!([[1, [-1]]]), 1), [all()]), wrong: vec![] },
        Case {
            problem: problem(Wcnf, "h t 00 1 0|1 1 0"),
            steps: block(on(0), [infeasible(), infeasible()]),
            wrong: vec![],
        },
        Case {
            problem: problem(Wcnf, "h 1 0|3 -1 0"),
            steps: json!([on(0), "substitute", "next", {"infeasible": 0}, "end", "substitute"]),
            wrong: vec![
                (json!("end"), "no block is open"),
                (json!("next"), "no block is open"),
                (on(1), "no variable 1"),
                (on_sum(json!([[1, [2]]]), 1), "out of range"),
            ],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn a_case_is_left_out_only_if_it_mirrors_the_other() {
    let cut = problem(Gset, "3 3|1 2 2|2 3 3|1 3 4");
    for condition in [
        on_sum(json!([[1, [1]]]), 2),
        on_sum(json!([[0, [1]]]), 1),
        on_sum(json!([[1, [1, 2]]]), 1),
        on_sum(json!([[1, [1]], [-1, [2]]]), 1),
    ] {
        assert_rejected(&cut, json!([condition, "end"]), "missing");
    }
    // Once one side has been chosen, the two values of another variable differ.
    for outer in [on(0), on_sum(json!([[1, [1]]]), 1)] {
        assert_rejected(&cut, json!([outer, on(1), "end", "end"]), "missing");
    }
    for line in ["1 x 1 2 3 0", "1 1 2 0", "h d 1 1 2 0"] {
        assert_rejected(&problem(Wcnf, &format!("1 n 1 2 3 0|{line}")), json!([on(0), "end"]), "missing");
    }
    assert_rejected(&cut, json!([on(0), on(0)]), "already fixed");
}

#[test]
fn the_weaker_case_counts_and_nothing_else_leaves_it() {
    let opposed = problem(Wcnf, "3 1 0|5 -1 0|h 2 0");
    let bound = |first: Value, second: Value| least_cost(&opposed, &block(on(0), [first, second]));
    let whole = || json!(["substitute"]);
    assert_eq!(
        [bound(whole(), whole()), bound(whole(), json!([])), bound(json!([]), whole())],
        [3, 0, 0].map(|cost| Ok(Some(cost)))
    );
    let fix = || json!({"fix": [[2, 1, true]]});
    assert!(
        least_cost(&opposed, &json!([on(0), fix(), "next", fix(), "end", fix(), on(0), "next", "end"]))
            .is_ok()
    );
    let appended = json!([on_sum(json!([[1, [1]]]), 1), "next", "end", {"fix": [[3, 0, true]]}]);
    assert_rejected(&opposed, appended, "no constraint 3");
}

#[test]
fn a_split_under_a_cutoff_restores_the_objective() {
    let contradiction = problem(Wcnf, "h t 00 1 0|7 2 0");
    let case = || json!([{"infeasible": 0}]);
    let steps = [
        vec![json!({"cutoff": 7}), json!("feasibility")],
        block(on(0), [case(), case()]).as_array().unwrap().clone(),
    ];
    assert_eq!(least_cost(&contradiction, &steps.concat().into()), Ok(Some(7)));
}
