use crate::parse;

#[test]
fn each_fault_is_named_with_its_line() {
    let cases = [
        ("a.cnf", "", 1, "ends before the header"),
        ("a.cnf", "1 2 0\n", 1, "expected the header"),
        ("a.cnf", "p cnf 1000000000000 1\n", 1, "limit of 50000000"),
        ("a.cnf", "p cnf 2 1\n\n1 3 0\n", 3, "past the header's 2 variables"),
        ("a.cnf", "p cnf 2 1\r\n1 2.5 0\r\n", 2, "`2.5`"),
        ("a.cnf", "p cnf 2 2\n1 2 0\n", 2, "cut short"),
        ("a.cnf", "p cnf 2 1\n1 2 0\n1 0\n", 3, "promises 1 constraints, but the file has 2"),
        ("a.cnf", "p cnf 2 1\n1 2", 2, "no closing 0"),
        ("a.cnf", "p cnf 2 1\nt 010 1 2 0\n", 2, "2^k entries"),
        ("a.cnf", "p cnf 2 1\nt 01 1 2 0\n", 2, "takes 1 literals"),
        ("a.cnf", "p cnf 2 1\n\x1b[0m 0\n", 2, "`\\u{1b}[0m`"),
        ("a.wcnf", "9223372036854775808 1 0\n", 1, "2^63"),
        ("a.wcnf", "h 1 0\n5", 2, "no closing 0"),
        ("a.wcnf", "1 99999999999 0\n", 1, "limit"),
        ("a.opb", "", 1, "ends before"),
        ("a.opb", "min: 1 x1 ;\n1 x1 >= 1\n", 2, "no closing `;`"),
        ("a.opb", "1 x1 >= 1\n1 x2 >= 1 ;\n", 2, "expected `;`"),
        ("a.opb", "1 x1 > 0 ;\n", 1, "`>`"),
        ("a.opb", "1 x1 >= 1 ;\nmin: 1 x1 ;\n", 2, "before the constraints"),
        ("a.opb", "* #variable= 1 #constraint= 2\n1 x1 >= 1 ;\n", 2, "cut short"),
        ("a.opb", "* #variable= 1 #constraint= 1\n1 x2 >= 1 ;\n", 2, "header's 1 variables"),
        ("a", "1 2 3 4\n", 1, "--format"),
        ("a", "1 2 3\n", 1, "--format edgelist"),
        ("a", "1 2\n2 3\n1 3\n", 2, "--format edgelist"),
        ("a", "{\"format\": \"squarecert-proof\"}", 1, "looks like a proof"),
        ("a.csv", "row,column,value\n", 1, "squarecert complete"),
        ("a.edges", "from to\n", 1, "ends before its first edge"),
        ("a.edges", "ann bo\nbo cy\n", 2, "found `bo`"),
        ("a.edges", ",from,to\n0,1,2\n", 2, "2 titles"),
        ("a.edges", "Weight,from,to\n5,1,2\n", 1, "reorder the columns"),
        ("a.coo", "", 1, "ends before"),
        ("a", "2 1\n0 1 1\n", 2, "from 1 to 2"),
        ("a", "2 2\n1 2 1\n1 2", 3, "and a value"),
        ("a", "2 1\n1 2 0,5\n", 2, "with a point"),
        ("a", "2 1\n1 2 nan\n", 2, "not a number"),
        ("a", "2 2\n1 2 1e30\n1 2 1e-30\n", 3, "37 digits"),
        ("a.col", "p edge 2 2\ne 1 2 1\ne 2 1 3\n", 3, "has weight 1, but 2 1 has 3"),
        ("a.mtx", "%%MatrixMarket matrix coordinate complex general\n", 1, "expected `%%MatrixMarket"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 0\n", 2, "square"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 2\n", 3, "cut short"),
        ("a.sparse", "10\n2 1\n", 1, "10 problems"),
        ("a.qubo", "p qubo 0 2 1 1\n0 0 1\n", 2, "1 couplers"),
        ("a.coo", "0 1 1\n# vartype=SPIN\n", 2, "before the first entry"),
        ("a.coo", "# vartype=INTEGER\n", 1, "SPIN or BINARY"),
    ];
    for (name, text, line, cause) in cases {
        let message = parse(name, text).expect_err(text).to_string();
        assert!(message.starts_with(&format!("{name}:{line}: ")) && message.contains(cause), "{message}");
    }
}
