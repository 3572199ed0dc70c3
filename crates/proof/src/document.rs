//! A proof as a JSON document, which is read and written as a stream.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use squarecert_model::Decimal;

use crate::transcript::{Spool, Transcript};
use crate::{Step, migration};

const FORMAT: &str = "squarecert-proof";
pub(crate) const VERSION: u32 = 2;

/// The longest step. A proof may have any number of them.
pub const MAX_STEP_BYTES: u64 = 2 << 30;
/// Steps are spooled in runs of about this many bytes.
const RUN_BYTES: usize = 1 << 18;

/// A claim and the steps that are meant to prove it. Nothing in it is trusted until [`check`](crate::check)
/// accepts. A long proof lies in a temporary file.
#[derive(Clone, Debug)]
pub struct Proof {
    /// The claimed bound, in the file's own objective. `None` claims that no assignment is feasible.
    pub bound: Option<Decimal>,
    pub(crate) version: u32,
    /// As in the document, so those of version 1 have yet to be migrated.
    pub(crate) steps: Transcript,
}

/// Why some bytes are not a proof.
#[derive(Debug, thiserror::Error)]
pub enum UnreadableProof {
    /// Malformed JSON, or JSON of another shape. The message has the line and column.
    #[error("not a squarecert proof: {0}")]
    Syntax(serde_json::Error),
    /// Another format, or a later version of this one.
    #[error("the document is `{0}` version {1}, but this program reads `{FORMAT}` up to version {VERSION}")]
    Version(String, u64),
    /// A claim that is neither a number nor null.
    #[error("the claimed bound is unusable: {0}")]
    Bound(#[from] squarecert_model::ModelError),
    /// The bytes could not be read, or a temporary file could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<serde_json::Error> for UnreadableProof {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() { Self::Io(error.into()) } else { Self::Syntax(error) }
    }
}

impl Proof {
    /// A proof of the current version.
    pub fn new(bound: Option<Decimal>, steps: impl IntoIterator<Item = impl Into<Arc<Step>>>) -> Self {
        let mut transcript = Transcript::default();
        steps.into_iter().for_each(|step| transcript.push(step));
        Self { bound, version: VERSION, steps: transcript }
    }

    /// Parses a JSON document.
    pub fn from_json(bytes: &[u8]) -> Result<Self, UnreadableProof> {
        Self::read(bytes)
    }

    /// The same from a stream. What a step says is first looked at when it is checked.
    pub fn read(input: impl Read) -> Result<Self, UnreadableProof> {
        let mut reader = StepReader { steps: Transcript::default(), pending: &Cell::new(0), failure: None };
        let input = BufReader::with_capacity(1 << 16, Metered(input, reader.pending));
        let mut json = serde_json::Deserializer::from_reader(input);
        let header = de::Deserializer::deserialize_map(&mut json, HeaderReader(&mut reader));
        reader.failure.map_or(Ok(()), Err)?;
        let Header { format, version, bound } = header?;
        json.end()?;
        if format != FORMAT || !(1..=VERSION.into()).contains(&version) {
            return Err(UnreadableProof::Version(format.chars().take(40).collect(), version));
        }
        let bound = Some(bound.get()).filter(|&text| text != "null").map(str::parse).transpose()?;
        Ok(Self { bound, version: version as u32, steps: reader.steps })
    }

    /// Writes a JSON document with a line for each step.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let (mut out, version) = (BufWriter::with_capacity(1 << 16, out), self.version);
        let bound = self.bound.map_or("null".into(), |bound| bound.to_string());
        write!(out, r#"{{"format":"{FORMAT}","version":{version},"bound":{bound},"steps":["#)?;
        for (index, line) in self.steps.lines().enumerate() {
            out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
            line?.write(&mut out)?;
        }
        out.write_all(b"\n]}\n")?;
        out.flush()
    }

    /// All the steps at once, which suits a short proof.
    pub fn steps(&self) -> io::Result<Vec<Arc<Step>>> {
        let mut steps = vec![];
        for line in self.steps.lines() {
            migration::parse(&line?, self.version, &mut steps)?;
        }
        Ok(steps)
    }
}

/// Fails once too many bytes have passed since the count was reset.
struct Metered<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.get() > MAX_STEP_BYTES {
            return Err(io::Error::other(format!(
                "a step is over the limit of {} GiB",
                MAX_STEP_BYTES >> 30
            )));
        }
        self.0.read(buffer).inspect(|&count| self.1.set(self.1.get() + count as u64))
    }
}

struct Header {
    format: String,
    version: u64,
    bound: Box<RawValue>,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Key {
    Format,
    Version,
    Bound,
    Steps,
    #[serde(other)]
    Other,
}

struct HeaderReader<'r, 'a>(&'r mut StepReader<'a>);

impl<'de> Visitor<'de> for HeaderReader<'_, '_> {
    type Value = Header;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object with `format`, `version`, `bound` and `steps`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Header, A::Error> {
        let (mut format, mut version, mut bound, mut steps) = (None, None, None, None);
        while let Some(key) = map.next_key()? {
            let repeated = match key {
                Key::Format => format.replace(map.next_value()?).is_some(),
                Key::Version => version.replace(map.next_value()?).is_some(),
                Key::Bound => bound.replace(map.next_value()?).is_some(),
                Key::Steps => steps.replace(map.next_value_seed(&mut *self.0)?).is_some(),
                Key::Other => map.next_value::<IgnoredAny>().map(|_| false)?,
            };
            if repeated {
                return Err(de::Error::custom("a field is repeated"));
            }
        }
        match (format, version, bound, steps) {
            (Some(format), Some(version), Some(bound), Some(())) => Ok(Header { format, version, bound }),
            _ => Err(de::Error::invalid_value(de::Unexpected::Other("an object that lacks a field"), &self)),
        }
    }
}

struct StepReader<'a> {
    steps: Transcript,
    /// The bytes read since the last whole step.
    pending: &'a Cell<u64>,
    failure: Option<io::Error>,
}

impl<'de> DeserializeSeed<'de> for &mut StepReader<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut StepReader<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an array of steps")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut steps: A) -> Result<(), A::Error> {
        let (spool, mut run) = (Spool::default(), vec![]);
        loop {
            let step = steps.next_element::<Box<RawValue>>()?;
            self.pending.set(0);
            if let Some(step) = &step {
                // In JSON a line break is only ever white space.
                run.extend(
                    step.get().bytes().map(|byte| if byte == b'\n' { b' ' } else { byte }).chain([b'\n']),
                );
            }
            if step.is_none() || run.len() >= RUN_BYTES {
                self.failure = self.steps.push_text(&std::mem::take(&mut run), &spool).err();
            }
            match (step, &self.failure) {
                (_, Some(failure)) => return Err(de::Error::custom(failure)),
                (None, None) => return Ok(()),
                (Some(_), None) => {}
            }
        }
    }
}
