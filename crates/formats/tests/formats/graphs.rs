//! Edge lists as tools write them, and the objectives of a graph.

use crate::{option, parse, parse_as, table, values};

#[test]
fn one_path_is_read_from_every_tools_edge_list() {
    let cases: [(&str, &[&str]); 12] = [
        ("0 1 {'weight': 2}\n1 2 {}\n", &[]),
        ("# Nodes: 3\n#source target weight\n0.0e+00 1.0e+00 2\n#0 2 9\n1 2 1\n", &[]),
        ("\"\",\"from\",\"to\",\"w\"\n\"1\",0,1,2\n\"2\",1,2,1\n", &[]),
        ("sep=;\nWeight;;Target;Source;Type\n2;;1;0;Undirected\n1;;2;1;Undirected\n", &[]),
        ("\"0\",\"1\",\"2\"\n\"1\",\"2\",\"1\"\n", &[]),
        ("a b\n0 1\n0 1\n1 2\n", &[]),
        (
            "49999999 60000000 2\n60000000 123456789012345678901 1\n",
            &["49999999", "60000000", "123456789012345678901"],
        ),
        ("ann bo {'color': 'r, b', 'weight': np.float64(2.0)}\nbo 7 {}\n", &["ann", "bo", "7"]),
        ("(0, 0) (0, 1) {'weight': 2}\n(0, 1) (1, 1) {}\n", &["(0, 0)", "(0, 1)", "(1, 1)"]),
        (
            "from,to,weight\nNew York,\"Paris, TX\",2\n\"Paris, TX\",\"#1\",1\n",
            &["New York", "Paris, TX", "#1"],
        ),
        ("ann\tbo b\nann\tbo b\nbo b\tcy\n", &["ann", "bo b", "cy"]),
        ("007 7 2\n7 x 1\n", &["007", "7", "x"]),
    ];
    for (text, names) in cases {
        let parsed = parse("a.edgelist", text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(table(&parsed), "max 0 2 3 1 1 3 2 0", "{text}");
        assert_eq!(parsed.legend.variables.names().unwrap_or_default(), names);
    }
}

#[test]
fn the_two_directions_may_differ_by_rounding_and_by_no_more() {
    let matrix = |a, b| format!("%%MatrixMarket matrix array real general\n2 2\n0\n{a}\n{b}\n0\n");
    assert_eq!(
        values("a", matrix("0.30000000000000004", "0.3")),
        "max 0 0.30000000000000002 0.30000000000000002 0"
    );
    assert_eq!(values("a", matrix("0.30000001", "0.30000003")), "max 0 0.30000002 0.30000002 0");
    for (a, b) in [("0.3", "0.3001"), ("100000000", "100000001"), ("1e-50", "1e-20")] {
        assert!(parse("a", matrix(a, b)).unwrap_err().to_string().contains("symmetric"));
    }
}

#[test]
fn each_objective_has_its_values() {
    let path = "p edge 3 2\nn 2 5\ne 1 2 4\ne 3 2 1\n";
    let cases = [
        ("cut", "max 0 4 5 1 1 5 4 0"),
        ("independent-set", "max 0 1 5 - 1 2 - -"),
        ("clique", "max 0 1 5 6 1 - 6 -"),
        ("bisection", "min - 4 5 1 1 5 4 -"),
    ];
    for (objective, expected) in cases {
        assert_eq!(table(&parse_as("a", path, option(&format!("objective={objective}"))).unwrap()), expected);
    }
    let set = parse_as("a", "1 2 1\n2 4 1\n", option("objective=independent-set")).unwrap();
    assert_eq!(table(&set), "max 0 1 1 - 1 2 - -");
    assert_eq!(set.legend.broken(&set.problem, &[false, true, true]).unwrap().to_string(), "the edge 2 4");
    assert!(
        parse_as("a", "p edge 99999 0\n", option("objective=clique"))
            .unwrap_err()
            .to_string()
            .contains("limit")
    );
    assert!(
        parse_as("a", "p cnf 1 0\n", option("objective=clique"))
            .unwrap_err()
            .to_string()
            .contains("for graphs")
    );
}
