//! A wide table's numbers as one matrix: for a given rank, method or symmetry, and for ratings.

use squarecert_complete::{Deadline, Domain, Entries, Error, Filling, Options, Progress, Values, complete};

use super::Wide;
use crate::labels::Labels;

/// A table of more columns than this is a matrix if it is mostly gaps, or is large and not tall.
const MATRIX_WIDTH: usize = 256;
const SPARSE: f64 = 0.2;
const LARGE_CELLS: usize = 4_000_000;

/// Whether only a low rank can fill a table of this shape with so many entries.
pub(crate) fn is_sparse([rows, width]: [usize; 2], entries: usize) -> bool {
    let cells = rows * width;
    width > MATRIX_WIDTH
        && ((entries as f64) < SPARSE * cells as f64 || (cells > LARGE_CELLS && rows < 20 * width))
}

impl Wide {
    pub(super) fn is_sparse(&self) -> bool {
        let entries =
            self.measures().map(|(_, _, numbers)| numbers.iter().filter(|x| !x.is_nan()).count()).sum();
        is_sparse(self.shape(), entries)
    }

    /// The index of each row and of each measured column in a symmetric matrix: by their labels if those
    /// meet, and otherwise by their places.
    fn shared_indices(&self) -> Result<(Vec<u32>, Vec<u32>), Error> {
        let mut labels = Labels::default();
        let columns: Vec<u32> = self.measures().map(|(_, name, _)| labels.index(name)).collect();
        let rows: Vec<u32> =
            self.rows.iter().map(|&row| labels.index(&self.columns[0].text(row as usize))).collect();
        let are_distinct =
            |indices: &[u32]| indices.iter().collect::<std::collections::HashSet<_>>().len() == indices.len();
        let do_meet = self.leading > 0 && rows.iter().any(|row| (*row as usize) < columns.len());
        if do_meet && are_distinct(&rows) && are_distinct(&columns) {
            return Ok((rows, columns));
        }
        if rows.len() != columns.len() {
            let (rows, columns) = (rows.len(), columns.len());
            return Err(Error::Options(format!(
                "{rows} rows and {columns} columns with other labels cannot be symmetric"
            )));
        }
        Ok(((0..rows.len() as u32).collect(), (0..rows.len() as u32).collect()))
    }

    pub(super) fn fill_as_matrix(
        &self,
        draws: usize,
        options: &Options,
        deadline: &Deadline,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Filling, Error> {
        let (rows, columns) = match options.symmetric {
            true => self.shared_indices()?,
            false => ((0..self.rows.len() as u32).collect(), (0..self.measures().count() as u32).collect()),
        };
        let (mut indices, mut values, mut gaps) = (vec![], vec![], vec![vec![]; columns.len()]);
        for (((_, _, numbers), &column), gaps) in self.measures().zip(&columns).zip(&mut gaps) {
            for (&number, &row) in numbers.iter().zip(&rows) {
                if number.is_nan() { &mut *gaps } else { &mut indices }.extend([row, column]);
                values.extend((!number.is_nan()).then_some(number));
            }
        }
        let shape =
            [&rows, &columns].map(|indices| indices.iter().max().map_or(0, |last| *last as usize + 1));
        let mut completion =
            complete(Entries::new(shape.into(), indices, values)?, options, deadline, progress)?;
        let (model, tuples) = (&completion.model, gaps.concat());
        completion.summary.name_values("value", tuples.len() / 2);
        let fills = self.by_column(&gaps, model.predict(&tuples)?.into_iter());
        let domains = vec![if options.rounded { model.domain() } else { Domain::default() }; fills.len()];
        let draw = |draw| Ok(self.by_column(&gaps, model.draw(&tuples, draw, options)?.into_iter()));
        let draws = (0..draws).map(draw).collect::<Result<_, Error>>()?;
        Ok(Filling { fills, domains, draws, summary: completion.summary, held_out: completion.held_out })
    }

    /// Deals one item for each gap of the measures to the frame's columns.
    fn by_column<T>(&self, gaps: &[Vec<u32>], mut items: impl Iterator<Item = T>) -> Vec<Vec<T>> {
        let mut counts = gaps.iter().map(|tuples| tuples.len() / 2);
        let column = |column: &squarecert_complete::Column| {
            let is_measure = column.fill && matches!(column.values, Values::Numbers(_));
            items.by_ref().take(if is_measure { counts.next().unwrap_or(0) } else { 0 }).collect()
        };
        self.frame.columns.iter().map(column).collect()
    }
}
