//! The proofs that are written out for each rule, damaged at random, against brute force.

use serde_json::Value;
use squarecert_proof::Limits;
use squarecert_testkit::damage::{Verdict, assert_no_false_bound};

use crate::{proof, replay, rules};

#[test]
fn no_damage_gives_a_false_bound_or_a_panic() {
    let corpus: Vec<_> = rules::cases().map(|case| (case.problem, case.steps)).collect();
    let limits = Limits { memory: 64 << 20, ..Limits::default() };
    let rejecting = assert_no_false_bound(&corpus, 600, |problem, steps| {
        let Some(proof) = proof(steps, Value::Null) else { return Verdict::Unreadable };
        replay(problem, &proof, &limits).map_or_else(|wrong| Verdict::Rejected(wrong.rule), Verdict::Proved)
    });
    let all = "harden define derive eliminate learn parts product xor odd_sum odd_cycle enumerate \
               fix gram infeasible majorant parity penalty resolution slack spectral split square";
    assert!(all.split(' ').all(|rule| rejecting.contains(rule)), "{rejecting:?}");
}
