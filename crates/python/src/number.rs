//! Python numbers as exact decimals, and integers as literals.

use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList};
use squarecert::{Decimal, Literal, Weight};

use crate::errors::input_error;

/// An integer of any size, or the decimal that a float or `Decimal` prints as.
#[derive(Clone, Copy)]
pub struct Number(pub Decimal);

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
        number.map(Self).map_err(input_error)
    }
}

/// `None` is hard.
pub fn weight(number: Option<Number>) -> Weight {
    number.map_or(Weight::Hard, |number| Weight::Soft(number.0))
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
