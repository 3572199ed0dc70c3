//! What can be asked of a wide table after its fit: any of its cells, or the gaps of new rows.

use std::collections::HashMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use squarecert_complete::{Deadline, Error, Prediction};
use squarecert_formats::{FileError, Input};

use super::file::write_sheet;
use super::{Fills, Origin, RowModel, Wide, WideFile};
use crate::csv::{self, Sheet, defused};
use crate::schema::Axis;
use crate::{Cells, Column, Format, Queries, ReadOptions, Schema, Target, Variant};

/// A column's place, its distinct labels, and each row's index among them.
type Key = (usize, Vec<String>, Vec<u32>);

/// One measured column, with its gaps filled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StoredColumn {
    values: Vec<f64>,
    /// Each gap's row, in order, and the ends of its interval.
    intervals: Vec<(u32, f64, f64)>,
    /// For a row that the table lacks: the mean, and the ends between which most values lie.
    typical: [f64; 3],
}

/// A filled table's cells, by their row's labels and their column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    /// For each row, the index of its label in each mode but the last.
    keys: Vec<Vec<u32>>,
    columns: Vec<StoredColumn>,
    /// For a column that the table lacks.
    typical: [f64; 3],
}

/// The model file of a wide table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableModel {
    /// For queries about the table's own cells.
    pub table: Lookup,
    /// For new rows.
    pub rows: Option<RowModel>,
}

fn typical(values: impl Iterator<Item = f64>, coverage: f64) -> [f64; 3] {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    values.sort_unstable_by(f64::total_cmp);
    let tail = ((1.0 - coverage) / 2.0 * values.len() as f64) as usize;
    let mean = values.iter().sum::<f64>() / values.len().max(1) as f64;
    let end = |place: Option<usize>| place.and_then(|place| values.get(place).copied()).unwrap_or(mean);
    [mean, end(Some(tail)).min(mean), end(values.len().checked_sub(tail + 1)).max(mean)]
}

impl Wide {
    /// The fewest leading columns that tell the rows apart. A first column of data serves too.
    fn row_keys(&self) -> Option<Vec<Key>> {
        let (mut keys, mut combined) = (vec![], vec![0; self.rows.len()]);
        for (at, column) in self.columns[..self.leading.max(1)].iter().enumerate() {
            let (labels, codes) = column.labels(self.rows.iter().map(|&row| row as usize));
            if labels.iter().any(String::is_empty) {
                return None;
            }
            let mut seen = HashMap::new();
            for (key, &code) in combined.iter_mut().zip(&codes) {
                let next = seen.len();
                *key = *seen.entry((*key, code)).or_insert(next);
            }
            keys.push((at, labels, codes));
            if seen.len() == self.rows.len() {
                return Some(keys);
            }
        }
        None
    }
}

impl WideFile {
    /// How queries name a cell, and each row's indices: by the row's labels, or its number from 1 if they do
    /// not tell it apart, and then by `column`.
    fn naming(&self) -> (Schema, Vec<Vec<u32>>) {
        let wide = &self.wide;
        let numbered = || wide.rows.iter().map(|&row| vec![row]).collect();
        let (sheet, decimal) = match &self.origin {
            Origin::Array(schema) => return (schema.clone(), numbered()),
            Origin::Sheet(sheet, mark) => (sheet, *mark),
        };
        let size = wide.rows.iter().max().map_or(0, |last| last + 1);
        let mut schema =
            Schema { decimal, names: vec!["row".into()], ..Schema::numbered(Format::Csv, &[size]) };
        let mut keys: Vec<Vec<u32>> = numbered();
        if let Some(columns) = wide.row_keys() {
            keys = (0..wide.rows.len())
                .map(|row| columns.iter().map(|(.., codes)| codes[row]).collect())
                .collect();
            let name = |at: usize| Some(wide.columns[at].name.clone()).filter(|name| !name.is_empty());
            (schema.names, schema.axes) = columns
                .into_iter()
                .map(|(at, labels, _)| (name(at).unwrap_or("row".into()), Axis::Labelled(labels)))
                .unzip();
        }
        // Without a header, the first row's numbers name the columns if they can.
        let first = wide.rows.iter().position(|&row| row == 0).filter(|_| !sheet.has_header());
        let aliases = first.map(|row| Vec::from_iter(wide.measures().map(|(.., numbers)| numbers[row])));
        let are_names =
            |all: &Vec<f64>| (1..all.len()).all(|at| !all[at].is_nan() && !all[1..at].contains(&all[at]));
        let labels = match aliases.filter(are_names) {
            Some(aliases) => aliases.iter().map(f64::to_string).collect(),
            None if sheet.has_header() => wide.measures().map(|(_, name, _)| name.to_owned()).collect(),
            None => wide.measures().map(|(at, ..)| (at + 1).to_string()).collect(),
        };
        schema.names.push("column".into());
        schema.axes.push(Axis::Labelled(labels));
        (schema, keys)
    }

    /// How queries name its cells.
    pub fn schema(&self) -> Schema {
        self.naming().0
    }

    /// Its cells, with these fills in the gaps.
    pub fn lookup(&self, fills: &[Fills], coverage: f64) -> Lookup {
        let stored = |(at, _, numbers): (usize, &str, &[f64])| {
            let (mut values, mut intervals) = (numbers.to_vec(), vec![]);
            for (place, row) in self.wide.rows.iter().enumerate() {
                if let Ok(gap) = fills[at].rows.binary_search(row) {
                    let Prediction { value, lower, upper } = fills[at].predictions[gap];
                    values[place] = value;
                    intervals.push((place as u32, lower, upper));
                }
            }
            let known = if numbers.iter().all(|number| number.is_nan()) { &values[..] } else { numbers };
            StoredColumn { typical: typical(known.iter().copied(), coverage), values, intervals }
        };
        let columns: Vec<StoredColumn> = self.wide.measures().map(stored).collect();
        let all = columns.iter().flat_map(|column| column.values.iter().copied().step_by(columns.len()));
        Lookup { keys: self.naming().1, typical: typical(all, coverage), columns }
    }
}

impl TableModel {
    /// Whether a model that was read from a file is sound, and has the modes of this schema.
    pub fn is_consistent(&self, schema: &Schema) -> bool {
        let Lookup { keys, columns, .. } = &self.table;
        schema.axes.len() >= 2
            && schema.describes(&schema.shape())
            && columns.iter().all(|column| column.values.len() == keys.len())
            && self.rows.as_ref().is_none_or(RowModel::is_consistent)
    }
}

impl Lookup {
    /// The cell at each tuple of `order` indices. An observed one is its own interval.
    pub fn predict(&self, tuples: &[u32], order: usize) -> Vec<Prediction> {
        let rows: HashMap<&[u32], u32> = self.keys.iter().map(Vec::as_slice).zip(0..).collect();
        let cell = |tuple: &[u32]| {
            let Some(column) = self.columns.get(tuple[order - 1] as usize) else { return self.typical };
            let Some(&row) = rows.get(&tuple[..order - 1]) else { return column.typical };
            let (value, gap) =
                (column.values[row as usize], column.intervals.binary_search_by_key(&row, |gap| gap.0));
            gap.map_or([value; 3], |gap| [value, column.intervals[gap].1, column.intervals[gap].2])
        };
        tuples
            .chunks_exact(order)
            .map(cell)
            .map(|[value, lower, upper]| Prediction { value, lower, upper })
            .collect()
    }
}

/// What a file asks of a wide table's model.
pub enum Question {
    /// Cells by their labels.
    Cells(Queries),
    /// Rows with the table's columns, whose gaps are to be filled.
    Rows(NewRows),
}

/// Rows that a model has not seen.
pub struct NewRows {
    columns: Vec<Column>,
    origin: Origin,
    fills: Vec<Fills>,
}

impl Question {
    /// A sheet that has the names of most of the table's columns holds rows.
    pub fn read(
        input: Input,
        schema: &Schema,
        target: &Target,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let (format, input) = Format::of_input(input, None)?;
        let format = format.or((schema.format == Format::Csv).then_some(Format::Csv));
        let (Some(format @ (Format::Csv | Format::Xlsx)), Some(Axis::Labelled(names))) =
            (format, schema.axes.last())
        else {
            return Queries::read_as(input, format, schema, target, notes).map(Self::Cells);
        };
        let mut sheet = Sheet::read(input, format, None)?;
        let (plain, options) = (
            sheet.clone(),
            ReadOptions {
                missing: options.missing.clone(),
                decimal: options.decimal,
                ..ReadOptions::default()
            },
        );
        let note = sheet.find_header(&options)?;
        let named = names.iter().filter(|name| sheet.column(name).is_some()).count();
        let is_bare = !sheet.has_header()
            && sheet.header.len() > schema.axes.len()
            && sheet.header.len() >= names.len();
        if !(is_bare
            || (2 * named > names.len()
                && sheet.column("column").is_none()
                && sheet.header.len() >= names.len()
                && (named > 1 || sheet.header.len() != schema.axes.len())))
        {
            return Queries::from_sheet(plain.with_plain_header()?, schema, target, notes).map(Self::Cells);
        }
        target.check_holds_labels()?;
        notes.extend(sheet.notes().into_iter().chain(note));
        let (columns, origin) = csv::read_rows(sheet, &options)?;
        Ok(Self::Rows(NewRows { columns, origin, fills: vec![] }))
    }
}

impl NewRows {
    /// Predicts their gaps.
    pub fn fill(&mut self, model: &RowModel, rounded: bool, deadline: &Deadline) -> Result<(), Error> {
        self.fills = model.fill(&mut self.columns, rounded, deadline)?;
        // These levels come from the model's file, and not from this sheet's cells.
        for column in &mut self.columns {
            if let Cells::Text { levels, .. } = &mut column.cells {
                levels.iter_mut().for_each(|level| *level = defused(level).into_owned());
            }
        }
        Ok(())
    }

    /// Writes them with their gaps filled.
    pub fn write(&self, intervals: bool, target: &Target, out: &mut dyn Write) -> io::Result<()> {
        let Origin::Sheet(sheet, mark) = &self.origin else { unreachable!("new rows come from a sheet") };
        let numbers: Vec<&[f64]> =
            self.columns.iter().map(|column| column.numbers().unwrap_or_default()).collect();
        let variant = if intervals { Variant::Intervals } else { Variant::Plain };
        write_sheet((sheet, *mark), &self.columns, &numbers, &self.fills, variant, target, out)
    }
}
