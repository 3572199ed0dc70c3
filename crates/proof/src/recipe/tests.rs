//! Every recipe against its defining identity, at random points.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use squarecert_model::TermSum;

use super::*;
use crate::{Floats, Limits};

const VARIABLES: u32 = 11;

fn random_polynomial(degrees: &[usize], terms: usize, rng: &mut impl Rng) -> Polynomial<f64> {
    let mut sum = TermSum::default();
    for &degree in degrees.iter().cycle().take(terms) {
        // Odd numbers only, so that the variables that occur are not consecutive.
        let variables =
            rand::seq::index::sample(rng, VARIABLES as usize, degree).into_iter().map(|v| 2 * v as u32 + 1);
        sum.add_product(variables, rng.random_range(-1.0..1.0));
    }
    sum.finish()
}

/// `Σ (1 − 2 s_i x_i q_i)² / (4 s_i)`, which is all that Cauchy–Schwarz gives away.
fn squares(polynomial: &Polynomial<f64>, pivots: &[f32], point: &[bool]) -> f64 {
    let odd = polynomial.select_degrees(|degree| degree >= 3 && degree % 2 == 1);
    let square = |(variable, &pivot): (u32, &f32)| {
        let (terms, pivot) = (odd.select_terms(|monomial| monomial.contains(&variable)), f64::from(pivot));
        let level_share =
            |degree| terms.select_degrees(|other| other == degree).evaluate(point) / degree as f64;
        let share: f64 = terms.levels().map(|level| level_share(level.degree())).sum();
        if terms.degree() == 0 { 0.0 } else { (1.0 - 2.0 * pivot * share).powi(2) / (4.0 * pivot) }
    };
    polynomial.support().into_iter().zip(pivots).map(square).sum()
}

fn product<const W: usize>(matrix: &Matrix, vectors: &[[f64; W]]) -> Vec<[f64; W]> {
    let mut product = vec![[0.0; W]; matrix.rows()];
    Product::new(matrix).apply(vectors, &mut product, |value| value, &Deadline::never()).unwrap();
    product
}

/// How far `constant + vᵀMv` is above the polynomial and the squares, at four random points.
fn excesses(polynomial: &Polynomial<f64>, form: &Form, pivots: &[f32], rng: &mut impl Rng) -> [f64; 4] {
    let matrix = Matrix::build(polynomial, |c| c, form, None, &Budget::new(&Limits::default())).unwrap();
    let points: [Vec<bool>; 4] = std::array::from_fn(|_| (0..2 * VARIABLES).map(|_| rng.random()).collect());
    let sign = |row, point: &Vec<bool>| {
        matrix.monomial(row).iter().map(|&v| if point[v as usize] { 1.0 } else { -1.0 }).product()
    };
    let vectors: Vec<[f64; 4]> =
        (0..matrix.rows()).map(|row| points.each_ref().map(|point| sign(row, point))).collect();
    let images = product(&matrix, &vectors);
    let inner = |left: usize, right: usize| {
        vectors.iter().zip(&images).map(|(v, mv)| v[left] * mv[right]).sum::<f64>()
    };
    let first = product(&matrix, &vectors.iter().map(|row| [row[0]]).collect::<Vec<_>>());
    assert!(first.iter().zip(&images).all(|(alone, together)| alone[0] == together[0]));
    std::array::from_fn(|lane| {
        assert!((inner(0, lane) - inner(lane, 0)).abs() < 1e-9, "{form:?} is not symmetric");
        let point = &points[lane];
        matrix.constant() + inner(lane, lane)
            - polynomial.evaluate(point)
            - squares(polynomial, pivots, point)
    })
}

fn assert_identity(degrees: &[usize], squared: bool, form: impl Fn(Floats) -> Form) {
    for (seed, terms) in (0..).zip([12, 40, 400]) {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let polynomial = random_polynomial(degrees, terms, rng);
        let pivots: Floats =
            polynomial.support().iter().filter(|_| squared).map(|_| rng.random_range(0.1..1.0)).collect();
        for excess in excesses(&polynomial, &form(pivots.clone()), &pivots.0, rng) {
            assert!((0.0..5e-3).contains(&excess), "{degrees:?}, {terms} terms: {excess}");
        }
    }
}

/// Large pivots make the products of terms, and their rounding, far larger than the polynomial.
fn assert_products_pay_for_their_rounding(terms: [[u32; 3]; 2]) {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for _ in 0..20 {
        let mut sum = TermSum::default();
        // The shares are single-precision numbers, so only their products are rounded.
        terms.iter().for_each(|term| sum.add(term, 3.0 * f64::from(rng.random_range(0.5f32..1.0))));
        sum.add(&[5, 6], 1.0);
        let polynomial = sum.finish();
        let pivots: Floats = polynomial.support().iter().map(|_| rng.random_range(1e4..2e4)).collect();
        let form = Form::Kikuchi { level: 2, pivots: pivots.clone() };
        assert!(
            excesses(&polynomial, &form, &pivots.0, rng).iter().all(|excess| (0.0..0.2).contains(excess))
        );
    }
}

#[test]
fn products_of_disjoint_terms_pay_for_their_rounding() {
    assert_products_pay_for_their_rounding([[0, 1, 2], [0, 3, 4]]);
}

#[test]
fn products_of_overlapping_terms_pay_for_their_rounding() {
    assert_products_pay_for_their_rounding([[0, 1, 2], [0, 1, 3]]);
}

#[test]
fn the_bordered_form_equals_its_polynomial() {
    for degrees in [&[2][..], &[1, 2], &[3], &[1, 2, 3, 4], &[2, 5, 6], &[7]] {
        assert_identity(degrees, false, |_| Form::Bordered);
    }
}

#[test]
fn kikuchi_matrices_equal_their_polynomial_plus_the_squares() {
    let cases: [(&[usize], usize); 7] = [
        (&[1, 2], 1),
        (&[2], 3),
        (&[3], 2),
        (&[1, 2, 3, 4], 2),
        (&[1, 3, 4], 3),
        (&[4, 6], 4),
        (&[2, 3, 5], 4),
    ];
    for (degrees, level) in cases {
        for squared in [false, true] {
            assert_identity(degrees, squared, |pivots| Form::Kikuchi { level, pivots });
        }
    }
}

#[test]
fn the_pair_operator_equals_its_polynomial_plus_the_squares() {
    for degrees in [&[3][..], &[1, 2], &[2, 3], &[1, 2, 3, 4]] {
        assert_identity(degrees, degrees.contains(&3), |pivots| Form::Pairs { pivots });
    }
}

#[test]
fn the_constant_has_the_documented_allowance() {
    // Every share is 10. The pivot of variable 0 has a product of 2·s·100, and that of variable 1 as well if
    // the terms overlap there.
    let constant = |second: [u32; 3], form: fn(Floats) -> Form, pivots: usize| {
        let mut sum = TermSum::default();
        [[0, 1, 2], second].iter().for_each(|term| sum.add(term, 30.0));
        let (form, budget) = (form(Floats(vec![4.0; pivots])), Budget::new(&Limits::default()));
        Matrix::build(&sum.finish(), |c| c, &form, None, &budget).unwrap().constant() - pivots as f64 / 16.0
    };
    let disjoint = constant([0, 3, 4], |pivots| Form::Kikuchi { level: 2, pivots }, 5) - 2_400.0;
    let overlapping = constant([0, 1, 3], |pivots| Form::Pairs { pivots }, 4) - 1_200.0;
    let masses = [disjoint, overlapping].map(|allowance| (allowance * 2f64.powi(21)).round());
    assert_eq!(masses, [60.0 + 4.0 * (400.0 + 4.0 * 100.0), 60.0 + 2.0 * 400.0]);
}

#[test]
fn rows_that_are_few_among_the_sets_are_found_by_search() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let polynomial = random_polynomial(&[4], 4, rng);
    assert!(
        excesses(&polynomial, &Form::Bordered, &[], rng).iter().all(|excess| (0.0..1e-5).contains(excess))
    );
}
