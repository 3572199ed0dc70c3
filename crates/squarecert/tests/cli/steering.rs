//! Starts, early stops and several solutions.

use squarecert::Instance;

use crate::Folder;

/// A graph whose gap stays open.
fn hard_graph() -> Folder {
    let folder = Folder::new();
    folder.run("generate cut -n 600 -m 6000 --output g.txt").exits(0);
    folder
}

#[test]
fn the_best_is_never_worse_than_the_start() {
    let folder = hard_graph();
    let good =
        folder.run("bound g.txt --json --time-limit 1 --focus best --solution good").json()["best"].as_i64();
    folder.write("starts", &format!("{}\n{}", "0".repeat(600), folder.read("good")));
    for limit in ["--time-limit 0.2", "--method textbook", "--stop-at 1"] {
        let report = folder.run(&format!("bound g.txt --json --start starts --log l.csv {limit}")).json();
        assert!(report["best"].as_i64() >= good, "{limit}");
        assert!(
            folder.read("l.csv").lines().nth(1).unwrap().ends_with(&format!(",{},,start", good.unwrap()))
        );
    }
    folder.run("bound g.txt --start good --solution good").refuses("already reads or writes");
}

#[test]
fn an_infeasible_start_is_noted() {
    let folder = Folder::with("a.wcnf", "h 1 2 0\n5 -1 0\n3 -2 0\n");
    folder.write("starts", "11\n00\n");
    let report = folder.run("bound a.wcnf --json --start starts").json();
    assert!(
        report["best"] == 3
            && report["notes"][0]
                .as_str()
                .unwrap()
                .starts_with("start 2 violates a hard constraint (line 1)")
    );
}

#[test]
fn a_run_stops_at_the_gap_or_the_value_that_is_asked_for() {
    let folder = hard_graph();
    let run = |option: &str| folder.run(&format!("bound g.txt --json --time-limit 3600 {option}")).json();
    let report = run("--gap 15%");
    assert!(
        report["stopped"] == "gap reached"
            && report["gap"].as_f64() <= report["best"].as_f64().map(|best| 0.15 * best)
    );
    assert!(run("--stop-at 3800")["best"].as_i64() >= Some(3800));
    folder.run("bound g.txt --gap much").refuses("not a share");
    folder.run("bound g.txt --solutions 0").refuses("--solutions N is from 1");
}

#[test]
fn the_solutions_are_those_of_brute_force() {
    let folder = Folder::with("a.wbo", "soft: 6;\n[2] 1 x1 >= 1;\n[3] 1 x2 >= 1;\n[4] 1 x3 +1 x1 = 1;\n");
    folder.run("generate cut -n 16 -m 50 --output g.txt").exits(0);
    folder.run("generate sat -k 3 -n 16 -m 90 --output a.wcnf").exits(0);
    let items = |from: usize| {
        String::from_iter((1..=16).map(|item| format!("+{} x{item} ", from + item * item % 11)))
    };
    folder.write("a.opb", &format!("max: {};\n{}= 40;\n", items(1), items(3)));
    for name in ["g.txt", "a.wcnf", "a.opb", "a.wbo"] {
        let instance = Instance::read(folder.path(name), None).unwrap();
        let (problem, count) = (&instance.problem, instance.variables());
        let cost = |point: u32| {
            let values = Vec::from_iter((0..count).map(|place| f64::from(point >> place & 1)));
            problem.cost(&instance.legend.variables.encode(problem, &values).unwrap().assignment)
        };
        let mut costs = Vec::from_iter((0..1 << count).filter_map(cost));
        costs.sort_unstable();
        let expected = Vec::from_iter(costs.iter().take(25).map(|&cost| problem.value(cost).units as i64));
        let report = folder.run(&format!("bound {name} --json --solutions 25 --solution all")).json();
        let solutions = report["solutions"].as_array().unwrap();
        assert_eq!(
            Vec::from_iter(solutions.iter().map(|each| each["value"].as_i64().unwrap())),
            expected,
            "{name}"
        );
        assert_eq!(solutions[0]["assignment"], report["assignment"]);
        assert_eq!(
            std::collections::HashSet::<_>::from_iter(folder.read("all").lines()).len(),
            expected.len()
        );
        assert_eq!(
            folder.run(&format!("score {name} all --json")).json()["values"],
            serde_json::json!(expected)
        );
    }
}

#[test]
fn an_open_problem_still_gets_its_solutions() {
    let report = hard_graph().run("bound g.txt --json --solutions 40 --time-limit 1").json();
    assert_eq!(report["solutions"].as_array().unwrap().len(), 40);
    assert!(report["notes"].to_string().contains("others may lie between"));
}

#[cfg(unix)]
#[test]
fn competition_output_shows_each_improvement_at_once() {
    use std::io::BufRead;
    let folder = hard_graph();
    let mut command = folder.command("bound g.txt --competition --time-limit 3600");
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let first = std::io::BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(first.starts_with("o "), "{first}");
    assert!(folder.run("bound g.txt --verbose --time-limit 0.5").exits(0).stderr.contains("moved the bound"));
}
