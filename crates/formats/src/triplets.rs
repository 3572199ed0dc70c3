//! The `i j value` lines that the graph and QUBO formats share.

use squarecert_model::{Decimal, Literal, ModelError, Problem};

use crate::{Field, Fields, FileError, Line};

/// Two indices, counted from 0, and a number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triplet {
    pub row: u32,
    pub column: u32,
    pub value: Decimal,
}

impl Triplet {
    /// The entry of a symmetric matrix together with the one that its file leaves out.
    pub fn with_mirror_image(self) -> Result<Self, ModelError> {
        Ok(Self { value: self.value.times(if self.row == self.column { 1 } else { 2 })?, ..self })
    }

    /// Adds `value · s_row · s_column` to the objective, for `s ∈ {±1}`. The diagonal holds the fields.
    pub fn add_as_coupling(self, problem: &mut Problem) -> Result<(), ModelError> {
        let literals = [self.row, self.column].map(|variable| Literal::new(variable, true));
        problem.add_spin_product(self.value, &literals[..if self.row == self.column { 1 } else { 2 }])
    }

    /// Adds `value · x_row · x_column` to the objective, for `x ∈ {0, 1}`.
    pub fn add_as_product(self, problem: &mut Problem) -> Result<(), ModelError> {
        let literals = [self.row, self.column].map(|variable| Literal::new(variable, true));
        problem.add_product(self.value, &literals[..if self.row == self.column { 1 } else { 2 }])
    }
}

/// How a file numbers its variables.
#[derive(Clone, Copy)]
pub(crate) struct Numbering {
    pub first: u64,
    pub count: u64,
}

impl Numbering {
    /// The index counted from 0.
    #[inline]
    pub fn index(self, line: &Line, field: Field) -> Result<u64, FileError> {
        let index =
            field.count().and_then(|index| index.checked_sub(self.first)).filter(|&index| index < self.count);
        index.ok_or_else(|| {
            let (first, last) = (self.first, i128::from(self.count) + i128::from(self.first) - 1);
            line.error(format_args!("expected an index from {first} to {last}, but found {field}"))
        })
    }
}

/// Reads triplets, and sees that either all of them have a value or none has.
pub(crate) struct TripletReader {
    numbering: Numbering,
    has_values: Option<bool>,
}

impl TripletReader {
    pub fn with_values(numbering: Numbering) -> Self {
        Self { numbering, has_values: Some(true) }
    }

    /// If the first line has no value, every value is 1.
    pub fn with_optional_values(numbering: Numbering) -> Self {
        Self { numbering, has_values: None }
    }

    #[inline]
    pub fn read(&mut self, line: &Line, mut fields: Fields<true>) -> Result<Triplet, FileError> {
        let (row, column, value) = (fields.next(), fields.next(), fields.next());
        let has_values = *self.has_values.get_or_insert(value.is_some());
        let (Some(row), Some(column), true, None) =
            (row, column, value.is_some() == has_values, fields.next())
        else {
            return Err(wrong_shape(line, has_values));
        };
        Ok(Triplet {
            row: self.numbering.index(line, row)? as u32,
            column: self.numbering.index(line, column)? as u32,
            value: value.map_or(Ok(1.into()), |value| value.decimal()).map_err(|cause| line.error(cause))?,
        })
    }
}

pub(crate) fn wrong_shape(line: &Line, has_values: bool) -> FileError {
    let error =
        line.expected(if has_values { "two indices and a value" } else { "two indices and no value" });
    if line.text.contains(&b',') {
        error.with_hint("write decimals with a point, and no thousands separator")
    } else {
        error
    }
}

/// A pair of variables, counted from 1, that the problem's constraints list in both orders.
pub(crate) fn pair_in_both_orders(problem: &Problem) -> Option<(u64, u64)> {
    let pairs = || {
        problem.constraints().filter_map(|constraint| match constraint.literals {
            [from, to] if from != to => Some((from.variable() as u64 + 1, to.variable() as u64 + 1)),
            _ => None,
        })
    };
    if pairs().all(|(from, to)| from < to) {
        return None;
    }
    let key = |(from, to): (u64, u64)| (from.min(to) << 32 | from.max(to)) << 1 | u64::from(from > to);
    let mut keys: Vec<u64> = pairs().map(key).collect();
    keys.sort_unstable();
    let pair = keys.windows(2).find(|pair| pair[0] ^ pair[1] == 1)?[0] >> 1;
    Some((pair >> 32, pair & u64::from(u32::MAX)))
}
