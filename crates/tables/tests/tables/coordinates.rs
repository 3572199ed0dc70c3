//! tns and mtx.

use squarecert_tables::ReadOptions;

use crate::{answer, assert_refused, fill, plain, read, text};

#[test]
fn any_spelling_of_a_tns_file_gives_the_same_entries() {
    for contents in [
        "1 2 0.5\n2 1 -3\n",
        "\u{feff}# title\r\n\r\n 1\t2   .5 # note\r\n2 1 -3e0",
        "1,2,0.5\n2, 1, -3\n",
        "1;2;0.5\n2;1;−3\n",
        "1.0e+00 2.0e+00 5e-1\n2.0 1.0 -3\n2 2 NaN\n",
    ] {
        let table = plain("a.tns", contents);
        assert_eq!(
            (table.schema.shape(), table.indices, table.values),
            (vec![2, 2], vec![0, 1, 1, 0], vec![0.5, -3.0])
        );
    }
}

#[test]
fn a_faulty_tns_file_names_the_line() {
    assert_refused("a.tns", "1 1 1\n\n1 2 x\n", "a.tns:3: `x` is not a number");
    assert_refused("a.tns", "1 1 0,5\n", "a.tns:1: `0,5` is not a number with a decimal point");
    assert_refused("a.tns", "1 1 1\n1 1 1 1\n", "a.tns:2: expected 2 indices");
    assert_refused("a.tns", "1 -1 1\n", "a.tns:1: `-1` is not an index");
    assert_refused("a.tns", "1 99999999999 1\n", "is not an index");
    assert_refused("a.tns", "1 1 inf\n", "a.tns:1: the value is infinite");
    assert_refused("a.tns", "# nothing\n", "no observed entries");
}

#[test]
fn a_header_gives_the_shape() {
    for header in ["sptensor\n3\n2 3 4\n1\n", "3\n2 3 4\n", "# extended FROSTT format\n3 1\n2 3 4\n"] {
        let table = plain("a.tns", format!("{header}1 2 1 7\n"));
        assert_eq!((table.schema.shape(), table.indices), (vec![2, 3, 4], vec![0, 1, 0]), "{header}");
    }
    assert_refused("a.tns", "2 2\n2 3\n1 1 7\n", "promises 2 entries");
    assert_refused("a.tns", "2\n2 3\n3 1 7\n", "a.tns:3: an index is past the size");
}

#[test]
fn index_zero_shifts_nothing_and_is_mentioned() {
    let table = plain("a.tns", "1 0 5\n2 1 7\n2 1 8\n");
    assert!(table.notes[0].contains("index 0 occurs in column 2"));
    assert_eq!(text(answer(&table, "q.tns", "2 0\n1 1\n3 1\n", false)), "2 0 910.5\n1 1 901.5\n3 1 991.5\n");
    assert_eq!(text(fill(table, "b.tns", false)), "1 0 5\n1 1 901.5\n2 0 910.5\n2 1 7\n2 1 8\n");
}

#[test]
fn a_symmetric_tensor_shares_its_indices() {
    let table = read("a.tns", "0 2 5\n", &ReadOptions { symmetric: true, ..ReadOptions::default() }).unwrap();
    assert_eq!((table.schema.shape(), table.indices), (vec![3, 3], vec![0, 2]));
}

#[test]
fn a_dense_copy_that_cannot_fit_is_refused() {
    let error = fill(plain("a.tns", "100000 100000 100000 1\n"), "b.tns", false).unwrap_err();
    assert!(error.contains("100000 × 100000 × 100000") && error.contains("--predict"), "{error}");
}

#[test]
fn matrix_market_keeps_its_symmetry_and_its_banner() {
    let table = plain("-", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 0\n");
    let banner = "%%MatrixMarket matrix coordinate real general\n";
    let queries = "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n2 2\n";
    assert_eq!(text(answer(&table, "q.mtx", queries, false)), format!("{banner}2 2 1\n2 2 911.5\n"));
    assert!(answer(&table, "q.tns", "0 1\n", false).unwrap_err().contains("q.tns:1: found index 0"));
    assert_eq!(
        text(fill(table, "b.mtx", false)),
        format!("{banner}2 2 4\n1 1 4\n1 2 901.5\n2 1 0\n2 2 911.5\n")
    );
    let skew = plain("a.mtx", "%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 3\n");
    assert_eq!((skew.indices, skew.values), (vec![1, 0, 0, 1, 0, 0, 1, 1], vec![3.0, -3.0, 0.0, 0.0]));
    assert_refused("a.mtx", queries, "no values");
}
