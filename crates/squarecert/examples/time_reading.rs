//! `time_reading`: reading speed from memory, at two sizes ten times apart, as lines of JSON.

use std::io::Cursor;
use std::time::Instant;

use squarecert::formats::{Input, read, write_cnf, write_gset};
use squarecert::random::{Family, Recipe};

const REPEATS: usize = 3;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for (family, arity, variables) in
        [(Family::Sat, 4, 1_000), (Family::Sat, 3, 100_000), (Family::Cut, 2, 1_000_000)]
    {
        for constraints in [500_000, 5_000_000] {
            let problem = Recipe::new(family.clone(), arity, variables, constraints).generate()?.problem;
            let mut text = vec![];
            if family == Family::Cut {
                write_gset(&problem, &mut text)
            } else {
                write_cnf(&problem, &[], &mut text)
            }?;
            let mut seconds = f64::INFINITY;
            for _ in 0..REPEATS {
                let input = Input::new("instance", Cursor::new(text.clone()))?;
                let start = Instant::now();
                let _parsed = read(input, None)?;
                seconds = seconds.min(start.elapsed().as_secs_f64());
            }
            let (input, speed) =
                (format!("{arity}-{family} n={variables}"), text.len() as f64 / 1e6 / seconds);
            println!("{}", serde_json::json!({ "input": input, "lines": constraints, "speed": speed }));
        }
    }
    Ok(())
}
