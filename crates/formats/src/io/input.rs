//! A named stream of decompressed bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use super::compression::Compression;
use super::{FileError, Lines};

/// The most that a compressed input may expand to. Plain files have no limit.
pub const MAX_DECOMPRESSED_BYTES: u64 = 4 << 30;

/// Whether to give up reading.
pub(crate) type Stop = Arc<dyn Fn() -> bool + Send + Sync>;

/// An open input. Reading it yields the bytes after decompression.
pub struct Input {
    name: String,
    reader: Box<dyn Read + Send>,
    compressed: bool,
    bytes_read: u64,
    stop: Stop,
}

impl Input {
    /// Opens a path, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::new("standard input", io::stdin());
        }
        let file = File::open(path).map_err(|error| FileError::io(path.display(), &error))?;
        Self::new(path.display().to_string(), file)
    }

    /// Wraps any reader. The name appears in errors, and its extension suggests the format.
    pub fn new(name: impl Into<String>, mut raw: impl Read + Send + 'static) -> Result<Self, FileError> {
        let name = name.into();
        let failed = |error| FileError::io(&name, &error);
        let mut head = vec![];
        raw.by_ref().take(Compression::MAGIC_BYTES).read_to_end(&mut head).map_err(failed)?;
        let compression = Compression::of_content(&head).or_else(|| Compression::of_path(Path::new(&name)));
        let raw = Cursor::new(head).chain(raw);
        let reader = match compression {
            Some(compression) => compression.decoder(raw).map_err(failed)?,
            None => Box::new(raw),
        };
        Ok(Self { name, reader, compressed: compression.is_some(), bytes_read: 0, stop: Arc::new(|| false) })
    }

    /// Makes reading fail with [`io::ErrorKind::TimedOut`] once `stop` returns true.
    pub fn stop_when(self, stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { stop: Arc::new(stop), ..self }
    }

    /// The name that errors give.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All the bytes, unless there are more than `limit`.
    pub fn bytes(mut self, limit: u64) -> Result<Vec<u8>, FileError> {
        let mut bytes = vec![];
        let outcome = self.by_ref().take(limit.saturating_add(1)).read_to_end(&mut bytes);
        if outcome.map_err(|error| FileError::io(&self.name, &error))? as u64 > limit {
            return Err(FileError::new(self.name, format!("larger than the limit of {} MiB", limit >> 20)));
        }
        Ok(bytes)
    }

    /// The bytes as text: a byte-order mark is dropped, and UTF-16 that has one becomes UTF-8.
    pub fn text(self) -> impl Read + Send {
        encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self)
    }

    /// The [`text`](Self::text), line by line.
    pub fn lines(self) -> Lines {
        Lines::new(self.name.clone(), self.stop.clone(), Box::new(self.text()))
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if (self.stop)() {
            return Err(io::Error::new(io::ErrorKind::TimedOut, "stopped before the file was read"));
        }
        let count = self.reader.read(buffer).map_err(|error| match error.raw_os_error() {
            None if self.compressed => io::Error::new(
                io::ErrorKind::InvalidData,
                format!("the compressed data is damaged or cut short ({error})"),
            ),
            _ => error,
        })?;
        self.bytes_read += count as u64;
        if self.compressed && self.bytes_read > MAX_DECOMPRESSED_BYTES {
            let gibibytes = MAX_DECOMPRESSED_BYTES >> 30;
            let cause = format!("it expands past the limit of {gibibytes} GiB; decompress it first");
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(count)
    }
}
