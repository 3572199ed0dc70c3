//! The command line, run as a user runs it.

mod answers;
mod completion;
mod examples;
mod faults;
mod generate;
mod known;
mod lrat;
mod models;
mod proofs;
mod steering;
#[cfg(unix)]
mod stops;
mod stored;
mod sweep;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_squarecert");

/// An empty folder to run commands in.
struct Folder(TempDir);

/// What a command left behind.
#[derive(Debug)]
struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(name: &str, contents: &str) -> Self {
        let folder = Self::new();
        folder.write(name, contents);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: &str) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `squarecert` with these arguments, which are split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a shell line in which `squarecert` is the binary under test.
    fn shell(&self, line: &str) -> Ran {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = PathBuf::from(BINARY).parent().map(PathBuf::from).into_iter();
        let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).unwrap();
        Command::new("sh").args(["-c", line]).env("PATH", path).current_dir(&self.0).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// The one JSON object of a command that succeeded and said nothing else.
    #[track_caller]
    fn json(self) -> Value {
        let ran = self.exits(0);
        assert_eq!(ran.stderr, "");
        serde_json::from_str(&ran.stdout).unwrap()
    }

    /// Exit code 2, no result, and a message that contains `cause`.
    #[track_caller]
    fn refuses(self, cause: &str) {
        let ran = self.exits(2);
        assert!(ran.stdout.is_empty() && ran.stderr.contains(cause), "{ran:#?}");
    }
}
