//! The block `parts`.

use rand::Rng;
use serde_json::{Value, json};
use squarecert_formats::Format::{Gset, Wcnf};
use squarecert_testkit::{awkward_problem, rng};

use super::{Case, assert_cases, assert_rejected, block};
use crate::{least_cost, problem};

fn parts(sets: Value, bits: u32) -> Value {
    json!({"parts": {"sets": sets, "bits": bits}})
}

pub fn cases() -> Vec<Case> {
    let triangles = problem(Gset, "6 6|1 3 1|3 5 1|1 5 1|2 4 5|4 6 5|2 6 5");
    let cycle = |weight: u64| json!({"parity": [{"constraints": [0, 1, 2], "weight": weight}]});
    let both = parts(json!([[0, 2, 4], [1, 3, 5]]), 2);
    vec![
        Case {
            problem: triangles,
            steps: json!([{"expand": 2}, both, cycle(4), "next", cycle(20), "end"]),
            wrong: vec![(json!("next"), "no case is left"), (json!({"enumerate": [[3]]}), "no variable 3")],
        },
        Case {
            problem: problem(Wcnf, "h t 00 2 0|1 1 0"),
            steps: block(parts(json!([[0], [1]]), 0), [json!([]), json!([{"infeasible": 0}])]),
            wrong: vec![],
        },
        Case {
            problem: problem(Wcnf, "h 1 0|1 2 0|1 3 0"),
            steps: json!([{"fix": [[0, 0, true]]}, {"penalty": [0, 0.5, 1]}, "substitute"]),
            wrong: vec![
                (parts(json!([]), 0), "no set"),
                (parts(json!([[2]]), 25), "too many bits"),
                (parts(json!([[2, 1]]), 1), "increasing"),
                (parts(json!([[1], [1, 2]]), 1), "repeated or fixed"),
                (parts(json!([[0]]), 1), "repeated or fixed"),
                (parts(json!([[3]]), 1), "no variable 3"),
                (parts(json!([[1]]), 0), "no whole number"),
            ],
        },
    ]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn every_part_needs_its_case() {
    let cut = problem(Gset, "4 2|1 2 1|3 4 1");
    assert_rejected(&cut, json!([parts(json!([[0, 1], [2, 3]]), 0), "end"]), "missing");
}

#[test]
fn a_part_under_fixed_values_has_the_optimum_that_enumeration_finds() {
    for seed in 0..500 {
        let (problem, rng) = (awkward_problem(seed, 7, 4), &mut rng(seed));
        let (fixed, free): (Vec<_>, Vec<_>) = (0..problem.variables()).partition(|_| rng.random_bool(0.3));
        let sets: [Vec<_>; 2] = free.iter().partition::<Vec<usize>, _>(|_| rng.random_bool(0.8)).into();
        let whole =
            |set: &Vec<usize>| json!([{"enumerate": [(0..set.len()).collect::<Vec<_>>()]}, "substitute"]);
        let bound = |leaf: Value| {
            let leaf = [&[json!({"expand": seed % 4})][..], leaf.as_array().unwrap()].concat().into();
            let split =
                |leaf: Value, variable| block(json!({"split": {"variable": variable}}), [leaf.clone(), leaf]);
            least_cost(&problem, &fixed.iter().fold(leaf, split)).unwrap()
        };
        let by_parts = bound(block(parts(json!(sets), 3), sets.each_ref().map(whole)));
        let directly = bound(json!([{"enumerate": sets}]));
        // In a part, a hard constraint that cannot hold has no variable left, so enumeration overlooks it.
        let weaker = by_parts.is_some() && (directly.is_none() || by_parts < directly);
        assert!(
            by_parts == directly || (weaker && problem.constraints().any(|each| each.hard)),
            "seed {seed}"
        );
    }
}
