//! The CSV of a sweep, which is also all that is needed to resume it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use squarecert_formats::{FileError, Input, ensure_writable, is_replaced, write_file};

use super::{Cell, Experiment, Row};
use crate::Options;

/// The file is rewritten whole, so not after each of many quick cells. A crash loses this much work at most.
const SAVE_INTERVAL: Duration = Duration::from_millis(500);

/// The finished cells of one experiment. The default table lives in memory only.
#[derive(Debug, Default)]
pub struct Table {
    path: Option<PathBuf>,
    saved_at: Option<Instant>,
    time_limit: f64,
    memory_limit: u64,
    /// Whether the file has yet to get what the table holds.
    unsaved: bool,
    rows: BTreeMap<Cell, Row>,
}

impl Table {
    /// Loads the rows that an earlier run left at `path`, if any. A file that holds anything else is refused.
    pub fn open(path: impl AsRef<Path>, experiment: &Experiment) -> Result<Self, FileError> {
        let path = path.as_ref();
        ensure_writable(path)?;
        let (time_limit, memory_limit) = (experiment.time_limit, experiment.options.memory_limit);
        let mut table =
            Self { path: Some(path.into()), time_limit, memory_limit, unsaved: true, ..Self::default() };
        if !is_replaced(path) || !path.is_file() {
            return Ok(table);
        }
        let foreign =
            |cause: String| FileError::new(path.display(), cause).with_hint("choose another output=FILE");
        let mut reader = csv::Reader::from_reader(Input::open(path)?.text());
        let header = reader.headers().map_err(|error| foreign(error.to_string()))?;
        let without_memory_limit = &Row::COLUMNS[..Row::COLUMNS.len() - 1];
        if !header.is_empty() && header != Row::COLUMNS[..] && header != without_memory_limit {
            return Err(foreign("the file exists and its columns are not those of a sweep".into()).at_line(1));
        }
        let label = experiment.label();
        for (line, row) in (2..).zip(reader.deserialize()) {
            let row: Row = row.map_err(|error| foreign(error.to_string()).at_line(line))?;
            if row.experiment != label {
                let cause =
                    format!("the table holds the sweep `{}`, not `{label}`", row.experiment.escape_debug());
                return Err(foreign(cause).at_line(line));
            }
            if row.n == 0 || row.m == 0 || !row.fraction.is_finite() {
                return Err(
                    foreign("n and m must be positive, and the fraction a number".into()).at_line(line)
                );
            }
            table.insert(row);
        }
        table.unsaved = table.rows.is_empty();
        Ok(table)
    }

    /// Those of `cells` that were never run, ran out of a shorter time than they now have, or had less memory.
    /// A row that does not say how much it had is run again if the limit is not the default.
    pub fn pending(&self, cells: &[Cell]) -> Vec<Cell> {
        let deserves_more = |row: &Row| {
            let is_default = self.memory_limit == Options::default().memory_limit;
            row.timed_out && row.seconds < self.time_limit
                || row.memory_limit.map_or(!is_default, |limit| limit < self.memory_limit)
        };
        cells.iter().copied().filter(|cell| self.rows.get(cell).is_none_or(deserves_more)).collect()
    }

    /// Adds a row, and saves the table unless it was just saved. An earlier row keeps its bound if that is better.
    pub fn record(&mut self, row: Row) -> Result<(), FileError> {
        let earlier = self.rows.remove(&Cell { n: row.n, m: row.m, seed: row.seed });
        self.insert(match earlier.filter(|earlier| earlier.bound > row.bound) {
            Some(earlier) => Row { memory_limit: earlier.memory_limit.max(row.memory_limit), ..earlier },
            None => row,
        });
        self.unsaved = true;
        // A pipe would get the table once per save.
        let can_rewrite = self.path.as_deref().is_some_and(is_replaced);
        if can_rewrite && self.saved_at.is_none_or(|time| time.elapsed() >= SAVE_INTERVAL) {
            self.save()
        } else {
            Ok(())
        }
    }

    fn insert(&mut self, row: Row) {
        self.rows.insert(Cell { n: row.n, m: row.m, seed: row.seed }, row);
    }

    /// The rows, by n, m and seed.
    pub fn rows(&self) -> Vec<Row> {
        self.rows.values().cloned().collect()
    }

    /// Replaces the file, unless it is up to date.
    pub fn save(&mut self) -> Result<(), FileError> {
        let Some(path) = self.path.as_ref().filter(|_| self.unsaved) else { return Ok(()) };
        self.saved_at = Some(Instant::now());
        write_file(path, |out| {
            let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
            writer.write_record(Row::COLUMNS)?;
            self.rows.values().try_for_each(|row| writer.serialize(row))?;
            writer.flush()
        })?;
        self.unsaved = false;
        Ok(())
    }
}
