//! The modes of a table and the labels of their slices. A model file stores this, in order to read queries.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::labels::{Labels, quoted};
use crate::{DateOrder, DecimalMark, Format, Refusal};

/// The index of a label that the table does not have.
pub const UNSEEN: u32 = u32::MAX;

/// The most slices in one mode, which leaves room for [`UNSEEN`].
pub(crate) const MAX_SIZE: u64 = u32::MAX as u64 - 1;

/// What a mode's slices are called in text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Axis {
    /// `first`, `first + 1`, and so on.
    Numbered {
        first: u32,
        size: u32,
    },
    Labelled(Vec<String>),
}

impl Axis {
    pub fn size(&self) -> usize {
        match self {
            Self::Numbered { size, .. } => *size as usize,
            Self::Labelled(labels) => labels.len(),
        }
    }

    pub fn label(&self, index: u32) -> Cow<'_, str> {
        match self {
            Self::Numbered { first, .. } => (u64::from(*first) + u64::from(index)).to_string().into(),
            Self::Labelled(labels) => labels[index as usize].as_str().into(),
        }
    }
}

/// The modes of a table and the labels of their slices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub(crate) format: Format,
    /// The name of each mode, and that of the value.
    pub(crate) names: Vec<String>,
    pub(crate) value_name: String,
    pub(crate) axes: Vec<Axis>,
    pub(crate) decimal: DecimalMark,
    /// The table is unchanged by permuting its indices.
    pub symmetric: bool,
}

impl Schema {
    /// Modes whose slices are numbered from 1.
    pub(crate) fn numbered(format: Format, shape: &[u32]) -> Self {
        let names = (1..=shape.len()).map(|mode| format!("index{mode}")).collect();
        let axes = shape.iter().map(|&size| Axis::Numbered { first: 1, size }).collect();
        Self {
            format,
            names,
            value_name: "value".into(),
            axes,
            decimal: DecimalMark::Point,
            symmetric: false,
        }
    }

    /// For a `csv` table, which columns were taken for what.
    pub fn columns(&self) -> Option<String> {
        (self.format == Format::Csv).then(|| format!("{} by {}", quoted(&self.value_name), self.name_list()))
    }

    /// What the values are called.
    pub fn value_name(&self) -> &str {
        &self.value_name
    }

    /// The size of each mode.
    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(Axis::size).collect()
    }

    /// Whether a schema that was read from a file describes a tensor of this shape.
    pub fn describes(&self, shape: &[usize]) -> bool {
        self.shape() == shape && self.names.len() == shape.len()
    }

    /// The names of the modes, for a message.
    pub(crate) fn name_list(&self) -> String {
        self.names.iter().map(|name| quoted(name).to_string()).collect::<Vec<_>>().join(", ")
    }

    /// Gives every mode the slices of all of them, and renumbers lists of tuples to match.
    pub(crate) fn share_labels(
        &mut self,
        mut lists: [&mut [u32]; 2],
        dates: Option<DateOrder>,
    ) -> Result<(), Refusal> {
        let (mut labels, mut low, mut high) = (Labels::default(), u32::MAX, 0);
        for axis in &self.axes {
            match axis {
                Axis::Labelled(own) => own.iter().for_each(|label| _ = labels.index(label)),
                Axis::Numbered { first, size } => (low, high) = (low.min(*first), high.max(first + size)),
            }
        }
        let ((sorted, places), order) =
            (Labels::sorted(labels.clone().in_order(), &[], dates)?, self.axes.len());
        let shared = if sorted.is_empty() {
            Axis::Numbered { first: low, size: high - low }
        } else {
            Axis::Labelled(sorted)
        };
        for (mode, axis) in self.axes.iter().enumerate() {
            let indices = lists.iter_mut().flat_map(|list| list.iter_mut().skip(mode).step_by(order));
            for index in indices.filter(|index| **index != UNSEEN) {
                *index = match axis {
                    Axis::Labelled(own) => places[labels.index(&own[*index as usize]) as usize],
                    Axis::Numbered { first, .. } => *index + first - low,
                };
            }
        }
        (self.axes, self.symmetric) = (vec![shared; order], true);
        Ok(())
    }
}
