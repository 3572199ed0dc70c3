//! Runs `auto`, or one engine beside the search, on problem files.
//!
//! `engines SECONDS ENGINE FILE…` prints a row for each file, and then what each engine took. `ENGINE` is
//! `auto` or one of the engines' names.

use std::sync::Arc;
use std::time::Instant;

use squarecert_linalg::Deadline;
use squarecert_prove::{Options, solve};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [seconds, engine, files @ ..] = &arguments[..] else {
        return Err("usage: SECONDS ENGINE FILE…".into());
    };
    let options = Options { engine: (engine != "auto").then(|| engine.clone()), ..Options::default() };
    for file in files {
        let problem = Arc::new(squarecert_formats::read_path(file, None)?.problem);
        let (started, mut last) = (Instant::now(), (None, 0.0));
        let outcome = solve(problem, &options, &Deadline::after(seconds.parse()?), &mut |progress| {
            if progress.bound != last.0 {
                last = (progress.bound, started.elapsed().as_secs_f64());
            }
        })?;
        let show = |value: Option<_>| {
            value.map_or("-".to_owned(), |value: squarecert_model::Decimal| value.to_string())
        };
        let shares = outcome.statistics.iter().map(|row| {
            format!("{} {:.2}{}", row.name, row.seconds, if row.rejections > 0 { " REJECTED" } else { "" })
        });
        println!(
            "{}\t{}\t{:.3}\t{}\t{:.3}\t{}\t{}\t{}",
            file.rsplit('/').next().unwrap_or(file),
            outcome.status().name(),
            started.elapsed().as_secs_f64(),
            show(outcome.verified.bound()),
            last.1,
            show(outcome.best.map(|best| best.value)),
            outcome.method,
            shares.collect::<Vec<_>>().join(", "),
        );
    }
    Ok(())
}
