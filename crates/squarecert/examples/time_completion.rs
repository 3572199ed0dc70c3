//! `time_completion FILE`: a completion through the library, timed from reading to the fitted model. The
//! benchmarks compare it with the command and with Python.

use std::error::Error;
use std::time::Instant;

use squarecert::Deadline;
use squarecert::completion::{Entries, Options, complete};
use squarecert::formats::Input;
use squarecert::tables::{Data, ReadOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: time_completion FILE")?;
    let start = Instant::now();
    let Data::Entries(table) = Data::read(Input::open(path)?, &ReadOptions::default())? else {
        return Err("the file is a wide table, and not a list of entries".into());
    };
    let entries = Entries::new(table.schema.shape(), table.indices, table.values)?;
    let rmse = complete(entries, &Options::default(), &Deadline::never(), &|_| {})?.summary.validation_rmse;
    println!("{}", serde_json::json!({ "validation_rmse": rmse, "seconds": start.elapsed().as_secs_f64() }));
    Ok(())
}
