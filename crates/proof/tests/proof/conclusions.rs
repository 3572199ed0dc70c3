//! From the last state to the numbers that are printed.

use serde_json::{Value, json};
use squarecert_formats::Format::{Gset, Opb, Wcnf};
use squarecert_model::Problem;
use squarecert_proof::{Limits, Replay, Step, check};
use squarecert_testkit::{assignments, awkward_problem};

use crate::rules::triangle;
use crate::{least_cost, problem, proof};

fn relaxation(problem: &Problem, steps: Value) -> String {
    let mut proof = proof(&steps, Value::Null).unwrap();
    proof.bound = Some(problem.value(-i128::MAX));
    check(problem, &proof, &Limits::default()).unwrap().relaxation().unwrap().to_string()
}

#[test]
fn the_relaxation_is_rounded_to_its_safe_side() {
    // The cut is at most 3 − 4w, which has more than six decimal places.
    let steps = || json!([{"expand": 2}, {"odd_sum": [[0.1015625 / 8.0, [1, 2, 3]]]}]);
    assert_eq!(relaxation(&triangle(), steps()), "2.949219");
    let minimised = problem(Wcnf, "1 x 1 2 0|1 x 2 3 0|1 x 1 3 0");
    assert_eq!(relaxation(&minimised, steps()), "0.050781");
    assert_eq!(relaxation(&problem(Gset, "2 1|1 2 0.25"), json!([])), "0.25");
    let huge = format!("min: -{} x1 ;", 1u128 << 120);
    assert_eq!(relaxation(&problem(Opb, &huge), json!([])), format!("-{}", 1u128 << 120));
}

#[test]
fn every_cost_is_on_the_grid() {
    for seed in 0..400 {
        let mut problem = awkward_problem(seed, 5, 3);
        if seed % 2 == 0 {
            // A small cut, which often has even degrees.
            problem = Problem::new(problem.sense());
            for edge in (0..6).filter(|edge| seed >> (edge + 1) & 1 == 1) {
                let (a, b) = [(0, 1), (1, 2), (0, 2), (2, 3), (0, 3), (1, 3)][edge];
                problem.add_edge(a, b, [3, -9, 6][(edge + seed as usize / 128) % 3].into()).unwrap();
            }
        }
        let replay = Replay::new(&problem, Limits::default());
        for cost in assignments(problem.variables()).filter_map(|values| problem.cost(&values)) {
            assert_eq!(replay.next_cost(cost), cost, "seed {seed}");
            assert!(replay.next_cost(cost + 1) > cost);
        }
    }
}

#[test]
fn a_cut_with_even_degrees_moves_in_double_steps() {
    // The slightest gain on the triangle reaches the next even cut, which it does not once a degree is odd.
    let steps = |weight: f64| json!([{"expand": 2}, {"odd_sum": [[weight, [1, 2, 3]]]}]);
    let bound = |text: &str| least_cost(&problem(Gset, text), &steps(0.01));
    assert_eq!(bound("3 3|1 2 3|2 3 3|1 3 9"), Ok(Some(-12)));
    assert_eq!(bound("4 4|1 2 3|2 3 3|1 3 9|3 4 6"), Ok(Some(-18)));
    assert_eq!(bound("4 4|1 2 3|2 3 3|1 3 3|3 4 3"), Ok(Some(-9)));
    assert_eq!(
        least_cost(
            &problem(Gset, "3 3|1 2 3|2 3 3|1 3 3"),
            &json!([{"cutoff": 4}, {"expand": 2}, {"eliminate": [0]}])
        ),
        Ok(Some(-6))
    );
    assert_eq!(Replay::new(&triangle(), Limits::default()).next_cost(-1), 0);
}

#[test]
fn provers_see_the_state_as_it_is() {
    let problem = problem(Wcnf, "3 1 2 0|5 1 2 3 0|h -1 0");
    let start = Replay::new(&problem, Limits::default());
    assert_eq!((start.polynomial().term_count(), start.weight(0), start.part_bits()), (0, 3.0, Some(0)));
    let expanded = start.apply(Step::Expand(2)).unwrap();
    assert_eq!(
        (expanded.polynomial().constant, expanded.weight(0), expanded.part_bits()),
        (-0.75, 0.0, Some(1))
    );
    assert_eq!(expanded.close().unwrap().relaxation(), -1.5);
    let solved = expanded.apply(Step::Enumerate(vec![vec![0, 1, 2]])).unwrap();
    assert_eq!(Vec::from_iter(solved.maximisers()[..2].iter().map(|literal| literal.to_dimacs())), [-1, 2]);
}

#[test]
fn a_rejection_names_its_step() {
    let step = |steps: Value| {
        let document = json!({"format": "squarecert-proof", "version": 2, "bound": 1, "steps": steps});
        let proof = squarecert_proof::Proof::from_json(document.to_string().as_bytes()).unwrap();
        let rejection = check(&triangle(), &proof, &Limits::default()).unwrap_err();
        (rejection.step, rejection.rule)
    };
    assert_eq!(step(json!(["substitute", "substitute"])), (3, "conclusion"));
    assert_eq!(step(json!(["substitute", "feasibility"])), (3, "conclusion"));
    assert_eq!(step(json!(["substitute", "lemma"])), (3, "end"));
    assert_eq!(step(json!(["substitute", "substitute", "magic"])), (3, "reading"));
    assert_eq!(step(json!(["substitute", {"split": {"variable": 0, "cases": [[]]}}])), (2, "reading"));
}
