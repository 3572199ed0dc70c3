//! What users of other tools have reported about reading files.

use crate::values;

#[test]
fn satlibs_trailer_ends_the_file() {
    assert_eq!(values("a.cnf", "p cnf 1  1 \n 1 0\n%\n0\n\n"), "min 1 0");
}

#[test]
fn a_wcnf_header_without_top_makes_every_clause_soft() {
    assert_eq!(values("a.wcnf", "p wcnf 1 2\n1000000 1 0\n1 -1 0\n"), "min 1000000 1");
}

#[test]
fn a_negative_weight_rewards_a_violation() {
    assert_eq!(values("a.wcnf", "p wcnf 2 2 9\n-3 1 2 0\n1 1 0\n"), "min -2 0 1 0");
}

#[test]
fn a_parity_line_needs_no_space() {
    assert_eq!(values("a.cnf", "p cnf 2 2\nx1 2 0\nx-1 0\n"), "min 1 1 0 2");
}

#[test]
fn a_comment_is_never_a_header() {
    for name in ["a.cnf", "a"] {
        assert_eq!(values(name, "c p cnf 9 9\nc\tp wcnf 2 2\np cnf 1 1\nc p cnf 5 5\n1 0\n"), "min 1 0");
    }
}

#[test]
fn an_empty_qubo_is_zero() {
    assert_eq!(values("a.qubo", "p qubo 0 0 0 0\n"), "min 0");
    assert_eq!(values("a.qubo", "p qubo 0 1 0 0\n"), "min 0 0");
    assert_eq!(values("a.coo", "# vartype=BINARY\n"), "min 0");
}

#[test]
fn an_offset_is_kept() {
    assert_eq!(values("a", "# offset = -2.5\n# vartype=BINARY\n0 0 1\n"), "min -2.5 -1.5");
}

#[test]
fn a_self_loop_is_never_cut_and_is_a_linear_term_in_a_qubo() {
    assert_eq!(values("a.gset", "2 2\n1 1 5\n1 2 1\n"), "max 0 1 1 0");
    assert_eq!(values("a.coo", "# vartype=SPIN\n0 0 5\n"), "min -5 5");
}
