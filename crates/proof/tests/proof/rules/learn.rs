//! The rule `learn`.

use serde_json::{Value, json};
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases};
use crate::problem;

pub fn cases() -> Vec<Case> {
    let learn = |axioms: Value, chains: Value, keep: &[u32]| json!({"learn": {"axioms": axioms, "chains": chains, "keep": keep}});
    let hard = || json!([[0, [1, 2]], [1, [1, -2]]]);
    vec![Case {
        problem: problem(Wcnf, "h 1 2 0|h 1 -2 0|3 -1 0"),
        steps: json!([learn(hard(), json!([[0, 1], [2, 2]]), &[0, 2]), {"fix": [[4, 0, true]]}, "substitute"]),
        wrong: vec![
            (learn(hard(), json!([[0, 1]]), &[3]), "missing"),
            (learn(json!([[2, [-1]]]), json!([]), &[0]), "for granted"),
            (learn(json!([[2, [-1, 5]]]), json!([]), &[0]), "speaks of payment"),
            (learn(json!([[0, [1, 2, 3]]]), json!([]), &[0]), "speaks of payment"),
            (learn(json!([[null, [-5]]]), json!([]), &[]), "do not reach"),
            (learn(json!([[1, [-1]]]), json!([]), &[0]), "does not imply"),
        ],
    }]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}
