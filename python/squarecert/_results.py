"""What the calls return. Everything here pickles, and shows as a table in a notebook."""

from __future__ import annotations

import html
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from ._names import Encoded, Labels
from ._native import Proof
from ._problem import to_number


@dataclass(frozen=True)
class Verified:
    """A bound that the checker verified. Integers are exact; floats err on the safe side."""

    sense: Literal["min", "max"]
    bound: int | float | None
    """No assignment is better. `None` when the problem is infeasible."""
    status: Literal["optimal", "bounded", "infeasible"]
    assurance: Literal["exact", "randomized"]
    best: int | float | None
    """The value of the assignment, or `None` if there is no feasible one."""

    def _repr_html_(self) -> str:
        shown = (name for name, kind in self.__dataclass_fields__.items() if kind.repr)
        return table({name: getattr(self, name) for name in shown})


@dataclass(frozen=True)
class Solution:
    """A feasible assignment and its value."""

    value: int | float
    bits: str = field(repr=False)
    _encoded: Encoded = field(repr=False)
    _labels: Labels = field(repr=False)

    @cached_property
    def assignment(self) -> dict[Any, Any]:
        """The values under the input's own labels."""
        return self._labels.decode(self._encoded)


@dataclass(frozen=True)
class Result(Verified):
    """A proved bound, its proof, and the best assignment found."""

    gap: int | float | None
    """How far `best` can be from the optimum."""
    relaxation: int | float | None
    """The bound before it was rounded to the objective's grid."""
    method: str
    variables: int
    constraints: int
    seconds: float
    stopped: str
    """Why the run ended."""
    notes: tuple[str, ...]
    """What was assumed about the input."""
    violated: tuple[Any, ...] | None = field(repr=False)
    """The soft constraints that `assignment` violates: by name, by line, or else by position."""
    conflict: tuple[Any, ...] | None = field(repr=False)
    """If the problem is infeasible, a few constraints that cannot all hold."""
    proof: Proof = field(repr=False, compare=False)
    solutions: tuple[Solution, ...] = field(repr=False)
    """The best distinct assignments, best first: as many as were asked for and found."""

    @property
    def assignment(self) -> dict[Any, Any] | None:
        """The best assignment found, under the input's own labels and values."""
        return self.solutions[0].assignment if self.solutions else None

    @property
    def bits(self) -> str | None:
        """The same as one `0` or `1` per bit of the problem."""
        return self.solutions[0].bits if self.solutions else None

    def __setstate__(self, state: dict[str, Any]) -> None:
        # 0.1.0 pickled one assignment's bits and labels.
        if "solutions" not in state:
            bits, labels = state.pop("bits"), state.pop("_labels")
            found = () if bits is None else (Solution(state["best"], bits, labels.encoded(bits), labels),)
            state |= {"solutions": found, "violated": None, "conflict": None}
        self.__dict__.update(state)


@dataclass(frozen=True)
class Refutation(Result):
    """A `Result` that also says whether the constraints can all hold."""

    verdict: Literal["unsatisfiable", "satisfiable", "unknown"]


@dataclass(frozen=True)
class Progress:
    """The state of a running call."""

    seconds: float
    stage: str
    bound: int | float | None
    best: int | float | None


@dataclass(frozen=True)
class Scores:
    """The values of assignments, and their distances from a verified bound. A notebook draws them."""

    sense: Literal["min", "max"]
    best: int | float | None
    bound: int | float | None
    """`None` without a proof."""
    values: list[int | float | None] = field(repr=False)
    """In the order given, with `None` for an infeasible assignment."""
    distances: list[int | float | None] | None = field(repr=False)
    reasons: list[str | None] = field(repr=False)
    """Why each infeasible assignment is."""
    notes: tuple[str, ...]
    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True, repr=False)
class Inspection:
    """The fields of `squarecert inspect --json`, shown as that command's tables. Nothing here is proved."""

    sense: Literal["min", "max"]
    variables: int
    constraints: int
    hard: int
    arities: dict[int, int]
    """The number of constraints of each length."""
    unexpanded: int
    """How many constraints are too long to count in `mean` and `levels`."""
    mean: float
    """The objective's mean over all assignments."""
    levels: list[dict[str, Any]]
    """One dictionary per Fourier level."""
    plan: list[dict[str, Any]]
    """One dictionary per method that `"auto"` chooses from, with its estimates."""
    notes: tuple[str, ...]
    _tables: str

    def __repr__(self) -> str:
        return self._tables.rstrip()


@dataclass(frozen=True)
class Sweep:
    """The table of a sweep, and the threshold estimated from it."""

    rows: list[dict[str, Any]] = field(repr=False)
    """One dictionary per instance, with the CSV's columns. `pandas.DataFrame` takes the list."""
    thresholds: dict[int, float | None]
    """For each n, the m at which the proved fraction passes the level, if the grid spans it."""
    exponent: float | None
    """The fitted exponent of the threshold in n."""
    timed_out: int
    """How many instances the time limit cut short. A longer one runs them again."""
    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


def table(rows: Mapping[str, object]) -> str:
    """An HTML table of names and values."""
    cells = (f"<tr><th>{k}</th><td>{html.escape(str(v))}</td></tr>" for k, v in rows.items())
    return f"<table>{''.join(cells)}</table>"


def optional_number(text: str | int | None) -> int | float | None:
    """A value from the core's exact decimal."""
    return None if text is None else to_number(str(text))


def safe_number(text: str | int | None, sense: str) -> int | float | None:
    """A bound from the core's exact decimal, weakened if the nearest float would claim more."""
    if text is None:
        return None
    number = to_number(str(text))
    excess = Decimal(repr(number)).compare(Decimal(text))
    if excess == (1 if sense == "min" else -1):
        return math.nextafter(number, -math.inf if sense == "min" else math.inf)
    return number
