//! Seeded mutations of valid files, through every reader.

use std::io::Cursor;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use squarecert_formats::{Format, Input, read};

use crate::SAMPLES;

const FRAGMENTS: &str = "0|-|+| |\n|\r|;|,|.|e|~|x|h|d|t|n|p|%|#|*|=|>=|min:|[|]|^|/|:|{|\"|End|free|-inf|RHS|-0|1e38|1e-400|\
    2147483648|4294967296|50000001|9223372036854775807|-9223372036854775808|18446744073709551615|\
    170141183460469231731687303715884105727|é|\0";

pub fn mutate(bytes: &mut Vec<u8>, fragments: &[&str], rng: &mut impl Rng) {
    let start = rng.random_range(0..=bytes.len());
    let end = bytes.len().min(start + rng.random_range(0..3));
    let replacement = match rng.random_range(0..8) {
        0 => vec![rng.random()],
        1 => bytes[rng.random_range(0..=start)..start].to_vec(),
        2 => return bytes.truncate(start),
        3 => vec![],
        _ => fragments.choose(rng).unwrap().as_bytes().to_vec(),
    };
    bytes.splice(start..end, replacement);
}

#[test]
fn a_mutated_file_is_a_well_formed_problem_or_a_one_line_error() {
    let rng = &mut ChaCha8Rng::seed_from_u64(7);
    let fragments: Vec<&str> = FRAGMENTS.split('|').collect();
    for (name, text) in SAMPLES {
        let mut accepted = 0;
        for _ in 0..10_000 {
            let mut bytes = text.as_bytes().to_vec();
            (0..rng.random_range(1..4)).for_each(|_| mutate(&mut bytes, &fragments, rng));
            let format = Format::ALL.choose(rng).copied().filter(|_| rng.random_bool(0.1));
            match Input::new(name, Cursor::new(bytes)).and_then(|input| read(input, format)) {
                Ok(parsed) => {
                    // Evaluating indexes every literal and every truth table.
                    let (problem, legend) = (&parsed.problem, &parsed.legend);
                    let assignment = vec![false; problem.variables()];
                    legend.violated(problem, &assignment);
                    legend.broken(problem, &assignment);
                    (0..legend.variables.count(problem).min(9))
                        .for_each(|each| _ = legend.variables.value(each, &assignment));
                    accepted += 1;
                }
                Err(error) => {
                    assert!(
                        error.line().is_some() && !error.to_string().contains(char::is_control),
                        "{error}"
                    );
                }
            }
        }
        assert!(accepted > 50, "{name}: the mutations are too destructive to test the reader");
    }
}
