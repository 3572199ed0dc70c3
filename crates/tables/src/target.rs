//! Where output goes, and the format that its extension asks for.

use std::path::Path;

use squarecert_formats::{FileError, extension};

use crate::{Format, Schema};

/// An output's name. Unless its extension names a format, the output keeps that of its input.
#[derive(Clone, Debug)]
pub struct Target {
    name: String,
    pub(crate) format: Option<Format>,
}

/// Which filled copy is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// The predictions.
    Plain,
    /// The predictions and their intervals.
    Intervals,
    /// One of the draws, from 0.
    Draw(usize),
}

impl Target {
    /// Refuses an extension that names a format which is not written.
    pub fn new(path: &Path) -> Result<Self, FileError> {
        let name = path.display().to_string();
        Format::refuse_foreign(&name, extension(path).as_deref(), "written")?;
        Ok(Self { name, format: Format::of_path(path) })
    }

    pub(crate) fn refusal(&self, cause: &str, hint: &str) -> FileError {
        FileError::new(&self.name, cause).with_hint(hint)
    }

    /// The separator for a copy of the file `source`. A `csv` file has many, so one keeps its own.
    pub(crate) fn separator(&self, source: &str, own: u8) -> u8 {
        match (extension(&self.name).as_deref(), extension(source).as_deref()) {
            (Some("tsv"), from) if from != Some("tsv") => b'\t',
            (Some("csv"), from) if from != Some("csv") && b"\t ".contains(&own) => b',',
            _ => own,
        }
    }

    pub(crate) fn check_holds_labels(&self) -> Result<(), FileError> {
        match self.format {
            None | Some(Format::Csv | Format::Xlsx) => Ok(()),
            _ => {
                Err(self
                    .refusal("only a csv or xlsx file can hold the table's labels", "name the output *.csv"))
            }
        }
    }

    /// Whether it can list every cell of a tensor without labels.
    pub(crate) fn check_holds_cells(&self, schema: &Schema, intervals: bool) -> Result<(), FileError> {
        match self.format.unwrap_or(schema.format) {
            Format::Mtx if schema.axes.len() != 2 => {
                Err(self.refusal("an mtx file holds only a matrix", "name the output *.tns"))
            }
            Format::Mtx if intervals => {
                Err(self.refusal("an mtx file has no place for intervals", "name the output *.tns"))
            }
            _ => Ok(()),
        }
    }
}
