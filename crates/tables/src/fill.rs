//! A copy of a long table or a tensor with every gap filled. Only one batch of cells is ever dense.

use std::io::{self, Write};

use squarecert_complete::Prediction;
use squarecert_formats::FileError;

use crate::array::advance;
use crate::csv::long::Source;
use crate::csv::{Edit, Row, Sheet};
use crate::number::Shortest;
use crate::precision::Precision;
use crate::{DecimalMark, Format, Predictor, Schema, Table, Target, UNSEEN, listing, mat, npy};

/// The most cells in a filled copy that has more cells than the file that was read.
pub const MAX_FILLED_CELLS: u64 = 100_000_000;

/// The rows of an Excel sheet, less one for the header.
const MAX_SHEET_ROWS: u64 = 1_048_575;

/// Cells predicted at a time: enough to keep the threads busy, in a few megabytes.
const BATCH: usize = 1 << 17;

/// What is needed to write a filled copy.
pub struct Filler {
    schema: Schema,
    source: Option<Box<Source>>,
    precision: Precision,
    /// The number of cells, unless they are too many, so that only the gaps that the file lists are filled.
    cells: Option<u64>,
    /// The observed values by their cell's position in row-major order.
    known: Vec<(u64, f64)>,
}

impl Filler {
    /// Plans a copy for the target, or says why there can be none.
    pub fn new(
        table: &mut Table,
        target: &Target,
        intervals: bool,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let (schema, source) = (table.schema.clone(), table.source.take());
        source
            .as_ref()
            .map_or_else(|| target.check_holds_cells(&schema, intervals), |_| target.check_holds_labels())?;
        let limit = match target.format {
            Some(Format::Xlsx) => MAX_SHEET_ROWS,
            _ if table.is_dense => u64::MAX,
            _ => MAX_FILLED_CELLS,
        };
        let shape = schema.shape();
        let cells = shape.iter().try_fold(1u64, |cells, &size| cells.checked_mul(size as u64));
        let (cells, precision) =
            (cells.filter(|&cells| cells <= limit), Precision::of(&table.values, schema.decimal));
        let mut filler = Self { schema, source, precision, cells, known: vec![] };
        if cells.is_some() {
            let positions = table.indices.chunks(shape.len()).map(|tuple| position(tuple, &shape));
            filler.known = positions.zip(table.values.iter().copied()).collect();
            filler.known.sort_by_key(|known| known.0);
            if filler.source.is_some() && filler.absent() > 0 {
                notes.push(
                    "the copy also has a row for each combination of labels that the table lacks".into(),
                );
            }
        } else {
            let shape = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ");
            let cause = format!("all {shape} cells are more than the limit of {limit}");
            if filler.listed().is_none_or(<[u32]>::is_empty) {
                return Err(target.refusal(&cause, "list the wanted entries with --predict"));
            }
            notes.push(format!("{cause}, so only the rows that the table lists are filled"));
        }
        Ok(filler)
    }

    fn listed(&self) -> Option<&[u32]> {
        self.source.as_ref().map(|source| &source.gaps[..])
    }

    /// The positions of the gaps that a long table lists, in order and once each.
    fn listed_positions(&self) -> Vec<u64> {
        let shape = self.schema.shape();
        let tuples =
            self.listed().unwrap_or_default().chunks(shape.len()).filter(|tuple| !tuple.contains(&UNSEEN));
        let mut positions: Vec<u64> = tuples.map(|tuple| position(tuple, &shape)).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// The cells that the file does not mention.
    fn absent(&self) -> u64 {
        let listed =
            self.listed_positions().into_iter().filter(|&position| self.observed(position).is_empty());
        self.cells.map_or(0, |cells| cells + self.repeats() - (self.known.len() + listed.count()) as u64)
    }

    /// The number of cells that it fills.
    pub fn gaps(&self) -> usize {
        let listed = self.listed().map_or(0, |tuples| tuples.len() / self.schema.axes.len());
        listed + self.absent() as usize
    }

    /// The tuples that it fills, if those are not all the gaps.
    pub fn wanted(&self) -> Option<Vec<u32>> {
        self.listed().filter(|_| self.cells.is_none()).map(<[u32]>::to_vec)
    }

    /// Writes the copy. Observed values are untouched, and each is its own interval.
    pub fn write(
        &self,
        predictor: Predictor,
        intervals: bool,
        target: &Target,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if let Some(source) = &self.source {
            let write = |out: &mut dyn Write| self.write_table(source, predictor, intervals, out);
            return source.sheet.deliver(target, source.values.mark, out, write);
        }
        let lines = self.cells.unwrap_or(0) + self.repeats();
        write_cells(&self.schema, target, intervals, lines, out, &|column_major, write| {
            self.for_each_cell(predictor, column_major, |tuple, observed, predicted| match predicted {
                Some(prediction) => write(tuple, &[prediction], Some(&self.precision)),
                None => write(
                    tuple,
                    &Vec::from_iter(observed.iter().map(|known| Prediction::sure(known.1))),
                    None,
                ),
            })
        })
    }

    /// The table's own rows, and then a row for every combination of labels that it lacks.
    fn write_table(
        &self,
        source: &Source,
        predictor: Predictor,
        intervals: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (Source { sheet, values, columns, gaps }, shape) = (source, self.schema.shape());
        let mut predictions = gaps.chunks(shape.len()).zip(predictor(gaps));
        let ends = 2 * usize::from(intervals);
        let edit = |row: &Row, edit: &mut Edit| {
            let cell = row.cell(columns.value);
            match (values.read(cell) == Ok(None)).then(|| predictions.next()).flatten() {
                Some((tuple, prediction)) if !tuple.contains(&UNSEEN) => {
                    let [value, lower, upper] = self.precision.texts(prediction);
                    edit.replaced.push((columns.value, value));
                    edit.added.extend([lower, upper].into_iter().take(ends));
                }
                _ => edit.added.extend(std::iter::repeat_n(cell, ends).map(String::from)),
            }
        };
        let listed = self.cells.map_or(vec![], |_| self.listed_positions());
        let mut append = |out: &mut dyn Write| {
            self.for_each_cell(predictor, false, |tuple, _, predicted| {
                let is_absent = |_: &Prediction| listed.binary_search(&position(tuple, &shape)).is_err();
                let Some(prediction) = predicted.filter(is_absent) else { return Ok(()) };
                let mut cells = vec![String::new(); sheet.header.len()];
                for ((&column, axis), &index) in columns.labels.iter().zip(&self.schema.axes).zip(tuple) {
                    cells[column] = axis.label(index).into_owned();
                }
                let [value, lower, upper] = self.precision.texts(prediction);
                cells[columns.value] = value;
                sheet.write_row(cells.into_iter().chain([lower, upper].into_iter().take(ends)), out)
            })
        };
        let append = (self.cells.is_some() && self.absent() > 0).then_some(&mut append as _);
        sheet.write_edited(&["lower", "upper"].map(String::from)[..ends], edit, append, out)
    }

    /// Visits every cell, with its observations or else its prediction.
    fn for_each_cell(
        &self,
        predictor: Predictor,
        column_major: bool,
        mut visit: impl FnMut(&[u32], &[(u64, f64)], Option<Prediction>) -> io::Result<()>,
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
                advance(&mut tuple, &sizes, column_major);
            }
            let mut predictions = predictor(&gaps).into_iter();
            for (tuple, observed) in tuples.chunks(shape.len()).zip(observations) {
                visit(tuple, observed, observed.is_empty().then(|| predictions.next()).flatten())?;
            }
        }
        Ok(())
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

/// Takes a cell's tuple, and its observations or else its fill with the precision to print that to.
type WriteCell<'a> = &'a mut dyn FnMut(&[u32], &[Prediction], Option<&Precision>) -> io::Result<()>;

/// Writes all cells of a tensor without labels. `visit` goes through them, with the first index varying
/// fastest if it is told so. In an array, intervals add a last axis: the value, the lower and the upper end.
fn write_cells(
    schema: &Schema,
    target: &Target,
    intervals: bool,
    lines: u64,
    out: &mut dyn Write,
    visit: &dyn Fn(bool, WriteCell) -> io::Result<()>,
) -> io::Result<()> {
    let (format, width) = (target.format.unwrap_or(schema.format), if intervals { 3 } else { 1 });
    let shape = [schema.shape(), vec![3; usize::from(intervals)]].concat();
    let write_array = |column_major: bool, parts: std::ops::Range<usize>, out: &mut dyn Write| {
        visit(column_major, &mut |_, cell, _| {
            let mean = |part: usize| {
                cell.iter().map(|one| [one.value, one.lower, one.upper][part]).sum::<f64>()
                    / cell.len() as f64
            };
            parts.clone().try_for_each(|part| out.write_all(&mean(part).to_le_bytes()))
        })
    };
    let write_lines = |format: Format, out: &mut dyn Write| {
        listing::write_header(format, schema, lines, intervals, out)?;
        visit(false, &mut |tuple, cell, precision| {
            cell.iter().try_for_each(|&one| {
                let texts = precision
                    .map_or_else(|| [(); 3].map(|()| Shortest(one.value).to_string()), |own| own.texts(one));
                listing::write_line(format, schema, tuple, &texts[..width], out)
            })
        })
    };
    match format {
        Format::Npy => npy::write_header(&shape, out).and_then(|()| write_array(false, 0..width, out)),
        Format::Mat => {
            mat::write_header(&schema.value_name, &shape, out)?;
            (0..width).try_for_each(|part| write_array(true, part..part + 1, out))
        }
        Format::Csv | Format::Xlsx => {
            Sheet::blank().deliver(target, DecimalMark::Point, out, |out| write_lines(Format::Csv, out))
        }
        format => write_lines(format, out),
    }
}

/// The same for a matrix, where `cell` tells whether a cell is a fill, and what it holds.
pub(crate) fn write_dense(
    schema: &Schema,
    target: &Target,
    intervals: bool,
    precisions: &[Precision],
    cell: &dyn Fn(u32, usize) -> (bool, Prediction),
    out: &mut dyn Write,
) -> io::Result<()> {
    let sizes: Vec<u32> = schema.shape().iter().map(|&size| size as u32).collect();
    let cells = u64::from(sizes[0]) * u64::from(sizes[1]);
    write_cells(schema, target, intervals, cells, out, &|column_major, write| {
        let mut tuple = [0, 0];
        (0..cells).try_for_each(|_| {
            let (is_fill, prediction) = cell(tuple[0], tuple[1] as usize);
            write(&tuple, &[prediction], is_fill.then_some(&precisions[tuple[1] as usize]))?;
            advance(&mut tuple, &sizes, column_major);
            Ok(())
        })
    })
}
