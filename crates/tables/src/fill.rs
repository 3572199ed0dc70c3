//! A copy of a table with every gap filled. This is the only place where anything is dense, one batch at a
//! time.

use std::io::{self, Write};
use std::path::Path;

use squarecert_formats::FileError;

use crate::array::advance;
use crate::csv::Source;
use crate::{Format, Predictor, Schema, Table, listing, mat, npy};

/// The most cells in a filled copy that has more cells than the file that was read.
pub const MAX_FILLED_CELLS: u64 = 100_000_000;

/// Cells predicted at a time: enough to keep the threads busy, in a few megabytes.
const BATCH: usize = 1 << 17;

/// What is needed to write a filled copy.
pub struct Filler {
    schema: Schema,
    format: Format,
    intervals: bool,
    source: Option<Source>,
    /// The number of cells, unless they are too many, so that only the gaps that the file lists are filled.
    cells: Option<u64>,
    /// The observed values by their cell's position in row-major order.
    known: Vec<(u64, f64)>,
}

impl Filler {
    /// Plans a copy in the format of `output`'s extension, or else of the table, or says why there can be
    /// none.
    pub fn new(
        table: &mut Table,
        output: &Path,
        intervals: bool,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let (schema, source) = (table.schema.clone(), table.source.take());
        let (format, shape) = (Format::of_path(output).unwrap_or(schema.format), schema.shape());
        let refuse = |cause: &str, hint: &str| Err(FileError::new(output.display(), cause).with_hint(hint));
        let is_wide = source.as_ref().is_some_and(|source| source.columns.is_none());
        if source.is_some() && format != Format::Csv {
            return refuse("only a csv file can hold the table's labels", "name the output *.csv");
        }
        if format == Format::Mtx && shape.len() != 2 {
            return refuse("an mtx file holds only a matrix", "name the output *.tns");
        }
        if intervals && (is_wide || !matches!(format, Format::Tns | Format::Csv)) {
            return refuse(
                "this layout has no place for intervals",
                "list the wanted entries with --predict",
            );
        }
        let limit =
            if matches!(schema.format, Format::Npy | Format::Mat) { u64::MAX } else { MAX_FILLED_CELLS };
        let cells = shape
            .iter()
            .try_fold(1u64, |cells, &size| cells.checked_mul(size as u64))
            .filter(|&cells| cells <= limit);
        let mut filler = Self { schema, format, intervals, source, cells, known: vec![] };
        if let Some(cells) = cells {
            if !is_wide && filler.source.as_ref().is_some_and(|source| (source.rows() as u64) < cells) {
                notes.push(
                    "the copy also has a row for each combination of labels that the table lacks".into(),
                );
            }
            let positions = table.indices.chunks(shape.len()).map(|tuple| position(tuple, &shape));
            filler.known = positions.zip(table.values.iter().copied()).collect();
            filler.known.sort_by_key(|known| known.0);
        } else if !is_wide {
            let shape = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ");
            let cause = format!("all {shape} cells are more than the limit of {MAX_FILLED_CELLS}");
            if filler.source.as_ref().is_none_or(|source| source.rows() == table.values.len()) {
                return refuse(&cause, "list the wanted entries with --predict");
            }
            notes.push(format!("{cause}, so only the rows that the table lists are filled"));
        }
        Ok(filler)
    }

    /// Writes the copy. Observed values are untouched, and each is its own interval.
    pub fn write(&self, predictor: Predictor, out: &mut dyn Write) -> io::Result<()> {
        let (shape, width) = (self.schema.shape(), if self.intervals { 3 } else { 1 });
        let predictor: Predictor = &|tuples| self.with_mirror_images(tuples, predictor(tuples));
        if let Some(source) = &self.source {
            return self.write_table(source, predictor, out);
        }
        match self.format {
            Format::Npy => npy::write_header(&shape, out)?,
            Format::Mat => mat::write_header(&self.schema.value_name, &shape, out)?,
            format => {
                let lines = self.cells.unwrap_or(0) + self.repeats();
                listing::write_header(format, &self.schema, lines, self.intervals, out)?
            }
        }
        self.for_each_cell(predictor, |tuple, observed, predicted| match self.format {
            Format::Npy | Format::Mat => {
                out.write_all(&predicted.map_or_else(|| mean(observed), |[value, ..]| value).to_le_bytes())
            }
            _ => (observed.iter().map(|&(_, value)| [value; 3]).chain(predicted)).try_for_each(|numbers| {
                listing::write_line(self.format, &self.schema, tuple, &numbers[..width], out)
            }),
        })
    }

    /// The table's own rows, and for a long table then a row for every combination of labels that it lacks.
    fn write_table(&self, source: &Source, predictor: Predictor, out: &mut dyn Write) -> io::Result<()> {
        let (mut out, shape) = (source.sheet.writer(out), self.schema.shape());
        let listed = source.write_filled(&self.schema, predictor, self.intervals, &mut out)?;
        if let (Some(columns), Some(_)) = (&source.columns, self.cells) {
            let mut listed: Vec<u64> =
                listed.chunks(shape.len()).map(|tuple| position(tuple, &shape)).collect();
            listed.sort_unstable();
            self.for_each_cell(predictor, |tuple, _, predicted| {
                let Some(numbers) =
                    predicted.filter(|_| listed.binary_search(&position(tuple, &shape)).is_err())
                else {
                    return Ok(());
                };
                let mut cells = vec![String::new(); source.sheet.header.len()];
                for ((&column, axis), &index) in columns.labels.iter().zip(&self.schema.axes).zip(tuple) {
                    cells[column] = axis.label(index).into_owned();
                }
                let [value, ends @ ..] = numbers.map(|number| source.values.mark.text(number));
                cells[columns.value] = value;
                cells.extend(ends.into_iter().filter(|_| self.intervals));
                Ok(out.write_record(cells)?)
            })?;
        }
        out.flush()
    }

    /// Visits every cell, in the order of the format, with its observations or else its prediction.
    fn for_each_cell(
        &self,
        predictor: Predictor,
        mut visit: impl FnMut(&[u32], &[(u64, f64)], Option<[f64; 3]>) -> io::Result<()>,
    ) -> io::Result<()> {
        let shape = self.schema.shape();
        let (sizes, mut tuple) =
            (shape.iter().map(|&size| size as u32).collect::<Vec<_>>(), vec![0; shape.len()]);
        let cells = self.cells.unwrap_or(0);
        for start in (0..cells).step_by(BATCH) {
            let (mut tuples, mut observations, mut gaps) = (vec![], vec![], vec![]);
            for _ in start..cells.min(start + BATCH as u64) {
                let observed = self.observed(position(&tuple, &shape));
                tuples.extend_from_slice(&tuple);
                gaps.extend_from_slice(if observed.is_empty() { &tuple } else { &[] });
                observations.push(observed);
                advance(&mut tuple, &sizes, self.format == Format::Mat);
            }
            let mut predictions = predictor(&gaps).into_iter();
            for (tuple, observed) in tuples.chunks(shape.len()).zip(observations) {
                visit(tuple, observed, observed.is_empty().then(|| predictions.next()).flatten())?;
            }
        }
        Ok(())
    }

    /// In a symmetric matrix, a gap whose mirror image was observed is no gap.
    fn with_mirror_images(&self, tuples: &[u32], mut predictions: Vec<[f64; 3]>) -> Vec<[f64; 3]> {
        if let (true, shape @ [_, _]) = (self.schema.symmetric, &self.schema.shape()[..]) {
            for (tuple, prediction) in tuples.chunks(2).zip(&mut predictions) {
                if let observed @ [_, ..] = self.observed(position(&[tuple[1], tuple[0]], shape)) {
                    *prediction = [mean(observed); 3];
                }
            }
        }
        predictions
    }

    fn observed(&self, position: u64) -> &[(u64, f64)] {
        let rest = &self.known[self.known.partition_point(|known| known.0 < position)..];
        &rest[..rest.iter().take_while(|known| known.0 == position).count()]
    }

    fn repeats(&self) -> u64 {
        self.known.windows(2).filter(|pair| pair[0].0 == pair[1].0).count() as u64
    }
}

fn position(tuple: &[u32], shape: &[usize]) -> u64 {
    tuple.iter().zip(shape).fold(0, |position, (&index, &size)| position * size as u64 + u64::from(index))
}

fn mean(observed: &[(u64, f64)]) -> f64 {
    observed.iter().map(|known| known.1).sum::<f64>() / observed.len() as f64
}
