//! Dense arrays of binary numbers, as `npy` and `mat` files hold them.

use squarecert_formats::FileError;

use crate::number::{DecimalMark, Values};
use crate::schema::MAX_SIZE;
use crate::wide::{Origin, is_sparse};
use crate::{Cells, Column, Data, Format, ReadOptions, Roles, Schema, Table, Wide, WideFile};

/// What kind of number an element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// How an element is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    kind: Kind,
    pub bytes: usize,
    big_endian: bool,
}

impl Element {
    /// `None` for widths that are not read.
    pub fn new(kind: Kind, bytes: usize, big_endian: bool) -> Option<Self> {
        let widths: &[usize] = if kind == Kind::Float { &[4, 8] } else { &[1, 2, 4, 8] };
        widths.contains(&bytes).then_some(Self { kind, bytes, big_endian })
    }

    pub fn decode(self, bytes: &[u8]) -> f64 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits =
            if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) };
        let spare = 64 - 8 * self.bytes;
        match self.kind {
            Kind::Signed => ((bits << spare) as i64 >> spare) as f64,
            Kind::Unsigned => bits as f64,
            Kind::Float if self.bytes == 4 => f32::from_bits(bits as u32).into(),
            Kind::Float => f64::from_bits(bits),
        }
    }
}

/// A dense array, still in its file's encoding.
pub(crate) struct Array {
    pub shape: Vec<u32>,
    /// The first index varies fastest.
    column_major: bool,
    element: Element,
    data: Vec<u8>,
}

impl Array {
    /// Confirms that the data is as long as the shape says.
    pub fn new(shape: &[u64], column_major: bool, element: Element, data: Vec<u8>) -> Result<Self, String> {
        let bytes = shape.iter().try_fold(element.bytes as u64, |bytes, &size| bytes.checked_mul(size));
        if bytes != Some(data.len() as u64) || shape.iter().any(|&size| size > MAX_SIZE) {
            return Err(format!(
                "an array of shape {shape:?} cannot have {} bytes; the file is damaged or cut short",
                data.len()
            ));
        }
        Ok(Self { shape: shape.iter().map(|&size| size as u32).collect(), column_major, element, data })
    }

    pub fn elements(&self) -> impl Iterator<Item = f64> {
        self.data.chunks_exact(self.element.bytes).map(|bytes| self.element.decode(bytes))
    }

    /// Calls `visit` on every element, in the order of the file.
    pub fn for_each<E>(&self, mut visit: impl FnMut(&[u32], f64) -> Result<(), E>) -> Result<(), E> {
        let mut tuple = vec![0; self.shape.len()];
        self.data.chunks_exact(self.element.bytes).try_for_each(|bytes| {
            visit(&tuple, self.element.decode(bytes))?;
            advance(&mut tuple, &self.shape, self.column_major);
            Ok(())
        })
    }

    /// A matrix becomes a wide table, unless only a low rank can fill it or the options ask for one.
    pub fn into_data(
        self,
        file: &str,
        name: Option<String>,
        format: Format,
        options: &ReadOptions,
    ) -> Result<Data, FileError> {
        if self.shape.len() < 2 {
            return Err(FileError::new(
                file,
                format!("completion needs 2 or more dimensions, but the array has {}", self.shape.len()),
            ));
        }
        let mut table = Table::new(Schema::numbered(format, &self.shape));
        let (values, mut zeros) = (Values::new(DecimalMark::Point, options.missing.as_deref()), 0);
        self.for_each(|tuple, number| {
            let at = |cause| FileError::new(file, format!("at {tuple:?}, counting from 0: {cause}"));
            zeros += usize::from(number == 0.0);
            values
                .admit(number)
                .map_err(at)
                .map(|value| value.into_iter().for_each(|value| table.push(tuple, value)))
        })?;
        if table.values.len() * self.element.bytes == self.data.len() && zeros > 0 {
            table
                .notes
                .push(format!("the array has no gaps; if its {zeros} zeros are gaps, pass --missing 0"));
        }
        table.schema.value_name = name.unwrap_or(table.schema.value_name);
        table.is_dense = true;
        let &[rows, width] = &table.schema.shape()[..] else { return Ok(Data::Entries(table)) };
        if options.as_tensor || table.values.is_empty() || is_sparse([rows, width], table.values.len()) {
            return Ok(Data::Entries(table));
        }
        let mut columns = vec![vec![f64::NAN; rows]; width];
        for (tuple, value) in table.indices.chunks(2).zip(table.values) {
            columns[tuple[1] as usize][tuple[0] as usize] = value;
        }
        let columns =
            columns.into_iter().map(|numbers| Column { name: String::new(), cells: Cells::Numbers(numbers) });
        let wide = Wide::new(columns.collect(), &Roles { is_array: true, ..Roles::default() });
        let mut wide = wide.map_err(|refusal| refusal.in_file(file))?;
        wide.notes.extend(table.notes);
        Ok(Data::Wide(WideFile { wide, origin: Origin::Array(table.schema) }))
    }
}

/// Steps to the next cell of an array, and from the last to the first.
#[inline]
pub(crate) fn advance(tuple: &mut [u32], shape: &[u32], column_major: bool) {
    for turn in 0..shape.len() {
        let mode = if column_major { turn } else { shape.len() - 1 - turn };
        tuple[mode] += 1;
        if tuple[mode] < shape[mode] {
            return;
        }
        tuple[mode] = 0;
    }
}
