use crate::Folder;

#[test]
fn a_sweep_finds_the_linear_threshold_of_two_xor() {
    let folder = Folder::new();
    let arguments =
        "sweep xor --arity 2 -n 50,200 -m 2..32n --seeds 2 --fraction 0.3 --output t.csv --plot p.svg --json";
    let exponent = folder.run(arguments).json()["fit"]["exponent"].as_f64().unwrap();
    assert!((0.8..1.3).contains(&exponent), "{exponent}");
    assert_eq!(folder.read("t.csv").lines().count(), 1 + 2 * 5 * 2);
    assert!(folder.read("p.svg").contains(&format!("n^{exponent:.2}")));
}

#[test]
fn a_sweep_resumes_and_never_overwrites_another_file() {
    let folder = Folder::new();
    let sweep = |rest: &str| folder.run(&format!("sweep sat --arity 2 -n 30 --output t.csv {rest}"));
    sweep("-m 100").exits(0);
    let first = folder.read("t.csv");
    sweep("-m 100,200").exits(0);
    let both = folder.read("t.csv");
    // The first row holds its wall time, so it would differ had it been run again.
    assert!(both.starts_with(&first) && both.lines().count() == 3);
    sweep("-m 100 --method textbook").refuses("t.csv:2: the table holds the sweep");
    assert_eq!(folder.read("t.csv"), both);
    folder.write("t.csv", "my,data\n");
    sweep("-m 100").refuses("another --output FILE");
}

#[test]
fn a_longer_time_limit_redoes_the_instances_that_ran_out() {
    let folder = Folder::new();
    let sweep =
        |limit| folder.run(&format!("sweep xor -k 3 -n 40 -m 20000 -o t.csv --json --time-limit {limit}"));
    let [hurried, patient] = ["0", "3600"].map(|limit| sweep(limit).json());
    assert_eq!([&hurried["timed_out"], &patient["timed_out"]], [1, 0]);
    assert!(patient["curves"][0]["points"][0][1].as_f64() > Some(0.3), "{patient}");
}

#[test]
fn a_larger_memory_limit_redoes_the_rows_of_a_smaller_one() {
    let folder = Folder::new();
    let sweep = |rest: &str| folder.run(&format!("sweep xor -k 3 -n 30 -m 900 -o t.csv {rest}")).exits(0);
    sweep("--memory-limit 100M");
    let strong = folder.read("t.csv");
    let mut cells = Vec::from_iter(strong.lines().nth(1).unwrap().split(','));
    let bound = std::mem::replace(&mut cells[4], "1");
    let weak = format!("{}\n{}\n", strong.lines().next().unwrap(), cells.join(","));
    // The tables of 0.1.0 have no column for the limit.
    let stored = weak.replace(",memory_limit", "").replace(",104857600", "");
    for (table, enough) in [(&weak, "--memory-limit 100M"), (&stored, "--seeds 1")] {
        folder.write("t.csv", table);
        sweep(enough);
        assert_eq!(&folder.read("t.csv"), table);
        sweep("--memory-limit 200M");
        assert!(folder.read("t.csv").contains(&format!("\n30,900,0,900,{bound},")) && bound != "1");
    }
}
