//! The rule `expand`.

use serde_json::json;
use squarecert_formats::Format::{Opb, Wcnf};

use super::{Case, assert_cases};
use crate::{least_cost, problem, stored};

pub fn cases() -> Vec<Case> {
    vec![Case {
        problem: problem(Wcnf, "3 x 1 2 3 0|2 x -1 2 3 0|5 1 1 0|4 -1 0"),
        steps: json!([{"expand": 1}]),
        wrong: vec![],
    }]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn the_limit_counts_distinct_free_variables_and_is_at_most_twelve() {
    // The two weights cancel in the polynomial. Outside it, the negative one counts.
    let expanded = |literals: &str, limit: usize| {
        let problem = problem(Wcnf, &format!("h 20 0|1 {literals} 0|-1 {literals} 0"));
        least_cost(&problem, &json!([{"fix": [[0, 19, true]]}, {"expand": limit}])) == Ok(Some(0))
    };
    assert!(expanded("1 2 2 -20", 2) && !expanded("1 2 3", 2));
    assert!(expanded("1 2 3 4 5 6 7 8 9 10 11 12", 99) && !expanded("1 2 3 4 5 6 7 8 9 10 11 12 13", 99));
}

#[test]
fn weights_too_large_to_be_exact_are_rounded_down() {
    assert_eq!(stored("false_weights.opb", "false_weights.json").unwrap_err().rule, "conclusion");
}

#[test]
fn weights_are_exact_up_to_a_total_of_two_to_the_102() {
    let bound = |weight: i128| {
        least_cost(
            &problem(Opb, &format!("min: +{weight} x1 +{} ~x1 ;", weight + 2)),
            &json!([{"expand": 1}]),
        )
    };
    let (largest, past) = ((1 << 101) - 3, (1 << 101) + 31);
    assert_eq!([largest, past].map(bound), [Ok(Some(largest)), Ok(Some(1 << 101))]);
}
