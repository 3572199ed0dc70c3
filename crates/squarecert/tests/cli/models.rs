//! Modellers' files: answers under their own names, explanations, and other solvers' samples.

use serde_json::json;

use crate::Folder;

const KNAPSACK: &str = "Maximize\n profit: 5 chairs + 8 tables\nSubject To\n wood: 2 chairs + 5 tables + spare = 14\n \
                        hours: 3 chairs + 2 tables <= 12\nGenerals\n chairs tables\nEnd\n";

#[test]
fn integers_come_back_under_their_names_in_every_output() {
    let folder = Folder::with("a.lp", KNAPSACK);
    let report = folder.run("bound a.lp --json --proof p --solution best").json();
    assert_eq!(report["assignment"], json!({"chairs": 2, "tables": 2, "spare": 0}));
    assert_eq!(
        [&report["best"], &report["bound"], &report["variables"], &report["constraints"]],
        [26, 26, 3, 2]
    );
    assert!(folder.read("best").contains("\ntables 2\n"));
    folder.write("printed", &folder.run("bound a.lp --competition").exits(30).stdout);
    for solution in ["best", "printed"] {
        assert_eq!(folder.run(&format!("check a.lp p --json --solution {solution}")).json()["best"], 26);
    }
    folder.write("mine", "chairs 4\ntables 1\n");
    assert!(folder.run("check a.lp p --solution mine").exits(1).stdout.contains("hours (line 5)"));
}

#[test]
fn check_reads_what_bound_and_refute_print() {
    let problems = [
        ("a.wcnf", "h 1 2 0\n5 -1 0\n3 -2 0\n"),
        ("a.opb", "min: 3 a +4 b ;\n1 a +1 b >= 1 ;\n"),
        ("a.ising", "10 10 1\n10 20 -1\n"),
        ("a.edges", "\"#1\",New York,2\nNew York,7,1\n"),
    ];
    for (name, text) in problems {
        let folder = Folder::with(name, text);
        let best = folder.run(&format!("bound {name} --json --proof p --solution a")).json()["best"].take();
        folder.write("b", &folder.run(&format!("bound {name} --competition")).exits(30).stdout);
        for solution in ["a", "b"] {
            assert_eq!(
                folder.run(&format!("check {name} p --json --solution {solution}")).json()["best"],
                best,
                "{name}"
            );
        }
        if text.contains(['h', ';']) {
            folder.write("c", &folder.run(&format!("refute {name}")).exits(10).stdout);
            folder.run(&format!("check {name} p --solution c")).exits(0);
        }
    }
}

#[test]
fn score_gives_each_value_and_its_distance_from_the_bound() {
    let folder = Folder::with("a.wcnf", "h 1 2 0\n5 -1 0\n3 -2 0\n");
    folder.write("samples", "11\n00\n01\n10\n");
    let scores = folder.run("score a.wcnf samples --json").json();
    assert_eq!((&scores["values"], &scores["best"]), (&json!([8, null, 3, 5]), &json!(3)));
    assert!(scores["reasons"][1].as_str().unwrap().ends_with("line 1") && scores.get("distances").is_none());
    folder.run("bound a.wcnf --proof p").exits(0);
    let scores = folder.run("score a.wcnf samples --proof p --json --plot p.svg").json();
    assert_eq!((&scores["distances"], &scores["bound"]), (&json!([5, null, 0, 2]), &json!(3)));
    assert!(folder.read("p.svg").contains("proved bound 3"));
    folder.write("b.wcnf", "h 1 2 0\n5 1 0\n3 2 0\n");
    folder.run("score b.wcnf samples --proof p").exits(1);
    folder.run("score a.wcnf samples --plot samples").refuses("already reads or writes");
}

#[test]
fn an_answer_names_the_constraints_that_matter() {
    let folder = Folder::with("a.wcnf", "c note\nh 1 2 0\n5 -1 0\n3 -2 0\n");
    assert_eq!(folder.run("bound a.wcnf --json").json()["violated"], json!([4]));
    let idle: String = (3..500).map(|variable| format!("h {variable} -{} 0\n", variable + 1)).collect();
    folder.write("b.wcnf", &format!("h 1 2 0\n{idle}h -1 0\n7 2 0\nh -2 0\n"));
    assert_eq!(folder.run("bound b.wcnf --json --explain").json()["conflict"], json!([1, 499, 501]));
    // `most` only shows in the bound that it gives y.
    folder.write(
        "a.lp",
        "min y\nst\n most: 2 y <= 3\n idle: y + b >= 0\n least: y - b >= 2\ngen\n y\nbin\n b\nend\n",
    );
    assert_eq!(folder.run("bound a.lp --json --explain").json()["conflict"], json!(["most", "least"]));
    folder.write("a.cnf", "p cnf 2 3\n1 0\n2 0\n-1 0\n");
    assert!(folder.run("refute a.cnf --explain").exits(20).stdout.contains("c conflict: line 2, line 4\n"));
}

#[test]
fn dust_beside_large_weights_leaves_a_true_bound() {
    let folder = Folder::with("a.coo", "0 0 -1\n1 1 -1\n0 1 1.9287498479639178e-22\n");
    let printed = folder.run("bound a.coo --json --proof p --time-limit 2").exits(0).stdout;
    let excess = |field: &str| {
        let number = printed.split_once(&format!("\"{field}\":")).unwrap().1.split(',').next().unwrap();
        squarecert::formats::Arithmetic::plus(number.parse::<squarecert::Decimal>().unwrap(), 2.into())
            .unwrap()
    };
    let truth = "1.9287498479639178e-22".parse().unwrap();
    assert!(
        excess("bound") < truth && truth < excess("best") && excess("bound").to_f64() > -1e-12,
        "{printed}"
    );
    assert!(printed.contains(r#""status":"bounded""#));
    folder.run("check a.coo p").exits(0);
}

#[test]
fn the_log_ends_at_the_result_and_never_goes_back() {
    let folder = Folder::new();
    folder.run("generate cut -n 60 -m 400 --output g.txt").exits(0);
    let report = folder.run("bound g.txt --json --time-limit 1 --log l.csv --plot p.svg").json();
    let log = folder.read("l.csv");
    assert!(log.starts_with("seconds,best,bound,method\n"));
    let column = |place: usize| {
        Vec::from_iter(log.lines().filter_map(|row| row.split(',').nth(place)?.parse::<f64>().ok()))
    };
    let (best, bound) = (column(1), column(2));
    assert!(
        column(0).is_sorted() && best.is_sorted() && bound.iter().rev().is_sorted() && bound.len() > 1,
        "{log}"
    );
    assert_eq!(
        [best.last().copied(), bound.last().copied()],
        [report["best"].as_f64(), report["bound"].as_f64()]
    );
    assert!(folder.read("p.svg").contains(&format!("best {}", report["best"])));
}

#[test]
fn clique_covers_prove_the_heaviest_independent_set() {
    use rand::{Rng, SeedableRng};
    const VERTICES: usize = 40;
    fn heaviest(free: u64, neighbours: &[u64], weights: &[i128]) -> i128 {
        let (vertex, rest) = (free.trailing_zeros() as usize, free & free.wrapping_sub(1));
        let with = || weights[vertex] + heaviest(rest & !neighbours[vertex], neighbours, weights);
        if free == 0 { 0 } else { with().max(heaviest(rest, neighbours, weights)) }
    }
    for seed in 0..6 {
        let rng = &mut rand::rngs::StdRng::seed_from_u64(seed);
        let weights = Vec::from_iter((0..VERTICES).map(|_| rng.random_range(1..=1 + 4 * i128::from(seed))));
        let mut text = format!(
            "max: {};\n",
            String::from_iter((1..).zip(&weights).map(|(vertex, weight)| format!("+{weight} x{vertex} ")))
        );
        let mut neighbours = [0; VERTICES];
        for (a, b) in (0..VERTICES)
            .flat_map(|a| (a + 1..VERTICES).map(move |b| (a, b)))
            .filter(|_| rng.random_bool(0.4))
        {
            neighbours[a] |= 1 << b;
            text += &format!("1 x{} +1 x{} <= 1;\n", a + 1, b + 1);
        }
        let instance = squarecert::Instance::read(Folder::with("a.opb", &text).path("a.opb"), None).unwrap();
        let options = squarecert::Options { engine: Some("clique cover".into()), ..Default::default() };
        let answer = squarecert::Solver::new(options).bound(&instance).unwrap();
        let checked = squarecert::check(&instance.problem, answer.proof(), &Default::default()).unwrap();
        assert_eq!(checked.bound(), Some(heaviest((1 << VERTICES) - 1, &neighbours, &weights).into()));
        assert!(
            answer.outcome.method == "clique cover"
                && answer.outcome.statistics.iter().all(|each| each.rejections == 0)
        );
    }
}
