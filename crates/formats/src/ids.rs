//! Variables whose ids may be small numbers, large numbers or names.
//!
//! A small number is its own variable, which costs nothing and keeps the file's numbering in proofs. Any other
//! id gets a number from the top of the range for the time being, and then all are renumbered at the end.

use std::collections::{HashMap, HashSet};

use squarecert_model::{MAX_VARIABLES, Problem};

use crate::{Field, Variables};

/// Other ids stay above this.
const HALF_WAY: u32 = MAX_VARIABLES as u32 / 2;

#[derive(Default)]
pub(crate) struct Ids {
    /// The id of variable 0.
    first: u64,
    /// What stands before the number in an id.
    prefix: &'static str,
    others: HashMap<Box<[u8]>, u32>,
    /// How many numbers from the top are spoken for, by other ids or by the small numbers that they skipped.
    reserved: u32,
    /// The small numbers that other ids could reach.
    high: HashSet<u32>,
}

/// The final numbers and names.
pub(crate) struct Renumbering {
    numbers: HashMap<u32, u32>,
    pub count: usize,
    /// `None` if the ids are the numbers.
    pub names: Option<Vec<String>>,
}

impl Ids {
    pub fn new(prefix: &'static str, first: u64) -> Self {
        Self { prefix, first, ..Self::default() }
    }

    /// The variable of an id that is the prefix and this number, unless that is out of range or taken.
    #[inline]
    pub fn small(&mut self, number: i64) -> Option<u32> {
        let variable = u32::try_from(u64::try_from(number).ok()?.checked_sub(self.first)?).ok()?;
        if variable < HALF_WAY {
            return Some(variable);
        }
        if variable < MAX_VARIABLES as u32 - self.reserved {
            self.high.insert(variable);
        }
        self.high.contains(&variable).then_some(variable)
    }

    /// The variable of an id that is not [`small`](Self::small).
    pub fn other(&mut self, id: &[u8]) -> Result<u32, String> {
        if let Some(&variable) = self.others.get(id) {
            return Ok(variable);
        }
        let free =
            (HALF_WAY..MAX_VARIABLES as u32 - self.reserved).rev().find(|each| !self.high.contains(each));
        let variable =
            free.ok_or_else(|| format!("{} is past the limit of {HALF_WAY} names", Field::new(id)))?;
        self.reserved = MAX_VARIABLES as u32 - variable;
        self.others.insert(id.into(), variable);
        Ok(variable)
    }

    /// The variable of an id without a prefix. `007` is not small, as it may be a name beside `7`.
    #[inline]
    pub fn variable(&mut self, id: Field) -> Result<u32, String> {
        let is_plain = matches!(id.text, [b'1'..=b'9', ..] | b"0");
        match id.integer.filter(|_| is_plain).and_then(|number| self.small(number)) {
            Some(variable) => Ok(variable),
            None => self.other(id.text),
        }
    }

    /// Whether every id so far was small.
    pub fn all_small(&self) -> bool {
        self.others.is_empty()
    }

    /// The ids that are not small.
    pub fn others(&self) -> impl Iterator<Item = Field<'_>> {
        self.others.keys().map(|id| Field::new(id))
    }

    /// Numbers the variables that occur: by size if all ids are numbers, and otherwise by first occurrence.
    /// With `keep_numbers`, numbers that are all within the limit stay as they are, however they are spelled.
    pub fn renumbering(&self, occurrences: impl Iterator<Item = u32>, keep_numbers: bool) -> Renumbering {
        let texts: HashMap<u32, &[u8]> =
            self.others.iter().map(|(id, &variable)| (variable, &id[..])).collect();
        let (mut numbers, mut order) = (HashMap::new(), vec![]);
        for variable in occurrences {
            numbers.entry(variable).or_insert_with(|| {
                order.push(variable);
                order.len() as u32 - 1
            });
        }
        let size = |variable: &u32| match texts.get(variable) {
            Some(text) => Field::new(text.strip_prefix(self.prefix.as_bytes())?).decimal().ok()?.units_at(0),
            None => Some(i128::from(*variable) + i128::from(self.first)),
        };
        let Some(sizes) = order.iter().map(size).collect::<Option<Vec<i128>>>() else {
            let name = |variable: &u32| match texts.get(variable) {
                Some(text) => String::from_utf8_lossy(text).into_owned(),
                None => format!("{}{}", self.prefix, u64::from(*variable) + self.first),
            };
            return Renumbering {
                numbers,
                count: order.len(),
                names: Some(order.iter().map(name).collect()),
            };
        };
        let mut sorted = sizes.clone();
        sorted.sort_unstable();
        sorted.dedup();
        let first = i128::from(self.first);
        let keep =
            keep_numbers && sorted.iter().all(|size| (first..first + MAX_VARIABLES as i128).contains(size));
        let number = |size: i128| {
            if keep { (size - first) as u32 } else { sorted.partition_point(|&other| other < size) as u32 }
        };
        numbers.values_mut().for_each(|place| *place = number(sizes[*place as usize]));
        Renumbering {
            numbers,
            count: sorted.last().map_or(0, |&largest| number(largest) as usize + 1),
            names: (!keep).then(|| sorted.iter().map(|size| format!("{}{size}", self.prefix)).collect()),
        }
    }

    /// Gives a problem its final numbers, and its variables their names.
    pub fn settle(&self, problem: &mut Problem, keep_numbers: bool, variables: &mut Variables) {
        if keep_numbers && self.all_small() {
            return;
        }
        let literals = problem.constraints().flat_map(|constraint| constraint.literals);
        let renumbering = self.renumbering(literals.map(|literal| literal.variable() as u32), keep_numbers);
        problem.renumber(renumbering.count, |variable| renumbering.of(variable as u32));
        variables.call(renumbering.names);
    }
}

impl Renumbering {
    pub fn of(&self, variable: u32) -> u32 {
        self.numbers[&variable]
    }
}
