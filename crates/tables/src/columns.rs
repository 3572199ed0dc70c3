//! A table as typed columns, which is how the command and Python both hand it over.

use squarecert_complete::GAP;

use crate::labels::Labels;

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// NaN is a gap.
    Numbers(Vec<f64>),
    /// Anything else, dates included.
    Text {
        /// The distinct texts, as they first appear.
        levels: Vec<String>,
        /// Each cell's place among them, or [`GAP`] if it is empty.
        codes: Vec<u32>,
    },
}

/// One column.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its header, which may be empty.
    pub name: String,
    /// Its cells.
    pub cells: Cells,
}

impl Column {
    /// The number of cells.
    pub fn rows(&self) -> usize {
        match &self.cells {
            Cells::Numbers(numbers) => numbers.len(),
            Cells::Text { codes, .. } => codes.len(),
        }
    }

    pub(crate) fn numbers(&self) -> Option<&[f64]> {
        if let Cells::Numbers(numbers) = &self.cells { Some(numbers) } else { None }
    }

    pub(crate) fn is_gap(&self, row: usize) -> bool {
        match &self.cells {
            Cells::Numbers(numbers) => numbers[row].is_nan(),
            Cells::Text { codes, .. } => codes[row] == GAP,
        }
    }

    /// A cell as text, or nothing for a gap.
    pub(crate) fn text(&self, row: usize) -> std::borrow::Cow<'_, str> {
        match &self.cells {
            _ if self.is_gap(row) => "".into(),
            Cells::Numbers(numbers) => crate::number::Shortest(numbers[row]).to_string().into(),
            Cells::Text { levels, codes } => levels[codes[row] as usize].as_str().into(),
        }
    }

    /// These rows' cells as labels: the distinct ones, and each row's place among them.
    pub(crate) fn labels(&self, rows: impl Iterator<Item = usize>) -> (Vec<String>, Vec<u32>) {
        let mut labels = Labels::default();
        let codes = rows.map(|row| labels.index(&self.text(row))).collect();
        (labels.in_order(), codes)
    }

    /// The number of distinct cells.
    pub(crate) fn distinct(&self) -> usize {
        match &self.cells {
            Cells::Text { levels, .. } => levels.len(),
            Cells::Numbers(numbers) => {
                let mut sorted = numbers.clone();
                sorted.sort_unstable_by(f64::total_cmp);
                sorted.chunk_by(|a, b| a.total_cmp(b).is_eq()).count()
            }
        }
    }

    /// Whether it has no name, as an index has none once pandas or R has written it.
    pub(crate) fn is_unnamed(&self) -> bool {
        self.name.is_empty() || self.name.starts_with("Unnamed: ")
    }
}

/// Why a table cannot be taken as it is, and what would settle that. Hints name the command's options.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// What is wrong or ambiguous.
    pub cause: String,
    /// What to do.
    pub hint: &'static str,
}

impl Refusal {
    pub(crate) fn new(cause: impl ToString, hint: &'static str) -> Self {
        Self { cause: cause.to_string(), hint }
    }

    pub(crate) fn in_file(self, file: impl std::fmt::Display) -> squarecert_formats::FileError {
        squarecert_formats::FileError::new(file, self.cause).with_hint(self.hint)
    }
}
