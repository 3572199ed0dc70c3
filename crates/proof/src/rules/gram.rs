//! `vᵀLLᵀv ≥ 0` for any `L`. The entries of `LLᵀ` are computed in double precision, alike on every processor,
//! and [`product_error`] bounds the sum of their errors, which is added to the constant.

use squarecert_linalg::GramFactor;

use crate::memory::BYTES_PER_TERM;
use crate::psd::product_error;
use crate::rejection::require;
use crate::step::Gram;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, gram: &Gram) -> Result<(), Fault> {
    let Gram { basis, columns, factor } = gram;
    let (rows, columns) = (basis.len(), *columns);
    require!((1..=rows).contains(&columns), "{columns} columns do not fit {rows} rows");
    let expected = rows * columns - columns * (columns - 1) / 2;
    require!(factor.0.len() == expected, "the factor has {} numbers instead of {expected}", factor.0.len());
    basis.iter().try_for_each(|monomial| replay.require_variables(monomial))?;
    let budget = replay.budget().holding(GramFactor::bytes(rows, columns))?;
    let words: f64 = basis.iter().map(|monomial| 1.0 + monomial.len() as f64 / 16.0).sum();
    budget.reserve(0.5 * rows as f64 * words * BYTES_PER_TERM)?;

    let factor = GramFactor::new(rows, columns, &factor.0);
    let mut ledger = replay.ledger_within(budget);
    ledger.add_real([], product_error(&factor.column_norms(), columns));
    factor.for_each_product(&replay.limits.deadline, |row, column, entry| {
        let both_triangles = if column == row { entry } else { 2.0 * entry };
        ledger.add_real(basis[row].iter().chain(&basis[column]).copied(), both_triangles);
    })?;
    replay.polynomial = ledger.finish()?;
    Ok(())
}
