//! Time limits and signals. Each run would go on for an hour, so ending at all is the test.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use crate::{Folder, Ran};

fn hard_instance() -> Folder {
    let folder = Folder::new();
    folder.run("generate sat --arity 3 -n 150 -m 6000 --output a.cnf").exits(0);
    folder
}

fn start(folder: &Folder, arguments: &str) -> Child {
    folder
        .command(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success()
    );
}

fn assert_proved(folder: &Folder, report: &serde_json::Value) {
    assert_eq!(folder.run("check a.cnf p --json").json()["bound"], report["bound"]);
    assert!(report["best"].is_null() || report["bound"].as_u64() <= report["best"].as_u64());
}

#[test]
fn a_time_limit_gives_the_best_result_so_far() {
    let folder = hard_instance();
    assert_proved(&folder, &folder.run("bound a.cnf --time-limit 0.5 --json --proof p").json());
}

#[test]
fn a_signal_gives_the_best_result_so_far() {
    let folder = hard_instance();
    for name in ["INT", "TERM"] {
        let mut child = start(&folder, "bound a.cnf --time-limit 3600 --verbose --json --proof p");
        let mut progress = BufReader::new(child.stderr.take().unwrap());
        progress.read_line(&mut String::new()).unwrap();
        signal(&child, name);
        progress.read_to_end(&mut vec![]).unwrap();
        assert_proved(&folder, &Ran::from(child.wait_with_output().unwrap()).json());
    }
}

#[test]
fn a_stop_before_the_file_is_read_gives_no_bound() {
    let folder = Folder::new();
    for (limit, cause) in [("0.2", "--time-limit"), ("3600", "signal")] {
        let mut child = start(&folder, &format!("bound - --time-limit {limit}"));
        let mut input = child.stdin.take().unwrap();
        if cause == "signal" {
            // More than a pipe holds, so the command is reading once this returns.
            input.write_all(&b"c comment\n".repeat(100_000)).unwrap();
            signal(&child, "TERM");
        }
        Ran::from(child.wait_with_output().unwrap()).refuses(cause);
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
#[test]
fn a_file_that_outgrows_the_memory_limit_is_refused_while_it_is_read() {
    let endless = "yes '1 1 2 3 0' 2> /dev/null | squarecert bound - --format wcnf --memory-limit 20M";
    Folder::new().shell(&format!("{endless} --time-limit 5")).refuses("raise --memory-limit");
}

#[test]
fn a_pipe_that_the_same_signal_cuts_short_is_not_a_smaller_problem() {
    let folder = Folder::new();
    let mut child = start(&folder, "bound - --format wcnf");
    let mut input = child.stdin.take().unwrap();
    input.write_all(&b"1 1 0\n".repeat(100_000)).unwrap();
    signal(&child, "INT");
    drop(input);
    Ran::from(child.wait_with_output().unwrap()).refuses("signal");
}

#[test]
fn a_check_that_runs_out_has_neither_accepted_nor_rejected() {
    let folder = Folder::new();
    folder.run("generate xor --arity 2 -n 1500 -m 20000 --output a.cnf").exits(0);
    folder.run("bound a.cnf --method spectral --exact --proof p").exits(0);
    folder.run("check a.cnf p --memory-limit 3M").refuses("raise --memory-limit");
    let mut waiting = start(&folder, "check a.cnf - --time-limit 0.2");
    let _open_pipe = waiting.stdin.take();
    Ran::from(waiting.wait_with_output().unwrap()).refuses("raise --time-limit");
}

#[test]
fn a_sweep_does_not_draw_past_its_time_limit() {
    let folder = Folder::new();
    let summary = folder.run("sweep sat -k 3 -n 1e6 -m 5e7 --time-limit 0.01 -o t.csv --json").json();
    assert!(summary["timed_out"] == 1 && folder.read("t.csv").contains("not drawn in time"));
}

/// The peak of a command's resident memory in MiB, which the kernel keeps while the process lives.
#[cfg(target_os = "linux")]
fn peak(folder: &Folder, arguments: &str) -> (u64, Ran) {
    let (mut child, mut peak) = (start(folder, arguments), 0);
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes =
            status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
        peak = peak.max(kibibytes.unwrap_or(0) >> 10);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    (peak, child.wait_with_output().unwrap().into())
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_stays_within_its_memory_limit_or_is_refused() {
    let folder = Folder::new();
    folder.run("generate sat --arity 3 -n 5000 -m 300000 --output a.cnf").exits(0);
    for limit in [12, 32, 100] {
        let (peak, ran) = peak(&folder, &format!("bound a.cnf --time-limit 1 --memory-limit {limit}M"));
        assert!(peak > 0 && peak <= limit + limit / 10 + 16, "{peak} MiB under {limit}");
        assert!(ran.stdout.contains("proved") || ran.stderr.contains("raise --memory-limit"), "{ran:?}");
    }
}
