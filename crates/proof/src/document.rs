//! A proof as a JSON document.

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use squarecert_model::Decimal;

use crate::Step;

const FORMAT: &str = "squarecert-proof";
const VERSION: u64 = 1;

/// A claim and the steps that are meant to prove it. Nothing in it is trusted until [`check`](crate::check)
/// accepts.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// The claimed bound, in the file's own objective. `None` claims that no assignment is feasible.
    pub bound: Option<Decimal>,
    /// The steps, in order.
    pub steps: Vec<Arc<Step>>,
}

/// Why some bytes are not a proof.
#[derive(Debug, thiserror::Error)]
pub enum UnreadableProof {
    /// Malformed JSON, or JSON of another shape. The message has the line and column.
    #[error("not a squarecert proof: {0}")]
    Syntax(#[from] serde_json::Error),
    /// Another format, or a later version of this one.
    #[error("the document is `{0}` version {1}, but this program reads `{FORMAT}` version {VERSION}")]
    Version(String, u64),
    /// A claim that is neither a number nor null.
    #[error("the claimed bound is unusable: {0}")]
    Bound(#[from] squarecert_model::ModelError),
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with `format`, `version`, `bound` and `steps`")]
struct Document<Bound, Steps> {
    format: String,
    version: u64,
    bound: Bound,
    steps: Steps,
}

impl Proof {
    /// Parses a JSON document.
    pub fn from_json(bytes: &[u8]) -> Result<Self, UnreadableProof> {
        // The version is read first, since a later one may have steps that this one cannot parse.
        let header: Document<&RawValue, serde::de::IgnoredAny> = serde_json::from_slice(bytes)?;
        if header.format != FORMAT || header.version != VERSION {
            return Err(UnreadableProof::Version(header.format.chars().take(40).collect(), header.version));
        }
        let bound = Some(header.bound.get()).filter(|&text| text != "null").map(str::parse).transpose()?;
        let document: Document<serde::de::IgnoredAny, _> = serde_json::from_slice(bytes)?;
        Ok(Self { bound, steps: document.steps })
    }

    /// Writes a JSON document and a newline.
    pub fn write_json(&self, out: impl io::Write) -> io::Result<()> {
        let bound = self.bound.map(|bound| RawValue::from_string(bound.to_string())).transpose()?;
        let document = Document { format: FORMAT.to_owned(), version: VERSION, bound, steps: &self.steps };
        let mut out = io::BufWriter::new(out);
        serde_json::to_writer(&mut out, &document)?;
        io::Write::write_all(&mut out, b"\n")?;
        io::Write::flush(&mut out)
    }
}
