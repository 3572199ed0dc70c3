//! Every public benchmark file against its known optimum.

use std::collections::HashMap;
use std::path::PathBuf;

use squarecert::Decimal;

use crate::{Folder, Ran};

/// Enough for a useful bound on most files, and short enough for all of them to run in every test run.
const SECONDS: &str = "0.7";

/// Problems with this many variables must be solved.
const SMALL: usize = 25;

fn run_collection(collection: &str, value_column: &str) {
    let Some(data) = std::env::var_os("SQUARECERT_DATA") else {
        return eprintln!("skipped: SQUARECERT_DATA is not set");
    };
    let data = PathBuf::from(data).join(collection).canonicalize().unwrap();
    let rows = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .from_path(data.join("known.tsv"))
        .unwrap()
        .into_deserialize();
    let mut files = 0;
    for row in rows {
        let row: HashMap<String, String> = row.unwrap();
        let (name, folder) = (&row["file"], Folder::new());
        let path = data.join(name);
        let problem = squarecert::read_path(&path, None).unwrap().problem;
        let limit = if problem.variables() <= SMALL { "60" } else { SECONDS };
        let run = |before: &str, after: &[&str]| {
            Ran::from(folder.command(before).arg(&path).args(after).output().unwrap()).json()
        };
        let report = run("bound --json --proof p", &["--time-limit", limit]);
        assert_eq!(run("check --json", &["p"])["bound"], report["bound"], "{name}");
        files += 1;
        let Ok(known) = row[value_column].parse::<Decimal>() else {
            assert_eq!(report["status"], "infeasible", "{name}");
            continue;
        };
        let number = |key: &str| report[key].to_string().parse::<Decimal>().unwrap();
        let sense = problem.sense();
        assert!(sense.at_least_as_tight(known, number("bound")), "{name}: {report}");
        assert!(problem.variables() > SMALL || report["status"] == "optimal", "{name}: {report}");
        if let Some(bits) = report["assignment"].as_str() {
            let assignment: Vec<bool> = bits.bytes().map(|bit| bit == b'1').collect();
            assert_eq!(problem.value(problem.cost(&assignment).unwrap()), number("best"), "{name}");
            let is_optimum = row.get("value_status").is_none_or(|status| status == "optimal");
            assert!(!is_optimum || sense.at_least_as_tight(number("best"), known), "{name}: {report}");
        }
    }
    assert!(files > 0);
}

#[test]
fn no_formula_gets_a_bound_past_its_optimum() {
    run_collection("sat", "optimum_cost");
}

#[test]
fn no_graph_or_qubo_gets_a_bound_past_its_best_known_value() {
    run_collection("maxcut", "best_value");
}

#[test]
fn no_modellers_file_gets_a_bound_or_an_assignment_past_its_known_value() {
    let Some(data) = std::env::var_os("SQUARECERT_DATA") else {
        return eprintln!("skipped: SQUARECERT_DATA is not set");
    };
    let data = PathBuf::from(data).join("models").canonicalize().unwrap();
    let table = std::fs::read_to_string(data.join("known.tsv")).unwrap();
    for row in table.lines().skip(1) {
        let [name, sense, known, status, ..] = Vec::from_iter(row.split('\t'))[..] else { panic!("{row}") };
        let reading: &[&str] = match name {
            _ if name.contains(".gph") => &["--objective", "independent-set"],
            _ if name.contains(".txt") => &["--format", "ising"],
            _ => &[],
        };
        let folder = Folder::new();
        let run = |before: &str, after: &[&str]| {
            Ran {
                stderr: String::new(),
                ..folder
                    .command(before)
                    .arg(data.join(name))
                    .args(reading)
                    .args(after)
                    .output()
                    .unwrap()
                    .into()
            }
            .json()
        };
        let report = run("bound --json --proof p --solution s", &["--time-limit", SECONDS]);
        let solution: &[&str] = if report["best"].is_null() { &["p"] } else { &["p", "--solution", "s"] };
        let checked = run("check --json", solution);
        assert_eq!(
            [&checked["sense"], &checked["bound"], &checked["best"]],
            [&sense.into(), &report["bound"], &report["best"]]
        );
        let Ok(known) = known.parse::<f64>() else { continue };
        // One value is published from coefficients with more digits than its file has.
        let (sign, slack) = (if sense == "min" { 1.0 } else { -1.0 }, 1e-6 * known.abs());
        let excess = |key: &str| report[key].as_f64().map_or(0.0, |value| sign * (value - known));
        assert!(excess("bound") <= slack && excess("best") >= -slack, "{name} ({status}): {report}");
    }
}
