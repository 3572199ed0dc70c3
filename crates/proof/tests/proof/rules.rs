//! For each rule: a proof of the exact optimum, and changes to its last step that must be refused.

use serde_json::{Value, json};
use squarecert_formats::Format::{Cnf, Gset, Opb, Wcnf};
use squarecert_model::Problem;
use squarecert_proof::{Limits, Proof, check};
use squarecert_testkit::optimum;

use crate::{NAN, least_cost, problem, proof};

pub struct Case {
    pub problem: Problem,
    pub steps: Value,
    /// Steps to put in the place of the last one, each with part of the reason for its rejection.
    wrong: Vec<(Value, &'static str)>,
}

fn triangle() -> Problem {
    problem(Gset, "3 3|1 2 1|2 3 1|1 3 1")
}

fn hard_constraints() -> Vec<Case> {
    let chain = problem(Wcnf, "h 1 0|h -1 2 0|h d 2 -2 3 4 0|5 -3 0|1 5 0");
    let fix = |constraint, variable, value| json!({"fix": [[0, 0, true], [1, 1, true], [constraint, variable, value]]});
    let conflict = problem(Wcnf, "h 1 0|h -1 2 0|h t 1110 1 2 0|1 -1 0");
    let pigeons = problem(Wcnf, "h 1 2 0|h 3 4 0|h 5 6 0|h d -1 1 3 5 0|h d -1 2 4 6 0|1 1 0|h x 1 2 0");
    let slack = |j, a, b| json!({"constraint": j, "linear": a, "quadratic": b});
    let one_of_two = problem(Opb, "min: -3 x1 -3 x2 +1 x1 x2 ;|+1 x1 +1 x2 = 1 ;");
    vec![
        Case {
            problem: chain.clone(),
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
        Case {
            problem: problem(Wcnf, "h 1 0|h -1 0"),
            steps: json!(["feasibility", {"penalty": [1, 1]}, {"expand": 1}]),
            wrong: vec![(json!("feasibility"), "do not show"), (json!({"expand": 0}), "do not show")],
        },
        Case {
            problem: problem(Wcnf, "h 1 0|5 -1 0"),
            // The soft weight is capped at the file's.
            steps: json!([{"penalty": [9, 9]}, {"expand": 1}]),
            wrong: vec![
                (json!({"penalty": [1]}), "1 weights for 2"),
                (json!({"penalty": [1e38, 1]}), "too large"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h 1 0"),
            steps: json!([{"penalty": [1]}]),
            wrong: vec![(json!({"penalty": NAN}), "not finite")],
        },
        Case {
            problem: pigeons,
            steps: json!(["feasibility", {"slack": (0..5).map(|j| slack(j, 1.0, 0.0)).collect::<Value>()}]),
            wrong: vec![
                (json!({"slack": [slack(0, -1.0, 0.0)]}), "negative multiplier"),
                (json!({"slack": [slack(0, 0.0, -1.0)]}), "negative multiplier"),
                (json!({"slack": [slack(0, 1e300, 1e300)]}), "not finite"),
                (json!({"slack": [slack(6, 1.0, 0.0)]}), "no slack"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h d -1 1 2 3 4 0|6 d 2 1 2 0|3 3 4 0"),
            // The first soft constraint can be short by 2, so its multiplier costs twice as much of its
            // weight.
            steps: json!([{"slack": [slack(0, 3.0, 0.0), slack(1, 2.999, 0.0), slack(2, 2.999, 0.0)]}]),
            wrong: vec![
                (json!({"slack": [slack(1, -1.0, 0.0)]}), "negative multiplier"),
                (json!({"slack": [slack(1, 1e300, 0.0)]}), "too large"),
            ],
        },
        Case {
            problem: one_of_two,
            steps: json!([{"expand": 2}, {"slack": [slack(3, -2.5, 0.5)]}]),
            wrong: vec![(json!({"slack": [slack(3, 0.0, 1e-300)]}), "too small")],
        },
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
    ]
}

fn parities_and_majorants() -> Vec<Case> {
    let parity = |constraints: &[usize], weight: u64| json!({"parity": [{"constraints": constraints, "weight": weight}]});
    let majorant = |constraints: &[usize], numerators: Value, denominator: u64| json!({"majorant": {"constraints": constraints, "numerators": numerators, "denominator": denominator}});
    vec![
        Case {
            problem: problem(Wcnf, "5 x 1 2 0|-3 n 2 3 0|-4 t 0110 1 3 0|0 1 2 0"),
            steps: json!([parity(&[0, 1, 2], 3)]),
            wrong: vec![
                (parity(&[0, 1], 3), "do not sum"),
                (parity(&[0, 0], 1), "do not sum"),
                (parity(&[], 3), "do not sum"),
                (parity(&[0, 3], 3), "not a parity"),
                (parity(&[4], 3), "no constraint 4"),
            ],
        },
        Case {
            problem: problem(Wcnf, "h x 1 2 0|h x 2 3 0|h x 1 3 0|h x -1 3 0"),
            steps: json!([parity(&[0, 1, 2], 0)]),
            wrong: vec![(parity(&[0, 1, 3], 0), "do not sum")],
        },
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
    ]
}

fn resolutions() -> Vec<Case> {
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
                (core(shares(), 3, json!([]), json!([])), "not empty"),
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

fn splits() -> Vec<Case> {
    let split = |variable: u32, cases: Value| json!({"split": {"variable": variable, "cases": cases}});
    let assuming =
        |constraint: usize, value: bool| json!([{"fix": [[constraint, 0, value]]}, {"enumerate": [[1, 2]]}]);
    vec![
        Case {
            problem: problem(Wcnf, "4 1 2 0|3 1 -2 0|2 -1 3 0|5 -1 -3 0"),
            steps: json!([split(0, json!([assuming(4, true), assuming(4, false)]))]),
            wrong: vec![
                (split(0, json!([assuming(4, true)])), "missing"),
                (split(0, json!([assuming(4, true), assuming(4, true)])), "(fix)"),
                (split(3, json!([[], []])), "out of range"),
            ],
        },
        Case {
            problem: problem(Gset, "3 3|1 2 2|2 3 3|1 3 4"),
            steps: json!([split(0, json!([assuming(3, true)]))]),
            wrong: vec![],
        },
        Case {
            problem: problem(Wcnf, "h x 1 1 0"),
            steps: json!([{"expand": 2}, {"enumerate": [[0]]}]),
            wrong: vec![],
        },
    ]
}

fn squares_and_matrices() -> Vec<Case> {
    let square = |weight: f64, last: u32| json!({"square": [[weight, [[1, [0]], [1, [1]], [1, [last]]]]]});
    let gram = |basis: Value, columns: usize, factor: Value| json!({"gram": {"basis": basis, "columns": columns, "factor": factor}});
    let singles = || json!([[0], [1], [2]]);
    let spectral = |form: Value, weights: Value, lambda: f64, test: Value| {
        let layout = json!({"degrees": [2], "unit": 1, "form": form});
        json!({"spectral": {"layout": layout, "weights": weights, "lambda": lambda, "test": test}})
    };
    let (ones, dense) = (|| json!([1, 1, 1]), || json!("dense_cholesky"));
    let chebyshev = |lo: f64, hi: f64| json!({"chebyshev": {"lo": lo, "hi": hi}});
    let bordered = |weights, lambda, test| spectral(json!("bordered"), weights, lambda, test);
    let kikuchi = |level: usize, pivots: Value| json!({"kikuchi": {"level": level, "pivots": pivots}});
    let pairs = || json!({"pairs": {"pivots": []}});
    // The triangle's matrix has the eigenvalues −1/2, 1/4 and 1/4 in every form.
    let on_triangle =
        |step: Value, wrong| Case { problem: triangle(), steps: json!([{"expand": 2}, step]), wrong };
    vec![
        on_triangle(
            square(0.25, 2),
            vec![
                (square(-0.25, 2), "weight -0.25"),
                (square(1e300, 2), "too large"),
                (square(0.25, 3), "no variable 3"),
            ],
        ),
        on_triangle(
            gram(singles(), 1, json!([0.5, 0.5, 0.5])),
            vec![
                (gram(singles(), 1, json!([0.5, 0.5])), "instead of 3"),
                (gram(singles(), 0, json!([])), "do not fit"),
                (gram(json!([[3]]), 1, json!([1])), "no variable 3"),
                (gram(json!([[0]]), 1, json!(NAN)), "not finite"),
            ],
        ),
        on_triangle(
            bordered(ones(), 0.26, dense()),
            vec![
                (bordered(ones(), 0.24, dense()), "not positive definite"),
                (bordered(ones(), 0.24, json!("sparse_cholesky")), "not positive definite"),
                (bordered(json!([1, 1]), 0.26, dense()), "2 weights for 3 rows"),
                (bordered(json!([1, 1, -1]), 0.26, dense()), "weight is out of range"),
                (bordered(json!("AADAfwAAwH8AAMB/"), 0.26, dense()), "weight is out of range"),
                (bordered(ones(), -1.0, dense()), "lambda is out of range"),
            ],
        ),
        on_triangle(
            spectral(kikuchi(2, json!([])), ones(), 0.26, json!("sparse_cholesky")),
            vec![
                (spectral(kikuchi(3, json!([])), ones(), 0.26, dense()), "does not fit"),
                (spectral(kikuchi(0, json!([])), ones(), 0.26, dense()), "level must be"),
                (spectral(kikuchi(2, json!([1])), ones(), 0.26, dense()), "1 pivots for 3"),
                (spectral(kikuchi(2, json!([1, 1, -1])), ones(), 0.26, dense()), "pivot is out of range"),
            ],
        ),
        on_triangle(
            spectral(pairs(), ones(), 0.26, chebyshev(-0.5, 0.25)),
            vec![
                (spectral(pairs(), ones(), 0.26, dense()), "cannot be factored"),
                (spectral(pairs(), ones(), 0.24, chebyshev(-0.5, 0.23)), "eigenvalue"),
                (spectral(pairs(), ones(), 0.24, chebyshev(-0.5, 0.25)), "lo < hi < lambda"),
                (spectral(pairs(), ones(), 0.26, chebyshev(0.25, -0.5)), "lo < hi < lambda"),
                (spectral(pairs(), ones(), 0.26, chebyshev(-1e20, 0.25)), "too close"),
            ],
        ),
    ]
}

pub fn cases() -> impl Iterator<Item = Case> {
    [hard_constraints(), parities_and_majorants(), resolutions(), splits(), squares_and_matrices()]
        .into_iter()
        .flatten()
}

#[test]
fn right_proofs_reach_the_optimum() {
    for Case { problem, steps, .. } in cases() {
        assert_eq!(least_cost(&problem, &steps), Ok(optimum(&problem)), "{steps}");
    }
}

#[test]
fn wrong_steps_are_rejected_for_their_own_reason() {
    for Case { problem, mut steps, wrong } in cases() {
        let count = steps.as_array().unwrap().len();
        for (step, reason) in wrong {
            steps[count - 1] = step;
            let rejection = least_cost(&problem, &steps).expect_err(&steps.to_string());
            assert!(
                rejection.step >= count && rejection.to_string().contains(reason),
                "{steps}: {rejection}"
            );
        }
    }
}

#[test]
fn splits_nest_as_deep_as_the_format_promises() {
    let innermost = json!([{"square": [[0.0, [[1, [0]], [1, [1]], [1, [2]]]]]}]);
    let steps = (0..24).fold(innermost, |inner, _| json!([{"split": {"variable": 0, "cases": [inner, []]}}]));
    assert_eq!(least_cost(&problem(Wcnf, "1 1 2 3 0"), &steps), Ok(Some(0)));
}

#[test]
fn a_claim_must_be_reached() {
    let steps = json!([{"expand": 2}, {"square": [[0.25, [[1, [0]], [1, [1]], [1, [2]]]]]}]);
    let accepted = |claim| check(&triangle(), &proof(&steps, claim).unwrap(), &Limits::default()).is_ok();
    assert_eq!(
        [json!(2), json!(2.5), json!(1.999999), Value::Null].map(accepted),
        [true, true, false, false]
    );
}

#[test]
fn documents_survive_writing_and_other_ones_are_refused() {
    for case in cases() {
        let (proof, mut bytes) = (proof(&case.steps, json!(-1.5)).unwrap(), vec![]);
        proof.write_json(&mut bytes).unwrap();
        assert_eq!(Proof::from_json(&bytes).unwrap().steps().unwrap(), proof.steps().unwrap());
        assert!((0..bytes.len() - 1).all(|length| Proof::from_json(&bytes[..length]).is_err()));
    }
    let later = br#"{"format": "squarecert-proof", "version": 3, "bound": 0, "steps": ["split"]}"#;
    assert!(Proof::from_json(later).unwrap_err().to_string().contains("version 3"));
    assert!(Proof::from_json(&[b'['; 100_000]).is_err());
}
