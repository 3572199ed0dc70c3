//! `time_library FILE`: the seconds of three jobs through the library, each from reading the file to its
//! answer. The benchmarks compare them with the command and with Python.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use squarecert::{Deadline, Limits, Method, Options, read_path};

/// The command's default time limit.
const SECONDS: f64 = 60.0;

fn timed<T>(job: impl FnOnce() -> Result<T, Box<dyn Error>>) -> Result<(T, f64), Box<dyn Error>> {
    let start = Instant::now();
    Ok((job()?, start.elapsed().as_secs_f64()))
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: time_library FILE")?;
    let read = || read_path(&path, None).map(|parsed| parsed.problem);
    let textbook = Options { method: Method::Textbook, ..Options::default() };
    let (outcome, bound) = timed(|| {
        Ok(squarecert::solve(Arc::new(read()?), &textbook, &Deadline::after(SECONDS), &mut |_| {})?)
    })?;
    let (verified, check) =
        timed(|| Ok(squarecert::check(&read()?, outcome.verified.proof(), &Limits::default())?))?;
    let (_, inspect) =
        timed(|| Ok(squarecert::inspect(&read()?, &Options::default(), &Deadline::after(SECONDS))))?;
    let value = verified.bound().map(|bound| bound.to_f64());
    println!("{}", serde_json::json!({ "value": value, "bound": bound, "check": check, "inspect": inspect }));
    Ok(())
}
