//! The tokens of an `lp` file.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;

use crate::{Field, FileError, Line, Lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Section {
    Constraints,
    Bounds,
    Integers,
    Binaries,
    /// One that must be empty.
    Unsupported,
    End,
}

/// Longer keywords come before those that they begin with.
const SECTIONS: [(&[&str], Section); 6] = [
    (
        &[
            "general constraints",
            "general constraint",
            "gencons",
            "user cuts",
            "pwlobj",
            "pwl",
            "sos",
            "semi-continuous",
            "semis",
            "semi",
        ],
        Section::Unsupported,
    ),
    (&["subject to", "such that", "lazy constraints", "s.t.", "st.", "st"], Section::Constraints),
    (&["bounds", "bound"], Section::Bounds),
    (&["generals", "general", "gen", "integers", "integer"], Section::Integers),
    (&["binaries", "binary", "bin"], Section::Binaries),
    (&["end"], Section::End),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Section(Section),
    /// A name and its colon.
    Label,
    Name,
    Number,
    /// `<` for at most, `>` for at least, or `=`.
    Relation(u8),
    Symbol(u8),
    EndOfFile,
}

pub(super) struct Token {
    pub kind: Kind,
    pub text: Box<[u8]>,
    pub line: u64,
    pub begins_line: bool,
}

impl Token {
    pub fn field(&self) -> Field<'_> {
        Field::new(&self.text)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind == Kind::EndOfFile {
            out.write_str("the end of the file")
        } else {
            self.field().fmt(out)
        }
    }
}

pub(super) struct Tokens<'a> {
    pub lines: &'a mut Lines,
    pending: VecDeque<Token>,
}

impl<'a> Tokens<'a> {
    pub fn new(lines: &'a mut Lines) -> Self {
        Self { lines, pending: VecDeque::new() }
    }

    pub fn peek(&mut self) -> Result<&Token, FileError> {
        while self.pending.is_empty() {
            match self.lines.next_line()? {
                Some(line) => split(&line, &mut self.pending),
                None => {
                    let line = self.lines.error("").line().unwrap_or(1);
                    self.pending.push_back(Token {
                        kind: Kind::EndOfFile,
                        text: Box::default(),
                        line,
                        begins_line: true,
                    });
                }
            }
        }
        Ok(&self.pending[0])
    }

    pub fn next(&mut self) -> Result<Token, FileError> {
        self.peek()?;
        Ok(self.pending.pop_front().expect("one was just seen"))
    }

    pub fn next_if(&mut self, wanted: impl Fn(Kind) -> bool) -> Result<Option<Token>, FileError> {
        wanted(self.peek()?.kind).then(|| self.next()).transpose()
    }

    /// Takes the symbol if it comes next.
    pub fn skip(&mut self, symbol: u8) -> Result<bool, FileError> {
        Ok(self.next_if(|kind| kind == Kind::Symbol(symbol))?.is_some())
    }

    pub fn error(&self, token: &Token, cause: impl fmt::Display) -> FileError {
        self.lines.error(cause).at_line(token.line)
    }

    /// The next token, which must be `what`.
    pub fn expect(&mut self, what: &str, wanted: impl Fn(Kind) -> bool) -> Result<Token, FileError> {
        let token = self.next()?;
        if wanted(token.kind) {
            Ok(token)
        } else {
            Err(self.error(&token, format!("expected {what}, but found {token}")))
        }
    }
}

/// The section whose keyword begins the text, and the keyword's length. A name that is used as one is none.
fn section(text: &[u8]) -> Option<(Section, usize)> {
    let length_of = |keyword: &str| {
        let rest = keyword.split(' ').try_fold(text, |rest, word| {
            let (head, rest) = rest.trim_ascii_start().split_at_checked(word.len())?;
            (head.eq_ignore_ascii_case(word.as_bytes()) && rest.first().is_none_or(u8::is_ascii_whitespace))
                .then_some(rest)
        })?;
        let is_name = rest.trim_ascii_start().first().is_some_and(|next| b":<>=".contains(next));
        (!is_name).then_some(text.len() - rest.len())
    };
    SECTIONS.iter().find_map(|(keywords, section)| {
        Some((*section, keywords.iter().find_map(|keyword| length_of(keyword))?))
    })
}

fn split(line: &Line, tokens: &mut VecDeque<Token>) {
    let mut content = Cow::from(&line.text[..memchr::memchr(b'\\', line.text).unwrap_or(line.text.len())]);
    // A pasted no-break space would become part of a name.
    for place in memchr::memmem::find_iter(line.text, "\u{a0}") {
        content.to_mut().iter_mut().skip(place).take(2).for_each(|byte| *byte = b' ');
    }
    let mut text = content.trim_ascii_start();
    let (mut begins_line, mut begins_word) = (true, true);
    while let Some(&first) = text.first() {
        let keyword = (begins_line && first.is_ascii_alphabetic()).then(|| section(text)).flatten();
        let (kind, length, skipped) = match (keyword, begins_word.then(|| label(text)).flatten()) {
            (Some((section, length)), _) => (Kind::Section(section), length, 0),
            (_, Some((length, colon))) => (Kind::Label, length, colon + 1 - length),
            _ => match text {
                [b'<' | b'>', b'=', ..] => (Kind::Relation(first), 2, 0),
                [b'=', second @ (b'<' | b'>' | b'='), ..] => (Kind::Relation(*second), 2, 0),
                [b'<' | b'>' | b'=', ..] => (Kind::Relation(first), 1, 0),
                [b'+' | b'-' | b'*' | b'^' | b'[' | b']' | b'/' | b':' | b',' | b';', ..] => {
                    (Kind::Symbol(first), 1, 0)
                }
                [b'0'..=b'9' | b'.', ..] => (Kind::Number, number_length(text), 0),
                _ => (Kind::Name, name_length(text), 0),
            },
        };
        tokens.push_back(Token { kind, text: text[..length].into(), line: line.number, begins_line });
        let rest = &text[length + skipped..];
        text = rest.trim_ascii_start();
        (begins_line, begins_word) = (false, text.len() < rest.len());
    }
}

/// The length of the label that begins the text, and the place of its colon.
fn label(text: &[u8]) -> Option<(usize, usize)> {
    let length = text.iter().position(|byte| *byte == b':' || byte.is_ascii_whitespace())?;
    let colon = text.len() - text[length..].trim_ascii_start().len();
    (length > 0 && text.get(colon) == Some(&b':')).then_some((length, colon))
}

fn number_length(text: &[u8]) -> usize {
    let digits = |from: usize| {
        from + text[from..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count()
    };
    let mantissa = digits(0);
    match text[mantissa..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits(mantissa + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(mantissa + 2),
        _ => mantissa,
    }
}

/// Gurobi's names have indices in brackets, as `x[1,-2]` has.
fn name_length(text: &[u8]) -> usize {
    let mut depth = 0;
    let ends = |&byte: &u8| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        byte.is_ascii_whitespace() || depth < 0 || depth == 0 && b"+-*^<>=:".contains(&byte)
    };
    text.iter().position(ends).unwrap_or(text.len()).max(1)
}
