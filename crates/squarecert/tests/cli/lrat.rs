//! `refute --lrat`, against a strict checker of that format.

use std::collections::{HashMap, HashSet};

use crate::Folder;

/// Panics unless every hint is unit or false, as the format asks, and the empty clause is reached.
fn assert_refutes(formula: &str, lrat: &str) {
    let numbers =
        |text: &str| -> Vec<i64> { text.split_whitespace().map(|word| word.parse().unwrap()).collect() };
    let lines = formula.lines().filter(|line| !line.starts_with(['c', 'p']));
    let mut clauses: HashMap<i64, HashSet<i64>> = (1..)
        .zip(lines.map(|line| numbers(line).into_iter().filter(|&literal| literal != 0).collect()))
        .collect();
    for line in lrat.lines() {
        if let Some((_, deleted)) = line.split_once(" d ") {
            assert!(numbers(deleted).iter().all(|number| *number == 0 || clauses.remove(number).is_some()));
            continue;
        }
        let numbers = numbers(line);
        let [literals, hints, []] = numbers[1..].split(|&number| number == 0).collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let mut falsified: HashSet<i64> = literals.iter().copied().collect();
        for (place, hint) in (1..).zip(hints) {
            let open: Vec<i64> = clauses[hint].difference(&falsified).copied().collect();
            assert_eq!(open.len(), usize::from(place < hints.len()), "{line}");
            assert!(open.iter().all(|unit| falsified.insert(-unit)), "{line}");
        }
        assert!(
            !hints.is_empty() && clauses.insert(numbers[0], literals.iter().copied().collect()).is_none()
        );
        if literals.is_empty() {
            return;
        }
    }
    panic!("the empty clause is missing");
}

#[test]
fn refutations_of_plain_formulas_have_an_lrat_form() {
    let folder = Folder::new();
    let pigeons = (0..6)
        .map(|pigeon| (1..=5).map(|hole| format!("{} ", 5 * pigeon + hole)).collect::<String>() + "0\n");
    let pairs = (1..=30).flat_map(|a| (a + 5..=30).step_by(5).map(move |b| format!("-{a} -{b} 0\n")));
    folder.write("pigeons.cnf", &format!("p cnf 30 81\n{}", pigeons.chain(pairs).collect::<String>()));
    folder.write("units.cnf", "p cnf 3 4\n1 1 0\n3 -3 0\n-1 2 0\n-2 0\n");
    folder.write("empty.cnf", "p cnf 2 2\n1 2 0\n0\n");
    let sizes = [("two", "2 -n 300 -m 600"), ("three", "3 -n 200 -m 1000"), ("five", "5 -n 40 -m 2000")];
    for (name, size) in sizes {
        folder.run(&format!("generate sat --arity {size} --output {name}.cnf")).exits(0);
    }
    for name in ["pigeons", "units", "empty", "two", "three", "five"] {
        folder.run(&format!("refute {name}.cnf --lrat out.lrat")).exits(20);
        assert_refutes(&folder.read(&format!("{name}.cnf")), &folder.read("out.lrat"));
    }
}

#[test]
fn only_plain_clauses_and_a_refutation_give_one() {
    let folder = Folder::with("xor.cnf", "p cnf 2 2\nx 1 2 0\nx 1 -2 0\n");
    folder.run("refute xor.cnf --lrat out.lrat").refuses("plain clauses");
    folder.write("easy.cnf", "p cnf 2 1\n1 2 0\n");
    folder.run("refute easy.cnf --lrat out.lrat --method gauss").refuses("LRAT");
    folder.run("refute easy.cnf --lrat easy.cnf").refuses("easy.cnf");
    assert!(folder.run("refute easy.cnf --lrat out.lrat").exits(10).stderr.contains("not written"));
    assert!(!folder.path("out.lrat").exists());
}
