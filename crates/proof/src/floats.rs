//! Long lists of single-precision numbers, stored compactly.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Lists up to this long are written as JSON numbers, so that small proofs can be read by eye.
const READABLE: usize = 256;

/// In JSON: an array of numbers, or the base64 of their little-endian IEEE 754 single-precision bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Floats(pub Vec<f32>);

impl FromIterator<f64> for Floats {
    fn from_iter<I: IntoIterator<Item = f64>>(numbers: I) -> Self {
        Self(numbers.into_iter().map(|number| number as f32).collect())
    }
}

impl Serialize for Floats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.len() <= READABLE {
            // As doubles, which every JSON reader gets back exactly.
            return serializer.collect_seq(self.0.iter().map(|&number| f64::from(number)));
        }
        let bytes: Vec<[u8; 4]> = self.0.iter().map(|number| number.to_le_bytes()).collect();
        serializer.serialize_str(&STANDARD.encode(bytes.as_flattened()))
    }
}

impl<'de> Deserialize<'de> for Floats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FloatsVisitor)
    }
}

struct FloatsVisitor;

impl<'de> de::Visitor<'de> for FloatsVisitor {
    type Value = Floats;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an array of numbers or a base64 string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Floats, E> {
        match STANDARD.decode(text).map_err(E::custom)?.as_chunks() {
            (numbers, []) => Ok(Floats(numbers.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())),
            _ => Err(E::custom("the base64 string does not hold a whole number of floats")),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut numbers: A) -> Result<Floats, A::Error> {
        std::iter::from_fn(|| numbers.next_element::<f64>().transpose()).collect()
    }
}
