"""The user's names for variables, values and constraints, in both directions."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from . import _native
from ._native import InputError
from ._problem import to_number

TRUTHS = (False, True)
BITS = (0, 1)
SPINS = (-1, 1)

Encoded = str | tuple[str, ...]
"""One `0` or `1` per variable or, if they are not all bits, their values as the core prints them."""


def is_a(source: object, module: str, *classes: str) -> bool:
    """`isinstance`, without an import: no object has a class from a module never loaded."""
    loaded = sys.modules.get(module)
    return any(isinstance(source, getattr(loaded, name, ())) for name in classes)


@dataclass(frozen=True)
class Labels:
    """The user's name for each variable, and for the two values of a bit."""

    names: Sequence[Hashable]
    values: tuple[int, int] = TRUTHS
    constraints: Mapping[Any, Hashable] = field(default_factory=dict)
    """The user's name for a constraint, where it is not the core's."""
    cases: Sequence[int] | None = None
    """For a discrete model, each variable's number of cases, which have a bit each."""

    def decode(self, encoded: Encoded) -> dict[Any, Any]:
        """An assignment under the user's names."""
        if not isinstance(encoded, str):
            return dict(zip(self.names, map(to_number, encoded), strict=True))
        if self.cases is None:
            return {name: self.values[bit == "1"] for name, bit in zip(self.names, encoded, strict=False)}
        assignment, start = {}, 0
        for name, count in zip(self.names, self.cases, strict=True):
            assignment[name] = encoded.index("1", start) - start
            start += count
        return assignment

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"constraints": {}} | state)

    def encoded(self, bits: str) -> Encoded:
        """For the labels that 0.1.0 pickled, among whose bits some could be spins."""
        spins = self.__dict__.get("spins")
        pairs = zip(self.names, bits, strict=True)
        return tuple("-1" if bit == "0" and name in spins else bit for name, bit in pairs) if spins else bits

    def name_constraints(self, constraints: Iterable[Any] | None) -> tuple[Any, ...] | None:
        """The user's names for these constraints of the core."""
        return None if constraints is None else tuple(self.constraints.get(c, c) for c in constraints)

    def reword(self, reason: str) -> str:
        """The core's reason for rejecting an assignment, with the user's name for the constraint."""
        return re.sub(
            r"(?<=constraint )\d+(?=\)|$)", lambda m: repr(self.constraints.get(int(m[0]), int(m[0]))), reason
        )

    def samples(self, core: _native.Problem, given: Any) -> _native.Samples:
        """The core's form of one assignment or several, however they are held."""
        if isinstance(given, os.PathLike) or (isinstance(given, str) and given.strip("01")):
            return _native.Samples.load(core, given)
        try:
            return _native.Samples(core, map(self._one_hot, self._rows(given)))
        except InputError as error:
            names, first, _ = core.naming()
            if names is None:
                # The core knows these variables only by their numbers.
                error.args = (
                    re.sub(r"`(\d+)`(?= is)", lambda m: repr(self.names[int(m[1]) - first]), str(error)),
                )
            raise

    def _rows(self, given: Any) -> Iterator[Sequence[Any]]:
        if is_a(given, "dimod", "SampleSet"):
            given = given.record.sample, given.variables
        elif is_a(given, "pandas", "DataFrame"):
            given = given.to_numpy(), given.columns
        elif is_a(given, "pandas", "Series"):
            given = given.to_dict()
        if isinstance(given, tuple) and len(given) == 2 and getattr(given[0], "ndim", 0) == 2:
            columns = self._in_order({name: column for column, name in enumerate(given[1])})
            yield from (row[columns].tolist() for row in given[0])
        elif hasattr(given, "assignment"):
            yield from [] if given.assignment is None else [self._in_order(given.assignment)]
        elif isinstance(given, Mapping):
            yield self._in_order(given)
        elif isinstance(given, str):
            if given.strip("01"):
                raise InputError(f"{given[:40]!r} is not a string of 0 and 1")
            yield list(map(int, given))
        elif not isinstance(given, Iterable):
            raise TypeError(f"cannot read an assignment from {type(given).__name__}")
        else:
            items = list(cast(Any, given).tolist() if getattr(given, "ndim", 0) == 1 else given)
            if (
                items
                and not isinstance(items[0], str)
                and hasattr(items[0], "__float__")
                and not hasattr(items[0], "__len__")
            ):
                yield self._without_literals(items)
            else:
                for item in items:
                    yield from self._rows(item)

    def _in_order(self, assignment: Mapping[Any, Any]) -> list[Any]:
        try:
            return [assignment[name] for name in self.names]
        except KeyError as missing:
            raise InputError(f"an assignment has no value for the variable {missing}") from None

    def _without_literals(self, values: list[Any]) -> list[Any]:
        """A SAT solver's model is the list ±1, ±2, …"""
        are_literals = self.values is TRUTHS and all(abs(v) == number for number, v in enumerate(values, 1))
        return [value > 0 for value in values] if are_literals else values

    def _one_hot(self, row: Sequence[Any]) -> Sequence[Any]:
        if self.cases is None:
            return row
        if len(row) != len(self.cases):
            raise InputError(f"{len(row)} values are given for {len(self.cases)} variables")
        return [
            case == chosen for chosen, count in zip(row, self.cases, strict=True) for case in range(count)
        ]


Converted = tuple[_native.Problem, Labels]


def numbered(names: Iterable[Hashable], first: int) -> dict[Hashable, int]:
    """Each name's position, counted from `first`."""
    return {name: number for number, name in enumerate(names, first)}


def declared(format: str, variables: int, time_limit: float) -> _native.Problem:
    """An empty problem to minimise, which `refute` treats as a file of this format."""
    core = _native.Problem("min", format, time_limit)
    core.declare(variables)
    return core


def in_step(*arrays: Any) -> Iterator[tuple[Any, ...]]:
    """`zip` for NumPy arrays, a slice at a time, so that neither memory nor Ctrl-C waits for the whole."""
    for start in range(0, len(arrays[0]), 1 << 14):
        yield from zip(*(array[start : start + (1 << 14)].tolist() for array in arrays), strict=True)
