//! The steps of a proof in bounded memory: recent ones as they are, and older ones as lines of JSON, of which
//! long runs lie in a temporary file. Nothing here is trusted, as a check reads the steps afresh.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::SpooledTempFile;

use crate::Step;

/// A spool moves from memory to a file past this size.
const SPOOL_IN_MEMORY: usize = 2 << 20;
/// Text this long goes to the spool. Shorter runs would cost more in bookkeeping and system calls.
const SHORTEST_SPOOLED: usize = 8 << 10;

/// A temporary file that transcripts share. It vanishes with the last of them.
#[derive(Clone, Debug)]
pub struct Spool(Arc<Mutex<SpooledTempFile>>);

impl Default for Spool {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(SpooledTempFile::new(SPOOL_IN_MEMORY))))
    }
}

impl Spool {
    fn append(&self, text: &[u8]) -> io::Result<Range<u64>> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(text)?;
        Ok(start..start + text.len() as u64)
    }
}

/// Some of a spool's bytes.
#[derive(Clone, Debug)]
struct Extent(Spool, Range<u64>);

impl Read for Extent {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(Spool(file), range) = self;
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(range.start))?;
        let count = Read::by_ref(&mut *file).take(range.end - range.start).read(buffer)?;
        range.start += count as u64;
        Ok(count)
    }
}

#[derive(Clone, Debug)]
enum Piece {
    Step(Arc<Step>),
    Text(Arc<[u8]>),
    Spooled(Extent),
}

/// One step, which may not have been parsed yet.
pub(crate) enum Line {
    Step(Arc<Step>),
    Text(Vec<u8>),
}

impl Line {
    pub fn parse(&self) -> serde_json::Result<Arc<Step>> {
        match self {
            Self::Step(step) => Ok(step.clone()),
            Self::Text(text) => serde_json::from_slice(text),
        }
    }

    /// Writes the JSON, without a newline.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Step(step) => Ok(serde_json::to_writer(out, step)?),
            Self::Text(text) => out.write_all(text),
        }
    }
}

/// A list of steps. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Transcript(Vec<Piece>);

impl Transcript {
    pub fn push(&mut self, step: impl Into<Arc<Step>>) {
        self.0.push(Piece::Step(step.into()));
    }

    pub fn append(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// Appends whole lines.
    pub fn push_text(&mut self, text: &[u8], spool: &Spool) -> io::Result<()> {
        if text.len() >= SHORTEST_SPOOLED {
            self.0.push(Piece::Spooled(Extent(spool.clone(), spool.append(text)?)));
        } else if !text.is_empty() {
            self.0.push(Piece::Text(text.into()));
        }
        Ok(())
    }

    /// The same steps, in little memory.
    pub fn spooled(&self, spool: &Spool) -> io::Result<Self> {
        let (mut compact, mut text) = (Self::default(), vec![]);
        for piece in &self.0 {
            match piece {
                Piece::Step(step) => {
                    serde_json::to_writer(&mut text, step)?;
                    text.push(b'\n');
                }
                Piece::Text(lines) => text.extend_from_slice(lines),
                Piece::Spooled(_) => {
                    compact.push_text(&std::mem::take(&mut text), spool)?;
                    compact.0.push(piece.clone());
                }
            }
        }
        compact.push_text(&text, spool)?;
        Ok(compact)
    }

    pub fn lines(&self) -> impl Iterator<Item = io::Result<Line>> {
        fn split<'a>(text: impl BufRead + 'a) -> Box<dyn Iterator<Item = io::Result<Line>> + 'a> {
            Box::new(text.split(b'\n').map(|line| line.map(Line::Text)))
        }
        self.0.iter().flat_map(|piece| match piece {
            Piece::Step(step) => Box::new(std::iter::once(Ok(Line::Step(step.clone())))),
            Piece::Text(text) => split(&text[..]),
            Piece::Spooled(extent) => split(BufReader::with_capacity(1 << 16, extent.clone())),
        })
    }
}
