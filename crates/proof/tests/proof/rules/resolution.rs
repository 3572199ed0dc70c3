//! The rule `resolution`.

use serde_json::{Value, json};
use squarecert_formats::Format::Wcnf;

use super::{Case, assert_cases};
use crate::{least_cost, problem};

pub fn cases() -> Vec<Case> {
    let core = |shares: Value, least: u64, axioms: Value, chains: Value| json!({"resolution": [{"shares": shares, "least": least, "axioms": axioms, "chains": chains}]});
    // The last constraint is paid for when it holds.
    let square = || problem(Wcnf, "h 1 2 0|h -1 2 0|5 1 -2 0|-3 d 2 1 2 0");
    let shares = || json!([[2, 3], [3, 3]]);
    let axioms = |last: Value| json!([[0, [1, 2]], [1, [-1, 2]], [2, [1, -2]], last]);
    let (right, chains) = (|| axioms(json!([3, [-1, -2]])), || json!([[0, 1], [2, 3, 4]]));
    // Variables 3 to 6 say that a constraint is paid for. The first one is, and so is the second or the last.
    let payments = |too_much: Value| {
        json!([[0, [1, 3]], [2, [-1]], [1, [2, 4]], [3, [-2, 6]], [null, too_much], [null, [-3, -6]]])
    };
    let payment_chains = || json!([[0, 1], [2, 3, 4, 5, 6]]);
    vec![
        Case {
            problem: square(),
            steps: json!([core(shares(), 3, right(), chains())]),
            wrong: vec![
                (core(shares(), 4, right(), chains()), "for granted"),
                (core(shares(), 0, right(), chains()), "claims nothing"),
                (core(json!([[2, 3]]), 3, right(), chains()), "for granted"),
                (core(json!([[2, 3], [2, 3]]), 3, right(), chains()), "two shares"),
                (core(json!([[0, 3]]), 3, right(), chains()), "is hard"),
                (core(shares(), 3, axioms(json!([3, [-1]])), chains()), "does not imply"),
                (core(shares(), 3, axioms(json!([3, [1, 2]])), chains()), "does not imply"),
                (core(shares(), 3, axioms(json!([3, [-1, -2, 1]])), chains()), "repeats"),
                (core(shares(), 3, axioms(json!([3, [-1, -2, 7]])), chains()), "out of range"),
                (core(shares(), 3, axioms(json!([null, [-1, -2]])), chains()), "do not reach"),
                (core(shares(), 3, right(), json!([[0, 3]])), "several variables"),
                (core(shares(), 3, right(), json!([[0, 1], []])), "chain is empty"),
                (core(shares(), 3, right(), json!([[0, 1], [5]])), "too early"),
                (core(shares(), 3, right(), json!([[0, 1]])), "not empty"),
                (core(shares(), 3, json!([]), json!([])), "missing"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h 1 0|h -1 2 0|h -2 0|1 1 0"),
            steps: json!([core(
                json!([]),
                1,
                json!([[0, [1]], [1, [-1, 2]], [2, [-2]]]),
                json!([[0, 1, 2]])
            )]),
            wrong: vec![(core(json!([]), 1, json!([[3, [1]]]), json!([])), "for granted")],
        },
        Case {
            problem: problem(Wcnf, "2 1 0|3 2 0|7 -1 0|4 -2 0"),
            steps: json!([core(
                json!([[0, 2], [1, 3], [2, 5], [3, 4]]),
                5,
                payments(json!([-3, -4])),
                payment_chains()
            )]),
            wrong: vec![
                (
                    core(
                        json!([[0, 1], [1, 3], [2, 5], [3, 4]]),
                        5,
                        payments(json!([-3, -4])),
                        payment_chains(),
                    ),
                    "do not reach",
                ),
                (
                    core(
                        json!([[0, 2], [1, 3], [2, 5], [3, 4]]),
                        5,
                        payments(json!([-3, 4])),
                        payment_chains(),
                    ),
                    "do not reach",
                ),
            ],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn a_fixed_value_is_an_axiom() {
    let problem = problem(Wcnf, "h -1 0|4 1 0|0 2 0");
    let bound = |literal: i32| {
        let axioms = json!([[null, [literal]], [1, [1]]]);
        let core = json!({"shares": [[1, 4]], "least": 4, "axioms": axioms, "chains": [[0, 1]]});
        least_cost(&problem, &json!([{"fix": [[0, 0, false]]}, {"resolution": [core]}]))
            .map_err(|wrong| wrong.to_string())
    };
    assert_eq!(bound(-1), Ok(Some(4)));
    assert!([1, 2, -2, 3].into_iter().all(|literal| bound(literal).unwrap_err().contains("do not reach")));
}
