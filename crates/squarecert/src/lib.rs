//! Proved bounds for MaxSAT, Max-Cut, QUBO and any Boolean predicate, and tensor completion.
//!
//! [`bound`] returns an assignment and a proved bound, whose [`Proof`] anyone can [`check`] again.
//!
//! ```
//! use squarecert::{Limits, Problem, Sense};
//!
//! // Or `squarecert::Instance::read("model.lp", None)?`.
//! let mut pentagon = Problem::new(Sense::Max);
//! for vertex in 0..5 {
//!     pentagon.add_edge(vertex, (vertex + 1) % 5, 1.into())?;
//! }
//!
//! let answer = squarecert::bound(pentagon.clone())?;
//! assert_eq!((answer.best(), answer.bound()), (Some(4.into()), Some(4.into())));
//! let verified = squarecert::check(&pentagon, answer.proof(), &Limits::default())?;
//! assert_eq!(verified.bound(), Some(4.into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Solver`] takes [`Options`], a time limit and a listener. [`refute`] decides whether constraints can all hold.
//!
//! ```
//! use squarecert::{Literal, Options, Predicate, Problem, Sense, Solver, Verdict, Weight};
//!
//! let mut formula = Problem::new(Sense::Min);
//! for clause in [&[1, 2][..], &[3], &[-1], &[-2]] {
//!     let literals = Vec::from_iter(clause.iter().filter_map(|&number| Literal::from_dimacs(number)));
//!     formula.add(Predicate::Or, &literals, Weight::Hard)?;
//! }
//!
//! let options = Options { exact: true, ..Options::default() };
//! let answer = Solver::new(options).time_limit(10.0).refute(formula)?;
//! assert_eq!(answer.verdict, Some(Verdict::Unsatisfiable));
//! let conflict = answer.conflict.unwrap().constraints;
//! assert_eq!(Vec::from_iter(conflict.iter().map(|origin| origin.index)), [0, 2, 3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Work runs on the current [rayon](https://docs.rs/rayon) pool, and nothing but the command line prints.
//!
//! | feature | what it adds |
//! | --- | --- |
//! | `cli`, the default | the `squarecert` command, with clap |
//! | `plot` | SVG pictures, with plotters |
//!
//! With `default-features = false`, neither is compiled.

mod answer;
#[cfg(feature = "plot")]
mod chart;
#[cfg(feature = "cli")]
pub mod cli;
mod conflict;
mod error;
mod files;
mod history;
mod inspection;
mod instance;
mod layout;
mod memory;
#[cfg(feature = "plot")]
mod plots;
mod report;
mod reporter;
mod score;
mod settings;
mod solutions;
mod solver;
pub mod sweep;

pub use answer::{Answer, Verdict};
pub use conflict::Conflict;
pub use error::{Error, undecided};
pub use files::{read_proof, write_assignment, write_proof};
pub use history::{History, Improvement};
pub use inspection::InspectionReport;
pub use instance::{Given, Instance};
pub use memory::MemoryWatch;
pub use report::{Assignment, CheckReport, Constraints, Number, Ranked, Report};
pub use score::{Proved, Scores};
pub use settings::{METHOD_NAMES, choose_focus, choose_method, parse_bytes, parse_share, usable_threads};
pub use solver::{DEFAULT_TIME_LIMIT, Solver, bound, refute};
pub use squarecert_complete as completion;
pub use squarecert_formats::{
    self as formats, Assumption, FileError, Format, Objective, Origin, Parsed, Reading, read_path,
};
pub use squarecert_linalg::Deadline;
pub use squarecert_model::{self as model, Decimal, Literal, Predicate, Problem, Sense, Weight, random};
pub use squarecert_proof::{Assurance, Fault, Limits, Proof, Rejection, UnreadableProof, Verified, check};
pub use squarecert_prove::{
    EngineStatistics, Focus, FourierLevel, Goal, Inspection, MatrixNorms, Method, Options, Outcome,
    PlannedMethod, Progress, Refusal, Solution, Status, Stop, inspect, solve,
};
pub use squarecert_sos as sos;
pub use squarecert_tables as tables;
