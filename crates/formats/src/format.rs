//! The names of the formats.

use std::fmt;
use std::str::FromStr;

/// A layout of a problem file, with the objective that goes with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// DIMACS clauses and other line types: minimise the violated constraints.
    Cnf,
    /// Either MaxSAT Evaluation form: minimise the violated weight.
    Wcnf,
    /// The pseudo-Boolean competition's form.
    Opb,
    /// `n m`, then weighted edges: maximise the cut.
    Gset,
    /// Edges from 0, without a header: maximise the cut.
    EdgeList,
    /// `p edge` graphs: maximise the cut.
    DimacsGraph,
    /// A Matrix Market adjacency matrix: maximise the cut.
    Mtx,
    /// One triangle of a symmetric matrix: minimise `xᵀQx`.
    BiqMac,
    /// One triangle of a symmetric matrix: maximise `xᵀQx`.
    OrLib,
    /// qbsolv's `p qubo` form: minimise.
    Qubo,
    /// dimod's coordinate form: minimise.
    Coo,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 11] = [
        Self::Cnf,
        Self::Wcnf,
        Self::Opb,
        Self::Gset,
        Self::EdgeList,
        Self::DimacsGraph,
        Self::Mtx,
        Self::BiqMac,
        Self::OrLib,
        Self::Qubo,
        Self::Coo,
    ];

    /// The name that `--format` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cnf => "cnf",
            Self::Wcnf => "wcnf",
            Self::Opb => "opb",
            Self::Gset => "gset",
            Self::EdgeList => "edgelist",
            Self::DimacsGraph => "dimacs-graph",
            Self::Mtx => "mtx",
            Self::BiqMac => "biqmac",
            Self::OrLib => "orlib",
            Self::Qubo => "qubo",
            Self::Coo => "coo",
        }
    }

    /// The number that the format gives its first variable.
    pub fn first_variable(self) -> usize {
        usize::from(!matches!(self, Self::EdgeList | Self::Qubo | Self::Coo))
    }

    pub(crate) fn names() -> String {
        Self::ALL.map(Self::name).join(", ")
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        (Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name)))
            .ok_or_else(|| format!("`{name}` is not one of the formats {}", Self::names()))
    }
}
