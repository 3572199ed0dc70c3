//! The provers, through `solve`, against brute force and the checker.

mod sos;
