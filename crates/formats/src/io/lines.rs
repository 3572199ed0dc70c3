//! Numbered lines, streamed through one reused buffer.

use std::fmt::Display;
use std::io::{ErrorKind, Read};

use super::{Fields, FileError};

/// The longest line. A pseudo-Boolean objective is a single line, so this is generous.
pub const MAX_LINE_BYTES: usize = 256 << 20;

/// Large enough to amortise a system call, small enough to stay in cache.
const BUFFER_BYTES: usize = 64 << 10;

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
}

/// One line, without its surrounding white space. It is never empty.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// The bytes.
    pub text: &'a [u8],
    /// The position in the file, from 1.
    pub number: u64,
    file: &'a str,
}

impl Lines {
    pub(super) fn new(name: String, reader: Box<dyn Read + Send>) -> Self {
        let buffer = vec![0; BUFFER_BYTES];
        Self { name, reader, buffer, start: 0, end: 0, exhausted: false, last_start: 0, number: 0 }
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

    /// An error at the last line read.
    pub fn error(&self, cause: impl Display) -> FileError {
        FileError::new(&self.name, cause).at_line(self.number.max(1))
    }

    /// Reads until the buffer is full, so that a long line from a pipe is not searched once per small read.
    #[cold]
    fn refill(&mut self) -> Result<(), FileError> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end == self.buffer.len() {
            if self.end >= MAX_LINE_BYTES {
                let cause = format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(FileError::new(&self.name, cause).at_line(self.number + 1));
            }
            self.buffer.resize(2 * self.end, 0);
        }
        while self.end < self.buffer.len() && !self.exhausted {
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

    /// The fields, separated by white space, commas or semicolons.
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
