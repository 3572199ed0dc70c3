//! The antecedents of resolvents, stored compactly.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Up to this many numbers are written as JSON arrays, so that small proofs can be read by eye.
const READABLE: usize = 256;

/// Lists of clause numbers. In JSON: an array of arrays, or the base64 of each list's length and members as
/// unsigned LEB128.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chains {
    ends: Vec<usize>,
    clauses: Vec<u32>,
}

impl Chains {
    /// Appends a chain.
    pub fn push(&mut self, chain: impl IntoIterator<Item = u32>) {
        self.clauses.extend(chain);
        self.ends.push(self.clauses.len());
    }

    /// The chains, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        let start = |index: usize| index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        (0..self.ends.len()).map(move |index| &self.clauses[start(index)..self.ends[index]])
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut numbers = bytes.split_inclusive(|byte| byte & 0x80 == 0).map(|digits| {
            let whole = digits.len() <= 5 && digits[digits.len() - 1] & 0x80 == 0;
            let number =
                || digits.iter().rev().fold(0, |number, digit| number << 7 | u64::from(digit & 0x7f));
            u32::try_from(whole.then(number)?).ok()
        });
        let mut chains = Self::default();
        while let Some(length) = numbers.next() {
            for _ in 0..length? {
                chains.clauses.push(numbers.next()??);
            }
            chains.ends.push(chains.clauses.len());
        }
        Some(chains)
    }
}

impl<Chain: IntoIterator<Item = u32>> FromIterator<Chain> for Chains {
    fn from_iter<I: IntoIterator<Item = Chain>>(lists: I) -> Self {
        let mut chains = Self::default();
        lists.into_iter().for_each(|chain| chains.push(chain));
        chains
    }
}

impl Serialize for Chains {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.clauses.len() <= READABLE {
            return serializer.collect_seq(self.iter());
        }
        let mut bytes = vec![];
        for mut number in
            self.iter().flat_map(|chain| [chain.len() as u32].into_iter().chain(chain.iter().copied()))
        {
            while number >= 0x80 {
                bytes.push(number as u8 | 0x80);
                number >>= 7;
            }
            bytes.push(number as u8);
        }
        serializer.serialize_str(&STANDARD.encode(bytes))
    }
}

impl<'de> Deserialize<'de> for Chains {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ChainsVisitor)
    }
}

struct ChainsVisitor;

impl<'de> de::Visitor<'de> for ChainsVisitor {
    type Value = Chains;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an array of arrays of clause numbers, or a base64 string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Chains, E> {
        Chains::decode(&STANDARD.decode(text).map_err(E::custom)?)
            .ok_or_else(|| E::custom("the base64 string does not hold whole chains"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut chains: A) -> Result<Chains, A::Error> {
        std::iter::from_fn(|| chains.next_element::<Vec<u32>>().transpose()).collect()
    }
}
