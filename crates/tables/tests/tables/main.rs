//! Tables read, filled and queried, with a predictor whose answers spell out the indices that it was asked.

mod arrays;
mod coordinates;
mod spreadsheets;
mod wide;

use std::io::Cursor;
use std::path::Path;

use squarecert_complete::Prediction;
use squarecert_formats::Input;
use squarecert_tables::{Data, Filler, Queries, ReadOptions, Table, Target, UNSEEN};

fn input(name: &str, contents: impl AsRef<[u8]>) -> Input {
    Input::new(name, Cursor::new(contents.as_ref().to_vec())).unwrap()
}

fn read(name: &str, contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, String> {
    match Data::read(input(name, contents), &ReadOptions { as_tensor: true, ..options.clone() }) {
        Ok(Data::Entries(table)) => Ok(table),
        Ok(Data::Wide(_)) => Err("it is wide".into()),
        Err(error) => Err(error.to_string()),
    }
}

fn plain(name: &str, contents: impl AsRef<[u8]>) -> Table {
    read(name, contents, &ReadOptions::default()).unwrap()
}

#[track_caller]
fn assert_refused(name: &str, contents: impl AsRef<[u8]>, cause: &str) {
    let error = read(name, contents, &ReadOptions::default()).unwrap_err();
    assert!(error.contains(cause), "{error}");
}

/// Predicts 901.5 for the tuple (0, 1), with 9 for an unseen index, give or take 1.
fn predictions(order: usize, tuples: &[u32]) -> Vec<Prediction> {
    let digit = |index: u32| if index == UNSEEN { 9.0 } else { f64::from(index) };
    let value = |tuple: &[u32]| tuple.iter().fold(9.0, |digits, &index| 10.0 * digits + digit(index)) + 0.5;
    tuples
        .chunks(order)
        .map(value)
        .map(|value| Prediction { value, lower: value - 1.0, upper: value + 1.0 })
        .collect()
}

fn target(name: &str) -> Result<Target, String> {
    Target::new(Path::new(name)).map_err(|error| error.to_string())
}

fn fill(mut table: Table, output: &str, intervals: bool) -> Result<Vec<u8>, String> {
    let (order, target, mut out) = (table.schema.shape().len(), target(output)?, vec![]);
    let filler =
        Filler::new(&mut table, &target, intervals, &mut vec![]).map_err(|error| error.to_string())?;
    filler.write(&|tuples| predictions(order, tuples), intervals, &target, &mut out).unwrap();
    Ok(out)
}

fn answer(table: &Table, name: &str, queries: impl AsRef<[u8]>, intervals: bool) -> Result<Vec<u8>, String> {
    answer_to("-", table, name, queries, intervals)
}

fn answer_to(
    output: &str,
    table: &Table,
    name: &str,
    queries: impl AsRef<[u8]>,
    intervals: bool,
) -> Result<Vec<u8>, String> {
    let (target, mut out) = (target(output)?, vec![]);
    let queries = Queries::read(input(name, queries), &table.schema, &target, &mut vec![])
        .map_err(|error| error.to_string())?;
    queries
        .write(&predictions(table.schema.shape().len(), &queries.indices), intervals, &target, &mut out)
        .unwrap();
    Ok(out)
}

fn text(bytes: Result<Vec<u8>, String>) -> String {
    String::from_utf8(bytes.unwrap()).unwrap()
}
