//! The contract of `bound`, `refute` and `check`, on problems small enough to solve by hand.

use serde_json::json;

use crate::Folder;

const TRIANGLE: &str = "3 3\n1 2 1.5\n2 3 1\n1 3 2\n";
const CONTRADICTION: &str = "p cnf 2 3\n1 2 0\n-1 0\n-2 0\n";

#[test]
fn bound_reports_every_field_and_check_agrees() {
    let folder = Folder::with("graph", TRIANGLE);
    let report = folder.run("bound graph --json --proof p.json.zst --solution best.txt").json();
    let expected = json!({
        "sense": "max", "bound": 3.5, "best": 3.5, "status": "optimal", "variables": 3, "constraints": 3,
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&report[key], value, "{key}"));
    assert!(report["assignment"] == "100" || report["assignment"] == "011");
    assert!(
        report["relaxation"].as_f64() >= Some(3.5)
            && report["seconds"].is_f64()
            && report["method"].is_string()
    );
    assert!(report["notes"][0].as_str().unwrap().contains("--format"));
    assert_eq!(report["assignment"], folder.read("best.txt").trim_end());
    let checked = folder.run("check graph p.json.zst --json").json();
    assert_eq!((&checked["verified"], &checked["bound"]), (&json!(true), &json!(3.5)));
    assert_eq!((&checked["status"], &checked["assurance"]), (&json!("bounded"), &report["assurance"]));
}

#[test]
fn huge_weights_are_printed_exactly() {
    let clauses = "9223372036854775807 1 0\n9223372036854775806 -1 0\n9223372036854775805 0\n";
    let printed = Folder::with("a.wcnf", clauses).run("bound a.wcnf --json").exits(0).stdout;
    assert!(printed.contains(r#""best":18446744073709551611,"#), "{printed}");
    assert!(printed.contains(r#""bound":18446744073709551611,"#), "{printed}");
}

#[test]
fn an_infeasible_problem_has_a_proof_and_no_numbers() {
    let folder = Folder::with("a.wcnf", "h 1 0\nh -1 0\n3 2 0\n");
    let report = folder.run("bound a.wcnf --json --proof p").json();
    assert!(["bound", "best", "assignment"].iter().all(|key| report[key].is_null()));
    assert_eq!(report["status"], "infeasible");
    assert_eq!(folder.run("check a.wcnf p --json").json()["status"], "infeasible");
}

#[test]
fn a_proof_for_another_file_or_of_another_kind_is_rejected() {
    let folder = Folder::with("a.cnf", CONTRADICTION);
    folder.write("b.cnf", "p cnf 2 3\n1 2 0\n1 0\n-2 0\n");
    folder.run("refute a.cnf --proof p").exits(20);
    folder.run("check a.cnf p").exits(0);
    let rejection = folder.run("check b.cnf p --json").exits(1);
    assert!(rejection.stdout.starts_with(r#"{"verified":false"#), "{rejection:?}");
    folder.write("cut short", &folder.read("p")[..20]);
    assert!(folder.shell("squarecert check a.cnf 'cut short'").exits(1).stdout.contains("cut short"));
}

#[test]
fn check_evaluates_an_assignment_beside_the_proof() {
    let folder = Folder::with("a.wcnf", "h 1 2 0\n5 -1 0\n3 -2 0\n");
    folder.run("bound a.wcnf --proof p --solution best").exits(0);
    assert!(folder.run("check a.wcnf p --solution best").exits(0).stdout.contains("3, which is optimal"));
    let check = |bits: &str| {
        folder.write("mine", bits);
        folder.run("check a.wcnf p --solution mine --json")
    };
    let report = check("1, 1\r\n").json();
    assert_eq!([&report["bound"], &report["best"]], [3, 8]);
    assert!(check("00").exits(1).stdout.contains("violates a hard constraint: line 1"));
    check("1").refuses("only 1 of 2");
    check("101").refuses("mine:1: an assignment has more values");
    assert_eq!(check("v -1 2 0").json()["best"], 3);
}

#[test]
fn refute_answers_as_sat_solvers_do() {
    let answer = |name, text, code| {
        let printed = Folder::with(name, text).run(&format!("refute {name}")).exits(code).stdout;
        printed.lines().filter(|line| !line.starts_with("c ")).collect::<Vec<_>>().join("|")
    };
    assert_eq!(answer("a.cnf", CONTRADICTION, 20), "s UNSATISFIABLE");
    assert_eq!(answer("a.cnf", "p cnf 2 2\n1 2 0\n-1 0\n", 10), "s SATISFIABLE|v -1 2 0");
    assert_eq!(answer("a.wcnf", "h 1 0\n5 -1 0\n", 10), "s SATISFIABLE|v 1 0");
    assert!(answer("a.wcnf", "5 1 0\n5 -1 0\n", 10).starts_with("s SATISFIABLE|v "));
    assert_eq!(answer("a.opb", "1 x1 +1 x2 >= 3;\n", 20), "s UNSATISFIABLE");
    Folder::with("graph", TRIANGLE).run("refute graph").refuses("use `bound`");
}

#[test]
fn an_unknown_answer_says_what_to_try() {
    let folder = Folder::new();
    folder.run("generate sat --arity 3 -n 300 -m 2000 --output a.cnf").exits(0);
    let printed = folder.run("refute a.cnf --method textbook").exits(0).stdout;
    assert!(printed.contains("s UNKNOWN\n") && printed.contains("SAT solver"), "{printed}");
}

#[test]
fn competition_output_follows_the_maxsat_evaluation() {
    let answer = |text, code| {
        let printed = Folder::with("a.wcnf", text).run("bound a.wcnf --competition").exits(code).stdout;
        let printed = &printed[printed.rfind("\no ").map_or(0, |earlier| earlier + 1)..];
        printed.lines().filter(|line| !line.starts_with("c ")).collect::<Vec<_>>().join("|")
    };
    assert_eq!(answer("h 1 2 0\n3 -1 0\n4 -2 0\n", 30), "o 3|s OPTIMUM FOUND|v 10");
    assert_eq!(answer("h 1 0\nh -1 0\n", 20), "s UNSATISFIABLE");
    assert_eq!(answer("", 30), "o 0|s OPTIMUM FOUND|v ");
    let folder = Folder::new();
    folder.run("generate sat --arity 3 -n 60 -m 2000 --output a.wcnf").exits(0);
    assert!(
        folder.run("bound a.wcnf --competition --method textbook").exits(10).stdout.contains("s SATISFIABLE")
    );
}

#[test]
fn a_target_stops_the_run_and_a_seed_repeats_it() {
    let folder = Folder::new();
    folder.run("generate xor --arity 3 -n 50 -m 3000 --output a.cnf").exits(0);
    assert!(folder.run("bound a.cnf --target 500 --json").json()["bound"].as_u64() >= Some(500));
    let run = || {
        let mut report =
            folder.run("bound a.cnf --method spectral --seed 5 --threads 2 --json --proof p").json();
        report["seconds"].take();
        (report, folder.read("p"))
    };
    assert_eq!(run(), run());
}

#[test]
fn pipes_work_on_both_sides() {
    let folder = Folder::with("a.cnf", CONTRADICTION);
    let line = "gzip < a.cnf | squarecert bound - --proof - 2> summary | squarecert check a.cnf - --json";
    assert_eq!(folder.shell(line).json()["bound"], 1);
    assert!(folder.read("summary").contains("optimal"));
}

#[test]
fn every_command_has_an_example_and_completes() {
    let folder = Folder::new();
    let (help, script) =
        (folder.run("--help").exits(0).stdout, folder.run("completions bash").exits(0).stdout);
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"sweep"));
    for command in commands {
        let help = folder.run(&format!("{command} --help")).exits(0).stdout;
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, rest)| rest.contains(&format!("squarecert {command} ")))
        );
        // A line that the terminal's width wraps cannot be pasted.
        let examples = help.split_once("Example").unwrap().1;
        assert!(examples.lines().all(|line| line.len() <= 80), "{examples}");
        assert!(script.contains(command));
    }
}

#[test]
fn inspect_describes_the_polynomial_and_labels_its_predictions() {
    // The cut is 3/2 − (x₁x₂ + x₂x₃ + x₁x₃)/2, whose matrix has 1/4 off the diagonal.
    let folder = Folder::with("graph", "3 3\n1 2 1\n2 3 1\n1 3 1\n");
    let report = folder.run("inspect graph --json").json();
    let level = &report["levels"][0];
    assert_eq!([&report["mean"], &level["weight"], &level["absolute_sum"]], [1.5, 0.75, 1.5]);
    assert_eq!([&report["arities"]["2"], &level["degree"], &level["terms"]], [3, 2, 3]);
    assert!((level["matrix"]["measured_norm"].as_f64().unwrap() - 0.5).abs() < 0.01, "{report}");
    assert!(folder.run("inspect graph").exits(0).stdout.contains("predicted (Bernstein)"));
    folder.write("empty.wcnf", "");
    assert_eq!(folder.run("inspect empty.wcnf --json").json()["levels"], json!([]));
}
