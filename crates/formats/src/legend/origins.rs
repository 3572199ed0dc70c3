//! The line and the name of each constraint.

use std::fmt;
use std::ops::Range;

/// A constraint as its user knows it. Displays by name, else by line, else by position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Its position in the problem, from 0.
    pub index: usize,
    /// The line on which it begins.
    pub line: Option<u64>,
    /// Its name.
    pub name: Option<String>,
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printable = |name: &String| name.replace(char::is_control, "\u{fffd}");
        match (self.name.as_ref().map(printable), self.line) {
            (Some(name), Some(line)) => write!(out, "{name} (line {line})"),
            (Some(name), None) => write!(out, "{name}"),
            (None, Some(line)) => write!(out, "line {line}"),
            (None, None) => write!(out, "constraint {}", self.index),
        }
    }
}

/// Constraints of the problem that together state one of the user's.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub constraints: Range<usize>,
    pub line: Option<u64>,
    pub name: Option<String>,
    /// The groups from which bounds of its variables were derived.
    pub premises: Vec<usize>,
}

/// Where each constraint comes from.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// A constraint and its line. Those up to the next entry follow line by line, so a usual file needs one.
    runs: Vec<(usize, u64)>,
    /// In the order of their constraints.
    pub(crate) groups: Vec<Group>,
}

impl Origins {
    /// Records the line of the latest constraint.
    #[inline]
    pub(crate) fn push(&mut self, index: usize, line: u64) {
        if self.runs.last().is_none_or(|&(start, first)| first + (index - start) as u64 != line) {
            self.runs.push((index, line));
        }
    }

    fn group(&self, index: usize) -> Option<usize> {
        let place = self.groups.partition_point(|group| group.constraints.end <= index);
        self.groups.get(place).is_some_and(|group| group.constraints.contains(&index)).then_some(place)
    }

    fn of_group(&self, place: usize) -> Origin {
        let Group { constraints, line, name, .. } = &self.groups[place];
        Origin { index: constraints.start, line: *line, name: name.clone() }
    }

    pub(super) fn of(&self, index: usize) -> Origin {
        if let Some(place) = self.group(index) {
            return self.of_group(place);
        }
        let run = self.runs[..self.runs.partition_point(|run| run.0 <= index)].last();
        Origin { index, line: run.map(|&(start, first)| first + (index - start) as u64), name: None }
    }

    /// The user's constraints that imply these of the problem, in order.
    pub fn implying(&self, indices: &[usize]) -> Vec<Origin> {
        let mut origins = vec![];
        let (mut pending, mut seen) = (vec![], vec![false; self.groups.len()]);
        for &index in indices {
            match self.group(index) {
                Some(place) => pending.push(place),
                None => origins.push(self.of(index)),
            }
        }
        while let Some(place) = pending.pop() {
            if !std::mem::replace(&mut seen[place], true) {
                origins.push(self.of_group(place));
                pending.extend(&self.groups[place].premises);
            }
        }
        origins.sort_by_key(|origin| origin.index);
        origins
    }
}
