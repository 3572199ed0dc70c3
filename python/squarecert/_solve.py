"""Bounding, refuting, checking and inspecting."""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any

from . import _native
from ._inputs import convert
from ._native import InputError, Proof
from ._problem import Number, Problem
from ._progress import status_line
from ._results import Inspection, Progress, Refutation, Result, Verified, optional_number, safe_number

Reporter = bool | Callable[[Progress], object] | None


def bound(
    problem: Any,
    *,
    time_limit: float = 60,
    target: Number | None = None,
    method: str | None = None,
    degree: int | None = None,
    level: int | None = None,
    exact: bool = False,
    format: str | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
    seed: int = 0,
    progress: Reporter = None,
) -> Result:
    """Find a good assignment and prove a bound on the optimum.

    Args:
        problem: A path, a `Problem`, a PySAT formula, a NetworkX graph or a matrix (Max-Cut), a
            dimod model, or a QUBO dictionary.
        time_limit: Seconds, reading and checking included. `math.inf` is no limit.
        target: Stop once the bound is at least this good.
        method: `"auto"`, `"textbook"`, `"spectral"`, `"sos"` or `"gauss"`.
        degree: The degree of the proof. Implies `"sos"`.
        level: The Kikuchi level. Implies `"spectral"`.
        exact: Use only proofs that are checked without randomness.
        format: A file's format, or `"mtx"` or `"qubo"` for a matrix.
        memory_limit: Bytes, or a size such as `"512M"`. By default, 4 GiB.
        threads: By default, one per core.
        seed: The same seed and threads give the same result when no time limit is hit.
        progress: Whether to show a status line (by default, on a terminal or in a notebook), or
            a function to call with each `Progress`.

    Raises:
        InputError: The problem or an option is malformed.
    """
    return Result(**_solve(refuting=False, **locals()))


def refute(problem: Any, **options: Any) -> Refutation:
    """Decide whether the constraints can all hold, and stop as soon as that is known.

    Those are the hard constraints of a weighted formula, and all constraints of a CNF or of a
    `Problem` without hard ones. The options are those of `bound`; the answer is `verdict`.
    """
    if isinstance(problem, Problem) and problem._has_terms and not problem._core.has_hard:
        raise InputError("beside an objective, give the constraints that must hold `weight=None`")
    call = signature(bound).bind(problem, **options)
    call.apply_defaults()
    return Refutation(**_solve(refuting=True, **call.arguments))


def check(
    problem: Any,
    proof: Proof | Result | str | os.PathLike[str] | bytes | Mapping[str, Any],
    *,
    exact: bool = False,
    format: str | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
) -> Verified:
    """Replay a proof on a problem, and return the bound that it verifies.

    The proof is a `Proof`, its `Result`, a path, or the JSON document as text, bytes or a dictionary.

    Raises:
        ProofError: The proof does not hold for this problem. The message names the step.
    """
    core, _ = convert(problem, format, math.inf)
    if isinstance(proof, Result):
        proof = proof.proof
    if isinstance(proof, Mapping):
        proof = json.dumps(proof)
    if isinstance(proof, str) and proof.lstrip().startswith("{"):
        proof = proof.encode()
    if not isinstance(proof, Proof):
        proof = Proof(proof) if isinstance(proof, bytes) else Proof.load(proof)
    memory = None if memory_limit is None else str(memory_limit)
    report = json.loads(_native.check(core, proof, exact, memory, threads), parse_float=str, parse_int=str)
    verified = safe_number(report["bound"], report["sense"])
    return Verified(report["sense"], verified, report["status"], report["assurance"])


def inspect(
    problem: Any,
    *,
    time_limit: float = 60,
    format: str | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
) -> Inspection:
    """Describe a problem, and predict what each method would reach and cost within the limits."""
    settings = _native.Settings(memory_limit=memory_limit)
    core, _ = convert(problem, format, time_limit)
    text, tables = _native.inspect(core, settings, time_limit, threads)
    report = json.loads(text)
    del report["format"]
    arities = {int(arity): count for arity, count in report["arities"].items()}
    return Inspection(**report | {"arities": arities, "notes": tuple(report["notes"]), "_tables": tables})


def _solve(
    problem: Any,
    refuting: bool,
    format: str | None,
    time_limit: float,
    threads: int | None,
    progress: Reporter,
    **choices: Any,
) -> dict[str, Any]:
    """The fields of a result."""
    start = time.perf_counter()
    settings = _native.Settings(**choices)
    core, labels = convert(problem, format, time_limit)
    with status_line(False if callable(progress) else progress) as show:

        def relay(stage: str, proved: str | None, best: str | None) -> None:
            seconds = time.perf_counter() - start
            if callable(progress):
                safe = safe_number(proved, core.sense)
                progress(Progress(seconds, stage, safe, optional_number(best)))
            elif show:
                show(f"{seconds:.1f} s  bound {proved or '-'}  best {best or '-'}  {stage}")

        remaining = time_limit - (time.perf_counter() - start)
        listener = relay if show or callable(progress) else None
        text, proof = _native.solve(core, settings, refuting, remaining, threads, listener)
    report: dict[str, Any] = json.loads(text, parse_float=str, parse_int=str)
    del report["format"]
    bits = report.pop("assignment")
    return report | {
        "bound": safe_number(report["bound"], core.sense),
        "relaxation": safe_number(report["relaxation"], core.sense),
        "best": optional_number(report["best"]),
        "gap": optional_number(report["gap"]),
        "variables": core.variables,
        "constraints": core.constraints,
        "seconds": time.perf_counter() - start,
        "notes": tuple(report["notes"]),
        "proof": proof,
        "bits": bits,
        "_labels": labels,
    }
