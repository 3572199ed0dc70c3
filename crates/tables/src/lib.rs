//! Tables and tensors with gaps: reading them, reading queries, and writing predictions in the user's own
//! form.
//!
//! Nothing here knows how gaps are filled. Writers take a [`Predictor`].

mod array;
mod csv;
mod fill;
mod format;
mod labels;
mod listing;
mod mat;
mod mtx;
mod npy;
mod number;
mod queries;
mod schema;
mod tns;

pub use fill::{Filler, MAX_FILLED_CELLS};
pub use format::Format;
pub use labels::{natural_order, near_duplicates};
pub use listing::write_entries;
pub use number::DecimalMark;
pub use queries::Queries;
pub use schema::{Schema, UNSEEN};
use squarecert_formats::{FileError, Input};

/// The largest `csv`, `npy` or `mat` file, each of which is held in memory whole.
pub const MAX_TABLE_BYTES: u64 = 2 << 30;

/// For index tuples given one after another, each one's prediction, lower end and upper end.
pub type Predictor<'a> = &'a dyn Fn(&[u32]) -> Vec<[f64; 3]>;

/// How to read a table.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The format, unless the extension or the first bytes are to tell.
    pub format: Option<Format>,
    /// A number or a word that marks a gap.
    pub missing: Option<String>,
    /// The names of a long table's label columns. By default all but the value's.
    pub columns: Vec<String>,
    /// The name of a long table's value column, by default the last, or of a `mat` file's variable.
    pub value: Option<String>,
    /// The table is a matrix, with labels in its first row and column.
    pub wide: bool,
    /// The decimal mark of a `csv` file, unless its numbers are to tell.
    pub decimal: Option<DecimalMark>,
    /// All modes share one set of labels.
    pub symmetric: bool,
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
    /// A `csv` file's own cells, which a filled copy keeps.
    source: Option<csv::Source>,
}

impl Table {
    /// Reads a table that has at least one observed entry.
    pub fn read(input: Input, options: &ReadOptions) -> Result<Self, FileError> {
        let name = input.name().to_owned();
        let (format, input) =
            Format::of_input(input, options.format.or(options.wide.then_some(Format::Csv)))?;
        let format = format.unwrap_or(Format::Tns);
        let misplaced = match format {
            Format::Csv if options.wide && (options.value.is_some() || !options.columns.is_empty()) => {
                Some("--columns and --value pick columns of a long table, so they do not go with --wide")
            }
            Format::Csv => None,
            _ if options.wide || options.decimal.is_some() || !options.columns.is_empty() => {
                Some("--wide, --columns and --decimal apply only to csv files")
            }
            Format::Mat => None,
            _ => options.value.as_ref().map(|_| "--value applies only to csv and mat files"),
        };
        if let Some(cause) = misplaced {
            return Err(FileError::new(name, cause));
        }
        let mut table = match format {
            Format::Tns => tns::read(&mut input.lines(), options),
            Format::Csv => csv::read(input, options),
            Format::Mtx => mtx::read(&mut input.lines(), options),
            Format::Npy => npy::read(input)?.into_table(&name, format, options),
            Format::Mat => mat::read(input, options.value.as_deref())?.into_table(&name, format, options),
        }?;
        if table.values.is_empty() {
            return Err(FileError::new(name, "there are no observed entries"));
        }
        if options.symmetric || table.schema.symmetric {
            let shape = table.schema.shape();
            if !matches!(format, Format::Tns | Format::Csv) && shape.iter().any(|&size| size != shape[0]) {
                return Err(FileError::new(name, format!("an array of shape {shape:?} cannot be symmetric")));
            }
            table.schema.share_labels(&mut table.indices);
        }
        Ok(table)
    }

    fn new(schema: Schema) -> Self {
        Self { schema, indices: vec![], values: vec![], notes: vec![], source: None }
    }

    #[inline]
    fn push(&mut self, tuple: &[u32], value: f64) {
        tuple.iter().for_each(|&index| self.indices.push(index));
        self.values.push(value);
    }
}
