//! Reads the steps of version 1, whose splits held their cases, as steps of today.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::Error;
use serde_json::value::RawValue;

use crate::Step;
use crate::step::{Condition, Inequality};
use crate::transcript::Line;

/// Version 1 was read with 128 levels of JSON, of which a split takes four.
const MAX_DEPTH: usize = 32;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Nested<'a> {
    Split {
        variable: u32,
        #[serde(borrow)]
        cases: Vec<Vec<&'a RawValue>>,
    },
}

/// Appends the steps that a line stands for.
pub fn parse(line: &Line, version: u32, steps: &mut Vec<Arc<Step>>) -> serde_json::Result<()> {
    match line {
        Line::Text(text) if version == 1 => flatten(text, 0, steps),
        _ => line.parse().map(|step| steps.push(step)),
    }
}

fn flatten(text: &[u8], depth: usize, steps: &mut Vec<Arc<Step>>) -> serde_json::Result<()> {
    let Ok(Nested::Split { variable, cases }) = serde_json::from_slice(text) else {
        return serde_json::from_slice(text).map(|step| steps.push(step));
    };
    if depth == MAX_DEPTH || cases.is_empty() {
        return Err(Error::custom("a split has no case, or is nested too deeply"));
    }
    // A case had the literal as a last hard constraint, which is what a split on a sum gives it.
    let literal = i32::try_from(u64::from(variable) + 1).map_err(Error::custom)?;
    steps.push(Step::Split(Condition::Sum(Inequality { terms: vec![(1, vec![literal])], least: 1 })).into());
    for (index, case) in cases.iter().enumerate() {
        case.iter().try_for_each(|step| flatten(step.get().as_bytes(), depth + 1, steps))?;
        steps.push(if index + 1 < cases.len() { Step::Next } else { Step::End }.into());
    }
    Ok(())
}
