//! `time_library FILE SECONDS`: one spectral certificate through the library, timed from reading to the
//! checked bound. The benchmarks compare it with the command and with Python.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use squarecert::{Deadline, Method, Options};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, seconds] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: time_library FILE SECONDS".into());
    };
    let (start, deadline) = (Instant::now(), Deadline::after(seconds.parse()?));
    let problem = Arc::new(squarecert::read_path(path, None)?.problem);
    let options = Options { method: Method::Spectral { level: None }, ..Options::default() };
    let outcome = squarecert::solve(problem, &options, &deadline, &mut |_| {})?;
    let bound = outcome.verified.bound().map(|bound| bound.to_f64());
    println!("{}", serde_json::json!({ "bound": bound, "seconds": start.elapsed().as_secs_f64() }));
    Ok(())
}
