//! Claims, and the document around the steps.

use serde_json::{Value, json};
use squarecert_formats::Format::Wcnf;
use squarecert_proof::{Chains, Floats, Limits, Proof, check};

use crate::rules::{cases, triangle};
use crate::{problem, proof, proof_of_version, replay, stored, stored_problem, stored_proof};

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

#[test]
fn a_stored_claim_may_be_missed_in_its_last_digits_and_no_more() {
    // A processor without AVX made this proof, which claims 64.7047769184945275013.
    let verified = stored("other_cpu.gset", "other_cpu.json").unwrap().bound().unwrap();
    assert!((verified.to_f64() - 64.704_776_918_494_5).abs() < 1e-11);
    let claiming = |claim: &str| {
        let mut proof = stored_proof("other_cpu.json");
        proof.bound = claim.parse().ok();
        check(&stored_problem("other_cpu.gset"), &proof, &Limits::default()).ok()?.bound()
    };
    // The weights add up to about 86.
    assert_eq!(["64.70477691845", "64.7047769183"].map(claiming), [Some(verified), None]);
}

#[test]
fn no_other_claim_may_be_missed() {
    let large = problem(Wcnf, &format!("{0} 1 0|{0} -1 0|1 2 0", 1u64 << 60));
    let slack = json!({"slack": [{"constraint": 2, "linear": 0, "quadratic": 0}]});
    let accepted = |version, steps: Value| {
        check(
            &large,
            &proof_of_version(version, &steps, json!((1u64 << 60) + 1)).unwrap(),
            &Limits::default(),
        )
        .is_ok()
    };
    assert!(accepted(1, json!([{"expand": 1}, slack])));
    assert!(!accepted(2, json!([{"expand": 1}, slack])) && !accepted(1, json!([{"expand": 1}])));
}

#[test]
fn splits_of_version_1_hold_their_cases_and_nest_as_deep_as_it_allowed() {
    let split = |cases: Value| json!([{"split": {"variable": 0, "cases": cases}}]);
    let bound = |text: &str, steps: &Value| {
        replay(&problem(Wcnf, text), &proof_of_version(1, steps, Value::Null)?, &Limits::default()).ok()
    };
    let case = |value: bool| json!([{"fix": [[2, 0, value]]}, {"expand": 0}]);
    assert_eq!(bound("3 1 0|5 -1 0", &split(json!([case(true), case(false)]))), Some(Some(3)));
    for cases in [json!([]), json!([case(true)]), json!([case(false), case(true)]), json!([[], [], []])] {
        assert_eq!(bound("3 1 0|5 -1 0", &split(cases)), None);
    }
    let nested = |depth| (0..depth).fold(json!([]), |inner, _| split(json!([inner, []])));
    assert_eq!([32, 33].map(|depth| bound("1 1 2 3 0", &nested(depth))), [Some(Some(0)), None]);
}

#[test]
fn long_lists_are_written_as_base64_and_read_back() {
    let chains: Chains =
        (0..100u32).map(|k| [k, 127, 128, k << 14, u32::MAX - k].into_iter().take(k as usize)).collect();
    let floats: Floats = (0..300).map(|k| f64::from(k).tan()).collect();
    assert!(json!(chains).is_string() && json!(floats).is_string());
    assert_eq!(serde_json::from_value::<Chains>(json!(chains)).unwrap(), chains);
    assert_eq!(serde_json::from_value::<Floats>(json!(floats)).unwrap(), floats);
    // 2, then 5 and 300.
    assert_eq!(serde_json::from_value::<Chains>(json!("AgWsAg==")).unwrap(), Chains::from_iter([[5, 300]]));
    // A missing member, a number that is cut short, and one past 32 bits.
    for broken in ["AgU=", "AYU=", "Af////8f"] {
        assert!(serde_json::from_value::<Chains>(json!(broken)).is_err(), "{broken}");
    }
    assert!(serde_json::from_value::<Floats>(json!("AgU=")).is_err());
}
