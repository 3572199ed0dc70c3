//! The four compressed containers.

use std::io::{self, Read, Write};
use std::path::Path;

/// An xz header may ask for any dictionary size. The largest preset needs 65 MiB.
const XZ_MEMORY: u64 = 1 << 30;

/// Low levels keep a large proof's writing inside the time limit, at the cost of slightly larger files.
const LEVEL: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compression {
    Gzip,
    Xz,
    Bzip2,
    Zstd,
}

impl Compression {
    /// How many bytes [`of_content`](Self::of_content) needs.
    pub const MAGIC_BYTES: u64 = 6;

    pub fn of_path(path: &Path) -> Option<Self> {
        match lowercase_extension(path)?.as_str() {
            "gz" => Some(Self::Gzip),
            "xz" => Some(Self::Xz),
            "bz2" => Some(Self::Bzip2),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn of_content(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            b"\xfd7zXZ\0" => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Concatenated streams, as parallel compressors write them, are read to the end.
    pub fn decoder(self, raw: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(raw)),
            Self::Xz => {
                let stream =
                    liblzma::stream::Stream::new_stream_decoder(XZ_MEMORY, liblzma::stream::CONCATENATED)?;
                Box::new(liblzma::read::XzDecoder::new_stream(raw, stream))
            }
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(raw)),
            Self::Zstd => Box::new(zstd::Decoder::new(raw)?),
        })
    }

    /// Ends each stream explicitly, because an encoder that is dropped swallows the error of a full disk.
    pub fn encode(
        self,
        raw: &mut dyn Write,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        match self {
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(raw, flate2::Compression::new(LEVEL));
                fill(&mut encoder).and_then(|()| encoder.finish())
            }
            Self::Xz => {
                let mut encoder = liblzma::write::XzEncoder::new(raw, LEVEL);
                fill(&mut encoder).and_then(|()| encoder.finish())
            }
            Self::Bzip2 => {
                let mut encoder = bzip2::write::BzEncoder::new(raw, bzip2::Compression::new(LEVEL));
                fill(&mut encoder).and_then(|()| encoder.finish())
            }
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(raw, LEVEL as i32)?;
                encoder.include_checksum(true)?;
                fill(&mut encoder).and_then(|()| encoder.finish())
            }
        }
        .map(drop)
    }
}

/// The extension that names a file's format, in lower case: `cnf` for `a.CNF.gz`.
pub fn extension(path: impl AsRef<Path>) -> Option<String> {
    let path = path.as_ref();
    lowercase_extension(if Compression::of_path(path).is_some() { path.file_stem()?.as_ref() } else { path })
}

fn lowercase_extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}
