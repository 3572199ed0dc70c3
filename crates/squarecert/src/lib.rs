//! Proved bounds for MaxSAT, Max-Cut, QUBO and any Boolean predicate, and tensor completion.
//!
//! [`solve`] returns an assignment and a [`Verified`] bound, whose [`Proof`] anyone can [`check`] again.
//!
//! ```
//! use std::sync::Arc;
//!
//! use squarecert::{Deadline, Limits, Options, Problem, Sense};
//!
//! // Or `squarecert::read_path("G1.txt", None)?.problem`.
//! let mut pentagon = Problem::new(Sense::Max);
//! for vertex in 0..5 {
//!     pentagon.add_edge(vertex, (vertex + 1) % 5, 1.into())?;
//! }
//! let pentagon = Arc::new(pentagon);
//!
//! let deadline = Deadline::after(10.0);
//! let outcome = squarecert::solve(pentagon.clone(), &Options::default(), &deadline, &mut |_| {})?;
//! let verified = squarecert::check(&pentagon, outcome.verified.proof(), &Limits::default())?;
//! assert_eq!(verified.bound(), Some(4.into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Work runs on the current [rayon](https://docs.rs/rayon) pool. Nothing outside [`cli`] prints.

mod chart;
pub mod cli;
mod error;
mod files;
mod inspection;
mod layout;
mod refute;
mod report;
mod settings;
pub mod sweep;

pub use error::Error;
pub use files::{read_assignment, read_proof, write_assignment, write_proof};
pub use inspection::InspectionReport;
pub use refute::{Verdict, refute};
pub use report::{CheckReport, Report};
pub use settings::{METHOD_NAMES, choose_method, parse_bytes};
pub use squarecert_complete as completion;
pub use squarecert_formats::{self as formats, FileError, Format, Parsed, read_path};
pub use squarecert_linalg::Deadline;
pub use squarecert_model::{self as model, Decimal, Literal, Predicate, Problem, Sense, Weight, random};
pub use squarecert_proof::{Assurance, Fault, Limits, Proof, Rejection, UnreadableProof, Verified, check};
pub use squarecert_prove::{
    FourierLevel, Goal, Inspection, MatrixNorms, Method, Options, Outcome, PlannedMethod, Progress, Refusal,
    Solution, Status, Stop, inspect, solve,
};
pub use squarecert_sos as sos;
pub use squarecert_tables as tables;
