//! Numbered lines, streamed through one reused buffer.

use std::fmt::Display;
use std::io::{ErrorKind, Read};

use super::{Fields, FileError, Stop};

/// The longest line. A pseudo-Boolean objective is a single line, so this is generous.
pub const MAX_LINE_BYTES: usize = 256 << 20;

/// Large enough to amortise a system call, small enough to stay in cache.
const BUFFER_BYTES: usize = 64 << 10;

/// The most that is kept for [`Lines::rewind`], and that the buffer grows by between two reads.
const STRIDE_BYTES: usize = 1 << 20;

/// The lines of an input that are not blank. They may end in LF, CR LF or CR.
pub struct Lines {
    name: String,
    reader: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// The unread bytes are `buffer[start..end]`.
    start: usize,
    end: usize,
    exhausted: bool,
    /// Where the last line returned begins.
    last_start: usize,
    number: u64,
    /// Whether the buffer still begins with the first line, and is to stay so.
    holding: bool,
    pub(crate) stop: Stop,
}

/// One line, without its surrounding white space. It is never empty.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// The bytes.
    pub text: &'a [u8],
    /// The position in the file, from 1.
    pub number: u64,
    pub(crate) file: &'a str,
}

impl Lines {
    pub(super) fn new(name: String, stop: Stop, reader: Box<dyn Read + Send>) -> Self {
        let buffer = vec![0; BUFFER_BYTES];
        Self {
            name,
            reader,
            buffer,
            start: 0,
            end: 0,
            exhausted: false,
            last_start: 0,
            number: 0,
            holding: false,
            stop,
        }
    }

    /// The name of the input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The next line.
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>, FileError> {
        self.next_content(b"")
    }

    /// The next line that does not begin with one of the `comment_marks`.
    #[inline]
    pub fn next_content(&mut self, comment_marks: &[u8]) -> Result<Option<Line<'_>>, FileError> {
        loop {
            let unread = &self.buffer[self.start..self.end];
            let (length, ending) = match memchr::memchr2(b'\n', b'\r', unread) {
                Some(length) if unread[length] == b'\n' => (length, 1),
                Some(length) if length + 1 < unread.len() => {
                    (length, 1 + usize::from(unread[length + 1] == b'\n'))
                }
                _ if !self.exhausted => {
                    self.refill()?;
                    continue;
                }
                _ if unread.is_empty() => return Ok(None),
                _ => (unread.len(), 0),
            };
            let start = self.start;
            self.start += length + ending;
            self.number += 1;
            if unread[..length].trim_ascii_start().first().is_some_and(|first| !comment_marks.contains(first))
            {
                self.last_start = start;
                let text = self.buffer[start..start + length].trim_ascii();
                return Ok(Some(Line { text, number: self.number, file: &self.name }));
            }
        }
    }

    /// Makes the line that was just returned come again.
    pub fn put_back(&mut self) {
        self.start = self.last_start;
        self.number -= 1;
    }

    /// Before the first line is read: keeps the beginning, for [`rewind`](Self::rewind).
    pub(crate) fn hold(&mut self) {
        self.holding = true;
    }

    /// Goes back to the first line or, if that is too far back, to the line that was just returned.
    pub(crate) fn rewind(&mut self) {
        if std::mem::take(&mut self.holding) { (self.start, self.number) = (0, 0) } else { self.put_back() }
    }

    /// An error at the last line read.
    pub fn error(&self, cause: impl Display) -> FileError {
        FileError::new(&self.name, cause).at_line(self.number.max(1))
    }

    /// Reads until the buffer is full, so that a long line from a pipe is not searched once per small read.
    #[cold]
    fn refill(&mut self) -> Result<(), FileError> {
        self.holding &= self.start < STRIDE_BYTES;
        if !self.holding {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let mut wanted = self.buffer.len();
        if self.end == self.buffer.len() {
            if self.end >= MAX_LINE_BYTES {
                let cause = format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(FileError::new(&self.name, cause).at_line(self.number + 1));
            }
            wanted *= 2;
        }
        while self.end < wanted && !self.exhausted {
            // Memory is touched only as it is filled, so that a limit on it is met in small steps.
            if self.end == self.buffer.len() {
                self.buffer.resize(wanted.min(self.end + STRIDE_BYTES), 0);
            }
            match self.reader.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.exhausted = true,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(FileError::io(&self.name, &error)),
            }
        }
        Ok(())
    }
}

impl<'a> Line<'a> {
    /// The fields, separated by white space.
    #[inline]
    pub fn words(&self) -> Fields<'a, false> {
        Fields::new(self.text)
    }

    /// The fields, separated by white space, commas, semicolons or double quotes.
    #[inline]
    pub fn cells(&self) -> Fields<'a, true> {
        Fields::new(self.text)
    }

    /// An error at this line.
    #[cold]
    pub fn error(&self, cause: impl Display) -> FileError {
        FileError::new(self.file, cause).at_line(self.number)
    }

    /// An error that quotes this line and says what should stand there.
    #[cold]
    pub fn expected(&self, what: impl Display) -> FileError {
        self.error(format_args!("expected {what}, but found {}", super::Field::new(self.text)))
    }
}
