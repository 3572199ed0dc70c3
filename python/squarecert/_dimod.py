"""dimod's models, and the dictionaries that its samplers take."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

from . import _native
from ._names import BITS, SPINS, Converted, Labels, declared, in_step, is_a, numbered
from ._native import InputError

Term = tuple[Any, int | None, int | None]
"""A coefficient, and the positions of up to two variables."""

ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE = 1e-8, 1e-6
"""The defaults of dimod's `check_feasible`."""


def convert(source: Any, time_limit: float) -> Converted | None:
    """The core's problem, if the source is one of these."""
    if is_a(source, "dimod", "BinaryQuadraticModel"):
        return _from_binary_quadratic_model(source, time_limit)
    if is_a(source, "dimod", "QuadraticModel"):
        return _from_quadratic_model(source, source, {}, time_limit)
    if is_a(source, "dimod", "ConstrainedQuadraticModel"):
        return _from_quadratic_model(source, source.objective, source.constraints, time_limit)
    if is_a(source, "dimod", "DiscreteQuadraticModel"):
        return _from_discrete_model(source, time_limit)
    if is_a(source, "dimod", "BinaryPolynomial"):
        return _from_polynomial(source, source.vartype.name == "SPIN", time_limit)
    if isinstance(source, Mapping) and all(isinstance(key, tuple) for key in source):
        return _from_polynomial(source, False, time_limit)
    if isinstance(source, tuple) and len(source) in (2, 3) and isinstance(source[1], Mapping):
        return _from_ising(source[0], source[1], source[2] if len(source) == 3 else 0, time_limit)
    return None


def _from_binary_quadratic_model(model: Any, time_limit: float) -> Converted:
    names, spin = list(model.variables), model.vartype.name == "SPIN"
    core = declared("qubo", len(names), time_limit)
    linear, quadratic, offset = model.to_numpy_vectors(variable_order=names)
    core.add_products([((), offset.item() if hasattr(offset, "item") else offset)], spin)
    core.add_products((((i,), bias) for i, bias in enumerate(linear.tolist(), 1) if bias), spin)
    core.add_products((((i + 1, j + 1), bias) for i, j, bias in in_step(*quadratic)), spin)
    return core, Labels(names, SPINS if spin else BITS)


def _from_polynomial(terms: Mapping[Any, Any], spin: bool, time_limit: float) -> Converted:
    # Sets iterate differently in each process, and a proof depends on the numbering.
    number = numbered(sorted({name for term in terms for name in term}, key=repr), 1)
    core = declared("qubo", len(number), time_limit)
    core.add_products(((sorted(number[name] for name in t), c) for t, c in terms.items()), spin)
    return core, Labels(list(number), SPINS if spin else BITS)


def _from_ising(h: Any, couplings: Mapping[Any, Any], offset: Any, time_limit: float) -> Converted:
    fields = h if isinstance(h, Mapping) else dict(enumerate(h))
    if not all(isinstance(pair, tuple) for pair in couplings):
        raise InputError("in (h, J), the keys of J are pairs of spins")
    number = numbered(dict.fromkeys(chain(fields, *couplings)), 1)
    core = declared("qubo", len(number), time_limit)
    terms = chain([((), offset)], (((name,), bias) for name, bias in fields.items()), couplings.items())
    core.add_products((([number[name] for name in names], bias) for names, bias in terms), spin=True)
    return core, Labels(list(number), SPINS)


def _from_quadratic_model(
    model: Any, objective: Any, constraints: Mapping[Hashable, Any], time_limit: float
) -> Converted:
    number = numbered(model.variables, 0)
    variables = [(str(v), model.vartype(v).name, model.lower_bound(v), model.upper_bound(v)) for v in number]

    def terms(expression: Any) -> Iterator[Term]:
        yield float(expression.offset), None, None
        yield from ((float(bias), number[v], None) for v, bias in expression.iter_linear())
        yield from ((float(bias), number[u], number[v]) for (u, v), bias in expression.quadratic.items())

    def row(name: str, constraint: Any) -> tuple[Any, ...]:
        left, right, sense = list(terms(constraint.lhs)), float(constraint.rhs), constraint.sense.value
        is_exact = right.is_integer() and all(term[0].is_integer() for term in left)
        tolerance = 0 if is_exact else ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * abs(right)
        soft = constraint.lhs.is_soft()
        penalty = (constraint.lhs.weight(), constraint.lhs.penalty() == "quadratic") if soft else None
        return (
            name,
            left,
            None if sense == "<=" else right,
            None if sense == ">=" else right,
            tolerance,
            penalty,
        )

    labels = {repr(label): label for label in constraints}
    rows = (row(repr(label), constraint) for label, constraint in constraints.items())
    core = _native.read_program(
        "qubo" if model is objective else "lp", variables, terms(objective), rows, time_limit
    )
    return core, Labels(list(number), BITS, labels)


def _from_discrete_model(model: Any, time_limit: float) -> Converted:
    names: Sequence[Hashable] = list(model.variables)
    cases = [model.num_cases(name) for name in names]
    _, linear, (rows, columns, biases), _, offset = model.to_numpy_vectors(return_offset=True)
    variables = [
        (f"{name}={case}", "BINARY", 0, 1) for name, n in zip(names, cases, strict=True) for case in range(n)
    ]
    objective: Iterator[Term] = chain(
        [(offset, None, None)],
        ((bias, bit, None) for bit, bias in enumerate(linear.tolist())),
        in_step(biases, rows, columns),
    )
    one_hot = (
        (f"{name} has one case", [(1, bit, None) for bit in range(end - n, end)], 1, 1, 0, None)
        for name, n, end in zip(names, cases, accumulate(cases), strict=True)
    )
    return _native.read_program("qubo", variables, objective, one_hot, time_limit), Labels(names, cases=cases)
