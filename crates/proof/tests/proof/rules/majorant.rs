//! The rule `majorant`.

use rand::Rng;
use serde_json::{Value, json};
use squarecert_formats::Format::{Cnf, Wcnf};
use squarecert_testkit::rng;

use super::{Case, assert_cases};
use crate::{least_cost, problem, stored};

fn majorant(constraints: &[usize], numerators: Value, denominator: u64) -> Value {
    json!({"majorant": {"constraints": constraints, "numerators": numerators, "denominator": denominator}})
}

pub fn cases() -> Vec<Case> {
    vec![
        Case {
            problem: problem(Wcnf, "1 d 2 1 2 3 0|1 d 2 -1 -2 -3 0|-1 d 2 4 5 6 0|0 d 1 1 2 3 0"),
            steps: json!([majorant(&[0, 1], json!({"by_degree": [1, -1]}), 4)]),
            wrong: vec![
                (
                    majorant(&[0, 1], json!({"by_degree": [1_000_001, -1_000_000]}), 4_000_000),
                    "above the violation",
                ),
                (majorant(&[0, 2], json!({"by_degree": [1, -1]}), 4), "negative weight"),
                (majorant(&[0, 3], json!({"by_degree": [1, -1]}), 4), "differs in kind"),
                (majorant(&[0], json!({"by_degree": [0]}), 0), "denominator"),
                (majorant(&[], json!({"by_degree": [0]}), 1), "no constraint"),
            ],
        },
        Case {
            problem: problem(Cnf, "p cnf 2 2|t 0100 1 2 0|t 0100 -1 -2 0"),
            steps: json!([majorant(&[0, 1], json!({"by_subset": [1, -1, 0, 0]}), 2)]),
            wrong: vec![
                (majorant(&[0, 1], json!({"by_subset": [1, 0, -1, 0]}), 2), "above the violation"),
                (majorant(&[0, 1], json!({"by_subset": [1, -1]}), 2), "one number per subset"),
                (majorant(&[0, 1], json!({"by_degree": [0]}), 2), "not symmetric"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h -2 0|4 1 2 0|4 -1 2 0|1 1 2 3 0"),
            steps: json!([{"fix": [[0, 1, false]]}, majorant(&[1, 2], json!({"by_degree": [1, -1, 1]}), 4)]),
            wrong: vec![
                (majorant(&[1, 3], json!({"by_degree": [0]}), 4), "differs in kind"),
                (majorant(&[1], json!({"by_degree": [0, 0, 0, 0]}), 4), "degree is too high"),
            ],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn rounded_coefficients_are_paid_for() {
    assert_eq!(stored("false_ledger.wcnf", "false_ledger.json").unwrap_err().rule, "conclusion");
}

#[test]
fn the_degree_is_at_most_twelve() {
    let long = problem(Wcnf, "1 1 2 3 4 5 6 7 8 9 10 11 12 13 0");
    let verdict = |degree: usize| {
        least_cost(&long, &json!([majorant(&[0], json!({"by_degree": vec![0; degree + 1]}), 1)])).is_ok()
    };
    assert_eq!([12, 13].map(verdict), [true, false]);
}

#[test]
fn a_symmetric_polynomial_is_accepted_exactly_if_it_is_nowhere_above_the_violation() {
    let rng = &mut rng(1);
    for (line, holds) in [("", [0, 1, 1, 1, 1]), ("n", [0, 1, 1, 1, 0]), ("d 3", [0, 0, 0, 1, 1])] {
        let problem = problem(Wcnf, &format!("1 {line} 1 2 3 4 0"));
        for _ in 0..100 {
            let mut tops = [(); 5].map(|()| rng.random_range(-3i64..=3));
            let excess = |falses: u32| {
                let term =
                    |set: u32| tops[set.count_ones() as usize] * (-1i64).pow((set & falses).count_ones());
                (0..16).map(term).sum::<i64>() - 7 * (1 - holds[4 - falses.count_ones() as usize])
            };
            let highest = tops[0] - (0..16).map(excess).max().unwrap();
            for (constant, accepted) in [(highest, true), (highest + 1, false)] {
                tops[0] = constant;
                let steps = json!([majorant(&[0], json!({"by_degree": tops}), 7)]);
                assert_eq!(least_cost(&problem, &steps).is_ok(), accepted, "{line} {tops:?}");
            }
        }
    }
}

#[test]
fn each_numerator_counts_over_the_denominator() {
    let opposed = problem(Wcnf, "80 1 0|160 -1 0|1 2 0");
    let steps = json!([majorant(&[0, 1], json!({"by_degree": [2, -3]}), 8)]);
    assert_eq!(least_cost(&opposed, &steps), Ok(Some(60 - 30)));
}
