"""Proved bounds for MaxSAT, Max-Cut, QUBO and any Boolean predicate, and tensor completion."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._check import check, score
from ._native import InputError, Proof, ProofError, SquarecertError, __version__
from ._problem import Not, Problem, generate
from ._pseudoexpectation import Pseudoexpectation, pseudoexpectation
from ._results import Inspection, Progress, Refutation, Result, Scores, Solution, Sweep, Verified
from ._solve import bound, inspect, refute
from ._sweep import sweep

# These need NumPy, whose import would take most of the time of a short command.
_DEFERRED = {
    "complete": "._complete",
    "Completer": "._completer",
    "Completion": "._complete",
    "CompletionWarning": "._settings",
    "Imputer": "._imputer",
}

if TYPE_CHECKING:
    from ._complete import Completion, complete
    from ._completer import Completer
    from ._imputer import Imputer
    from ._settings import CompletionWarning
else:

    def __getattr__(name: str) -> object:
        if name not in _DEFERRED:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_DEFERRED[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Completer",
    "Completion",
    "CompletionWarning",
    "Imputer",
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
    "Scores",
    "Solution",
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
    "score",
    "sweep",
]
