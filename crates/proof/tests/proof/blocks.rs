//! Trees as provers build them, and as a check streams them.

use serde_json::{Value, json};
use squarecert_formats::Format::Wcnf;
use squarecert_linalg::Deadline;
use squarecert_model::{Literal, Predicate, Problem, Sense, Weight};
use squarecert_proof::step::Condition;
use squarecert_proof::{Closed, Fault, Limits, Proof, Replay, Spool, Step, check};

use crate::{problem, proof, replay};

/// Each variable costs 1 whatever its value, which a leaf sees once all are fixed.
pub fn opposed(variables: u32) -> Problem {
    let mut problem = Problem::new(Sense::Min);
    for (variable, value) in (0..variables).flat_map(|variable| [(variable, true), (variable, false)]) {
        problem.add(Predicate::Or, &[Literal::new(variable, value)], Weight::ONE).unwrap();
    }
    problem
}

/// The full tree on the variables below this one.
pub fn tree(state: &Replay, variables: u32, spool: &Spool) -> Closed {
    let Some(variable) = variables.checked_sub(1) else {
        return state.clone().apply(Step::Substitute).unwrap().close().unwrap();
    };
    let block = state.open(Step::Split(Condition::Variable(variable))).unwrap();
    let cases: Vec<_> = block.cases().iter().map(|case| tree(case, variable, spool)).collect();
    block.join(&cases).unwrap().close().unwrap().spooled(spool).unwrap()
}

#[test]
fn the_bound_of_a_case_serves_only_its_own_block() {
    let root = Replay::new(&problem(Wcnf, "3 1 0|5 -1 0"), Limits::default());
    let [block, twin] = [(); 2].map(|()| root.open(Step::Split(Condition::Variable(0))).unwrap());
    let leaves = [0, 1].map(|case| block.cases()[case].clone().apply(Step::Substitute).unwrap());
    let [dear, cheap] = leaves.each_ref().map(|leaf| leaf.close().unwrap());
    assert!(leaves[0].conclude().is_err() && root.verify(&dear).is_err());
    assert!(
        block.join(&[dear.clone(), dear.clone()]).is_err()
            && block.join(&[cheap.clone(), dear.clone()]).is_err()
    );
    let cases = [dear, cheap];
    assert!(twin.join(&cases).is_err() && block.join(&cases[..1]).is_err());

    let whole = block.join(&cases).unwrap().close().unwrap();
    assert_eq!(root.verify(&whole).unwrap().least_cost(), Some(3));
    assert!(Replay::new(root.problem(), Limits::default()).verify(&whole).is_err());
}

#[test]
fn a_block_is_joined_after_the_deadline() {
    let deadline = Deadline::never();
    let root = Replay::new(&opposed(2), Limits { deadline: deadline.clone(), ..Limits::default() });
    let parts: Step = serde_json::from_value(json!({"parts": {"sets": [[0], [1]], "bits": 0}})).unwrap();
    let block = root.open(parts).unwrap();
    let cases: Vec<_> = block.cases().iter().map(|case| tree(case, 1, &Spool::default())).collect();
    deadline.cancel();
    assert_eq!(block.join(&cases).unwrap().conclude().unwrap().least_cost(), Some(2));
}

#[test]
fn a_wrong_leaf_is_found_in_any_batch_on_any_number_of_threads() {
    let problem = opposed(9);
    let root = Replay::new(&problem, Limits::default());
    let right = json!(root.verify(&tree(&root, 9, &Spool::default())).unwrap().proof().steps().unwrap());
    let leaves: Vec<usize> =
        (0..right.as_array().unwrap().len()).filter(|&at| right[at] == "substitute").collect();
    // The smaller limit cuts the steps into many batches.
    for (threads, memory) in [(1, 1 << 30), (3, 1 << 30), (3, 1 << 20)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let limits = Limits { memory, ..Limits::default() };
        let verdict =
            |steps: &Value| pool.install(|| replay(&problem, &proof(steps, Value::Null).unwrap(), &limits));
        assert_eq!(verdict(&right), Ok(Some(9)));
        for &leaf in leaves.iter().step_by(73) {
            let mut steps = right.clone();
            steps[leaf] = json!({"cutoff": 4});
            assert_eq!(verdict(&steps), Ok(Some(0)));
            steps[leaf] = json!({"infeasible": 0});
            assert_eq!(verdict(&steps).unwrap_err().step, leaf + 1);
        }
    }
}

#[test]
fn depth_is_limited_only_by_memory() {
    let depth = 100_000;
    let steps = std::iter::repeat_n(Step::Lemma, depth).chain(std::iter::repeat_n(Step::End, depth));
    let proof = Proof::new(Some(0.into()), steps);
    assert!(check(&opposed(1), &proof, &Limits::default()).is_ok());
    let rejection =
        check(&opposed(1), &proof, &Limits { memory: 16 << 20, ..Limits::default() }).unwrap_err();
    assert!(matches!(rejection.fault, Fault::Memory(_)));
}
