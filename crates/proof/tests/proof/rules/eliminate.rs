//! The rule `eliminate`.

use rand::seq::SliceRandom;
use serde_json::json;
use squarecert_formats::Format::{Opb, Wcnf};
use squarecert_proof::{Limits, Replay, Step};
use squarecert_testkit::{awkward_problem, optimum, rng};

use super::{Case, assert_cases, assert_rejected, on_triangle};
use crate::{least_cost, problem};

pub fn cases() -> Vec<Case> {
    let wrong =
        vec![(json!({"eliminate": [0, 0]}), "repeated"), (json!({"eliminate": [3]}), "no variable 3")];
    vec![on_triangle(json!({"eliminate": [1, 0]}), wrong)]
}

#[test]
fn right_steps_reach_the_optimum_and_wrong_ones_are_rejected() {
    assert_cases(cases());
}

#[test]
fn eliminating_every_variable_gives_the_optimum_and_an_assignment_that_has_it() {
    for seed in 0..400 {
        let problem = awkward_problem(seed, 8, 4);
        if problem.constraints().any(|constraint| constraint.hard) {
            continue;
        }
        let mut order: Vec<u32> = (0..problem.variables() as u32).collect();
        order.shuffle(&mut rng(seed));
        let (first, second) = order.split_at(order.len() / 2);
        let steps = [Step::Expand(4), Step::Eliminate(first.to_vec()), Step::Eliminate(second.to_vec())];
        let replay = Replay::new(&problem, Limits::default()).apply_all(&steps.map(Into::into)).unwrap();
        let mut assignment = vec![false; problem.variables()];
        replay.eliminated().for_each(|variable| variable.restore(&mut assignment));
        assert_eq!(
            [replay.conclude().unwrap().least_cost(), problem.cost(&assignment)],
            [optimum(&problem); 2]
        );
    }
}

#[test]
fn a_variable_with_over_twenty_neighbours_needs_a_dominant_term() {
    let star = |heavy: u32| {
        let spokes: String = (3..=22).map(|leaf| format!("1 x 1 {leaf} 0|")).collect();
        problem(Wcnf, &format!("{spokes}{heavy} x 1 2 0"))
    };
    let steps = json!([{"expand": 2}, {"eliminate": [0]}]);
    assert_eq!(least_cost(&star(20), &steps), Ok(Some(0)));
    assert_rejected(&star(19), steps, "21 neighbours");
}

#[test]
fn fractions_of_a_tick_are_paid_for() {
    // Here a tick is 2⁻¹² of a unit, and coefficients of |q| have the denominator 2¹³ or more.
    let spokes: String = (2..=18).map(|leaf| format!("+1 x1 x{leaf} +1 ~x1 ~x{leaf} ")).collect();
    let problem = problem(Opb, &format!("min: {spokes}+{} x19 ;", 1u128 << 97));
    let steps = [Step::Expand(2), Step::Eliminate(vec![0])].map(Into::into);
    let replay = Replay::new(&problem, Limits::default()).apply_all(&steps).unwrap();
    let leaves: Vec<u32> = (1..19).collect();
    let bound = replay.apply(Step::Enumerate(vec![leaves])).unwrap().conclude().unwrap();
    assert!((Some(-16)..=Some(0)).contains(&bound.least_cost()));
}
