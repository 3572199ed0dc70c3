//! Python numbers as exact decimals, and integers as literals.

use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList};
use squarecert::model::ModelError;
use squarecert::{Decimal, Literal, Problem, Weight};

use crate::errors::input_error;

/// The digits kept of a number that has no end. They are more than a problem keeps once it rounds.
const DIGITS: u32 = 34;

/// An integer of any size, the decimal that a float or `Decimal` prints as, or a `Fraction`.
#[derive(Clone, Copy)]
pub struct Number {
    pub value: Decimal,
    /// Whether digits were cut off. The last one is then neither 0 nor 5, so that rounding the value or its double
    /// to fewer digits gives what rounding the true number would.
    is_cut: bool,
}

impl FromPyObject<'_, '_> for Number {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let number = if let Ok(float) = object.cast::<PyFloat>() {
            Decimal::try_from(float.value())
        } else if let Ok(integer) = object.extract::<i64>() {
            Ok(i128::from(integer).into())
        } else {
            object.str()?.to_str()?.parse()
        };
        match number {
            Ok(value) => Ok(Self { value, is_cut: false }),
            Err(error) => Self::of_ratio(&object).ok().flatten().ok_or_else(|| input_error(error)),
        }
    }
}

impl Number {
    fn of_ratio(object: &Bound<PyAny>) -> PyResult<Option<Self>> {
        let ratio: (Bound<PyAny>, Bound<PyAny>) = object.call_method0("as_integer_ratio")?.extract()?;
        let context = object.py().import("decimal")?.call_method1("Context", (DIGITS, "ROUND_05UP"))?;
        let quotient = context.call_method1("divide", ratio)?;
        let (value, is_cut): (Result<Decimal, ModelError>, _) =
            (quotient.str()?.to_str()?.parse(), quotient.ne(object)?);
        Ok(value.ok().filter(|value| !is_cut || value.places > 4).map(|value| Self { value, is_cut }))
    }

    /// The value, as a weight. If it is cut, calls `limit_precision` to have it rounded in the safe direction.
    pub fn rounded(self, limit_precision: impl FnOnce()) -> Decimal {
        if self.is_cut {
            limit_precision();
        }
        self.value
    }

    pub fn weight_in(self, problem: &mut Problem) -> Decimal {
        self.rounded(|| problem.limit_precision(u32::MAX))
    }

    /// The value, where nothing may be rounded.
    pub fn exact(self) -> PyResult<Decimal> {
        if self.is_cut {
            Err(input_error(format!("{}… has too many digits for a constraint", self.value)))
        } else {
            Ok(self.value)
        }
    }
}

/// `None` is hard.
pub fn weight(number: Option<Number>, problem: &mut Problem) -> Weight {
    number.map_or(Weight::Hard, |number| Weight::Soft(number.weight_in(problem)))
}

/// Replaces the contents of `literals` by an iterable of integers in DIMACS numbering.
pub fn read_literals(numbers: &Bound<PyAny>, literals: &mut Vec<Literal>) -> PyResult<()> {
    literals.clear();
    let mut push = |number: Bound<PyAny>| {
        let number: i64 = number.extract()?;
        literals.push(
            Literal::from_dimacs(number).ok_or_else(|| input_error(format!("{number} is not a literal")))?,
        );
        Ok(())
    };
    // Indexing a list saves making an iterator object for each of millions of clauses.
    match numbers.cast::<PyList>() {
        Ok(list) => list.iter().try_for_each(push),
        Err(_) => numbers.try_iter()?.try_for_each(|number| push(number?)),
    }
}
