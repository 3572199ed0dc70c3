//! The four compressed containers.

use std::io::{self, Read, Write};
use std::path::Path;

use rayon::prelude::*;

/// An xz header may ask for any dictionary size. The largest preset needs 65 MiB.
const XZ_MEMORY: u64 = 1 << 30;

/// The input of one stream. Less spreads a file over more threads, and more compresses it better.
const STREAM_BYTES: usize = 1 << 20;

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

    /// Writes what `fill` produces as concatenated streams, which the current thread pool compresses.
    pub fn encode(
        self,
        raw: &mut dyn Write,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut encoder = Encoder { compression: self, raw, pending: vec![] };
        fill(&mut encoder)?;
        // A small file starts no threads, and an empty one still gets its stream.
        if encoder.pending.len() > STREAM_BYTES {
            encoder.write_streams(encoder.pending.len())
        } else {
            encoder.raw.write_all(&self.stream(&encoder.pending)?)
        }
    }

    /// The levels are the quickest that shrink a proof, which is written after the time limit.
    fn stream(self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut encoder: Box<dyn Read + '_> = match self {
            Self::Gzip => Box::new(flate2::bufread::GzEncoder::new(bytes, flate2::Compression::new(2))),
            Self::Xz => Box::new(liblzma::bufread::XzEncoder::new(bytes, 0)),
            Self::Bzip2 => Box::new(bzip2::bufread::BzEncoder::new(bytes, bzip2::Compression::fast())),
            Self::Zstd => {
                let mut encoder = zstd::stream::read::Encoder::with_buffer(bytes, 1)?;
                encoder.include_checksum(true)?;
                Box::new(encoder)
            }
        };
        let mut stream = vec![];
        encoder.read_to_end(&mut stream)?;
        Ok(stream)
    }
}

/// Holds bytes back until every thread can have a stream of its own.
struct Encoder<'a> {
    compression: Compression,
    raw: &'a mut dyn Write,
    pending: Vec<u8>,
}

impl Encoder<'_> {
    fn write_streams(&mut self, length: usize) -> io::Result<()> {
        let compression = self.compression;
        let pieces = self.pending[..length].par_chunks(STREAM_BYTES);
        let streams: io::Result<Vec<_>> = pieces.map(|piece| compression.stream(piece)).collect();
        self.pending.drain(..length);
        streams?.iter().try_for_each(|stream| self.raw.write_all(stream))
    }
}

impl Write for Encoder<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Only whole streams go early, so the file is the same on any number of threads.
        let whole = self.pending.len() / STREAM_BYTES;
        if whole > 0 && whole >= rayon::current_num_threads() && !bytes.is_empty() {
            self.write_streams(whole * STREAM_BYTES)?;
        }
        self.pending.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
