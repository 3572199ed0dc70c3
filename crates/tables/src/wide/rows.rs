//! A model of a wide table's rows, which fills rows that the table did not have.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use squarecert_complete::{
    self as complete, Deadline, Error, Frame, GAP, Imputer, Method, Options, Progress, Summary, Values,
};

use super::{Fills, Wide, title};
use crate::labels::quoted;
use crate::number::is_gap_word;
use crate::{Cells, Column};

/// One column that the model reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Input {
    name: String,
    /// Its place in the table that was fitted.
    place: usize,
    fill: bool,
    /// Those of a column of text.
    levels: Option<Vec<String>>,
}

/// Fills each row from its own known cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowModel {
    inputs: Vec<Input>,
    imputer: Imputer,
}

impl Wide {
    /// Learns to fill every column of new rows. A rank, a method or symmetry does not apply to those.
    pub fn fit_rows(
        &self,
        options: &Options,
        deadline: &Deadline,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<(RowModel, Summary), Error> {
        let options =
            Options { method: Method::Auto, rank: None, degree: None, symmetric: false, ..options.clone() };
        let (imputer, summary) = Imputer::fit(&self.frame, &options, deadline, progress)?;
        let input = |(&place, column): (&usize, &complete::Column)| {
            let levels = if let Cells::Text { levels, .. } = &self.columns[place].cells {
                Some(levels.clone())
            } else {
                None
            };
            Input { name: column.name.clone(), place, fill: column.fill, levels }
        };
        Ok((
            RowModel { inputs: self.sources.iter().zip(&self.frame.columns).map(input).collect(), imputer },
            summary,
        ))
    }
}

impl RowModel {
    /// Whether a model that was read from a file is sound.
    pub fn is_consistent(&self) -> bool {
        self.imputer.covers(self.inputs.len())
    }

    /// Fills the gaps of `columns`, which are found by name. Their text gains the levels that fills need.
    pub fn fill(
        &self,
        columns: &mut [Column],
        rounded: bool,
        deadline: &Deadline,
    ) -> Result<Vec<Fills>, Error> {
        let (mut frame, mut places) = (Frame::default(), vec![]);
        for Input { name, place, fill, levels } in &self.inputs {
            let is_named = |&at: &usize| columns.get(at).is_some_and(|column| title(column, at) == *name);
            let found = Some(*place).filter(is_named).or_else(|| (0..columns.len()).find(is_named));
            let at =
                found.ok_or_else(|| Error::Options(format!("the rows lack the column {}", quoted(name))))?;
            let rows = 0..columns[at].rows();
            let values = match (levels, &columns[at].cells) {
                (None, Cells::Numbers(numbers)) => Values::Numbers(numbers.clone()),
                (None, Cells::Text { levels, .. }) if levels.is_empty() => {
                    Values::Numbers(vec![f64::NAN; rows.len()])
                }
                (None, Cells::Text { .. }) => {
                    return Err(Error::Options(format!(
                        "the column {} held numbers, and now holds text",
                        quoted(name)
                    )));
                }
                (Some(levels), _) => {
                    let known: HashMap<&str, u32> = levels.iter().map(String::as_str).zip(0..).collect();
                    // A new level is no gap: it stays, and counts as one of the rare ones.
                    let code = |text: &str| {
                        if is_gap_word(text) { GAP } else { known.get(text).copied().unwrap_or(GAP - 1) }
                    };
                    Values::Levels(rows.map(|row| code(&columns[at].text(row))).collect())
                }
            };
            frame.columns.push(complete::Column { name: name.clone(), values, fill: *fill });
            places.push(at);
        }
        let mut all = vec![Fills::default(); columns.len()];
        for (input, mut predictions) in self.imputer.fill(&frame, rounded, deadline)?.into_iter().enumerate()
        {
            let (column, values) = (&mut columns[places[input]], &frame.columns[input].values);
            if let Some(known) = self.inputs[input].levels.as_ref().filter(|_| !predictions.is_empty()) {
                let (mut levels, codes) = column.labels(0..column.rows());
                let last = known.len().saturating_sub(1) as f64;
                predictions
                    .iter_mut()
                    .for_each(|one| one.value = one.value.clamp(0.0, last) + levels.len() as f64);
                levels.extend(known.iter().cloned());
                column.cells = Cells::Text { levels, codes };
            }
            let rows =
                (0..values.rows() as u32).filter(|&row| values.is_gap(row as usize)).take(predictions.len());
            all[places[input]] = Fills { rows: rows.collect(), predictions, ..Fills::default() };
        }
        Ok(all)
    }
}
