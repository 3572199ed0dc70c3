"""Turns what users hold into the core's problem. No optional package is imported here."""

from __future__ import annotations

import os
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal
from itertools import repeat
from typing import Any

from . import _native
from ._native import InputError
from ._problem import Problem

TRUTHS = (False, True)
BITS = (0, 1)
SPINS = (-1, 1)


@dataclass(frozen=True)
class Labels:
    """The user's name for each variable, and for its two values."""

    names: Sequence[Hashable]
    values: tuple[int, int] = TRUTHS
    spins: frozenset[Hashable] = frozenset()
    """The variables that are -1 or +1 whatever `values` says."""

    def decode(self, bits: str) -> dict[Any, int]:
        """An assignment, from one `0` or `1` per variable."""
        return {
            name: (SPINS if name in self.spins else self.values)[bit == "1"]
            for name, bit in zip(self.names, bits, strict=True)
        }


Converted = tuple[_native.Problem, Labels]


def convert(source: Any, format: str | None, time_limit: float) -> Converted:
    """The core's problem for any supported input, and the labels to answer under."""
    if not time_limit >= 0:
        raise InputError(f"time_limit is a number of seconds, not {time_limit}")
    if isinstance(source, str | os.PathLike):
        core, first = _native.read(source, format, time_limit)
        return core, Labels(range(first, first + core.variables))
    if _is(source, "numpy", "ndarray") or _is(source, "scipy.sparse", "sparray", "spmatrix"):
        return _from_matrix(source, format)
    if format is not None:
        raise InputError("`format` applies only to a path or a matrix")
    if isinstance(source, Problem):
        return source._core, Labels(source.variables)
    if _is(source, "pysat.formula", "CNF", "WCNF"):
        return _from_pysat(source)
    if _is(source, "networkx", "Graph"):
        return _from_graph(source)
    if _is(source, "dimod", "BinaryQuadraticModel"):
        return _from_binary_quadratic_model(source)
    if _is(source, "dimod", "QuadraticModel"):
        return _from_quadratic_model(source, source, {})
    if _is(source, "dimod", "ConstrainedQuadraticModel"):
        return _from_quadratic_model(source, source.objective, source.constraints)
    if _is(source, "dimod", "BinaryPolynomial"):
        return _from_polynomial(source, spin=source.vartype.name == "SPIN")
    if isinstance(source, Mapping) and all(isinstance(key, tuple) for key in source):
        return _from_polynomial(source, spin=False)
    raise TypeError(
        f"cannot read a problem from {type(source).__name__}: give a path, a Problem, a PySAT "
        "formula, a NetworkX graph, a matrix, a dimod model or a QUBO dictionary"
    )


def _is(source: object, module: str, *classes: str) -> bool:
    """`isinstance`, without an import: no object has a class from a module never loaded."""
    loaded = sys.modules.get(module)
    return any(isinstance(source, getattr(loaded, name, ())) for name in classes)


def _declared(format: str, variables: int) -> _native.Problem:
    """An empty problem with the objective of the given file format."""
    core = _native.Problem("max" if format == "gset" else "min", format)
    core.declare(variables)
    return core


def _numbered(names: Iterable[Hashable], first: int) -> dict[Hashable, int]:
    return {name: number for number, name in enumerate(names, first)}


def _from_pysat(formula: Any) -> Converted:
    if hasattr(formula, "soft"):
        core = _declared("wcnf", formula.nv)
        core.add_clauses(formula.hard, repeat(None))
        core.add_clauses(formula.soft, formula.wght)
        cardinalities, weight = getattr(formula, "atms", []), None
    else:
        core = _declared("cnf", formula.nv)
        core.add_clauses(formula.clauses, repeat(1))
        cardinalities, weight = getattr(formula, "atmosts", []), 1
    for literals, most, *weighted in cardinalities:
        terms = [(coefficient, 1) for coefficient in (weighted[0] if weighted else [1] * len(literals))]
        core.add_sum(terms, literals, "<=", most, weight)
    return core, Labels(range(1, core.variables + 1))


def _from_graph(graph: Any) -> Converted:
    number = _numbered(graph, 0)
    edges = ((number[u], number[v], w) for u, v, w in graph.edges(data="weight", default=1))
    if graph.is_directed():
        core = _native.read_adjacency("the graph (nodes by position)", len(number), edges)
    else:
        core = _declared("gset", len(number))
        core.add_edges(edges)
    return core, Labels(list(number))


def _from_matrix(matrix: Any, format: str | None) -> Converted:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix must be square, but its shape is {matrix.shape}")
    size = matrix.shape[0]
    if hasattr(matrix, "tocoo"):
        entries = matrix.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        rows, columns = matrix.nonzero()
        values = matrix.__array__()[rows, columns]
    triplets = zip(rows.tolist(), columns.tolist(), values.tolist(), strict=True)
    if format == "qubo":
        core = _declared("qubo", size)
        core.add_products((((i + 1, j + 1), value) for i, j, value in triplets), spin=False)
        return core, Labels(range(size), BITS)
    if format not in (None, "mtx"):
        raise InputError('a matrix is read with format="mtx" (Max-Cut) or "qubo" (min x\'Qx)')
    core = _native.read_adjacency("the matrix", size, triplets)
    if format is None:
        core.note('read as a Max-Cut graph; to minimise x\'Qx, pass format="qubo"')
    return core, Labels(range(size))


def _from_binary_quadratic_model(model: Any) -> Converted:
    names, spin = list(model.variables), model.vartype.name == "SPIN"
    linear, (rows, columns, biases), offset = model.to_numpy_vectors(variable_order=names)
    core = _declared("qubo", len(names))
    core.add_products([((), offset.item() if hasattr(offset, "item") else offset)], spin)
    core.add_products((((i,), bias) for i, bias in enumerate(linear.tolist(), 1) if bias), spin)
    pairs = zip((rows + 1).tolist(), (columns + 1).tolist(), strict=True)
    core.add_products(zip(pairs, biases.tolist(), strict=True), spin)
    return core, Labels(names, SPINS if spin else BITS)


def _from_quadratic_model(model: Any, objective: Any, constraints: Mapping[Hashable, Any]) -> Converted:
    number = _numbered(model.variables, 1)
    for name in number:
        if (kind := model.vartype(name).name) not in ("SPIN", "BINARY"):
            raise InputError(f"the variable {name!r} is {kind}, not BINARY or SPIN")
    spins = frozenset(name for name in number if model.vartype(name).name == "SPIN")

    def products(expression: Any) -> Iterator[tuple[list[int], float]]:
        """The terms that are not constant, over literals that are 0 or 1."""
        linear = [((name,), bias) for name, bias in expression.linear.items()]
        for names, bias in [*linear, *expression.quadratic.items()]:
            # A spin is its literal minus its negation.
            terms: list[tuple[list[int], float]] = [([], float(bias))] if bias else []
            for name in names:
                signs = (1, -1) if name in spins else (1,)
                terms = [([*rest, s * number[name]], s * c) for rest, c in terms for s in signs]
            yield from terms

    core = _declared("qubo" if model is objective else "opb", len(number))
    core.add_products([([], float(objective.offset)), *products(objective)], spin=False)
    for label, constraint in constraints.items():
        if constraint.lhs.is_soft():
            raise InputError(f"the constraint {label!r} is soft; move its penalty into the objective")
        terms = list(products(constraint.lhs))
        literals = [literal for factors, _ in terms for literal in factors]
        right = _exact_difference(constraint.rhs, constraint.lhs.offset)
        core.add_sum(
            [(c, len(factors)) for factors, c in terms], literals, constraint.sense.value, right, None
        )
    return core, Labels(list(number), BITS, spins)


def _exact_difference(a: float, b: float) -> Decimal:
    """Of the decimals that the two print as."""
    return Context(MAX_PREC).subtract(Decimal(str(a)), Decimal(str(b)))


def _from_polynomial(terms: Mapping[Any, Any], spin: bool) -> Converted:
    # Sets iterate differently in each process, and a proof depends on the numbering.
    number = _numbered(sorted({name for term in terms for name in term}, key=repr), 1)
    core = _declared("qubo", len(number))
    core.add_products(((sorted(number[name] for name in t), c) for t, c in terms.items()), spin)
    return core, Labels(list(number), SPINS if spin else BITS)
