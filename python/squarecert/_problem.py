"""Problems built from Python predicates, over variables with any labels."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal

from . import _native
from ._native import InputError

Number = int | float | Decimal | Fraction


@dataclass(frozen=True)
class Not:
    """The negation of a variable: `Not("a")` is true when `"a"` is false."""

    variable: Hashable


class Problem:
    """Weighted constraints and objective terms over Boolean variables.

    A variable is any hashable label, and a literal is a label or `Not(label)`. With
    `sense="min"` a violated constraint costs its weight; with `"max"` a satisfied one earns it.
    A constraint whose weight is `None` is hard. A negative integer is not a negation, as it is in
    DIMACS, so it is refused unless it is among `variables`. Results list a constraint by its `name`,
    or else by its position among the constraints, from 0.

    >>> problem = Problem()
    >>> problem.add(lambda a, b, c: (a and b) != c, ["a", "b", Not("c")], weight=2)
    >>> problem.add("or", ["a", "c"], weight=None)
    """

    def __init__(self, variables: Iterable[Hashable] = (), sense: Literal["min", "max"] = "min") -> None:
        self._core = _native.Problem(sense, "cnf")
        self._numbers = {label: number for number, label in enumerate(dict.fromkeys(variables), 1)}
        self._core.declare(len(self._numbers))
        # By the core's position, which counts terms too. Left out where the two agree.
        self._names: dict[int, Hashable] = {}
        self._term_count = 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = {"_names": {}, "_term_count": int(state.get("_has_terms", 0))} | state

    @property
    def variables(self) -> list[Hashable]:
        """The labels, in order of first use."""
        return list(self._numbers)

    def add(
        self,
        predicate: Literal["or", "xor", "nae"] | Callable[..., object],
        literals: Iterable[Hashable],
        weight: Number | None = 1,
        name: Hashable = None,
    ) -> None:
        """Add a clause, an odd parity, a not-all-equal, or any function of the literals' truths."""
        numbers = self._literals(literals)
        if isinstance(predicate, str):
            self._core.add_named(predicate, numbers, weight)
        elif len(numbers) > _native.MAX_TABLE_ARITY:
            raise InputError(f"a function takes at most {_native.MAX_TABLE_ARITY} literals")
        else:
            rows = itertools.product((False, True), repeat=len(numbers))
            self._core.add_table([bool(predicate(*row[::-1])) for row in rows], numbers, weight)
        self._name_the_last(name)

    def add_linear(
        self,
        coefficients: Mapping[Any, Number],
        relation: Literal[">=", "<=", "=="],
        right: Number,
        weight: Number | None = None,
        name: Hashable = None,
    ) -> None:
        """Compare a weighted count of true literals with `right`. Hard unless given a weight."""
        numbers = self._literals(coefficients)
        *left, right = _without_fractions([*coefficients.values(), right])
        self._core.add_sum([(value, 1) for value in left], numbers, relation, right, weight)
        self._name_the_last(name)

    def add_term(self, coefficient: Number, literals: Iterable[Hashable] = ()) -> None:
        """Add `coefficient` to the objective whenever all the literals are true."""
        numbers = self._literals(literals)
        self._core.add_products([(numbers, coefficient)], spin=False)
        self._term_count += bool(numbers)

    def value(self, assignment: Mapping[Any, object]) -> int | float | None:
        """The objective at an assignment of truths, or `None` if it violates a hard constraint."""
        text = self._core.value([assignment[label] == 1 for label in self._numbers])
        return None if text is None else to_number(text)

    def __repr__(self) -> str:
        return f"<Problem: {self._core.variables} variables, {self._core.constraints} constraints>"

    def _name_the_last(self, name: Hashable) -> None:
        if name is not None or self._term_count:
            position = self._core.size - 1
            self._names[position] = position - self._term_count if name is None else name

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


def _without_fractions(numbers: list[Number]) -> list[Number]:
    """The numbers times one positive factor, after which none is a `Fraction`."""
    if not any(isinstance(number, Fraction) for number in numbers):
        return numbers
    fractions = [Fraction(str(number)) for number in numbers]
    factor = math.lcm(*(fraction.denominator for fraction in fractions))
    return [int(fraction * factor) for fraction in fractions]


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
