//! Each reader against values worked out by hand, its refusals, and the file handling.

mod complaints;
mod files;
mod fuzz;
mod objectives;
mod refusals;

use std::io::Cursor;

use squarecert_formats::{FileError, Input, Parsed};

/// One valid file of each format, named so that the format is detected.
const SAMPLES: [(&str, &str); 12] = [
    ("a.cnf", "c types\np cnf 3 5\n1 -2 0\nx1 3 0\nn 1 2 3 0\nd -1 1 2 3 0\nt 0100 1 2 0\n"),
    ("a.wcnf", "p wcnf 3 3 10\n10 1 2 0\n4 -1 0\n3 x 2 3 0\n"),
    ("b.wcnf", "h 1 2 0\n4 -1 0\n3 x 2 3 0\n"),
    (
        "a.opb",
        "* #variable= 3 #constraint= 2\nmin: 2 x1 ~x2 -3 x3 ;\n1 x1 +2 x2 x3 >= 1;\n-1 x1 +1 x3 = 0 ;\n",
    ),
    ("a.txt", "3 3\n1 2 1.5\n2 3 -2\n1 3 1e-3\n"),
    ("a.col", "p edge 3 3\ne 1 2\ne 2 1\ne 2 3\n"),
    ("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n% comment\n3 3 2\n2 1 1.5\n3 2 -2\n"),
    ("b.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n7\n3\n9\n"),
    ("a.sparse", "2 3\n1 1 -1\n1 2 3\n2 2 -5\n"),
    ("a.qubo", "p qubo 0 2 2 1\n0 0 -1\n1 1 -5\n0 1 3\n"),
    ("a.coo", "# vartype=SPIN\n# offset=10\n0 0 -1\n0 1 0.5\n"),
    ("a.edges", "# comment\nsource,target,weight\n0,1,2\n1,0,2\n2,1,0.5\n,,\n"),
];

fn parse(name: &str, bytes: impl AsRef<[u8]>) -> Result<Parsed, FileError> {
    squarecert_formats::read(Input::new(name, Cursor::new(bytes.as_ref().to_vec()))?, None)
}

/// The objective at each assignment, the first variable being the lowest bit; `-` where infeasible.
fn table(parsed: &Parsed) -> String {
    let problem = &parsed.problem;
    let values = (0..1 << problem.variables()).map(|bits| {
        let assignment: Vec<bool> =
            (0..problem.variables()).map(|variable| bits >> variable & 1 == 1).collect();
        problem.cost(&assignment).map_or("-".into(), |cost| problem.value(cost).to_string())
    });
    format!("{} {}", problem.sense().name(), values.collect::<Vec<_>>().join(" "))
}

fn values(name: &str, text: impl AsRef<[u8]>) -> String {
    table(&parse(name, text).unwrap())
}
