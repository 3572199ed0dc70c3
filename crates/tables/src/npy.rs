//! NumPy's `npy` files.

use std::io::{self, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};
use squarecert_formats::{FileError, Input};

use crate::MAX_TABLE_BYTES;
use crate::array::{Array, Element, Kind};

/// A plain array's header is a line or two long, and has one dictionary and one tuple. The parser of Python
/// literals sets no limits of its own.
const MAX_HEADER_BYTES: usize = 4096;
const MAX_BRACKETS: usize = 2;

const NUMBERS_ONLY: &str = "only plain arrays of integers, or of 32-bit or 64-bit floats, are read";

pub(crate) fn read(input: Input) -> Result<Array, FileError> {
    let name = input.name().to_owned();
    parse(input.bytes(MAX_TABLE_BYTES)?).map_err(|cause| FileError::new(name, cause))
}

fn parse(mut bytes: Vec<u8>) -> Result<Array, String> {
    let header_end = match bytes[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, ..] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d, ..] => {
            12 + u32::from_le_bytes([a, b, c, d]) as usize
        }
        _ => return Err("not an npy file: it does not begin with NumPy's signature".into()),
    };
    let head = bytes.get(..header_end).ok_or("the file is cut short in its header")?;
    let brackets =
        head.iter().skip_while(|&&byte| byte != b'\'').filter(|byte| b"{[(".contains(byte)).count();
    if header_end > MAX_HEADER_BYTES || brackets > MAX_BRACKETS {
        return Err(NUMBERS_ONLY.into());
    }
    let header = NpyHeader::from_reader(head).map_err(|_| "the npy header is damaged")?;
    let DType::Plain(text) = header.dtype() else { return Err(NUMBERS_ONLY.into()) };
    let kind = match text.type_char() {
        TypeChar::Int => Some(Kind::Signed),
        TypeChar::Uint | TypeChar::Bool => Some(Kind::Unsigned),
        TypeChar::Float => Some(Kind::Float),
        _ => None,
    };
    let element = kind.and_then(|kind| {
        Element::new(kind, text.size_field() as usize, text.endianness() == Endianness::Big)
    });
    let element = element.ok_or_else(|| format!("its type is `{text}`, but {NUMBERS_ONLY}"))?;
    bytes.drain(..header_end);
    Array::new(header.shape(), header.order() == Order::Fortran, element, bytes)
}

/// Writes the header of an array of little-endian doubles, which follow with the last index varying fastest.
pub(crate) fn write_header(shape: &[usize], out: &mut dyn Write) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&size| size as u64).collect();
    let dtype = DType::Plain("<f8".parse().expect("it is a type"));
    npyz::WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(out).write_header_only().map(drop)
}
