"""Problems built from Python predicates, over variables with any labels."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral
from typing import Any, Literal

from . import _native
from ._native import InputError

Number = int | float | Decimal


@dataclass(frozen=True)
class Not:
    """The negation of a variable: `Not("a")` is true when `"a"` is false."""

    variable: Hashable


class Problem:
    """Weighted constraints and objective terms over Boolean variables.

    A variable is any hashable label, and a literal is a label or `Not(label)`. With
    `sense="min"` a violated constraint costs its weight; with `"max"` a satisfied one earns it.
    A constraint whose weight is `None` is hard. A negative integer is not a negation, as it is in
    DIMACS, so it is refused unless it is among `variables`.

    >>> problem = Problem()
    >>> problem.add(lambda a, b, c: (a and b) != c, ["a", "b", Not("c")], weight=2)
    >>> problem.add("or", ["a", "c"], weight=None)
    """

    def __init__(self, variables: Iterable[Hashable] = (), sense: Literal["min", "max"] = "min") -> None:
        self._core = _native.Problem(sense, "cnf")
        self._numbers = {label: number for number, label in enumerate(dict.fromkeys(variables), 1)}
        self._core.declare(len(self._numbers))
        self._has_terms = False

    @property
    def variables(self) -> list[Hashable]:
        """The labels, in order of first use."""
        return list(self._numbers)

    def add(
        self,
        predicate: Literal["or", "xor", "nae"] | Callable[..., object],
        literals: Iterable[Hashable],
        weight: Number | None = 1,
    ) -> None:
        """Add a clause, an odd parity, a not-all-equal, or any function of the literals' truths."""
        numbers = self._literals(literals)
        if isinstance(predicate, str):
            self._core.add_named(predicate, numbers, weight)
            return
        if len(numbers) > _native.MAX_TABLE_ARITY:
            raise InputError(f"a function takes at most {_native.MAX_TABLE_ARITY} literals")
        rows = itertools.product((False, True), repeat=len(numbers))
        self._core.add_table([bool(predicate(*row[::-1])) for row in rows], numbers, weight)

    def add_linear(
        self,
        coefficients: Mapping[Any, Number],
        relation: Literal[">=", "<=", "=="],
        right: Number,
        weight: Number | None = None,
    ) -> None:
        """Compare a weighted count of true literals with `right`. Hard unless given a weight."""
        numbers = self._literals(coefficients)
        self._core.add_sum([(value, 1) for value in coefficients.values()], numbers, relation, right, weight)

    def add_term(self, coefficient: Number, literals: Iterable[Hashable] = ()) -> None:
        """Add `coefficient` to the objective whenever all the literals are true."""
        numbers = self._literals(literals)
        self._core.add_products([(numbers, coefficient)], spin=False)
        self._has_terms |= bool(numbers)

    def value(self, assignment: Mapping[Any, object]) -> int | float | None:
        """The objective at an assignment of truths, or `None` if it violates a hard constraint."""
        text = self._core.value([assignment[label] == 1 for label in self._numbers])
        return None if text is None else to_number(text)

    def __repr__(self) -> str:
        return f"<Problem: {self._core.variables} variables, {self._core.constraints} constraints>"

    def _literals(self, literals: Iterable[Hashable]) -> list[int]:
        try:
            return [self._literal(literal) for literal in literals]
        finally:
            self._core.declare(len(self._numbers))

    def _literal(self, literal: Hashable) -> int:
        if isinstance(literal, Not):
            return -self._literal(literal.variable)
        if literal not in self._numbers and isinstance(literal, Integral) and int(literal) < 0:
            raise InputError(
                f"{literal} would be a variable of its own: write Not({-int(literal)}) to negate, "
                f"or list {literal} in Problem(variables)"
            )
        return self._numbers.setdefault(literal, len(self._numbers) + 1)


def generate(
    predicate: str,
    *,
    n: int,
    m: int,
    arity: int | None = None,
    model: Literal["uniform", "binomial", "regular"] = "uniform",
    repeats: bool = False,
    planted: float | None = None,
    seed: int = 0,
) -> Problem:
    """The random instance that `squarecert generate` writes as CNF, over the variables 1 to `n`."""
    problem = Problem()
    recipe = _native.Recipe(predicate, arity, model, repeats, planted)
    problem._core = recipe.generate(n, m, seed)
    problem._numbers = {number: number for number in range(1, n + 1)}
    return problem


def to_number(text: str) -> int | float:
    """An exact decimal as an integer, or else as the nearest float."""
    return float(text) if "." in text else int(text)
