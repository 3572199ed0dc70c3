//! Each reader against values worked out by hand, its refusals, and the file handling.

mod assignments;
mod complaints;
mod doubts;
mod files;
mod fuzz;
mod graphs;
mod objectives;
mod programs;
mod refusals;

use std::io::Cursor;

use squarecert_formats::{FileError, Input, Parsed, Reading};

/// One valid file of each format, named so that the format is detected.
const SAMPLES: [(&str, &str); 19] = [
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
    ("b.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n0\n3\n0\n"),
    ("a.sparse", "2 3\n1 1 -1\n1 2 3\n2 2 -5\n"),
    ("a.qubo", "p qubo 0 2 2 1\n0 0 -1\n1 1 -5\n0 1 3\n"),
    ("a.coo", "# vartype=SPIN\n# offset=10\n0 0 -1\n0 1 0.5\n"),
    ("a.edges", "# comment\nsource,target,weight\n0,1,2\n1,0,2\n2,1,0.5\n,,\n"),
    ("a.qs", "# ObjectiveOffset 10\n2 2\n1 1 -3\n1 2 1\n"),
    ("a.ising", "2 2\n7 7 0.5\n7 30 -1\n"),
    ("a.wbo", "soft: 9 ;\n[2] 1 x1 >= 1 ;\n[3] 1 x1 +1 x2 = 1 ;\n1 ~x1 +1 ~x2 >= 1 ;\n"),
    ("b.cnf", "p cnf+ 2 2\n1 2 <= 1\nw 2*1 3*-2 >= 3\n"),
    ("b.edgelist", "ann bo {'weight': 2}\nbo (0, 1) {}\n"),
    (
        "a.lp",
        "\\ note\nMaximize\n obj: 3 n - b + [ 2 n * b ] / 2 + 1\nSubject To\n cap: n + 2 b + s = 3\n\
         Bounds\n 1 <= n <= 2\nGenerals\n n\nBinaries\n b\nEnd\n",
    ),
    (
        "a.mps",
        "NAME m\nOBJSENSE\n MAX\nROWS\n N obj\n L cap\nCOLUMNS\n M 'MARKER' 'INTORG'\n n obj 3 cap 1\n\
         b obj -1 cap 2\n M 'MARKER' 'INTEND'\nRHS\n R cap 3 obj -1\nRANGES\n R cap 9\n\
         BOUNDS\n LO B n 1\n UP B n 2\n BV B b\nQUADOBJ\n n b 1\nENDATA\n",
    ),
];

fn parse(name: &str, bytes: impl AsRef<[u8]>) -> Result<Parsed, FileError> {
    parse_as(name, bytes, Reading::default())
}

fn parse_as(name: &str, bytes: impl AsRef<[u8]>, reading: Reading) -> Result<Parsed, FileError> {
    squarecert_formats::read(input(name, bytes), reading)
}

fn input(name: &str, bytes: impl AsRef<[u8]>) -> Input {
    Input::new(name, Cursor::new(bytes.as_ref().to_vec())).unwrap()
}

/// The reading that one option asks for, spelled as in a message: `format="qs"` or `instance=2`.
fn option(text: &str) -> Reading {
    let (name, value) = text.split_once('=').unwrap();
    let (value, default) = (value.trim_matches('"'), Reading::default());
    match name {
        "format" => Reading { format: value.parse().ok(), ..default },
        "objective" => Reading { objective: value.parse().ok(), ..default },
        "assume" => Reading { assume: vec![value.parse().unwrap()], ..default },
        _ => Reading { instance: value.parse().ok(), ..default },
    }
}

/// Every assignment of the problem's bits, the first being the lowest bit of a counter.
fn assignments(parsed: &Parsed) -> impl Iterator<Item = Vec<bool>> {
    let count = parsed.problem.variables();
    (0..1 << count).map(move |bits| (0..count).map(|variable| bits >> variable & 1 == 1).collect())
}

/// The objective at each assignment, the first variable being the lowest bit; `-` where infeasible.
fn table(parsed: &Parsed) -> String {
    let problem = &parsed.problem;
    let values = assignments(parsed).map(|assignment| {
        problem.cost(&assignment).map_or("-".into(), |cost| problem.value(cost).to_string())
    });
    format!("{} {}", problem.sense().name(), values.collect::<Vec<_>>().join(" "))
}

fn values(name: &str, text: impl AsRef<[u8]>) -> String {
    table(&parse(name, text).unwrap())
}
