//! npy and mat.

use squarecert_tables::ReadOptions;

use crate::{answer, answer_to, assert_refused, fill, plain, read, text};

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn matrix() -> Vec<u8> {
    npy("<f4", "False", "(2, 3)", [1.0, f32::NAN, 3.0, 4.0, 5.0, -0.5].map(f32::to_le_bytes).as_flattened())
}

#[test]
fn either_byte_order_and_either_layout_is_read() {
    let options = ReadOptions { missing: Some("0".into()), ..ReadOptions::default() };
    let table = read("data", npy(">i2", "True", "(2, 2)", &[0, 1, 255, 254, 0, 0, 1, 0]), &options).unwrap();
    assert_eq!((table.indices, table.values), (vec![0, 0, 1, 0, 1, 1], vec![1.0, -2.0, 256.0]));
}

#[test]
fn a_filled_array_reads_back_in_every_format() {
    for name in ["b.npy", "b.mat", "b.mtx", "b.tns", "b.csv"] {
        let copy = plain(name, fill(plain("a.npy", matrix()), name, false).unwrap());
        let mut cells: Vec<_> = copy.indices.chunks(2).zip(copy.values).collect();
        cells.sort_by_key(|cell| cell.0);
        assert_eq!(
            cells.iter().map(|cell| cell.1).collect::<Vec<_>>(),
            [1.0, 901.5, 3.0, 4.0, 5.0, -0.5],
            "{name}"
        );
    }
}

#[test]
fn array_queries_count_from_zero_and_text_queries_from_one() {
    let table = plain("a.npy", matrix());
    let answered = answer(&table, "q.npy", npy("|u1", "False", "(2, 2)", &[0, 1, 1, 7]), false).unwrap();
    assert_eq!(plain("b.npy", answered).values, [0.0, 1.0, 901.5, 1.0, 7.0, 919.5]);
    assert_eq!(text(answer(&table, "q.txt", "1 2\n", false)), "1 2 901.5\n");
    assert!(answer(&table, "q.txt", "0 1\n", false).unwrap_err().contains("count from 1"));
}

#[test]
fn the_extension_of_an_output_decides_its_format() {
    let (table, queries) = (plain("a.npy", matrix()), npy("|u1", "False", "(1, 2)", &[0, 1]));
    assert_eq!(
        text(answer_to("o.csv", &table, "q.npy", &queries, false)),
        "index1,index2,value\n1,2,901.5\n"
    );
    assert_eq!(
        plain("o.npy", answer_to("o.npy", &table, "q.txt", "1 2\n", false).unwrap()).values,
        [0.0, 1.0, 901.5]
    );
    assert_eq!(plain("o.xlsx", fill(table.clone(), "o.xlsx", false).unwrap()).values[1], 901.5);
    let with_intervals = plain("o.npy", fill(table.clone(), "o.npy", true).unwrap());
    assert_eq!(with_intervals.values[..6], [1.0, 1.0, 1.0, 901.5, 900.5, 902.5]);
    assert!(fill(table, "o.parquet", false).unwrap_err().contains("Parquet is not written"));
    assert_refused("a.npz", "PK", ".npz archive is not read");
    assert_refused("-", "PAR1", "Parquet is not read");
}

#[test]
fn unsuitable_or_damaged_arrays_are_refused() {
    assert_refused("a.npy", npy("<f8", "False", "(99999999999, 99999999999)", &[]), "damaged or cut short");
    assert_refused("a.npy", npy("<c16", "False", "(1, 1)", &[0; 16]), "its type is `<c16`");
    assert_refused("a.npy", npy("|u1", "False", "(2,)", &[0; 2]), "2 or more dimensions");
    assert_refused("a.npy", npy("|u1", "False", &"(".repeat(3000), &[]), "only plain arrays");
    let mat = fill(plain("a.npy", matrix()), "b.mat", false).unwrap();
    assert_refused("a.mat", [&mat[..], &mat[128..]].concat(), "pick one with --value");
    for (name, file) in [("a.npy", matrix()), ("a.mat", mat)] {
        assert!((0..file.len()).all(|length| read(name, &file[..length], &ReadOptions::default()).is_err()));
    }
}

#[test]
fn the_public_data_sets_have_their_documented_sizes() {
    let Some(folder) = std::env::var_os("SQUARECERT_DATA") else {
        return eprintln!("skipped: SQUARECERT_DATA is not set");
    };
    // Cargo runs tests in the crate's folder, and the variable may be relative to the workspace.
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).join("tensor");
    for (name, missing, shape, gaps) in [
        ("hangzhou_metro.mat", Some("0"), &[80, 25, 108][..], 6237),
        ("birmingham_parking.mat", Some("0"), &[30, 77, 18], 6191),
        ("il2_response.csv", None, &[13, 4, 12, 8], 192),
        ("covid19_serology.tns", None, &[438, 6, 11], 0),
        ("splatt_small.tns", None, &[2, 3, 2], 6),
        ("splatt_small4_zeroidx.tns", None, &[2, 2, 3, 3], 28),
    ] {
        let options = ReadOptions { missing: missing.map(Into::into), ..ReadOptions::default() };
        let table = read(name, std::fs::read(folder.join(name)).unwrap(), &options).unwrap();
        assert_eq!(
            (&table.schema.shape()[..], table.values.len() + gaps),
            (shape, shape.iter().product()),
            "{name}"
        );
    }
}
