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
fn a_single_entry_is_plotted_and_gets_no_error() {
    let folder = Folder::with("a.tns", "1 2 7\n");
    let summary = folder.run("complete a.tns --plot p.svg --output b.tns").exits(0).stdout;
    assert!(summary.contains("the error cannot be estimated"), "{summary}");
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

/// A folder with the tables that 0.1.0 got wrong.
fn with_cases() -> Folder {
    let folder = Folder::new();
    for entry in
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures/tables").read_dir().unwrap()
    {
        let entry = entry.unwrap();
        std::fs::copy(entry.path(), folder.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    folder
}

/// The numbers that a copy has where the table has something else, after checking that nothing moved.
fn fills(table: &str, copy: &str) -> Vec<f64> {
    let cells = |text: &str| Vec::from_iter(text.split([',', '\t', '\n']).map(String::from));
    assert_eq!(cells(table).len(), cells(copy).len(), "{copy}");
    let changed = cells(table).into_iter().zip(cells(copy)).filter(|(old, new)| old != new);
    changed
        .inspect(|(old, _)| assert!(["", "NA", "nan"].contains(&&**old)))
        .map(|(_, new)| new.parse().unwrap())
        .collect()
}

#[test]
fn tables_as_people_have_them_get_the_right_fills() {
    let folder = with_cases();
    for (arguments, expected, tolerance) in [
        ("two_label_columns.csv --wide", &[4.0][..], 0.0),
        ("pandas_pivot.csv --wide", &[20.0, 90.0, 160.0], 0.0),
        ("no_header.csv --wide", &[20.0, 90.0, 40.0], 0.0),
        ("r_write_table.tsv --wide", &[20.0, 90.0], 0.0),
        ("text_columns.csv", &[4.0, 9.0], 0.0),
        ("margins.csv --wide", &[20.0, 90.0, 160.0], 0.0),
        ("constant_column.csv --wide", &[7.0; 3], 0.0),
        ("symmetric.csv --wide --symmetric", &[5.0], 0.0),
        ("two_value_columns.csv", &[71.0, 20.0], 0.06),
        ("no_label_column.csv", &[32.0, 163.0, 32.0, 163.0], 0.4),
        ("income.csv", &[43_300.0, 42_400.0, 44_000.0], 0.15),
        ("disjoint_columns.csv", &[105.0; 20], 0.02),
    ] {
        let copy = folder.run(&format!("complete {arguments} --output -")).exits(0).stdout;
        let found = fills(&folder.read(arguments.split(' ').next().unwrap()), &copy);
        let are_close =
            found.iter().zip(expected).all(|(found, expected)| (found / expected - 1.0).abs() <= tolerance);
        assert!(are_close && found.len() >= expected.len(), "{arguments}: {found:?}");
    }
    for (arguments, cause) in [
        ("hash_row.csv --wide", "hash_row.csv:3"),
        ("one_comma.tsv --wide", "--decimal"),
        ("ratings_with_time.csv", "--value"),
        ("sparse_and_dense.mat", "`R`, `coords`"),
        ("income.csv --output o.parquet", "Parquet"),
        ("income.csv --range 5,1", "lower and a higher"),
    ] {
        folder.run(&format!("complete {arguments}")).refuses(cause);
    }
}

#[test]
fn summaries_tell_the_truth_about_each_column() {
    let folder = with_cases();
    let summary = |arguments: &str| folder.run(&format!("complete {arguments} --json")).json();
    let income = summary("income.csv --plot p.svg");
    assert!((3000.0..12_000.0).contains(&income["validation_rmse"].as_f64().unwrap()));
    assert_eq!((&income["columns"][0]["name"], &income["columns"][0]["gaps"]), (&"income".into(), &3.into()));
    assert!(summary("no_label_column.csv --plot p.svg")["validation_rmse"].is_null());
    assert!(folder.read("p.svg").contains("Error and coverage by column"));
    assert!(summary("margins.csv")["notes"].to_string().contains("taken for margins"));
    assert_eq!(
        summary("day_first_dates.csv")["validation_rmse"],
        summary("iso_dates.csv")["validation_rmse"]
    );
    assert_eq!(summary("sparse_and_dense.mat --value R")["entries"], 11);
    assert_eq!(summary("sptensor.tns")["shape"], serde_json::json!([5, 4, 3]));
}

#[test]
fn queries_use_mirror_images_and_a_new_rows_known_values() {
    let folder = with_cases();
    let last_cell = |command: &str| -> f64 {
        folder.run(command).exits(0).stdout.trim().rsplit([',', ' ']).next().unwrap().parse().unwrap()
    };
    folder.write("q.csv", "r,column\nb,a\n");
    assert_eq!(last_cell("complete symmetric.csv --wide --symmetric --predict q.csv"), 5.0);
    folder.write("q.tns", "3 3\n");
    assert_eq!(last_cell("complete skew.mtx --predict q.tns"), 0.0);
    folder.run("complete train.csv --model m.json").exits(0);
    assert!((last_cell("predict m.json new_row.csv") - 100.0).abs() < 0.01);

    folder.run("complete income.csv --model m.json --output o.csv --draws 2").exits(0);
    folder.write("q.csv", "id,column\nr4,income\n");
    let filled = fills(&folder.read("income.csv"), &folder.read("o.csv"));
    assert!((last_cell("predict m.json q.csv") - filled[0]).abs() <= 0.5);
    assert_ne!(fills(&folder.read("income.csv"), &folder.read("o-2.csv")), filled);
    folder.write("rows.csv", "version,age,income\n7,55,\n");
    assert!((62_000.0..80_000.0).contains(&last_cell("predict m.json rows.csv")));
}

#[test]
fn published_tables_are_filled_as_they_are() {
    let Some(data) = std::env::var_os("SQUARECERT_DATA") else {
        return eprintln!("skipped: SQUARECERT_DATA is not set");
    };
    let (folder, data) =
        (Folder::new(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(data));
    for (name, flags, separator, gaps) in
        [("penguins.csv", "--missing NA", ',', 8), ("air_quality.csv.xz", "--missing -200", ';', 16_701)]
    {
        let bytes =
            squarecert::formats::Input::open(data.join("tables").join(name)).unwrap().bytes(1 << 20).unwrap();
        let table = String::from_utf8(bytes).unwrap();
        folder.write("in.csv", &table);
        let copy = folder.run(&format!("complete in.csv {flags} --output -")).exits(0).stdout;
        assert_eq!(table.split(separator).count(), copy.split(separator).count());
        let changed = table
            .split(separator)
            .zip(copy.split(separator))
            .enumerate()
            .filter(|(_, (old, new))| old != new);
        // Of the sixteen cells in a line, only the temperature has negative values of its own.
        let is_fill = |(place, (old, new)): &(usize, (&str, &str))| {
            ["NA", "-200", "-200,0"].contains(old) && (!new.starts_with('-') || place % 16 == 12)
        };
        assert_eq!(changed.inspect(|change| assert!(is_fill(change), "{change:?}")).count(), gaps);
    }
}
