"""Bounding, refuting and inspecting."""

from __future__ import annotations

import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from inspect import signature
from typing import Any, Literal

from . import _native
from ._inputs import Reading, convert, existing_files
from ._native import InputError
from ._problem import Number, Problem, to_number
from ._progress import status_line
from ._results import Inspection, Progress, Refutation, Result, Solution, optional_number, safe_number

Reporter = bool | Callable[[Progress], object] | None

LONG_CALL = 0.2
"""A shorter call, in seconds, frees too little memory to pay for handing it back."""


def bound(
    problem: Any,
    *,
    time_limit: float = 60,
    target: Number | None = None,
    stop_at: Number | None = None,
    gap: float | str | None = None,
    focus: Literal["bound", "best"] | None = None,
    start: Any = None,
    solutions: int = 1,
    method: str | None = None,
    degree: int | None = None,
    level: int | None = None,
    exact: bool = False,
    format: str | None = None,
    objective: str | None = None,
    assume: str | Iterable[str] | None = None,
    instance: int | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
    seed: int = 0,
    log: str | os.PathLike[str] | None = None,
    plot: str | os.PathLike[str] | None = None,
    explain: bool = False,
    progress: Reporter = None,
    callback: Callable[[Solution], object] | None = None,
) -> Result:
    """Find a good assignment and prove a bound on the optimum.

    Args:
        problem: A path, a `Problem`, a PySAT formula, a NetworkX graph, a matrix, a dimod model, a
            QUBO dictionary, or an `(h, J)` pair.
        time_limit: Seconds, reading and checking included. `math.inf` is no limit.
        target: Stop once the bound is at least this good.
        stop_at: Stop once the best assignment is at least this good.
        gap: Stop once the gap is at most this share of the best value, as `0.01` or `"1%"`.
        focus: Spend nearly all the time on one side.
        start: Assignments to begin from, in any form that `score` takes.
        solutions: How many of the best distinct assignments to keep.
        method: `"auto"`, `"textbook"`, `"spectral"`, `"sos"` or `"gauss"`.
        degree: The degree of the proof. Implies `"sos"`.
        level: The Kikuchi level. Implies `"spectral"`.
        exact: Use only proofs that are checked without randomness.
        format: A file's format, or `"mtx"` or `"qubo"` for a matrix.
        objective: For a graph, `"cut"`, `"independent-set"`, `"clique"` or `"bisection"`.
        assume: Settles a doubt for which a file was refused.
        instance: Which problem of an OR-Library file, from 1.
        memory_limit: Bytes, or a size such as `"512M"`. By default, 4 GiB.
        threads: By default, one per core.
        seed: The same seed and threads give the same result when no time limit is hit.
        log: Where to write a CSV with a row for each improvement.
        plot: Where to write an SVG of the best value and the bound closing in.
        explain: Spend all the time that is left on narrowing a `conflict`.
        progress: Whether to show a status line (by default, on a terminal or in a notebook), or
            a function to call with each `Progress`.
        callback: Called with each assignment that is the best so far. It stops the run by returning true.

    Raises:
        InputError: The problem or an option is malformed.
    """
    return Result(**_solve(refuting=False, **locals()))


def refute(problem: Any, **options: Any) -> Refutation:
    """Decide whether the constraints can all hold, and stop as soon as that is known.

    Those are the hard constraints of a weighted formula, and all constraints of a CNF or of a
    `Problem` without hard ones. The options are those of `bound`; the answer is `verdict`.
    """
    if isinstance(problem, Problem) and problem._term_count and not problem._core.has_hard:
        raise InputError("beside an objective, give the constraints that must hold `weight=None`")
    call = signature(bound).bind(problem, **options)
    call.apply_defaults()
    return Refutation(**_solve(refuting=True, **call.arguments))


def inspect(
    problem: Any,
    *,
    time_limit: float = 60,
    format: str | None = None,
    objective: str | None = None,
    assume: str | Iterable[str] | None = None,
    instance: int | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
) -> Inspection:
    """Describe a problem, and predict what each method would reach and cost within the limits."""
    settings = _native.Settings({"memory_limit": memory_limit})
    core, _ = convert(problem, Reading(format, objective, assume, instance), time_limit, memory_limit)
    text, tables = _native.inspect(core, settings, time_limit, threads)
    report = json.loads(text)
    del report["format"]
    arities = {int(arity): count for arity, count in report["arities"].items()}
    return Inspection(**report | {"arities": arities, "notes": tuple(report["notes"]), "_tables": tables})


def _return_freed_memory() -> None:
    """glibc keeps what ended threads have freed, unless it is asked. Other C libraries have no such call."""
    if sys.platform == "linux":
        import ctypes

        getattr(ctypes.CDLL(None), "malloc_trim", lambda _: 0)(0)


def _solve(
    problem: Any, progress: Reporter, callback: Callable[[Solution], object] | None, **options: Any
) -> dict[str, Any]:
    """The fields of a result."""
    clock, start = time.perf_counter(), options["start"]
    settings = _native.Settings(options)
    reading = Reading(options["format"], options["objective"], options["assume"], options["instance"])
    core, labels = convert(problem, reading, options["time_limit"], options["memory_limit"])

    def solution(value: str, bits: str) -> Solution:
        values = core.decode(bits)
        return Solution(to_number(value), bits, bits if values is None else tuple(values), labels)

    with status_line(False if callable(progress) else progress) as show:

        def relay(stage: str, proved: str | None, best: str | None, bits: str | None) -> bool:
            seconds = time.perf_counter() - clock
            if callable(progress):
                progress(Progress(seconds, stage, safe_number(proved, core.sense), optional_number(best)))
            elif show:
                show(f"{seconds:.1f} s  bound {proved or '-'}  best {best or '-'}  {stage}")
            return bool(callback and best and bits is not None and callback(solution(best, bits)))

        call = {
            "start": None if start is None else labels.samples(core, start),
            "inputs": existing_files(problem, start),
            "listener": relay if show or callback or callable(progress) else None,
            "wants_bits": callback is not None,
            "elapsed": time.perf_counter() - clock,
        }
        text, found, proof, failures = _native.solve(core, settings, options | call)
    if time.perf_counter() - clock > LONG_CALL:
        _return_freed_memory()
    # An exception here would cost the result.
    for failure in failures:
        warnings.warn(failure, RuntimeWarning, stacklevel=3)
    report: dict[str, Any] = json.loads(text, parse_float=str)
    return {name: report[name] for name in report.keys() - {"format", "objective", "assignment"}} | {
        "bound": safe_number(report["bound"], core.sense),
        "relaxation": safe_number(report["relaxation"], core.sense),
        "best": optional_number(report["best"]),
        "gap": optional_number(report["gap"]),
        "variables": len(labels.names),
        "seconds": time.perf_counter() - clock,
        "notes": tuple(map(labels.reword, report["notes"])),
        "violated": labels.name_constraints(report["violated"]),
        "conflict": labels.name_constraints(report["conflict"]),
        "proof": proof,
        "solutions": tuple(solution(*each) for each in found),
    }
