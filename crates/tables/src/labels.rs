//! Labels of slices: numbering them in a natural order, and finding them again.

use std::collections::{BTreeSet, HashMap};

use squarecert_formats::Field;
use unicode_normalization::UnicodeNormalization;

use crate::dates::{moments, places_in_cycle};
use crate::schema::{Axis, UNSEEN};
use crate::{DateOrder, Format, Refusal, Schema};

/// The soft hyphen and the marks of zero width, which come along when text is pasted.
const INVISIBLE: [char; 7] =
    ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{200e}', '\u{200f}', '\u{feff}'];

/// What spreadsheets call a row or a column that they compute.
const MARGINS: [&str; 10] =
    ["all", "overall", "sub-total", "total", "totals", "grand total", "subtotal", "sum", "mean", "average"];

/// Labels, numbered as they first appear.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels(HashMap<String, u32>);

impl Labels {
    pub fn index(&mut self, label: &str) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(label).copied().unwrap_or_else(|| *self.0.entry(label.into()).or_insert(next))
    }

    /// The labels as they first appeared.
    pub fn in_order(self) -> Vec<String> {
        let mut labels = vec![String::new(); self.0.len()];
        self.0.into_iter().for_each(|(label, index)| labels[index as usize] = label);
        labels
    }

    /// Distinct labels in their natural order, so that neighbouring times and doses are neighbours whatever
    /// the order of the rows, and the new place of each. Those that are `left_out` get [`UNSEEN`].
    pub fn sorted(
        labels: Vec<String>,
        left_out: &[u32],
        dates: Option<DateOrder>,
    ) -> Result<(Vec<String>, Vec<u32>), Refusal> {
        let mut places = vec![UNSEEN; labels.len()];
        let (indices, mut kept): (Vec<u32>, Vec<String>) =
            (0..).zip(labels).filter(|(index, _)| !left_out.contains(index)).unzip();
        let order = natural_order(&kept, dates)?;
        order.iter().zip(0..).for_each(|(&at, place)| places[indices[at] as usize] = place);
        Ok((order.iter().map(|&at| std::mem::take(&mut kept[at])).collect(), places))
    }
}

/// The positions of distinct labels, from the first in natural order to the last: numbers by value, dates by
/// time, and months and weekdays as they follow each other.
pub fn natural_order(labels: &[String], dates: Option<DateOrder>) -> Result<Vec<usize>, Refusal> {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_unstable_by_key(|&index| &labels[index]);
    let numbers = labels.iter().map(|label| as_number(label)).collect::<Option<Vec<f64>>>();
    match numbers
        .map_or_else(|| moments(labels, dates), |all| Ok(Some(all)))?
        .or_else(|| places_in_cycle(labels))
    {
        Some(numbers) => order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b])),
        None => order.sort_by_cached_key(|&index| natural_key(&labels[index])),
    }
    Ok(order)
}

fn as_number(label: &str) -> Option<f64> {
    label.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Runs of digits compare as numbers, and the rest without regard to case: `day 2` comes before `Day 10`.
fn natural_key(label: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = label.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = |run: &[u8]| match run[0] {
        b'0'..=b'9' => {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            (digits.len(), digits.to_vec())
        }
        _ => (usize::MAX, run.to_ascii_lowercase()),
    };
    runs.map(key).collect()
}

/// What two spellings of one label have in common, such as `4.0` and `4`, `T  reg` and `T REG`, or an `é` of
/// one code point and of two.
fn loose_key(label: &str) -> String {
    // Longer numbers are identifiers, which a double would round into one another.
    if let Some(number) = as_number(label.trim()).filter(|_| label.len() <= 15) {
        return number.to_string();
    }
    let is_visible =
        |letter: &char| letter.is_whitespace() || !(letter.is_control() || INVISIBLE.contains(letter));
    let visible: String = label.nfkc().filter(is_visible).collect();
    visible.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// A note on labels that might be spellings of one, in the mode of this name.
pub fn near_duplicates(name: &str, labels: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    let mut pairs = labels.iter().filter_map(|label| Some((seen.insert(loose_key(label), label)?, label)));
    let ((first, second), more) = (pairs.next()?, pairs.count());
    let reason =
        if first.nfc().eq(second.nfc()) { ", because their accents are encoded differently" } else { "" };
    let others = if more > 0 { format!("; {more} more may also be other spellings") } else { String::new() };
    let [name, first, second] = [name, first, second].map(quoted);
    Some(format!("in {name}, {first} and {second} are taken as different labels{reason}{others}"))
}

/// Whether a label names a summary of the other slices, which a gap among them would have distorted.
pub fn is_margin(label: &str) -> bool {
    MARGINS.iter().any(|word| word.eq_ignore_ascii_case(label.trim_end_matches(':')))
}

/// Says that these rows, columns or labels are left out, if there are any.
pub fn margin_note<'a>(kind: &str, labels: impl Iterator<Item = &'a str>) -> Option<String> {
    let labels: BTreeSet<String> = labels.map(|label| quoted(label).to_string()).collect();
    let list = Vec::from_iter(labels.into_iter().take(5)).join(", ");
    (!list.is_empty()).then(|| {
        format!("the {kind} called {list} are taken for margins: they are copied, but left out of the fit")
    })
}

/// The place of each query among the labels: that of the same text, or of the only other spelling of it, or
/// [`UNSEEN`].
pub fn find_labels(labels: Vec<String>, queries: &[String]) -> Vec<u32> {
    let schema = Schema { axes: vec![Axis::Labelled(labels)], ..Schema::numbered(Format::Csv, &[]) };
    let finder = Finder::new(&schema);
    queries.iter().map(|query| finder.find(0, query.trim()).unwrap_or(UNSEEN)).collect()
}

/// The user's text, safe to print.
pub(crate) fn quoted(text: &str) -> Field<'_> {
    Field::new(text.as_bytes())
}

/// Finds the indices of labels in a schema.
pub(crate) struct Finder<'a> {
    schema: &'a Schema,
    exact: Vec<HashMap<&'a str, u32>>,
    /// [`UNSEEN`] where a key fits two labels.
    loose: Vec<HashMap<String, u32>>,
}

impl<'a> Finder<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let mut finder = Self { schema, exact: vec![], loose: vec![] };
        for axis in &schema.axes {
            let (mut exact, mut loose) = (HashMap::new(), HashMap::new());
            if let Axis::Labelled(labels) = axis {
                for (label, index) in labels.iter().zip(0..) {
                    exact.insert(label.as_str(), index);
                    loose.entry(loose_key(label)).and_modify(|known| *known = UNSEEN).or_insert(index);
                }
            }
            finder.exact.push(exact);
            finder.loose.push(loose);
        }
        finder
    }

    /// The index of a label, which may be [`UNSEEN`], or why it cannot be a label of this mode.
    pub fn find(&self, mode: usize, label: &str) -> Result<u32, String> {
        let Axis::Numbered { first, size } = self.schema.axes[mode] else {
            let found = self.exact[mode].get(label).or_else(|| self.loose[mode].get(&loose_key(label)));
            return Ok(found.copied().unwrap_or(UNSEEN));
        };
        let number = quoted(label).count().ok_or_else(|| format!("{} is not an index", quoted(label)))?;
        match number.checked_sub(first.into()) {
            None if self.schema.format != Format::Tns => {
                Err("found index 0, but indices in text count from 1".into())
            }
            index => Ok(index.filter(|&index| index < size.into()).map_or(UNSEEN, |index| index as u32)),
        }
    }
}
