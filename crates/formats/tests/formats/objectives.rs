use squarecert_formats::{Format, Input, read, write_cnf, write_gset, write_wcnf};
use squarecert_model::random::{Family, Recipe};

use crate::{SAMPLES, parse, table, values};

#[test]
fn each_sample_has_its_objective() {
    let expected = [
        "min 3 0 3 2 1 2 3 4",
        "min - 7 0 4 - 4 3 7",
        "min - 7 0 4 - 4 3 7",
        "min - - - - - -1 - -3",
        "max 0 1.501 -0.5 -1.999 -1.999 -0.5 1.501 0",
        "max 0 1 2 1 1 2 1 0",
        "max 0 1.5 -0.5 -2 -2 -0.5 1.5 0",
        "max 0 3 3 0",
        "min 0 -1 -5 0",
        "min 0 -1 -5 -3",
        "min 11.5 8.5 10.5 9.5",
        "max 0 2 2.5 0.5 0.5 2.5 2 0",
    ];
    for ((name, text), expected) in SAMPLES.into_iter().zip(expected) {
        assert_eq!(values(name, text), expected, "{name}");
    }
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    for (name, text) in SAMPLES {
        let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let respelled = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \n\n \t\n  "),
            text.replace(' ', "\t "),
            text.trim_end().into(),
            text.to_uppercase(),
            format!("\u{feff}{text}"),
        ];
        for bytes in respelled.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(values(&name.to_uppercase(), &bytes), values(name, text), "{}", bytes.escape_ascii());
        }
    }
}

#[test]
fn headers_tell_the_format_without_an_extension() {
    for (name, text) in SAMPLES.into_iter().filter(|(name, _)| !["a.sparse", "a.edges"].contains(name)) {
        assert_eq!(values("standard input", text), values(name, text), "{name}");
    }
    assert_eq!(values("a.cnf", "c mislabelled\np wcnf 1 1\n5 1 0\n"), "min 5 0");
}

#[test]
fn clauses_may_wrap_or_share_a_line() {
    assert_eq!(values("a.cnf", "p cnf 2 3\n1\nc inside\n2 0 -1 0 x\n2 0 c after\n"), "min 2 2 0 1");
}

#[test]
fn spreadsheet_and_numpy_spellings_of_a_graph_are_read() {
    for text in ["2,1,\n1,2,3\n", "2;1\n1;2;3\n", "2 1\n1.0e+00 2.0e+00 3.0e+00\n"] {
        assert_eq!(values("graph", text), "max 0 3 3 0");
    }
}

#[test]
fn the_largest_weights_stay_exact() {
    let text = "9223372036854775807 1 0\n9223372036854775806 1 0\n";
    assert_eq!(values("a.wcnf", text), "min 18446744073709551613 0");
    assert_eq!(values("a.wcnf", "p wcnf 1 1 18446744073709551615\n18446744073709551615 1 0\n"), "min - 0");
    assert_eq!(values("a.opb", "12345678901234567891 x1 -12345678901234567890 x2 = 1;"), "min - - - 0");
}

#[test]
fn other_tools_spellings_of_opb_are_read() {
    assert_eq!(values("a.opb", "max:x1 + 2.5 x2 - 1;\n0.5 x1\n+ 0.25 x2<=0.5;"), "max -1 0 1.5 -");
}

#[test]
fn orlib_maximises_the_same_matrix() {
    let input = Input::new("a", &b"1\n2 2\n1 2 3\n2 2 -5\n"[..]).unwrap();
    assert_eq!(table(&read(input, Some(Format::OrLib)).unwrap()), "max 0 0 -5 1");
}

#[test]
fn each_assumption_is_noted() {
    let cases = [
        ("a", "2 1\n1 2 1\n", "--format biqmac", "max 0 1 1 0"),
        ("a.gset", "2 2\n1 2 1\n2 1 1\n", "count twice", "max 0 2 2 0"),
        ("a.sparse", "1 1\n1 1 4\n", "--format orlib", "min 0 4"),
        ("a.col", "p edge 2 2\ne 1 2\ne 1 2\n", "add up", "max 0 2 2 0"),
        ("a.edgelist", "1 2\n", "vertex 0", "max 0 0 1 1 1 1 0 0"),
        ("a.wcnf", "", "no constraints", "min 0"),
        ("a.coo", "0 0 2\n", "vartype=SPIN", "min 0 2"),
    ];
    for (name, text, note, expected) in cases {
        let parsed = parse(name, text).unwrap();
        assert!(parsed.notes.concat().contains(note), "{:?}", parsed.notes);
        assert_eq!(table(&parsed), expected);
    }
    assert!(parse(SAMPLES[0].0, SAMPLES[0].1).unwrap().notes.is_empty());
}

#[test]
fn written_problems_read_back() {
    let comments = ["two\np cnf 1 1".to_owned()];
    for (name, text) in &SAMPLES[..3] {
        let (problem, mut bytes) = (parse(name, text).unwrap().problem, vec![]);
        let write = if name.ends_with("wcnf") { write_wcnf } else { write_cnf };
        write(&problem, &comments, &mut bytes).unwrap();
        assert_eq!(parse(name, bytes).unwrap().problem, problem);
    }
    let (graph, mut bytes) = (Recipe::new(Family::Cut, 2, 5, 20).generate().unwrap().problem, vec![]);
    write_gset(&graph, &mut bytes).unwrap();
    let (cut, sides) = (parse("a", bytes).unwrap().problem, [true, false, false, true, false]);
    assert_eq!(cut.value(cut.cost(&sides).unwrap()), (20 - graph.cost(&sides).unwrap()).into());
}
