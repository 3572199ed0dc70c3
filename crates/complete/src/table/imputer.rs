//! A model of a table's rows, which fills rows that it has not seen.

use serde::{Deserialize, Serialize};

use super::blend::{self, Blend, Scope};
use super::encoding::{self, Code, Grid};
use super::{Frame, by_column, fills, report};
use crate::options::Context;
use crate::{Deadline, Error, Options, Prediction, Progress, Summary};

/// Fills each row from its own known cells, whatever other rows come with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imputer {
    codes: Vec<Code>,
    /// The columns that it fills.
    targets: Vec<usize>,
    /// There is none if every column is constant or empty.
    blend: Option<Blend>,
}

impl Imputer {
    /// Learns every column that is to be filled, whether or not it has gaps here.
    pub fn fit(
        frame: &Frame,
        options: &Options,
        deadline: &Deadline,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<(Self, Summary), Error> {
        let context = Context { options, deadline: deadline.clone(), progress };
        frame.check(options)?;
        let codes = encoding::codes(frame, options.range);
        let targets: Vec<usize> = frame.fillable(&codes).collect();
        let (grid, mut summary) =
            (Grid::new(frame, &codes, &targets)?, report::blank(frame, &codes, &targets, options));
        let mut blend = None;
        if grid.wanted.contains(&true) {
            let mut trained = blend::train(&grid, &codes, Scope::Row, &context)?;
            report::describe(
                &mut summary,
                &trained,
                targets.iter().map(|&at| &codes[at]).collect(),
                (&[], &[]),
                options,
            );
            trained.blend.thin_out(grid.matrix.values.len() / 5);
            blend = Some(trained.blend);
        }
        Ok((Self { codes, targets, blend }, summary))
    }

    /// For each column, a prediction for each of its gaps, or none if it is not filled. The frame has the
    /// columns of the one that was fitted, and numbers its levels alike.
    pub fn fill(
        &self,
        frame: &Frame,
        rounded: bool,
        deadline: &Deadline,
    ) -> Result<Vec<Vec<Prediction>>, Error> {
        let options = Options { rounded, ..Options::default() };
        if frame.columns.len() != self.codes.len() {
            let (expected, found) = (self.codes.len(), frame.columns.len());
            return Err(Error::Options(format!(
                "the model has {expected} columns, but these rows have {found}"
            )));
        }
        frame.check(&options)?;
        let grid = Grid::new(frame, &self.codes, &self.targets)?;
        let (cells, context) =
            (grid.gaps(), Context { options: &options, deadline: deadline.clone(), progress: &|_| {} });
        let beliefs =
            self.blend.as_ref().map_or(vec![], |blend| blend.predict(&grid, &cells, None, &context));
        let rules = self.blend.as_ref().map_or(&[][..], |blend| &blend.rules);
        Ok(fills(frame, &self.codes, &self.targets, &by_column(&grid, &cells, &beliefs), rules, rounded))
    }

    /// Whether an imputer that was read from a file can fill rows of so many columns.
    pub fn covers(&self, columns: usize) -> bool {
        let is_sound = |code: &Code| match code {
            Code::Levels { first, levels } => levels.len() > 1 && *first < 1 << 32,
            Code::Number { slot, .. } => *slot < 1 << 32,
            _ => true,
        };
        let width = || self.codes.iter().map(|code| code.slots().end).max().unwrap_or(0);
        let are_apart = || {
            let mut slots: Vec<usize> = self.codes.iter().flat_map(Code::slots).collect();
            slots.sort_unstable();
            slots.into_iter().eq(0..width())
        };
        self.codes.len() == columns
            && self.codes.iter().all(is_sound)
            && self.targets.iter().all(|&target| target < columns)
            && are_apart()
            && match &self.blend {
                Some(blend) => blend.covers(width()),
                None => self.targets.iter().all(|&target| self.codes[target].slots().is_empty()),
            }
    }
}
