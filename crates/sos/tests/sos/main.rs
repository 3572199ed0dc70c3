//! The solver against known values, brute force and an independent replay of its certificates.

mod maximiser;
mod objectives;
mod partial;
mod pseudoexpectation;
mod size;
