//! MATLAB's level 5 files (`save -v6` and `-v7`, and `scipy.io.savemat`), as far as real arrays go.
//!
//! After a header of 128 bytes come *elements*: a type, a length, and data padded to 8 bytes. A variable is a
//! matrix element, perhaps inside a compressed one, that holds elements for its flags, shape, name and
//! numbers.

use std::io::{self, Read, Write};

use squarecert_formats::{FileError, Input};

use crate::array::{Array, Element, Kind};
use crate::labels::quoted;
use crate::number::{DecimalMark, Values};
use crate::{Data, Format, MAX_TABLE_BYTES, ReadOptions, Schema, Table};

const HEADER_BYTES: usize = 128;

/// Types of elements.
const INT8: u32 = 1;
const INT32: u32 = 5;
const UINT32: u32 = 6;
const DOUBLE: u32 = 9;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;

/// The classes of dense numeric arrays, double being the first, and the flag of complex ones.
const NUMERIC_CLASSES: std::ops::RangeInclusive<u32> = 6..=15;
const SPARSE_CLASS: u32 = 5;
const COMPLEX_FLAG: u32 = 0x800;

const DAMAGED: &str = "the mat file is damaged or cut short";

/// A real array.
enum Variable {
    Dense(Array),
    /// Its shape, and its stored entries' rows, column starts and values. What is not stored is a gap.
    Sparse(Vec<u32>, [Array; 3]),
}

impl Variable {
    fn shape(&self) -> &[u32] {
        match self {
            Self::Dense(array) => &array.shape,
            Self::Sparse(shape, _) => shape,
        }
    }
}

/// The elements in some bytes.
struct Elements<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl<'a> Elements<'a> {
    fn word(&self, bytes: &[u8], number: usize) -> Result<u32, String> {
        let word = *bytes.as_chunks().0.get(number).ok_or(DAMAGED)?;
        Ok(if self.big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }

    /// The next element's type and data.
    fn next(&mut self) -> Result<(u32, &'a [u8]), String> {
        let first = self.word(self.rest, 0)?;
        // Up to four bytes of data share eight with their type and length.
        let (kind, start, length) = match first >> 16 {
            0 => (first, 8, self.word(self.rest, 1)? as usize),
            length => (first & 0xffff, 4, length as usize),
        };
        let data = self.rest.get(start..start + length).ok_or(DAMAGED)?;
        let end = if kind == COMPRESSED { start + length } else { (start + length).next_multiple_of(8) };
        self.rest = self.rest.get(end..).unwrap_or_default();
        Ok((kind, data))
    }

    /// The next element's numbers, which may be stored in a narrower type than their class. Without a shape
    /// they are a list.
    fn numbers(&mut self, shape: Option<&[u64]>) -> Result<Array, String> {
        let (kind, data) = self.next()?;
        let (kind, bytes) = match kind {
            INT8..=UINT32 => {
                (if kind % 2 == 1 { Kind::Signed } else { Kind::Unsigned }, 1 << ((kind - 1) / 2))
            }
            7 => (Kind::Float, 4),
            DOUBLE => (Kind::Float, 8),
            12 => (Kind::Signed, 8),
            13 => (Kind::Unsigned, 8),
            _ => return Err(DAMAGED.into()),
        };
        let element = Element::new(kind, bytes, self.big_endian).ok_or(DAMAGED)?;
        Array::new(shape.unwrap_or(&[(data.len() / bytes) as u64]), true, element, data.to_vec())
    }

    /// Reads a matrix element's name and contents. `None` unless it is a real array.
    fn variable(mut self) -> Result<Option<(String, Variable)>, String> {
        let flags = self.next().and_then(|(_, flags)| self.word(flags, 0))?;
        let class = flags & 0xff;
        if !(NUMERIC_CLASSES.contains(&class) || class == SPARSE_CLASS) || flags & COMPLEX_FLAG != 0 {
            return Ok(None);
        }
        let ((_, sizes), (_, name)) = (self.next()?, self.next()?);
        let shape: Vec<u32> =
            (0..sizes.len() / 4).map(|mode| self.word(sizes, mode)).collect::<Result<_, _>>()?;
        let variable = match class {
            SPARSE_CLASS => {
                Variable::Sparse(shape, [self.numbers(None)?, self.numbers(None)?, self.numbers(None)?])
            }
            _ => Variable::Dense(self.numbers(Some(&Vec::from_iter(shape.into_iter().map(u64::from))))?),
        };
        Ok(Some((String::from_utf8_lossy(name).into_owned(), variable)))
    }
}

/// The array called `wanted`, or else the only one that is more than a vector.
fn pick(input: Input, wanted: Option<&str>) -> Result<(String, Variable), FileError> {
    let file = input.name().to_owned();
    let mut arrays = arrays(&input.bytes(MAX_TABLE_BYTES)?).map_err(|cause| FileError::new(&file, cause))?;
    let names: Vec<String> = arrays.iter().map(|(name, _)| quoted(name).to_string()).collect();
    match wanted {
        Some(wanted) => arrays.retain(|(name, _)| name == wanted),
        None if arrays.len() > 1 => {
            arrays.retain(|(_, array)| array.shape().iter().filter(|&&size| size > 1).count() > 1)
        }
        None => {}
    }
    match <[_; 1]>::try_from(arrays) {
        Ok([array]) => Ok(array),
        Err(_) if names.is_empty() => Err(FileError::new(file, "it holds no real array")
            .with_hint("save a struct's field as a variable of its own")),
        Err(_) => Err(FileError::new(file, format!("its arrays are {}", names.join(", ")))
            .with_hint("pick one with --value")),
    }
}

pub(crate) fn read_dense(input: Input) -> Result<Array, FileError> {
    let file = input.name().to_owned();
    match pick(input, None)? {
        (_, Variable::Dense(array)) => Ok(array),
        _ => Err(FileError::new(file, "expected a dense array, but it is sparse")),
    }
}

pub(crate) fn read(input: Input, options: &ReadOptions) -> Result<Data, FileError> {
    let file = input.name().to_owned();
    let (name, shape, [rows, starts, numbers]) = match pick(input, options.value.as_deref())? {
        (name, Variable::Dense(array)) => return array.into_data(&file, Some(name), Format::Mat, options),
        (name, Variable::Sparse(shape, parts)) => (name, shape, parts),
    };
    let starts: Vec<usize> = starts.elements().map(|start| start as usize).collect();
    let (mut entries, values) = (
        rows.elements().zip(numbers.elements()),
        Values::new(DecimalMark::Point, options.missing.as_deref()),
    );
    if shape.len() != 2 || starts.len() != shape[1] as usize + 1 || !starts.is_sorted() {
        return Err(FileError::new(file, DAMAGED));
    }
    let mut table = Table::new(Schema { value_name: name, ..Schema::numbered(Format::Mat, &shape) });
    for (column, ends) in (0..).zip(starts.windows(2)) {
        for _ in ends[0]..ends[1] {
            let entry = entries.next().filter(|(row, _)| (0.0..shape[0].into()).contains(row));
            let (row, number) = entry.ok_or_else(|| FileError::new(&file, DAMAGED))?;
            let value = values.admit(number).map_err(|cause| FileError::new(&file, cause))?;
            value.into_iter().for_each(|value| table.push(&[row as u32, column], value));
        }
    }
    Ok(Data::Entries(table))
}

fn arrays(bytes: &[u8]) -> Result<Vec<(String, Variable)>, String> {
    let big_endian = match bytes.get(HEADER_BYTES - 4..HEADER_BYTES) {
        Some(b"\x00\x01IM") => false,
        Some(b"\x01\x00MI") => true,
        Some(b"\x00\x02IM" | b"\x02\x00MI") => {
            return Err("version 7.3 is HDF5, which is not read; save with -v7".into());
        }
        _ => return Err("not a mat file of version 5 to 7.2".into()),
    };
    let (mut elements, mut arrays, mut room) =
        (Elements { rest: &bytes[HEADER_BYTES..], big_endian }, vec![], MAX_TABLE_BYTES);
    while !elements.rest.is_empty() {
        let (mut element, mut inflated) = (elements.next()?, vec![]);
        if let (COMPRESSED, data) = element {
            flate2::read::ZlibDecoder::new(data)
                .take(room + 1)
                .read_to_end(&mut inflated)
                .map_err(|_| DAMAGED)?;
            let too_large = || format!("it expands past the limit of {} GiB", MAX_TABLE_BYTES >> 30);
            room = room.checked_sub(inflated.len() as u64).ok_or_else(too_large)?;
            element = Elements { rest: &inflated, big_endian }.next()?;
        }
        if let (MATRIX, rest @ [_, ..]) = element {
            arrays.extend(Elements { rest, big_endian }.variable()?);
        }
    }
    Ok(arrays)
}

/// Writes all but the numbers of a file with one array of little-endian doubles, the first index varying
/// fastest.
pub(crate) fn write_header(name: &str, shape: &[usize], out: &mut dyn Write) -> io::Result<()> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let element = |kind: u32, data: &[u8]| {
        let padding = vec![0; data.len().next_multiple_of(8) - data.len()];
        [&words(&[kind, data.len() as u32]), data, &padding].concat()
    };
    let too_large = || io::Error::other("a mat file holds at most 4 GiB in one array");
    let data_bytes = u32::try_from(8 * shape.iter().product::<usize>()).map_err(|_| too_large())?;
    let fields = [
        element(UINT32, &words(&[*NUMERIC_CLASSES.start(), 0])),
        element(INT32, &words(&shape.iter().map(|&size| size as u32).collect::<Vec<_>>())),
        element(INT8, name.as_bytes()),
        words(&[DOUBLE, data_bytes]),
    ]
    .concat();
    let length = data_bytes.checked_add(fields.len() as u32).ok_or_else(too_large)?;
    write!(out, "{:<116}\0\0\0\0\0\0\0\0\x00\x01IM", "MATLAB 5.0 MAT-file, written by squarecert")?;
    out.write_all(&[words(&[MATRIX, length]), fields].concat())
}
