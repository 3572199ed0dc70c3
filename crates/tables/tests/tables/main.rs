//! Tables read, filled and queried, with a predictor whose answers spell out the indices that it was asked.

mod arrays;
mod coordinates;
mod spreadsheets;

use std::io::Cursor;
use std::path::Path;

use squarecert_formats::Input;
use squarecert_tables::{Filler, Queries, ReadOptions, Table, UNSEEN};

fn input(name: &str, contents: impl AsRef<[u8]>) -> Input {
    Input::new(name, Cursor::new(contents.as_ref().to_vec())).unwrap()
}

fn read(name: &str, contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, String> {
    Table::read(input(name, contents), options).map_err(|error| error.to_string())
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
fn predictions(order: usize, tuples: &[u32]) -> Vec<[f64; 3]> {
    let digit = |index: u32| if index == UNSEEN { 9.0 } else { f64::from(index) };
    let value = |tuple: &[u32]| tuple.iter().fold(9.0, |digits, &index| 10.0 * digits + digit(index)) + 0.5;
    tuples.chunks(order).map(value).map(|value| [value, value - 1.0, value + 1.0]).collect()
}

fn fill(mut table: Table, output: &str, intervals: bool) -> Result<Vec<u8>, String> {
    let (order, mut out) = (table.schema.shape().len(), vec![]);
    let filler = Filler::new(&mut table, Path::new(output), intervals, &mut vec![])
        .map_err(|error| error.to_string())?;
    filler.write(&|tuples| predictions(order, tuples), &mut out).unwrap();
    Ok(out)
}

fn answer(table: &Table, name: &str, queries: impl AsRef<[u8]>, intervals: bool) -> Result<Vec<u8>, String> {
    let queries =
        Queries::read(input(name, queries), &table.schema, &mut vec![]).map_err(|error| error.to_string())?;
    let mut out = vec![];
    queries.write(&predictions(table.schema.shape().len(), &queries.indices), intervals, &mut out).unwrap();
    Ok(out)
}

fn text(bytes: Result<Vec<u8>, String>) -> String {
    String::from_utf8(bytes.unwrap()).unwrap()
}
