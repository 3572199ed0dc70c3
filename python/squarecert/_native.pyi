from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import Any, TypeAlias, final

from typing_extensions import Self

_Number: TypeAlias = int | float | Decimal | Fraction
_Path: TypeAlias = str | PathLike[str]
_Term: TypeAlias = tuple[_Number, int | None, int | None]
_Observed: TypeAlias = tuple[Sequence[int], bytes, bytes]
_Choices: TypeAlias = tuple[
    str, int | None, int | None, bool, int, tuple[float, float] | None, float | None, bool
]
_Column: TypeAlias = tuple[str, list[str] | None, bytes]
_Table: TypeAlias = tuple[list[_Column], tuple[list[int], bool, bool, bool, str | None]]
_Answer: TypeAlias = tuple[bytearray, list[str] | None, bytearray, list[bytearray]]
_Reported: TypeAlias = tuple[str, list[str], list[str]]

__all__ = [
    "MAX_TABLE_ARITY",
    "Checked",
    "Experiment",
    "Graph",
    "InputError",
    "Model",
    "Problem",
    "Proof",
    "ProofError",
    "Recipe",
    "RowModel",
    "Samples",
    "Settings",
    "Shard",
    "SquarecertError",
    "Table",
    "__version__",
    "arrange_labels",
    "check",
    "check_labels",
    "fill_table",
    "find_labels",
    "fit",
    "fit_rows",
    "inspect",
    "is_wide",
    "main",
    "margins",
    "pseudo_moments",
    "read",
    "read_program",
    "solve",
    "unseen_note",
]

__version__: str
MAX_TABLE_ARITY: int

class SquarecertError(ValueError): ...
class InputError(SquarecertError): ...
class ProofError(SquarecertError): ...

@final
class Problem:
    def __new__(cls, sense: str, format: str, time_limit: float = ...) -> Self: ...
    @property
    def sense(self) -> str: ...
    @property
    def variables(self) -> int: ...
    @property
    def constraints(self) -> int: ...
    @property
    def has_hard(self) -> bool: ...
    @property
    def format(self) -> str: ...
    @property
    def size(self) -> int: ...
    def naming(self) -> tuple[list[str] | None, int, bool]: ...
    def decode(self, bits: str) -> list[str] | None: ...
    def declare(self, variables: int) -> None: ...
    def note(self, assumption: str) -> None: ...
    def add_named(self, name: str, literals: Iterable[int], weight: _Number | None) -> None: ...
    def add_table(self, rows: Sequence[bool], literals: Iterable[int], weight: _Number | None) -> None: ...
    def add_sum(
        self,
        terms: Sequence[tuple[_Number, int]],
        literals: Iterable[int],
        relation: str,
        right: _Number,
        weight: _Number | None,
    ) -> None: ...
    def add_clauses(self, clauses: Iterable[Iterable[int]], weights: Iterable[_Number | None]) -> None: ...
    def add_products(self, terms: Iterable[tuple[Iterable[int], _Number]], spin: bool) -> None: ...
    def value(self, assignment: Sequence[bool]) -> str | None: ...
    def __getnewargs__(self) -> tuple[str, str]: ...
    def __getstate__(self) -> bytes: ...
    def __setstate__(self, state: bytes) -> None: ...

@final
class Graph:
    def __new__(
        cls, objective: str, vertices: int, names: Sequence[str] | None, time_limit: float
    ) -> Self: ...
    def weigh_vertex(self, vertex: int, weight: _Number) -> None: ...
    def add_edges(self, edges: Iterable[tuple[int, int, _Number]]) -> None: ...
    def add_arcs(self, source: str, arcs: Iterable[tuple[int, int, _Number]]) -> None: ...
    def finish(self) -> Problem: ...

@final
class Samples:
    def __new__(cls, problem: Problem, rows: Iterable[Sequence[float]]) -> Self: ...
    @staticmethod
    def load(problem: Problem, path: _Path) -> Samples: ...
    def score(
        self, problem: Problem, checked: Checked | None, plot: _Path | None, inputs: Sequence[_Path]
    ) -> tuple[str, str]: ...

@final
class Checked:
    def report(self, problem: Problem, solution: Samples | None) -> str: ...

@final
class Proof:
    def __new__(cls, data: bytes) -> Self: ...
    @staticmethod
    def load(path: _Path) -> Proof: ...
    def save(self, path: _Path) -> None: ...
    def to_json(self) -> str: ...
    def __reduce__(self) -> tuple[Any, ...]: ...

@final
class Settings:
    def __new__(cls, choices: dict[str, Any]) -> Self: ...

@final
class Recipe:
    def __new__(
        cls, predicate: str, arity: int | None, model: str, repeats: bool, planted: float | None
    ) -> Self: ...
    def generate(self, variables: int, constraints: int, seed: int) -> Problem: ...

@final
class Experiment:
    def __new__(cls, recipe: Recipe, settings: Settings, time_limit: float) -> Self: ...
    def run(self, cell: tuple[int, int, int], threads: int | None) -> str: ...

@final
class Table:
    def __new__(
        cls,
        experiment: Experiment,
        n: str,
        m: str,
        seeds: int,
        output: _Path | None,
        plot: _Path | None,
    ) -> Self: ...
    def pending(self) -> list[tuple[int, int, int]]: ...
    def record(self, row: str) -> None: ...
    def save(self) -> None: ...
    def summarise(self, fraction: float) -> tuple[str, str, str]: ...

@final
class Model:
    def __new__(cls, file: bytes) -> Self: ...
    def predict(self, indices: bytes, rounded: bool, threads: int | None) -> bytearray: ...
    def draw(self, indices: bytes, number: int, choices: _Choices, threads: int | None) -> bytearray: ...
    def factors(self) -> tuple[int, list[bytearray]]: ...

@final
class Shard:
    def __new__(cls, observed: _Observed) -> Self: ...
    def counts(self, mode: int) -> list[int]: ...
    def normal_equations(self, request: bytes) -> bytearray: ...

@final
class RowModel:
    def __new__(cls, file: bytes) -> Self: ...
    def fill(self, given: list[_Column], rounded: bool, threads: int | None) -> list[_Answer]: ...

def arrange_labels(name: str, labels: list[str], dates: str | None) -> tuple[list[int], str | None]: ...
def check_labels(given: list[_Column]) -> None: ...
def find_labels(labels: list[str], queries: list[str]) -> list[int]: ...
def is_wide(given: list[_Column], missing: float | None) -> bool: ...
def margins(labels: list[str]) -> tuple[list[str], str | None]: ...
def unseen_note(unseen: int, total: int) -> str | None: ...
def fill_table(
    table: _Table,
    choices: _Choices,
    draws: int,
    time_limit: float,
    threads: int | None,
    listener: Callable[[str], object] | None,
) -> tuple[list[_Answer], list[int], _Reported]: ...
def fit_rows(
    table: _Table,
    choices: _Choices,
    time_limit: float,
    threads: int | None,
    listener: Callable[[str], object] | None,
) -> tuple[RowModel, list[int], _Reported]: ...
def fit(
    observed: _Observed,
    choices: _Choices,
    time_limit: float,
    threads: int | None,
    listener: Callable[[str], object] | None,
    shards: object | None,
    wanted: bytes | None,
) -> tuple[Model, str, list[str]]: ...
def main(arguments: Sequence[str]) -> int: ...
def read(
    path: _Path,
    choices: tuple[str | None, str | None, Sequence[str], int | None],
    time_limit: float,
    memory_limit: str | None,
) -> Problem: ...
def read_program(
    format: str,
    variables: Sequence[tuple[str, str, float, float]],
    objective: Iterable[_Term],
    rows: Iterable[tuple[Any, ...]],
    time_limit: float,
) -> Problem: ...
def solve(
    problem: Problem, settings: Settings, call: dict[str, Any]
) -> tuple[str, list[tuple[str, str]], Proof, list[str]]: ...
def inspect(
    problem: Problem, settings: Settings, time_limit: float, threads: int | None
) -> tuple[str, str]: ...
def check(
    problem: Problem,
    proof: Proof,
    exact: bool,
    time_limit: float,
    memory_limit: str | None,
    threads: int | None,
) -> Checked: ...
def pseudo_moments(
    shape: tuple[int, int],
    terms: Sequence[tuple[Sequence[int], float]],
    goal: str,
    tolerance: float,
    time_limit: float,
    threads: int | None,
) -> tuple[bool, bytes]: ...
