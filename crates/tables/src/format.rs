//! The formats, and how a file's is told.

use std::io::{Cursor, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use squarecert_formats::{FileError, Input, extension};

/// Enough bytes to see a signature, or the first line of text after a few comments.
const HEAD_BYTES: u64 = 4096;

/// Formats that are neither read nor written: their extensions, their name, and what to use instead.
const FOREIGN: [(&[&str], &str, &str); 6] = [
    (&["parquet", "pq"], "Parquet", "use csv, or pass the frame to `squarecert.complete` in Python"),
    (&["feather", "arrow"], "Arrow", "use csv, or pass the frame to `squarecert.complete` in Python"),
    (&["npz"], "NumPy's .npz archive", "use `numpy.save` for one array, or mtx for a sparse matrix"),
    (&["xls", "xlsb", "xlsm", "ods"], "this kind of workbook", "use xlsx or csv"),
    (&["h5", "hdf5", "nc"], "HDF5", "use npy, or pass the array to `squarecert.complete` in Python"),
    (&["json", "pkl", "pickle", "rds", "rdata", "dta", "sav"], "this format", "use csv"),
];

/// A format of tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// FROSTT's text: indices from 1, then the value.
    Tns,
    /// A long or a wide table with labels.
    Csv,
    /// Matrix Market.
    Mtx,
    /// A NumPy array.
    Npy,
    /// A MATLAB file of version 5 to 7.2.
    Mat,
    /// A sheet of an Excel workbook, laid out as a `csv` file would be.
    Xlsx,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 6] = [Self::Tns, Self::Csv, Self::Xlsx, Self::Mtx, Self::Npy, Self::Mat];

    /// Its name, which is also its extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tns => "tns",
            Self::Csv => "csv",
            Self::Mtx => "mtx",
            Self::Npy => "npy",
            Self::Mat => "mat",
            Self::Xlsx => "xlsx",
        }
    }

    /// The format of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name))
    }

    /// The format that a path's extension names.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        extension(path).and_then(|name| if name == "tsv" { Some(Self::Csv) } else { Self::named(&name) })
    }

    /// Refuses a file of a known format that is not read or written, as `verb` has it.
    pub(crate) fn refuse_foreign(file: &str, extension: Option<&str>, verb: &str) -> Result<(), FileError> {
        match FOREIGN.iter().find(|(extensions, ..)| extension.is_some_and(|own| extensions.contains(&own))) {
            Some((_, name, hint)) => {
                Err(FileError::new(file, format_args!("{name} is not {verb}")).with_hint(hint))
            }
            None => Ok(()),
        }
    }

    /// The `chosen` format, or the one that the extension or else the first bytes suggest, and the input
    /// unread.
    pub(crate) fn of_input(
        mut input: Input,
        chosen: Option<Self>,
    ) -> Result<(Option<Self>, Input), FileError> {
        let name = input.name().to_owned();
        if let Some(format) = chosen.or_else(|| Self::of_path(&name)) {
            return Ok((Some(format), input));
        }
        Self::refuse_foreign(&name, extension(&name).as_deref(), "read")?;
        let mut head = vec![];
        input
            .by_ref()
            .take(HEAD_BYTES)
            .read_to_end(&mut head)
            .map_err(|error| FileError::io(&name, &error))?;
        let is_npz = head.starts_with(b"PK\x03\x04") && head.windows(4).take(300).any(|name| name == b".npy");
        Self::refuse_foreign(
            &name,
            if is_npz { Some("npz") } else { head.starts_with(b"PAR1").then_some("parquet") },
            "read",
        )?;
        let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let format =
            match lines.find(|line| line.first().is_some_and(|&first| first != b'#')).unwrap_or_default() {
                line if line.starts_with(b"\x93NUMPY") => Some(Self::Npy),
                line if line.starts_with(b"PK\x03\x04") => Some(Self::Xlsx),
                line if line.starts_with(b"MATLAB") => Some(Self::Mat),
                line if line.starts_with(b"%%") => Some(Self::Mtx),
                line if line.first().is_some_and(u8::is_ascii_digit) => None,
                line => line.iter().any(|byte| b",;\t|".contains(byte)).then_some(Self::Csv),
            };
        // The bytes are plain by now, which a name such as `data.gz` must not contradict.
        let plain = if extension(&name)
            == Path::new(&name).extension().map(|end| end.to_string_lossy().to_lowercase())
        {
            name
        } else {
            format!("{name} (decompressed)")
        };
        Ok((format, Input::new(plain, Cursor::new(head).chain(input))?))
    }
}
