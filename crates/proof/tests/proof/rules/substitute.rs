//! The rule `substitute`.

use serde_json::json;
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases};
use crate::problem;

pub fn cases() -> Vec<Case> {
    let fix = || json!({"fix": [[0, 0, true], [1, 1, false]]});
    let settled = || problem(Wcnf, "h 1 0|h -2 0|7 x 1 -2 0|-3 1 3 0|-2 -1 2 0|5 x 1 2 3 0|4 3 0");
    vec![
        Case { problem: settled(), steps: json!([{"expand": 3}, fix(), "substitute"]), wrong: vec![] },
        Case {
            problem: settled(),
            steps: json!([fix(), "substitute", "substitute", {"enumerate": [[2]]}]),
            wrong: vec![],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}
