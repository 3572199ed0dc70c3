//! Proofs that users keep. The fixtures were written by this program at version 1 of the proof format, and
//! are never to be regenerated.

use std::collections::BTreeSet;
use std::path::Path;

use crate::Folder;

#[test]
fn stored_proofs_of_version_1_still_verify() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures/proofs-v1");
    let mut rules = BTreeSet::new();
    for entry in fixtures.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let Some(problem) = path.to_str().unwrap().strip_suffix(".proof.gz") else { continue };
        let checked =
            Folder::new().command("check").arg(format!("{problem}.gz")).arg(&path).output().unwrap();
        assert!(checked.status.success(), "{problem}: {checked:?}");
        rules.extend(squarecert::read_proof(&path).unwrap().steps().unwrap().iter().map(|step| step.rule()));
    }
    let all = "end enumerate expand feasibility fix gram infeasible majorant next parity penalty resolution slack \
               spectral split square";
    assert_eq!(rules, all.split(' ').collect());
}
