//! A real factorisation is too good to show what happens with a bad one, so these tests supply the factor.

use rand::Rng;
use squarecert_model::TermSum;
use squarecert_testkit::{assignments, rng};

use super::*;
use crate::Limits;
use crate::step::Form;

/// What the dense and the sparse test make of the same row-major factor.
fn bounds(matrix: &SparseMatrix, diagonal: &[f64], factor: &[f64]) -> [f64; 2] {
    let (rows, never) = (matrix.rows(), Deadline::never());
    let entries =
        factor.iter().enumerate().map(|(place, &value)| (place / rows, (place % rows) as u32, value));
    let sparse = SparseMatrix::from_entries(rows, entries);
    [dense_bound(matrix, diagonal, factor, &never), sparse_bound(matrix, diagonal, &sparse, &never)]
        .map(Result::unwrap)
}

fn symmetric(rows: usize, lower: &[(usize, usize, f32)]) -> SparseMatrix {
    let both = lower.iter().flat_map(|&(i, j, value)| [(i, j as u32, value), (j, i as u32, value)]);
    SparseMatrix::from_entries(rows, both)
}

#[test]
fn no_factor_gives_a_false_bound() {
    let rng = &mut rng(1);
    for round in 0..300 {
        let rows = rng.random_range(2..6);
        let pairs = (0..rows).flat_map(|i| (0..i).map(move |j| (i, j)));
        let lower: Vec<_> = pairs.map(|(i, j)| (i, j, rng.random_range(-4..=4) as f32)).collect();
        let matrix = symmetric(rows, &lower);
        let form = |x: Vec<bool>| {
            matrix.triples().map(|(i, j, value)| if x[i] == x[j as usize] { value } else { -value }).sum()
        };
        let maximum = assignments(rows).map(form).fold(f32::MIN, f32::max);

        let size = [0.0, 0.1, 1.0][round % 3];
        let entry =
            |place| if place % rows <= place / rows { size * rng.random_range(-1.0..1.0) } else { 0.0 };
        let factor: Vec<f64> = (0..rows * rows).map(entry).collect();
        for bound in bounds(&matrix, &vec![size * size; rows], &factor) {
            assert!(bound >= f64::from(maximum), "{bound} for {lower:?} and {factor:?}");
        }
    }
}

#[test]
fn a_residual_that_computes_to_zero_still_pays_for_its_product() {
    // Every two rows of the factor overlap, and their products cancel: they are rows of a Hadamard matrix.
    let (rows, half) = (128, 64);
    let entry = |place: usize| match (place / rows, place % rows) {
        (row, column) if row < half || column >= half => 0.0,
        (row, column) => [1.0, -1.0][(row & column).count_ones() as usize % 2],
    };
    let factor: Vec<f64> = (0..rows * rows).map(entry).collect();
    let diagonal: Vec<f64> = (0..rows).map(|row| if row < half { 0.0 } else { half as f64 }).collect();
    // Each of the half² sums has `half` terms of size 1, and could be off by `half·ε/2` of their total.
    let worst_error = 0.5 * EPSILON * (half as f64).powi(4);
    for bound in bounds(&symmetric(rows, &[]), &diagonal, &factor) {
        let excess = bound - (half * half) as f64;
        assert!((worst_error..1e-7).contains(&excess), "{excess}");
    }
}

#[test]
fn entries_that_cancel_still_pay_for_their_sum() {
    // The computed sum loses the 1.
    let matrix = symmetric(2, &[(1, 0, 1e20), (1, 0, 1.0), (1, 0, -1e20)]);
    assert!(bounds(&matrix, &[0.0; 2], &[0.0; 4]).iter().all(|&bound| bound >= 2.0));
}

/// The bound for `M = [[0, 1], [1, 0]]` and `W = I`.
fn one_edge(factoring: Factoring, lambda: f64, charge: Charge) -> Option<f64> {
    let mut edge = TermSum::default();
    edge.add(&[0, 1], 2.0);
    let budget = Budget::new(&Limits::default());
    let matrix = Matrix::build(&edge.finish(), |c| c, &Form::Bordered, None, &budget).unwrap();
    cholesky(factoring, &matrix, &[1.0; 2], lambda, charge, &budget).ok()
}

#[test]
fn the_charge_is_the_same_whatever_the_error_and_never_less() {
    fn erring<const SIXTEENTHS: u8>(_: &SparseMatrix, diagonal: &[f64], _: &Budget) -> Result<f64, Fault> {
        Ok(diagonal.iter().sum::<f64>() * (1.0 + f64::from(SIXTEENTHS) / 16.0 * ALLOWANCE))
    }
    let charged = one_edge(dense, 1.5, Charge::Prover);
    assert!((charged.unwrap() / 3.0 - 1.0 - 2f64.powi(-23)).abs() < 1e-14);
    for (factoring, verdicts) in [
        (sparse as Factoring, [charged, charged]),
        (erring::<3>, [charged, charged]),
        (erring::<5>, [None, charged]),
        (erring::<11>, [None, charged]),
        (erring::<13>, [None, None]),
    ] {
        assert_eq!(
            [Charge::Prover, Charge::Checker].map(|charge| one_edge(factoring, 1.5, charge)),
            verdicts
        );
    }
}

#[test]
fn the_checker_has_room_where_a_prover_barely_found_a_factor() {
    for factoring in [dense as Factoring, sparse] {
        assert_eq!(one_edge(factoring, 1.0 - 1e-12, Charge::Prover), None);
        assert!(one_edge(factoring, 1.0 - 1e-8, Charge::Checker).is_some_and(|bound| bound >= 2.0));
        assert_eq!(one_edge(factoring, 1.0 - 1e-7, Charge::Checker), None);
    }
}

#[test]
fn each_error_is_charged_in_full() {
    // Two rows of one entry make five operations, and the entries add up to 6.
    let excess = bound(&symmetric(2, &[(1, 0, -3.0)]), &[0.0; 2], &[3.0, 4.0], 0.0) / EPSILON;
    assert!((excess - (7.0 * 25.0 + 5.0 * 6.0)).abs() < 1e-9, "{excess}");
    let excess = (bound(&symmetric(2, &[(1, 0, 0.0)]), &[0.5; 2], &[], 0.0) - 1.0) / EPSILON;
    assert_eq!(excess, 6.0 + 5.0 + 7.0);
}
