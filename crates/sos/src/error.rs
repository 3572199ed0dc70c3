//! Why a relaxation could not be built or a question not be answered.

use squarecert_linalg::Stopped;

/// An error of this crate.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SosError {
    /// The degree is odd or zero.
    #[error("the degree must be even and at least 2, not {0}")]
    Degree(usize),
    /// The solver would pass the memory limit.
    #[error(
        "degree {degree} on {variables} variables needs {} of memory and the limit is {}; {}",
        bytes(*.needed), bytes(*.limit), advice(*.highest_degree)
    )]
    TooLarge {
        /// The degree asked for.
        degree: usize,
        /// The number of variables.
        variables: usize,
        /// The bytes that it would take.
        needed: f64,
        /// The bytes allowed.
        limit: f64,
        /// The highest degree that fits, if any does.
        highest_degree: Option<usize>,
    },
    /// A monomial names a variable past the last.
    #[error("variable {variable} does not exist: there are {variables}, counted from 0")]
    Variable {
        /// The variable named.
        variable: u32,
        /// The number of variables.
        variables: usize,
    },
    /// A monomial has more distinct variables than the degree allows.
    #[error("a monomial of degree {found} is beyond degree {degree}")]
    Monomial {
        /// The monomial's degree, after `x² = 1`.
        found: usize,
        /// The degree of the relaxation.
        degree: usize,
    },
    /// A moment or a coefficient is NaN, or too large for single precision.
    #[error("{0:e} is not a number between -3e38 and 3e38")]
    NotFinite(f64),
    /// No pseudoexpectation of this degree has the given moments.
    #[error("no pseudoexpectation of degree {0} has these moments")]
    Infeasible(usize),
    /// The deadline expired before there was an answer.
    #[error(transparent)]
    Stopped(#[from] Stopped),
}

fn bytes(count: f64) -> String {
    let units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
    let mut scaled = (0..).zip(units).map(|(power, unit)| (count / 1024f64.powi(power), unit));
    match scaled.find(|&(amount, _)| amount < 1024.0) {
        Some((amount, unit)) => format!("{amount:.1} {unit}"),
        None => "over 1,000 PiB".into(),
    }
}

fn advice(highest_degree: Option<usize>) -> String {
    highest_degree
        .map_or("no degree fits".into(), |degree| format!("the highest degree that fits is {degree}"))
}
