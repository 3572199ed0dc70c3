"""Proved bounds for MaxSAT, Max-Cut, QUBO and any Boolean predicate, and tensor completion."""

from ._complete import complete
from ._completer import Completer, CompletionWarning
from ._native import InputError, Proof, ProofError, SquarecertError, __version__
from ._problem import Not, Problem, generate
from ._pseudoexpectation import Pseudoexpectation, pseudoexpectation
from ._results import Inspection, Progress, Refutation, Result, Sweep, Verified
from ._solve import bound, check, inspect, refute
from ._sweep import sweep

__all__ = [
    "Completer",
    "CompletionWarning",
    "InputError",
    "Inspection",
    "Not",
    "Problem",
    "Progress",
    "Proof",
    "ProofError",
    "Pseudoexpectation",
    "Refutation",
    "Result",
    "SquarecertError",
    "Sweep",
    "Verified",
    "__version__",
    "bound",
    "check",
    "complete",
    "generate",
    "inspect",
    "pseudoexpectation",
    "refute",
    "sweep",
]
