use rand::Rng;
use squarecert_linalg::{Deadline, Dense, Mat};
use squarecert_sos::{Basis, Fit, Limits, Parity, Pseudoexpectation, SosError};

use crate::objectives::{clique, rng};

type Given = Vec<(Vec<u32>, f64)>;

fn fit(variables: usize, degree: usize, given: &Given, fit: Fit) -> Result<Pseudoexpectation, SosError> {
    Pseudoexpectation::matching(variables, degree, given, fit, &Limits::default())
}

fn triangle(correlation: f64) -> Given {
    [[0, 1], [1, 2], [0, 2]].map(|edge| (edge.to_vec(), correlation)).to_vec()
}

fn least_eigenvalue(pseudo: &Pseudoexpectation) -> f64 {
    let basis = Basis::full(pseudo.variables(), pseudo.degree(), Parity::Mixed);
    let entry =
        |i: usize, j: usize| pseudo.moment(&[&basis.monomials()[i][..], &basis.monomials()[j]].concat());
    let matrix = Mat::from_fn(basis.rows(), basis.rows(), |i, j| entry(i, j).unwrap());
    f64::symmetric_eigen(matrix.as_ref()).unwrap().values[0]
}

#[test]
fn given_moments_are_matched_and_squares_stay_positive() {
    let given = vec![(vec![2, 0, 1], 0.3), (vec![3], -0.6), (vec![4, 1, 1, 5], 0.5), (vec![2, 2], 1.0)];
    for how in [Fit::Exact, Fit::LeastSquares] {
        let pseudo = fit(7, 4, &given, how).unwrap();
        assert!(
            given.iter().all(|(monomial, value)| (pseudo.moment(monomial).unwrap() - value).abs() < 1e-6)
        );
        assert!(pseudo.converged() && least_eigenvalue(&pseudo) > -1e-6);
    }
}

/// Three correlations can all be −1/2 at degree 2, and no less than −1/3 at degree 4.
#[test]
fn a_higher_degree_refuses_more() {
    assert!(fit(3, 2, &triangle(-0.5), Fit::Exact).is_ok());
    assert!(fit(3, 4, &triangle(-0.333), Fit::Exact).is_ok());
    assert_eq!(fit(3, 2, &triangle(-0.501), Fit::Exact).err(), Some(SosError::Infeasible(2)));
    assert_eq!(fit(3, 4, &triangle(-0.334), Fit::Exact).err(), Some(SosError::Infeasible(4)));
    let multiple = fit(3, 4, &triangle(-2.0), Fit::LargestMultiple).unwrap().multiple();
    assert!((multiple - 1.0 / 6.0).abs() < 1e-4, "{multiple}");
}

/// The nearest point with `a + b + c ≥ −1`, when `a` is given twice, moves `a` half as far as the others.
#[test]
fn least_squares_projects_on_the_triangle_inequality() {
    let mut given = triangle(-0.6);
    given[0].1 = -0.5;
    given.push((vec![1, 0], -0.7));
    let pseudo = fit(5, 4, &given, Fit::LeastSquares).unwrap();
    for (edge, expected) in [([0, 1], -0.44), ([1, 2], -0.28), ([0, 2], -0.28)] {
        assert!((pseudo.moment(&edge).unwrap() - expected).abs() < 1e-3, "{:?}", pseudo.moment(&edge));
    }
    assert!(pseudo.converged());
    assert_eq!(fit(5, 4, &given, Fit::Exact).err(), Some(SosError::Infeasible(4)));
}

#[test]
fn a_few_cubic_moments_reveal_a_hidden_assignment() {
    let mut rng = rng(5);
    let hidden: Vec<bool> = (0..20).map(|_| rng.random()).collect();
    let mut observe = || {
        let triple: Vec<u32> = (0..3).map(|_| rng.random_range(0..20)).collect();
        let value = triple.iter().map(|&v| if hidden[v as usize] { 1.0 } else { -1.0 }).product();
        (triple, value)
    };
    let given: Given = (0..70).map(|_| observe()).collect();
    let unseen: Given = (0..50).map(|_| observe()).collect();
    for how in [Fit::Exact, Fit::LeastSquares, Fit::LargestMultiple] {
        let pseudo = fit(20, 4, &given, how).unwrap();
        assert!(unseen.iter().all(|(triple, value)| (pseudo.moment(triple).unwrap() - value).abs() < 1e-2));
        assert_eq!(pseudo.round(1, &mut rng)[0], hidden);
    }
}

#[test]
fn maximising_cuts_more_of_a_clique_than_any_assignment() {
    let pseudo = Pseudoexpectation::maximising(5, 4, &clique(5), &Limits::default()).unwrap();
    assert!((pseudo.expectation(&clique(5)).unwrap() - 6.25).abs() < 1e-3);
    assert!(least_eigenvalue(&pseudo) > -1e-3);
}

#[test]
fn without_moments_it_is_uniform() {
    for variables in [0, 1, 4] {
        let pseudo = fit(variables, 6, &vec![], Fit::Exact).unwrap();
        assert_eq!(pseudo.moment(&[]), Ok(1.0));
        assert!((0..variables as u32).all(|variable| pseudo.moment(&[variable]) == Ok(0.0)));
    }
}

#[test]
fn bad_requests_are_named() {
    let error =
        |degree, monomial: &[u32], value| fit(4, degree, &vec![(monomial.to_vec(), value)], Fit::Exact).err();
    assert_eq!(error(3, &[0], 0.1), Some(SosError::Degree(3)));
    assert_eq!(error(2, &[4], 0.1), Some(SosError::Variable { variable: 4, variables: 4 }));
    assert_eq!(error(2, &[0, 1, 2], 0.1), Some(SosError::Monomial { found: 3, degree: 2 }));
    assert_eq!(error(2, &[0], f64::INFINITY), Some(SosError::NotFinite(f64::INFINITY)));
    assert_eq!(error(2, &[1, 1], 0.5), Some(SosError::Infeasible(2)));
    assert_eq!(error(2, &[0], 1e30), Some(SosError::Infeasible(2)));
    assert_eq!(error(2, &[0], 1e-300), None);
    let limits = Limits { deadline: Deadline::after(0.0), ..Limits::default() };
    let stopped = Pseudoexpectation::matching(3, 4, &triangle(0.1), Fit::Exact, &limits);
    assert!(matches!(stopped, Err(SosError::Stopped(_))));
}
