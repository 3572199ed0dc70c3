//! Pseudoexpectations, handed to Python as a table of moments so that they pickle.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use squarecert::Deadline;
use squarecert::model::TermSum;
use squarecert::sos::{Fit, Limits, Pseudoexpectation, SosError};

use crate::errors::input_error;
use crate::interruptible;

/// Fits the `terms` as moments, or maximises them as a polynomial. Returns whether the solver converged, and
/// every moment as a native `f32`: by degree, and within a degree in colexicographic order.
#[pyfunction]
pub fn pseudo_moments<'py>(
    py: Python<'py>,
    shape: (usize, usize),
    terms: Vec<(Vec<u32>, f64)>,
    goal: &str,
    tolerance: f64,
    time_limit: f64,
    threads: Option<usize>,
) -> PyResult<(bool, Bound<'py, PyBytes>)> {
    let (variables, degree) = shape;
    let limits = Limits { tolerance, deadline: Deadline::after(time_limit), ..Limits::default() };
    let work = || -> Result<_, SosError> {
        let pseudo = match goal {
            "maximize" => {
                let mut objective = TermSum::default();
                terms
                    .iter()
                    .for_each(|(monomial, value)| objective.add_product(monomial.iter().copied(), *value));
                Pseudoexpectation::maximising(variables, degree, &objective.finish(), &limits)
            }
            "nearest" => Pseudoexpectation::matching(variables, degree, &terms, Fit::LeastSquares, &limits),
            _ => Pseudoexpectation::matching(variables, degree, &terms, Fit::Exact, &limits),
        }?;
        let mut table = vec![];
        for size in 0..=degree.min(variables) {
            append_moments(&pseudo, &mut vec![0; size], size, variables as u32, &mut table)?;
        }
        Ok((pseudo.converged(), table))
    };
    let (converged, table) = interruptible::run(py, threads, &limits.deadline, work)?.map_err(input_error)?;
    Ok((converged, PyBytes::new(py, &table)))
}

/// Runs the first `open` places of `monomial` through all increasing lists of variables under `below`.
fn append_moments(
    pseudo: &Pseudoexpectation,
    monomial: &mut [u32],
    open: usize,
    below: u32,
    table: &mut Vec<u8>,
) -> Result<(), SosError> {
    let Some(place) = open.checked_sub(1) else {
        table.extend((pseudo.moment(monomial)? as f32).to_ne_bytes());
        return Ok(());
    };
    (place as u32..below).try_for_each(|variable| {
        monomial[place] = variable;
        append_moments(pseudo, monomial, place, variable, table)
    })
}
