use squarecert_linalg::Deadline;
use squarecert_model::TermSum;
use squarecert_sos::{Basis, Maximiser, Parity};

use crate::maximiser::solve;
use crate::objectives::{cycle, maximum, random};

#[test]
fn more_rows_prove_more_up_to_the_next_degree() {
    for degree in [2, 3, 4] {
        let objective = random(16, degree, 120, 6);
        let full = Basis::full(16, 4, Parity::of(&objective));
        let bound = |rows| {
            let basis = Basis::partial(&objective, 16, rows, |_| 0.0);
            assert_eq!(basis.rows(), rows);
            solve(&objective, basis, 500).0
        };
        let bounds = [bound(17), bound(40), bound(full.rows())];
        assert!(bounds[0] > bounds[1] && bounds[1] > bounds[2] - 1e-3, "{bounds:?}");
        assert!(bounds[2] >= maximum(&objective, 16));
        assert!((bounds[2] - solve(&objective, full, 500).0).abs() < 1e-3 * bounds[2]);
    }
}

#[test]
fn a_row_or_two_per_term_leaves_no_term_out() {
    for (degree, rows_per_term) in [(3, 1), (4, 2)] {
        let objective = random(60, degree, 100, 7);
        let basis = Basis::partial(&objective, 60, 61 + 100 * rows_per_term, |_| 0.0);
        let solver = Maximiser::new(&objective, basis, &Deadline::never()).unwrap();
        assert_eq!(solver.floor(), objective.constant);
    }
}

#[test]
fn undecided_variables_come_first() {
    let mut sum = TermSum::default();
    (0..12).for_each(|variable| sum.add(&[variable], 1.0));
    let decided = |monomial: &[u32]| if [2, 7, 9].contains(&monomial[0]) { 0.0 } else { 1.0 };
    let basis = Basis::partial(&sum.finish(), 12, 16, decided);
    let pairs: Vec<_> = basis.monomials().iter().filter(|monomial| monomial.len() == 2).collect();
    assert_eq!(pairs, [&[2, 7], &[2, 9], &[7, 9]]);
}

#[test]
fn spare_rows_give_the_complete_basis() {
    assert_eq!(Basis::partial(&cycle(5), 5, 1_000, |_| 0.0).rows(), 16);
}
