//! The model file: a versioned JSON document whose arrays of numbers are stored bit for bit.

use std::io::{self, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Model};

const FORMAT: &str = "squarecert-model";

/// Raised whenever an older reader would misread a newer file.
const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
struct Document<Labels, Body> {
    format: String,
    version: u64,
    labels: Labels,
    model: Body,
}

#[derive(Deserialize)]
struct Heading {
    format: Option<String>,
    version: Option<u64>,
}

/// Writes a model, with whatever `labels` the caller needs in order to turn queries into its terms.
pub fn write_model(labels: &impl Serialize, model: &impl Serialize, mut out: impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut out, &Document { format: FORMAT.into(), version: VERSION, labels, model })?;
    out.write_all(b"\n")
}

/// Reads what [`write_model`] wrote, in this version or an earlier one. The caller checks that it is sound.
pub fn read_model<Labels: DeserializeOwned, Body: DeserializeOwned>(
    bytes: &[u8],
) -> Result<(Body, Labels), Error> {
    let refuse = |cause: String| Error::ModelFile(cause);
    let heading: Heading = serde_json::from_slice(bytes)
        .map_err(|error| refuse(format!("not a model file, or cut short ({error})")))?;
    if heading.format.as_deref() != Some(FORMAT) {
        return Err(refuse(format!("not a model file: its `format` is not \"{FORMAT}\"")));
    }
    if !heading.version.is_some_and(|version| (1..=VERSION).contains(&version)) {
        let found = heading.version.map_or("no version".into(), |version| format!("version {version}"));
        return Err(refuse(format!(
            "the model file has {found}, but this program reads versions 1 to {VERSION}"
        )));
    }
    let document: Document<Labels, Body> =
        serde_json::from_slice(bytes).map_err(|error| refuse(format!("the model is damaged: {error}")))?;
    Ok((document.model, document.labels))
}

impl Model {
    /// Writes the model by [`write_model`].
    pub fn write(&self, labels: &impl Serialize, out: impl Write) -> io::Result<()> {
        write_model(labels, self, out)
    }

    /// Reads what [`write`](Self::write) wrote.
    pub fn read<Labels: DeserializeOwned>(bytes: &[u8]) -> Result<(Self, Labels), Error> {
        let (model, labels): (Self, Labels) = read_model(bytes)?;
        if !model.is_consistent() {
            return Err(Error::ModelFile("the model is damaged: the sizes of its parts disagree".into()));
        }
        Ok((model, labels))
    }
}

/// Arrays of doubles as Base64 of their little-endian bytes: exact, and half the size of their digits.
pub(crate) mod arrays {
    use base64::Engine;
    use base64::prelude::BASE64_STANDARD;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(arrays: &[Vec<f64>], serializer: S) -> Result<S::Ok, S::Error> {
        let bytes =
            |array: &Vec<f64>| array.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>();
        serializer.collect_seq(arrays.iter().map(|array| BASE64_STANDARD.encode(bytes(array))))
    }

    pub fn deserialize<'a, D: Deserializer<'a>, T: From<Vec<Vec<f64>>>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        let array = |text: String| {
            let bytes = BASE64_STANDARD.decode(text).map_err(D::Error::custom)?;
            let (numbers, rest) = bytes.as_chunks();
            let numbers: Vec<f64> = numbers.iter().copied().map(f64::from_le_bytes).collect();
            let sound = rest.is_empty() && numbers.iter().all(|number| number.is_finite());
            sound.then_some(numbers).ok_or_else(|| D::Error::custom("an array does not hold finite numbers"))
        };
        Vec::<String>::deserialize(deserializer)?
            .into_iter()
            .map(array)
            .collect::<Result<Vec<_>, _>>()
            .map(T::from)
    }
}
