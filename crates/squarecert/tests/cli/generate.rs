use crate::Folder;

#[test]
fn a_seed_decides_the_file() {
    let generate = |seed| {
        Folder::new().run(&format!("generate majority --arity 5 -n 20 -m 30 --seed {seed}")).exits(0).stdout
    };
    assert_eq!(generate(1), generate(1));
    assert_ne!(
        generate(1).split_once("p cnf 20 30\nd 3 ").unwrap().1,
        generate(2).split_once("30\nd 3 ").unwrap().1
    );
}

#[test]
fn the_opening_comment_draws_the_file_again() {
    let folder = Folder::new();
    let first =
        folder.run("generate table:0110 -n 9 -m 18 --model regular --repeats --planted 0.25 --seed 3").stdout;
    assert_eq!(
        folder.shell(first.lines().next().unwrap().strip_prefix("c ").unwrap()).exits(0).stdout,
        first
    );
}

#[test]
fn planted_instances_are_satisfiable() {
    let folder = Folder::new();
    for predicate in
        ["sat --arity 3", "xor --arity 4", "nae --arity 3", "majority --arity 3", "table:0100", "cut"]
    {
        folder.run(&format!("generate {predicate} -n 14 -m 300 --planted 0 --output a.cnf.xz")).exits(0);
        folder.run("refute a.cnf.xz").exits(10);
    }
}

#[test]
fn a_cut_instance_is_a_graph_whose_planted_sides_are_written() {
    let folder = Folder::new();
    folder.run("generate cut -n 12 -m 80 --planted 0 --output graph --solution sides").exits(0);
    let report = folder.run("bound graph --json").json();
    assert!(report["sense"] == "max" && report["best"] == 80);
    let flipped: String =
        folder.read("sides").trim().chars().map(|side| if side == '0' { '1' } else { '0' }).collect();
    assert!(report["assignment"] == folder.read("sides").trim() || report["assignment"] == flipped);
}
