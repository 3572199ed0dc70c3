//! The formats, and the other choices that decide how a file is read.

use std::fmt;
use std::str::FromStr;

/// An enum whose values have the names that users type.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident, $plural:literal: $($(#[$value_doc:meta])* $value:ident = $name:literal,)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type {
            $($(#[$value_doc])* $value,)+
        }

        impl $type {
            /// Every value.
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$value),+];

            /// The name that users give.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $name,)+
                }
            }

            pub(crate) fn names() -> String {
                Self::ALL.map(Self::name).join(", ")
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(self.name())
            }
        }

        impl FromStr for $type {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                (Self::ALL.into_iter().find(|value| value.name().eq_ignore_ascii_case(name)))
                    .ok_or_else(|| format!("`{name}` is not one of the {} {}", $plural, Self::names()))
            }
        }
    };
}

named! {
    /// A layout of a problem file, with the objective that goes with it.
    Format, "formats":
    /// DIMACS clauses and other line types: minimise the violated constraints.
    Cnf = "cnf",
    /// Either MaxSAT Evaluation form: minimise the violated weight.
    Wcnf = "wcnf",
    /// The pseudo-Boolean competition's form.
    Opb = "opb",
    /// The same with soft constraints: minimise the violated weight.
    Wbo = "wbo",
    /// CPLEX's algebraic form of an integer program.
    Lp = "lp",
    /// An integer program by columns.
    Mps = "mps",
    /// `n m`, then weighted edges.
    Gset = "gset",
    /// Edges without a header.
    EdgeList = "edgelist",
    /// `p edge` graphs.
    DimacsGraph = "dimacs-graph",
    /// A Matrix Market adjacency matrix.
    Mtx = "mtx",
    /// A Matrix Market matrix: minimise `xᵀQx`.
    MtxQubo = "mtx-qubo",
    /// One triangle of a symmetric matrix: minimise `xᵀQx`.
    BiqMac = "biqmac",
    /// The same, as ZIMPL writes it.
    Qs = "qs",
    /// One triangle of a symmetric matrix: maximise `xᵀQx`.
    OrLib = "orlib",
    /// toulbar2's form of the last three, whose header gives the sense and the domain.
    Qpbo = "qpbo",
    /// qbsolv's `p qubo` form: minimise.
    Qubo = "qubo",
    /// dimod's coordinate form: minimise.
    Coo = "coo",
    /// Couplings and fields of spins: minimise.
    Ising = "ising",
}

named! {
    /// What to do with a graph.
    Objective, "objectives":
    /// Maximise the weight of the edges between two sides.
    Cut = "cut",
    /// Maximise the weight of a set of vertices with no edge among them.
    IndependentSet = "independent-set",
    /// Maximise the weight of a set of vertices with every edge among them.
    Clique = "clique",
    /// Minimise the cut between two sides whose sizes differ by at most one.
    Bisection = "bisection",
}

named! {
    /// Settles a doubt for which a file would be refused.
    Assumption, "assumptions":
    /// A constraint of a headerless `wcnf` file may go on in the next line.
    Wrapped = "wrapped",
    /// Every line that begins with a comment's mark is a comment.
    Comments = "comments",
    /// Repeated entries of a `qubo` file add up.
    Repeats = "repeats",
    /// The third column of an edge list is the weight.
    Weighted = "weighted",
    /// Only the first two columns of an edge list count.
    Unweighted = "unweighted",
    /// The first row of an edge list holds titles.
    Titles = "titles",
    /// The vertices of an edge list have any names, from the first row on.
    Names = "names",
}

impl Format {
    /// The number that the format gives its first variable.
    pub fn first_variable(self) -> usize {
        usize::from(!matches!(self, Self::EdgeList | Self::Qubo | Self::Coo))
    }

    /// Whether an [`Objective`] applies.
    pub fn is_graph(self) -> bool {
        matches!(self, Self::Gset | Self::EdgeList | Self::DimacsGraph | Self::Mtx)
    }
}

/// How to read a file. By default, the file decides.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The layout.
    pub format: Option<Format>,
    /// What to do with a graph; the cut by default.
    pub objective: Option<Objective>,
    /// What to assume where the file is ambiguous.
    pub assume: Vec<Assumption>,
    /// Which problem of an OR-Library file, counted from 1.
    pub instance: Option<u64>,
}

impl Reading {
    pub(crate) fn assumes(&self, assumption: Assumption) -> bool {
        self.assume.contains(&assumption)
    }
}

impl From<Option<Format>> for Reading {
    fn from(format: Option<Format>) -> Self {
        Self { format, ..Self::default() }
    }
}
