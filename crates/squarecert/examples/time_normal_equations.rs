//! `time_normal_equations`: the rate of completion's hot kernel on all threads, as JSON by rank.
//!
//! Only useful operations count: for each entry of a tensor of order 3, the `r + 1` products of two rows, and
//! a multiplication and an addition for each element of the triangle of their outer product.

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Instant;

use squarecert::completion::{RandomTensor, Request, Shard};

const ENTRIES: usize = 1_000_000;
const REPEATS: usize = 9;

fn main() -> Result<(), Box<dyn Error>> {
    let mut gflops = BTreeMap::new();
    for rank in [7, 15, 31, 63] {
        let sample = RandomTensor { shape: vec![500; 3], rank, ..Default::default() }.sample(ENTRIES, 0)?;
        let (shard, mut least) = (Shard::new(&sample.observed), f64::INFINITY);
        for turn in 0..REPEATS {
            let start = Instant::now();
            shard.normal_equations(&Request::new(turn % 3, &sample.tensor))?;
            least = least.min(start.elapsed().as_secs_f64());
        }
        gflops.insert(rank, (ENTRIES * (rank + 1) * (rank + 3)) as f64 / least / 1e9);
    }
    println!("{}", serde_json::to_string(&gflops)?);
    Ok(())
}
