"""Turns what users hold into the core's problem. No optional package is imported here."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from . import _dimod, _graphs, _native
from ._names import BITS, SPINS, TRUTHS, Converted, Labels, declared, is_a
from ._native import InputError
from ._problem import Problem


@dataclass(frozen=True)
class Reading:
    """The keywords that say how to read a problem."""

    format: str | None = None
    objective: str | None = None
    assume: str | Iterable[str] | None = None
    instance: int | None = None


def convert(source: Any, reading: Reading, time_limit: float, memory_limit: int | str | None) -> Converted:
    """The core's problem for any supported input, and the labels to answer under."""
    if not time_limit >= 0:
        raise InputError(f"time_limit is a number of seconds, not {time_limit}")
    if isinstance(source, str | os.PathLike):
        return _from_file(source, reading, time_limit, memory_limit)
    if reading.assume or reading.instance is not None:
        raise InputError("`assume` and `instance` apply only to a path")
    if is_a(source, "numpy", "ndarray") or is_a(source, "scipy.sparse", "sparray", "spmatrix"):
        return _graphs.from_matrix(source, reading.format, reading.objective, time_limit)
    if reading.format is not None:
        raise InputError("`format` applies only to a path or a matrix")
    if is_a(source, "networkx", "Graph"):
        return _graphs.from_networkx(source, reading.objective or "cut", time_limit)
    if reading.objective is not None:
        raise InputError("`objective` applies only to a graph")
    if isinstance(source, Problem):
        return source._core, Labels(source.variables, constraints=dict(source._names))
    if is_a(source, "pysat.formula", "CNF", "WCNF"):
        return _from_pysat(source, time_limit)
    if converted := _dimod.convert(source, time_limit):
        return converted
    raise TypeError(
        f"cannot read a problem from {type(source).__name__}: give a path, a Problem, a PySAT "
        "formula, a NetworkX graph, a matrix, a dimod model, a QUBO dictionary or an (h, J) pair"
    )


def existing_files(*inputs: Any) -> list[Any]:
    """Those that name a file, which no output may overwrite."""
    return [path for path in inputs if isinstance(path, str | os.PathLike) and os.path.isfile(path)]


def _from_file(path: Any, reading: Reading, time_limit: float, memory_limit: int | str | None) -> Converted:
    assume = reading.assume.split(",") if isinstance(reading.assume, str) else list(reading.assume or ())
    choices = (reading.format, reading.objective, assume, reading.instance)
    core = _native.read(path, choices, time_limit, None if memory_limit is None else str(memory_limit))
    names, first, spins = core.naming()
    values = BITS if core.format in ("lp", "mps") else SPINS if spins and core.format != "coo" else TRUTHS
    if names is None:
        return core, Labels(range(first, first + core.variables), values)
    numbers = [int(name) for name in names if name.removeprefix("-").isdecimal()]
    are_numbers = values is not BITS and list(map(str, numbers)) == names
    return core, Labels(numbers if are_numbers else names, values)


def _from_pysat(formula: Any, time_limit: float) -> Converted:
    positions: Mapping[int, int] = {}
    if hasattr(formula, "soft"):
        core = declared("wcnf", formula.nv, time_limit)
        core.add_clauses(formula.hard, repeat(None))
        core.add_clauses(formula.soft, formula.wght)
        cardinalities, weight = getattr(formula, "atms", []), None
        # Soft clauses are named by their places in `soft`, and the others by those in `hard + atms`.
        hard, soft = len(formula.hard), len(formula.soft)
        places = [*range(soft), *range(hard, hard + len(cardinalities))]
        positions = dict(enumerate(places, hard)) if hard or cardinalities else {}
    else:
        core = declared("cnf", formula.nv, time_limit)
        core.add_clauses(formula.clauses, repeat(1))
        cardinalities, weight = getattr(formula, "atmosts", []), 1
    for literals, most, *weighted in cardinalities:
        terms = [(coefficient, 1) for coefficient in (weighted[0] if weighted else [1] * len(literals))]
        core.add_sum(terms, literals, "<=", most, weight)
    return core, Labels(range(1, core.variables + 1), constraints=positions)
