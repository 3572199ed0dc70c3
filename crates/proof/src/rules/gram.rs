//! `vᵀLLᵀv ≥ 0` for any `L`. The entries of `LLᵀ` are computed in double precision, and
//! [`product_error`] bounds the sum of their errors, which is added to the constant.

use squarecert_linalg::for_each_gram_row;

use crate::ledger::BYTES_PER_TERM;
use crate::psd::product_error;
use crate::rejection::require;
use crate::step::Gram;
use crate::{Fault, Replay};

pub fn apply(replay: &mut Replay, gram: &Gram) -> Result<(), Fault> {
    let Gram { basis, columns, factor } = gram;
    let (rows, columns) = (basis.len(), *columns);
    require!((1..=rows).contains(&columns), "{columns} columns do not fit {rows} rows");
    let words: f64 = basis.iter().map(|monomial| 1.0 + monomial.len() as f64 / 16.0).sum();
    replay.reserve_terms(rows as f64 * (0.5 * words + 8.0 * columns as f64 / BYTES_PER_TERM))?;
    let expected = rows * columns - columns * (columns - 1) / 2;
    require!(factor.0.len() == expected, "the factor has {} numbers instead of {expected}", factor.0.len());
    basis.iter().try_for_each(|monomial| replay.require_variables(monomial))?;

    let mut dense = vec![0.0; rows * columns];
    let mut numbers = factor.0.iter();
    let mut column_norms = vec![0.0; columns];
    for (row, slots) in dense.chunks_exact_mut(columns).enumerate() {
        for ((slot, norm), &number) in slots.iter_mut().zip(&mut column_norms).take(row + 1).zip(&mut numbers)
        {
            *slot = f64::from(number);
            *norm += slot.abs();
        }
    }
    let mut ledger = replay.ledger();
    ledger.add_real([], product_error(&column_norms, columns));
    for_each_gram_row(&dense, columns, &replay.limits.deadline, |row, entries| {
        for (column, &entry) in entries.iter().enumerate() {
            let both_triangles = if column == row { entry } else { 2.0 * entry };
            ledger.add_real(basis[row].iter().chain(&basis[column]).copied(), both_triangles);
        }
    })?;
    replay.polynomial = ledger.finish()?;
    Ok(())
}
