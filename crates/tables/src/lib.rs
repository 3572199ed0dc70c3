//! Tables and tensors with gaps: reading them, reading queries, and writing predictions in the user's own
//! form.
//!
//! A file holds either [`Table`] entries, which a model of a tensor completes and a [`Predictor`] writes
//! back, or a [`Wide`] table of typed columns. Python builds the same [`Wide`] from a frame.

mod array;
mod columns;
mod csv;
mod dates;
mod fill;
mod format;
mod labels;
mod layout;
mod listing;
mod mat;
mod mtx;
mod npy;
mod number;
mod precision;
mod queries;
mod schema;
mod target;
mod tns;
mod wide;
mod xlsx;

pub use columns::{Cells, Column, Refusal};
pub use dates::DateOrder;
pub use fill::{Filler, MAX_FILLED_CELLS};
pub use format::Format;
pub use labels::{find_labels, is_margin, margin_note, natural_order, near_duplicates};
pub use layout::{Layout, check_labels};
pub use listing::write_entries;
pub use number::DecimalMark;
pub use queries::{NewSlice, Queries, unseen_note};
pub use schema::{Schema, UNSEEN};
use squarecert_complete::Prediction;
use squarecert_formats::{FileError, Input};
pub use target::{Target, Variant};
pub use wide::{Filled, Fills, Lookup, NewRows, Question, Roles, RowModel, TableModel, Wide, WideFile};

/// The largest `csv`, `xlsx`, `npy` or `mat` file, each of which is held in memory whole.
pub const MAX_TABLE_BYTES: u64 = 2 << 30;

/// Predicts index tuples that are given one after another.
pub type Predictor<'a> = &'a dyn Fn(&[u32]) -> Vec<Prediction>;

/// How to read a table.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The format, unless the extension or the first bytes are to tell.
    pub format: Option<Format>,
    /// A number or a word that marks a gap.
    pub missing: Option<String>,
    /// The names of the label columns. In a long table, by default all but the value's.
    pub columns: Vec<String>,
    /// The name of a long table's value column, by default the last, or of a `mat` file's variable.
    pub value: Option<String>,
    /// The table has a row for each case.
    pub wide: bool,
    /// The rows of its header, unless its cells are to tell.
    pub header: Option<usize>,
    /// The sheet of a workbook, unless only one holds anything.
    pub sheet: Option<String>,
    /// The decimal mark of a `csv` file, unless its numbers are to tell.
    pub decimal: Option<DecimalMark>,
    /// How to read a date such as `01/02/2024`, unless the other dates are to tell.
    pub dates: Option<DateOrder>,
    /// Gaps in a wide table's text are filled too.
    pub fill_text: bool,
    /// A two-dimensional array is read as entries, for a given rank or method.
    pub as_tensor: bool,
    /// All modes share one set of labels.
    pub symmetric: bool,
}

/// What a file holds.
#[derive(Clone, Debug)]
pub enum Data {
    /// A long table, a sparse matrix or a tensor.
    Entries(Table),
    /// A wide table or a two-dimensional array.
    Wide(WideFile),
}

/// The observed entries of a file.
#[derive(Clone, Debug)]
pub struct Table {
    /// The modes and their labels.
    pub schema: Schema,
    /// One index tuple, counted from 0, after another. A tuple may occur more than once.
    pub indices: Vec<u32>,
    /// The value of each.
    pub values: Vec<f64>,
    /// What was assumed or left out.
    pub notes: Vec<String>,
    /// Some entries follow from the file's symmetry, and so are known although it does not list them.
    pub has_implied_entries: bool,
    /// The file has a place for every cell.
    is_dense: bool,
    /// A `csv` file's own cells, which a filled copy keeps.
    source: Option<Box<csv::long::Source>>,
}

impl ReadOptions {
    /// Why they do not suit a file of this format, if they do not.
    fn misfit(&self, format: Format) -> Option<&'static str> {
        let is_for_sheets = self.decimal.is_some()
            || !self.columns.is_empty()
            || self.header.is_some()
            || self.dates.is_some();
        match format {
            _ if self.sheet.is_some() && format != Format::Xlsx => Some("--sheet applies only to xlsx files"),
            Format::Csv | Format::Xlsx => (self.wide && self.value.is_some())
                .then_some("--value picks the column of a long table, so it does not go with --wide"),
            _ if is_for_sheets || (self.wide && matches!(format, Format::Tns | Format::Mtx)) => {
                Some("--wide, --columns, --header, --decimal and --dates apply only to csv and xlsx files")
            }
            Format::Mat => None,
            _ => self.value.as_ref().map(|_| "--value applies only to csv, xlsx and mat files"),
        }
    }
}

impl Data {
    /// Reads a table that has at least one observed entry.
    pub fn read(input: Input, options: &ReadOptions) -> Result<Self, FileError> {
        let name = input.name().to_owned();
        let (format, input) = Format::of_input(input, options.format)?;
        let format = format.unwrap_or(if options.wide { Format::Csv } else { Format::Tns });
        if let Some(cause) = options.misfit(format) {
            return Err(FileError::new(name, cause));
        }
        let mut data = match format {
            Format::Tns => Self::Entries(tns::read(&mut input.lines(), options)?),
            Format::Csv | Format::Xlsx => csv::read(input, format, options)?,
            Format::Mtx => Self::Entries(mtx::read(&mut input.lines(), options)?),
            Format::Npy => npy::read(input)?.into_data(&name, None, format, options)?,
            Format::Mat => mat::read(input, options)?,
        };
        let Self::Entries(table) = &mut data else { return Ok(data) };
        if table.values.is_empty() {
            return Err(FileError::new(name, "there are no observed entries"));
        }
        if options.fill_text {
            return Err(
                FileError::new(name, "--fill-text applies only to a wide table").with_hint("pass --wide")
            );
        }
        if options.symmetric || table.schema.symmetric {
            let shape = table.schema.shape();
            if !matches!(table.schema.format, Format::Tns | Format::Csv)
                && shape.iter().any(|&size| size != shape[0])
            {
                return Err(FileError::new(name, format!("an array of shape {shape:?} cannot be symmetric")));
            }
            let gaps = table.source.as_mut().map_or(&mut [][..], |source| &mut source.gaps);
            table
                .schema
                .share_labels([&mut table.indices, gaps], options.dates)
                .map_err(|refusal| refusal.in_file(name))?;
        }
        Ok(data)
    }
}

impl Table {
    fn new(schema: Schema) -> Self {
        Self {
            schema,
            indices: vec![],
            values: vec![],
            notes: vec![],
            has_implied_entries: false,
            is_dense: false,
            source: None,
        }
    }

    #[inline]
    fn push(&mut self, tuple: &[u32], value: f64) {
        tuple.iter().for_each(|&index| self.indices.push(index));
        self.values.push(value);
    }
}
