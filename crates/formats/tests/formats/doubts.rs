//! A file that could be read in two ways is refused, and each option that the message names gives one of them.

use crate::{option, parse, parse_as, table};

const DIAGONAL: &str = "2 2\n1 1 -3\n1 2 1\n";
const MATRIX: &str = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 -3\n2 1 1\n";
const TIMES: &str = "0 1 1082040961\n1 2 1082155839\n";

#[test]
fn each_doubt_is_refused_with_the_options_that_settle_it() {
    let cases = [
        ("a.txt", DIAGONAL, 2, r#"format="biqmac""#, "min 0 -3 0 -1"),
        ("a.txt", DIAGONAL, 2, r#"format="orlib""#, "max 0 -3 0 -1"),
        ("a.txt", DIAGONAL, 2, r#"format="gset""#, "max 0 1 1 0"),
        ("a.txt", "# offset=4\n2 1\n1 2 1\n", 2, r#"format="biqmac""#, "min 4 4 4 6"),
        ("a.mtx", MATRIX, 3, r#"format="mtx-qubo""#, "min 0 -3 0 -1"),
        ("a.mtx", MATRIX, 3, r#"format="mtx""#, "max 0 1 1 0"),
        ("a.wcnf", "h 1 2 0\n5 -1\n-2 0\n", 2, r#"assume="wrapped""#, "min - 0 0 5"),
        ("a", "1 2 0\n-1 2 0\n", 2, r#"format="wcnf""#, "min 0 0 0 0"),
        ("a.qubo", "p qubo 0 2 0 2\n0 1 -3\n1 0 -3\n", 3, r#"assume="repeats""#, "min 0 0 0 -6"),
        ("a.coo", "# my offset = 3\n0 0 1\n", 1, r#"assume="comments""#, "min 0 1"),
        ("a.coo", "0 0 1\n#N/A 0 5\n", 2, r#"assume="comments""#, "min 0 1"),
        ("a.edges", "source,target,weight\n0,1,2\n#N/A,1,50\n", 3, r#"assume="comments""#, "max 0 2 2 0"),
        ("a.edges", "#rust ann\nann bo\nbo ann\n", 1, r#"assume="comments""#, "max 0 1 1 0"),
        ("a.edges", TIMES, 1, r#"assume="unweighted""#, "max 0 1 2 1 1 2 1 0"),
        ("a.edges", "0 1 1082040961\n", 1, r#"assume="weighted""#, "max 0 1082040961 1082040961 0"),
        ("a.edges", "from,to,year\n0,1,1999\n", 1, r#"assume="unweighted""#, "max 0 1 1 0"),
        ("a.edges", "0 1 3 1082040961\n", 1, r#"assume="weighted""#, "max 0 3 3 0"),
        ("a.edges", "gene partner\nann bo\n", 1, r#"assume="titles""#, "max 0 1 1 0"),
        ("a.edges", "0 1\nNA 1\n", 2, r#"assume="names""#, "max 0 1 2 1 1 2 1 0"),
    ];
    for (name, text, line, settling, expected) in cases {
        let message = parse(name, text).expect_err(text).to_string();
        assert!(message.starts_with(&format!("{name}:{line}: ")) && message.contains(settling), "{message}");
        assert_eq!(table(&parse_as(name, text, option(settling)).unwrap()), expected, "{text}");
    }
}

#[test]
fn each_problem_of_an_orlib_file_can_be_chosen() {
    let text = "3\n1 1\n1 1 4\n2 2\n1 1 5\n1 2 1\n1 1\n1 1 6\n";
    assert!(parse("a.orlib", text).unwrap_err().to_string().contains("instance=N"));
    let chosen = |number| {
        parse_as("a.orlib", text, option(&format!("instance={number}"))).map(|parsed| table(&parsed))
    };
    assert_eq!([1, 2, 3].map(|number| chosen(number).unwrap()), ["max 0 4", "max 0 5 0 7", "max 0 6"]);
    assert!(chosen(0).is_err() && chosen(4).is_err());
}
