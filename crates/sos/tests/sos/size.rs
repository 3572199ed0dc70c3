use squarecert_sos::{Basis, Parity, Size, SosError};

#[test]
fn the_rows_are_counted_without_listing_them() {
    for parity in [Parity::Even, Parity::Mixed] {
        for (variables, degree) in [(1, 2), (1, 4), (3, 12), (9, 4), (9, 6), (12, 12)] {
            let listed = Basis::full(variables, degree, parity).rows();
            assert_eq!(Size::full(variables, degree, parity).rows, listed as f64);
        }
    }
    assert_eq!(Size::full(60, 4, Parity::Even).rows, 1_771.0);
    assert_eq!(Size::full(100, 4, Parity::Mixed).rows, 5_051.0);
}

#[test]
fn a_refusal_names_the_memory_and_the_highest_degree() {
    let refusal =
        |variables, degree| Size::admit(variables, degree, Parity::Mixed, 2f64.powi(32)).unwrap_err();
    let message = refusal(100, 6).to_string();
    assert!(
        message.contains("TiB of memory and the limit is 4.0 GiB; the highest degree that fits is 4"),
        "{message}"
    );
    assert!(matches!(refusal(10_000_000, 1_000_000), SosError::TooLarge { highest_degree: None, .. }));
}
