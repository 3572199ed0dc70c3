//! Runs the examples in README.md and docs/*.md.
//!
//! An example is a fenced `console` block. Each line that begins with `$ ` is run by `sh`, in a folder that
//! starts empty and is shared by the blocks of one page; a trailing `\` continues it. The command must exit
//! with 0, or with an answer of a SAT solver (10, 20, 30), unless the example shows it printing `error:` or
//! `rejected`.
//!
//! The lines after a command are what it prints, and must appear in that order. `...` stands for any text
//! within a line, other lines may be left out, and runs of spaces count as one. Numbers with a decimal point,
//! such as times, match any number; write `...` for a whole number that varies.
//!
//! Keep an example under a few seconds. A command that installs something or needs a file that the
//! page does not make goes in an `sh` block, which is not run.

use std::fs;
use std::path::Path;

use crate::Folder;

struct Example {
    command: String,
    shown: Vec<String>,
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = vec![];
    for block in page.split("```console\n").skip(1) {
        for line in block.split("```").next().unwrap().lines() {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (Some(command), _) => examples.push(Example { command: command.into(), shown: vec![] }),
                (None, Some(last)) if last.command.ends_with('\\') => last.command += &format!("\n{line}"),
                (None, last) => last.expect("a console block begins with `$ `").shown.push(line.into()),
            }
        }
    }
    examples
}

/// Makes the spacing uniform, and turns each number with a decimal point into `...`.
fn pattern(shown: &str) -> String {
    let numeric = |character: char| character.is_ascii_digit() || character == '.';
    let characters: Vec<char> = single_spaced(shown).chars().collect();
    let runs = characters.chunk_by(|&a, &b| numeric(a) == numeric(b)).map(String::from_iter);
    runs.map(|run| if run.trim_matches('.').contains('.') { "...".into() } else { run }).collect()
}

fn single_spaced(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn matches(pattern: &str, line: &str) -> bool {
    let Some((head, tail)) = pattern.split_once("...") else { return pattern == line };
    let Some(rest) = line.strip_prefix(head) else { return false };
    (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|rest| matches(tail, rest))
}

#[test]
fn every_example_in_the_documentation_runs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages =
        [root.clone(), root.join("docs")].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let (mut failures, mut count) = (vec![], 0);
    for page in
        pages.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|e| e == "md"))
    {
        let folder = Folder::new();
        for Example { command, shown } in examples(&fs::read_to_string(&page).unwrap()) {
            let ran = folder.shell(&format!("exec 2>&1\n{command}"));
            let shows_failure =
                shown.iter().any(|line| line.starts_with("error:") || line.starts_with("rejected"));
            let mut printed = ran.stdout.lines().map(single_spaced);
            let mut patterns =
                shown.iter().map(|line| pattern(line)).filter(|line| !line.is_empty() && line != "...");
            let missing = patterns.find(|pattern| !printed.any(|line| matches(pattern, &line)));
            if missing.is_some() || matches!(ran.code, Some(0 | 10 | 20 | 30)) == shows_failure {
                let (page, code, printed) = (page.display(), ran.code, &ran.stdout);
                failures.push(format!(
                    "{page}: `{command}` exited with {code:?}, lacking {missing:?}:\n{printed}"
                ));
            }
            count += 1;
        }
    }
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
