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
        "min 10 7 10 9",
        "min -1.5 1.5 0.5 -0.5",
        "min 5 0 2 -",
        "min 0 0 1 2",
        "max 0 2 3 1 1 3 2 0",
        "max 4 7 4 -",
        "max 4 7 4 -",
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
            text.replace(' ', if name == "b.edgelist" { "  " } else { "\t " }),
            text.trim_end().into(),
            // Python's keys have a case, and a tab ends a name that has spaces.
            if name == "b.edgelist" { text.into() } else { text.to_uppercase() },
            format!("\u{feff}{text}"),
        ];
        for bytes in respelled.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(values(&name.to_uppercase(), &bytes), values(name, text), "{}", bytes.escape_ascii());
        }
    }
}

#[test]
fn headers_tell_the_format_without_an_extension() {
    for (name, text) in
        SAMPLES.into_iter().filter(|(name, _)| !["a.sparse", "a.edges", "a.ising"].contains(name))
    {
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
fn what_common_tools_write_is_read() {
    let cases = [
        ("a.opb", "min: +1*x1 +2 * x1*x2 ;\n+1*x1 +1*x2 >= 1;", "min - 1 0 3"),
        ("a.opb", "min: 1 b 2 a[1] ;\n1 b -~a[1] >= 0;", "min - 1 2 3"),
        ("a.opb", "* #variable= 2 #constraint= 1\nmin: 4 x1 +1 x0 ;\n1 x0 +1 x1 >= 1 ;", "min - 1 4 5"),
        ("a.opb", "min: 1 x1 +2 x2\n+1 x1 +1 x2 >= 1\n+1 ~x1 >= 1\n", "min - - 2 -"),
        ("a.wcnf", "2 1 0\n3 2 0\nh 1 2 <= 1\n", "min 5 3 2 -"),
        ("a", "p wcnf+ 2 2 9\n3 2 0\n9 w 1*1 2*2 <= 1\n", "min 3 3 - -"),
        ("standard input", "c soft first\n5 -1 0\nh 1 2 0\n", "min - 5 0 5"),
        ("a", "# vartype=SPIN, offset=17\n0 0 1\n", "min 16 18"),
        ("a.coo", "# vartype=SPIN\n# index offset = 1\n0 0 1\n", "min -1 1"),
        ("a.coo", "# energy offset: 3\n0 0 1\n123456789012 123456789012 2\n", "min 3 4 5 6"),
        (
            "a.ising",
            "49999999 49999999 1\n70000000 70000000 4\n49999998 49999998 0\n",
            "min -5 -5 -3 -3 3 3 5 5",
        ),
        ("a.sparse", "# ObjectiveOffset 10\n1 1\n1 1 -3\n", "min 10 7"),
        ("a.qs", "# offset = 5 in the model\n# ObjectiveOffset 1\n1 1\n1 1 -3\n", "min 1 -2"),
        ("a", "c offset=2\np qubo 0 1 1 0\n0 0 1\n", "min 2 3"),
        ("a.qpbo", "2 -2\n1 1 1\n1 2 3\n", "max 0 1 0 7"),
        ("a.qpbo", "-2 2\n1 1 1\n1 2 3\n", "min 7 -5 -5 7"),
        ("a", "\"2\",\"1\"\n\"1\",\"2\",\"1.5\"\n", "max 0 1.5 1.5 0"),
    ];
    for (name, text, expected) in cases {
        assert_eq!(values(name, text), expected, "{text}");
    }
}

#[test]
fn a_cost_that_reaches_wbos_top_is_no_solution() {
    let parsed = parse("a.wbo", "soft: 5;\n[2] 1 x1 >= 1;\n[3] 1 x2 = 1;\n[5] 1 ~x1 +1 ~x2 >= 1;\n").unwrap();
    let (problem, variables) = (&parsed.problem, &parsed.legend.variables);
    let cost = |values: [f64; 2]| problem.cost(&variables.encode(problem, &values).unwrap().assignment);
    assert_eq!([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(cost), [None, Some(3), Some(2), None]);
    assert!(crate::assignments(&parsed).filter_map(|bits| problem.cost(&bits)).all(|cost| cost < 5));
    assert_eq!((variables.count(problem), parsed.legend.constraint_count(problem)), (2, 3));
}

#[test]
fn constraints_are_known_by_their_first_lines() {
    let parsed = parse("a.wcnf", "p wcnf 2 4 9\n1 1 0\nc\n2 2\n0 3 -1 0\n9 1 2 0\n").unwrap();
    let (legend, problem) = (&parsed.legend, &parsed.problem);
    let lines = |bits: [bool; 2]| {
        Vec::from_iter(legend.violated(problem, &bits).iter().map(|each| each.line.unwrap()))
    };
    assert_eq!((lines([false; 2]), lines([true; 2])), (vec![2, 4], vec![5]));
    assert_eq!(legend.broken(problem, &[false; 2]).unwrap().to_string(), "line 6");
    let parsed = parse(SAMPLES[3].0, SAMPLES[3].1).unwrap();
    assert_eq!(parsed.legend.constraint_count(&parsed.problem), 2);
}

#[test]
fn orlib_maximises_the_same_matrix() {
    let input = Input::new("a", &b"1\n2 2\n1 2 3\n2 2 -5\n"[..]).unwrap();
    assert_eq!(table(&read(input, Some(Format::OrLib)).unwrap()), "max 0 0 -5 1");
}

#[test]
fn each_assumption_is_noted() {
    let cases = [
        ("a", "2 1\n1 2 1\n", "format=\"biqmac\"", "max 0 1 1 0"),
        ("a.gset", "2 2\n1 2 1\n2 1 1\n", "count twice", "max 0 2 2 0"),
        ("a.sparse", "1 1\n1 1 4\n", "format=\"orlib\"", "min 0 4"),
        ("a.col", "p edge 2 2\ne 1 2\ne 1 2\n", "add up", "max 0 2 2 0"),
        ("a.edgelist", "1 2\n", "vertex 0", "max 0 0 1 1 1 1 0 0"),
        ("a.wcnf", "", "no constraints", "min 0"),
        ("a.coo", "0 0 2\n", "format=\"ising\"", "min 0 2"),
        ("a.clq", "p edge 2 1\ne 1 2\n", "objective=\"clique\"", "max 0 1 1 0"),
        (
            "a.opb",
            "* Obj. scale : -0.1\n* Obj. offset : -100\nmin: -20 x1;",
            "-0.1 and offset of -100",
            "min 0 -20",
        ),
        ("a.gset", "2 2\n1 1 5\n1 2 1\n", "diagonal", "max 0 1 1 0"),
        ("a.edges", "Zoe\u{308} zo\u{eb}. 1\n", "different vertices", "max 0 1 1 0"),
        ("a.opb", "* offset = 7\nmin: 2 x1;", "offset of 7", "min 0 2"),
        ("a", "5 -1 0\n", "read as wcnf", "min 0 5"),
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
