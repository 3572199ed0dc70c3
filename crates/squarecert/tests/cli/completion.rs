//! `generate tensor`, `complete` and `predict`.

use crate::Folder;

fn with_tensor(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.run(&format!("generate tensor {flags} --output seen.tns --truth unseen.tns")).exits(0);
    folder
}

fn rows(text: &str) -> Vec<Vec<f64>> {
    text.lines().map(|line| line.split(' ').map(|number| number.parse().unwrap()).collect()).collect()
}

#[test]
fn a_generated_tensor_is_recovered_and_its_saved_model_agrees() {
    let folder = with_tensor("--shape 40,50,60 --rank 3 -m 4e3");
    let command =
        "complete seen.tns --predict unseen.tns --intervals -o out.tns --model m.json.gz --plot p.svg --json";
    let summary = folder.run(command).json();
    assert_eq!((summary["method"].as_str(), summary["rank"].as_u64()), (Some("auto"), Some(3)));
    let number = |field: &str| summary[field].as_f64().unwrap();
    assert!(number("validation_rmse") < 1e-4 * number("baseline_rmse") && number("seconds") > 0.0);
    let (truths, answers) = (rows(&folder.read("unseen.tns")), rows(&folder.read("out.tns")));
    assert_eq!((truths.len(), answers.len()), (10_000, 10_000));
    for (truth, answer) in truths.iter().zip(&answers) {
        assert!(truth[..3] == answer[..3] && (truth[3] - answer[3]).abs() < 1e-3 && answer[4] <= answer[5]);
    }
    assert_eq!(
        folder.run("predict m.json.gz unseen.tns --intervals").exits(0).stdout,
        folder.read("out.tns")
    );
    assert!(folder.read("p.svg").contains("Held-out error by rank"));
}

#[test]
fn a_labelled_table_is_filled_and_its_duplicates_are_counted() {
    let cell = |row: usize, column: usize| {
        if row == column { "NA".into() } else { format!("{},0", (row + 1) * (column + 2)) }
    };
    let lines =
        (0..6).flat_map(|row| (0..6).map(move |column| format!("r{row};c{column};{}\n", cell(row, column))));
    let folder = Folder::with("a.csv", &format!("row;column;v\n{}r0;c1;3,0\n", lines.collect::<String>()));
    let summary = folder.run("complete a.csv --output b.csv").exits(0).stdout;
    assert!(
        summary
            .contains("30 entries of 6 × 6, after averaging 1 duplicate\ncolumns     `v` by `row`, `column`"),
        "{summary}"
    );
    for (given, filled) in folder.read("a.csv").lines().zip(folder.read("b.csv").lines()) {
        let Some(labels) = given.strip_suffix("NA") else {
            assert_eq!(given, filled);
            continue;
        };
        let (row, value): (f64, f64) =
            (labels[1..2].parse().unwrap(), filled[labels.len()..].replace(',', ".").parse().unwrap());
        assert!((value - (row + 1.0) * (row + 2.0)).abs() < 1e-3, "{filled}");
    }
}

#[test]
fn a_degree_implies_sos_which_reports_its_guarantee() {
    let folder = with_tensor("--shape 12,12,12 --rank 1 -m 80 --symmetric --factors signs");
    let summary = folder.run("complete seen.tns --degree 4 --symmetric --plot p.svg --json").json();
    assert_eq!((&summary["method"], &summary["generalisation"]["vacuous"]), (&"sos".into(), &true.into()));
    assert!(summary["validation_rmse"].as_f64().unwrap() < 0.02);
}

#[test]
fn a_time_limit_that_ends_sos_before_its_first_step_leaves_the_mean() {
    let folder = with_tensor("--shape 38,38,38 --rank 2 -m 2000");
    let summary = folder.run("complete seen.tns --degree 4 --time-limit 0.3 --model m.json --json").json();
    assert_eq!(summary["stopped_early"], true);
    assert_eq!(folder.run("predict m.json unseen.tns").exits(0).stdout.lines().count(), 10_000);
}

#[test]
#[cfg(target_os = "linux")]
fn an_output_that_fails_does_not_cost_the_others() {
    let folder = with_tensor("--shape 9,9,9 --rank 1 -m 200");
    let ran = folder.run("complete seen.tns --model /dev/full --output out.tns --plot p.svg").exits(2);
    assert!(ran.stderr.contains("/dev/full: cannot write") && ran.stdout.contains("RMSE"));
    assert!(folder.read("out.tns").lines().count() == 729 && folder.path("p.svg").exists());
}

#[test]
fn a_single_entry_is_plotted_and_called_no_better_than_the_mean() {
    let folder = Folder::with("a.tns", "1 2 7\n");
    let summary = folder.run("complete a.tns --plot p.svg --output b.tns").exits(0).stdout;
    assert!(summary.contains("no better than predicting the mean"), "{summary}");
    assert_eq!(folder.read("b.tns"), "1 1 7\n1 2 7\n");
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let folder = with_tensor("--shape 1000,1000,1000 --rank 1 -m 50");
    folder.write("bad.tns", "1 1 1\n1 x 1\n");
    for (arguments, cause) in [
        ("complete seen.tns --model m.json --output out.tns", "--predict"),
        ("complete seen.tns --model m.json --predict bad.tns", "bad.tns:2: `x` is not an index"),
        ("complete seen.tns --output seen.tns", "already reads or writes"),
        ("complete seen.tns --predict unseen.tns --json", "--json goes to standard output"),
        ("complete seen.tns --model m.json --rank 0", "from 1 to 255"),
        ("complete seen.tns --model m.json --method sos", "of memory"),
        ("complete seen.tns --wide --format tns", "only to csv"),
        ("predict seen.tns unseen.tns", "not a model file"),
        ("generate tensor --shape 2,2 --rank 1 -m 5 --output out.tns", "only 4"),
    ] {
        folder.run(arguments).refuses(cause);
        assert!(!folder.path("m.json").exists() && !folder.path("out.tns").exists());
    }
}

/// Both files were written by this program at version 1 of the model format, and are never to be regenerated.
#[test]
fn a_stored_model_of_version_1_still_predicts_the_same() {
    let folder = Folder::new();
    std::fs::write(folder.path("m.json.gz"), include_bytes!("fixtures/model-v1.json.gz")).unwrap();
    let stored = include_str!("fixtures/model-v1-predictions.csv");
    let cells = |text: &str| -> Vec<Vec<String>> {
        text.lines().skip(1).map(|line| line.split(',').map(String::from).collect()).collect()
    };
    let queries: String = cells(stored).iter().map(|row| format!("{},{}\n", row[0], row[1])).collect();
    folder.write("q.csv", &format!("site,column\n{queries}"));
    let predicted = cells(&folder.run("predict m.json.gz q.csv --intervals").exits(0).stdout);
    assert_eq!(predicted.len(), 4);
    for (found, expected) in predicted.iter().zip(cells(stored)) {
        // A field is summed in single precision, in an order that depends on the processor.
        let close = |column: usize| {
            (found[column].parse::<f64>().unwrap() - expected[column].parse::<f64>().unwrap()).abs() < 1e-3
        };
        assert!(found[..2] == expected[..2] && (2..5).all(close), "{found:?} is not {expected:?}");
    }
}
