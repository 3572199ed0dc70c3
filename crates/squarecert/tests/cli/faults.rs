//! Mistakes of the user and failures of the machine.

use crate::Folder;

const FORMULA: &str = "p cnf 1 1\n1 0\n";

#[test]
fn mistakes_are_named_before_any_work() {
    let folder = Folder::with("a.cnf", FORMULA);
    folder.write("bad.cnf", "p cnf 2 1\n1 two 0\n");
    let cases = [
        ("bound bad.cnf --json", "bad.cnf:2: expected a literal or the closing 0, but found `two`"),
        ("bound absent.cnf", "absent.cnf: No such file"),
        ("bound .", "directory"),
        ("bound a.cnf --format gset", "a.cnf:1:"),
        ("bound a.cnf --proof absent/p.json", "absent/p.json: cannot write"),
        ("bound a.cnf --proof ./a.cnf", "already reads or writes"),
        ("bound a.cnf --proof p --solution p", "already reads or writes"),
        ("bound a.cnf --objective clique", "--objective clique does not apply"),
        ("sweep sat -k 3 -n 9 -m 1e7 --memory-limit 64M -o t.csv", "raise --memory-limit"),
        ("bound a.cnf --proof - --json", "standard output"),
        ("bound a.cnf --time-limit nan", "--time-limit"),
        ("bound a.cnf --time-limit=-1", "--time-limit"),
        ("bound a.cnf --memory-limit lots", "--memory-limit"),
        ("bound a.cnf --memory-limit 4096", "give a unit"),
        ("inspect a.cnf --time-limit 0", "--time-limit"),
        ("bound a.cnf --threads 0", "--threads"),
        ("bound a.cnf --method gauss --degree 4", "--degree"),
        ("bound a.cnf --degree 3", "even"),
        ("check a.cnf absent.json", "absent.json: No such file"),
        ("check - -", "standard input"),
        ("generate sat -n 5 -m 5", "--arity"),
        ("generate sat --arity 3 -n 1000000000000 -m 5", "between 1 and"),
    ];
    cases.into_iter().for_each(|(arguments, cause)| folder.run(arguments).refuses(cause));
    assert_eq!(folder.read("a.cnf"), FORMULA);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_earlier_file() {
    let folder = Folder::with("a.cnf", FORMULA);
    for command in ["bound a.cnf --proof", "generate xor --arity 3 -n 9 -m 9 --output"] {
        for name in ["out", "out.gz"] {
            folder.write(name, "earlier");
            let ran = folder.shell(&format!("ulimit -f 0; squarecert {command} {name}")).exits(2);
            assert!(ran.stderr.contains(&format!("{name}: cannot write")), "{ran:?}");
            assert_eq!(folder.read(name), "earlier");
        }
    }
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn no_spelling_of_a_path_gets_past_the_overwrite_guard() {
    let folder = Folder::with("a.cnf", FORMULA);
    folder.shell("mkdir d; ln -s . here; ln -s o dangling; ln a.cnf twin").exits(0);
    let clashes = [
        "a.cnf --proof o --solution d/../o",
        "a.cnf --proof o --solution here/o",
        "a.cnf --log o --plot dangling",
        "a.cnf --proof twin",
        "- --proof a.cnf < a.cnf",
        "/dev/stdin --proof a.cnf < a.cnf",
        "a.cnf --proof - >> a.cnf",
    ];
    clashes.iter().for_each(|clash| {
        folder.shell(&format!("squarecert bound {clash}")).refuses("already reads or writes")
    });
    assert!(folder.read("a.cnf") == FORMULA && !folder.path("o").exists());
}

#[cfg(unix)]
#[test]
fn a_log_that_the_command_was_handed_is_appended_to() {
    let folder = Folder::with("a.cnf", FORMULA);
    for redirected in ["/dev/stderr 2>> log", "/dev/fd/1 >> log", "/dev/fd/3 3>> log", "log >> log"] {
        folder.write("log", "earlier\n");
        folder.shell(&format!("squarecert bound a.cnf --solution {redirected}")).exits(0);
        assert!(folder.read("log").starts_with("earlier\n1\n"), "{redirected}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_an_error() {
    Folder::with("a.cnf", FORMULA).shell("squarecert bound a.cnf > /dev/full").refuses("No space left");
}

#[test]
fn a_closed_pipe_is_an_error_and_not_a_panic() {
    let folder = Folder::with("a.cnf", FORMULA);
    for arguments in
        ["bound a.cnf", "refute a.cnf", "generate xor --arity 3 -n 99 -m 99999", "completions zsh"]
    {
        let writer = std::io::pipe().unwrap().1;
        // A process that another test is just starting may hold the reading end for a moment.
        while std::io::Write::write(&mut &writer, b" ").is_ok() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        crate::Ran::from(folder.command(arguments).stdout(writer).output().unwrap())
            .refuses("standard output: cannot write");
    }
}
