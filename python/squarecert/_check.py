"""Checking proofs, and scoring other solvers' assignments."""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._inputs import Reading, convert, existing_files
from ._native import Proof, ProofError
from ._results import Result, Scores, Verified, optional_number, safe_number

AnyProof = Proof | Result | str | os.PathLike[str] | bytes | Mapping[str, Any]


def check(
    problem: Any,
    proof: AnyProof,
    *,
    solution: Any = None,
    exact: bool = False,
    time_limit: float = math.inf,
    format: str | None = None,
    objective: str | None = None,
    assume: str | Iterable[str] | None = None,
    instance: int | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
) -> Verified:
    """Replay a proof on a problem, and return the bound that it verifies.

    The proof is a `Proof`, its `Result`, a path, or the JSON document as text, bytes or a dictionary.
    A `solution`, in any form that `score` takes, is evaluated as `best`. The status is `"optimal"`
    if that meets the bound.

    Raises:
        ProofError: The proof does not hold for this problem, or the solution is infeasible. The
            message names the step or the constraint.
        TimeoutError, MemoryError: A limit was reached, and the proof is neither accepted nor rejected.
    """
    end = time.perf_counter() + time_limit
    core, labels = convert(problem, Reading(format, objective, assume, instance), time_limit, memory_limit)
    samples = None if solution is None else labels.samples(core, solution)
    checked = _replay(core, proof, exact, end, memory_limit, threads)
    try:
        report = json.loads(checked.report(core, samples), parse_float=str)
    except ProofError as infeasible:
        raise ProofError(labels.reword(str(infeasible))) from None
    status: Any = "optimal" if "best" in report and report["best"] == report["bound"] else report["status"]
    bound, best = safe_number(report["bound"], core.sense), optional_number(report.get("best"))
    return Verified(report["sense"], bound, status, report["assurance"], best)


def score(
    problem: Any,
    samples: Any,
    *,
    proof: AnyProof | None = None,
    plot: str | os.PathLike[str] | None = None,
    exact: bool = False,
    time_limit: float = math.inf,
    format: str | None = None,
    objective: str | None = None,
    assume: str | Iterable[str] | None = None,
    instance: int | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
) -> Scores:
    """Evaluate assignments and, with a proof, their distances from the bound that it verifies.

    Args:
        samples: A path, a dimod `SampleSet`, a `DataFrame`, an array with a row for each assignment, or
            one or several of these: a dictionary by label, a sequence of values in the variables'
            order, a SAT solver's model, a string of `0` and `1`, a `Result`.
        plot: Where to write an SVG of the values beside the bound.

    The other arguments and the exceptions are those of `check`.
    """
    end = time.perf_counter() + time_limit
    core, labels = convert(problem, Reading(format, objective, assume, instance), time_limit, memory_limit)
    given = labels.samples(core, samples)
    checked = None if proof is None else _replay(core, proof, exact, end, memory_limit, threads)
    text, svg = given.score(core, checked, plot, existing_files(problem, samples, proof))
    report = json.loads(text, parse_float=str)
    return Scores(
        sense=report["sense"],
        best=optional_number(report["best"]),
        bound=safe_number(report.get("bound"), core.sense),
        values=list(map(optional_number, report["values"])),
        distances=None if checked is None else list(map(optional_number, report["distances"])),
        reasons=[reason and labels.reword(reason) for reason in report["reasons"]],
        notes=tuple(report["notes"]),
        svg=svg,
    )


def _replay(
    core: _native.Problem,
    proof: AnyProof,
    exact: bool,
    end: float,
    memory_limit: int | str | None,
    threads: int | None,
) -> _native.Checked:
    if isinstance(proof, Result):
        proof = proof.proof
    if isinstance(proof, Mapping):
        proof = json.dumps(proof)
    if isinstance(proof, str) and proof.lstrip().startswith("{"):
        proof = proof.encode()
    if not isinstance(proof, Proof):
        proof = Proof(proof) if isinstance(proof, bytes) else Proof.load(proof)
    memory = None if memory_limit is None else str(memory_limit)
    return _native.check(core, proof, exact, end - time.perf_counter(), memory, threads)
