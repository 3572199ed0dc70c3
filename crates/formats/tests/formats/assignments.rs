//! Assignments as solvers, samplers and people write them.

use rand::{Rng, SeedableRng};
use squarecert_formats::read_assignments;

use crate::{input, parse};

const FORMULA: (&str, &str) = ("a.cnf", "p cnf 3 1\n1 2 3 0\n");
const PROGRAM: (&str, &str) =
    ("a.lp", "min\n x(1,2) + c + 2 s\nst\n c + s >= 2\nbounds\n c <= 5\ngeneral\n c\nbinary\n x(1,2)\nend\n");

/// Each assignment's values, or the error.
fn read((name, problem): (&str, &str), text: impl AsRef<[u8]>) -> String {
    let parsed = parse(name, problem).unwrap();
    let (problem, variables) = (&parsed.problem, &parsed.legend.variables);
    let samples = match read_assignments(input("s", text), problem, variables) {
        Ok(samples) => samples,
        Err(error) => return error.to_string(),
    };
    let shown = samples.into_iter().map(|sample| {
        sample.map_or_else(
            |reason| reason,
            |sample| {
                let values = (0..variables.count(problem))
                    .map(|each| variables.value(each, &sample.assignment).to_string());
                String::from_iter(
                    values.chain((sample.surplus != 0.0).then(|| format!("+{}", sample.surplus))),
                )
            },
        )
    });
    Vec::from_iter(shown).join(" ")
}

const TWO_SAMPLES: [&str; 17] = [
    "101\n010\n",
    "10\n1\n010",
    "1\n0\n1\n0\n1\n0\n",
    "# reads\n1, 0, 1\r\n0;1;0;\r\n",
    "[[1, -1, 1], [-1, +1, -1]]",
    "[[ 1.  0.  1.]\n [ 0.  1.  0.]]",
    "(True, False, True)\n(False, True, False)",
    "+-+\n-+-\n",
    "c solver\no 7\nv 101\no 3\ns OPTIMUM FOUND\nv 010\n",
    "s SATISFIABLE\nv 1 -2\nv 3 0\nv -1 2 -3\nv 0\n",
    "s SATISFIABLE\nv x1 -x2 x3\nv -x1 x2 ~x3\n",
    "SAT\n1 -2 3 0\n-1 2 -3 0\n",
    "x3 1\nx1 = 1\nx2: 0\nx1 0\nx2 1\nx3 0\n",
    "1 1\n2 -1\n3 1\n1 -1\n2 1\n3 -1\n",
    "variable,value\n1,1\n2,0\n3,1\n1,0\n2,1\n3,0\n",
    ",3,2,1,energy\n0,1,0,1,-4.5\n1,0,1,0,\n",
    "x1 x2 x3\n1 0 1\n0 1 0\n",
];

#[test]
fn every_form_gives_the_same_assignments() {
    for text in TWO_SAMPLES {
        assert_eq!(read(FORMULA, text), "101 010", "{text}");
    }
}

#[test]
fn a_programs_solution_has_names_integers_and_slacks() {
    let cases = [
        ("# Objective value = 4\nx(1,2) 1\nc 3\ns 0\n", "130"),
        ("solution status: optimal\nobjective value: 3\nc   0.9999999 \t(obj:1)\n", "011"),
        ("=obj= 3\nc 2\n=obj= 4\nx(1,2) 1\n", "020 102"),
        ("Model status\nOptimal\n# Columns 3\nx(1,2) 0\nc 2\ns 0\n# Rows 1\nr0 2\n", "020"),
        ("s SATISFIABLE\nv x(1,2)=1 c=4 s=0\n", "140"),
        ("objective value: 4\n", "002"),
        ("C;S;\"X(1,2)\";\n2;0;1;\n", "120"),
        ("1 5 0\n0 1 1\n", "150 011"),
        ("c 2\ns 1.5\n", "020+3"),
        ("c 1\ns 0.5\n", "`s` is 0.5, which its bounds or its constraint forbid"),
        ("c 6\n", "`c` is 6, and can only be from 0 to 5"),
    ];
    for (text, expected) in cases {
        assert_eq!(read(PROGRAM, text), expected, "{text}");
    }
}

#[test]
fn each_fault_is_named_with_its_line() {
    let cases = [
        (FORMULA, "", "s:1: the file holds no assignment"),
        (FORMULA, "s UNSATISFIABLE\n", "s:1: the file holds no assignment"),
        (FORMULA, "101\n10\n", "s:2: only 2 of 3"),
        (FORMULA, "10\n101\n1", "s:2: an assignment has more values"),
        (FORMULA, "1 0 -1\n", "s:1: both 0 and -1"),
        (FORMULA, "1 0 0.5\n", "s:1: `3` is 0.5"),
        (FORMULA, "v 1 -3 0\n", "`2` has none"),
        (FORMULA, "v 1 2 4 0\n", "s:1: the literal `4`"),
        (PROGRAM, "c 1\ny 1\n", "s:2: the problem has no variable `y`"),
        (PROGRAM, "c 1.5\n", "s:1: `c` is 1.5, and not a whole number"),
    ];
    for (problem, text, cause) in cases {
        let message = read(problem, text);
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn a_mutated_file_is_assignments_or_a_one_line_error() {
    let rng = &mut rand_chacha::ChaCha8Rng::seed_from_u64(3);
    let fragments = [
        "0",
        "1",
        "-",
        " ",
        "\n",
        "v ",
        "c ",
        "s ",
        "=",
        "]",
        "1e300",
        "é",
        "\0",
        "\"",
        "-9223372036854775807",
    ];
    for text in TWO_SAMPLES.iter().cycle().take(20_000) {
        let mut bytes = text.as_bytes().to_vec();
        (0..rng.random_range(1..4)).for_each(|_| crate::fuzz::mutate(&mut bytes, &fragments, rng));
        assert!(!read(if rng.random() { FORMULA } else { PROGRAM }, bytes).contains(char::is_control));
    }
}
