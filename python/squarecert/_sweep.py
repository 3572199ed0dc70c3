"""A resumable grid of random instances."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from . import _native
from ._progress import status_line
from ._results import Sweep

Cell = tuple[int, int, int]
"""An instance's n, m and seed."""

Sizes = int | str | Iterable[int | str]


@dataclass(frozen=True)
class Experiment:
    """What every cell of a sweep has in common. Calling it runs one cell, on any machine."""

    predicate: str
    arity: int | None
    model: str
    repeats: bool
    planted: float | None
    method: str | None
    degree: int | None
    level: int | None
    exact: bool
    time_limit: float
    threads: int | None
    memory_limit: int | str | None

    def native(self) -> _native.Experiment:
        """The core's form, which does not pickle."""
        recipe = _native.Recipe(self.predicate, self.arity, self.model, self.repeats, self.planted)
        method = self.method or (None if self.degree else "spectral")
        settings = _native.Settings(vars(self) | {"method": method})
        return _native.Experiment(recipe, settings, self.time_limit)

    def __call__(self, cell: Cell) -> str:
        return self.native().run(cell, self.threads)


def sweep(
    predicate: str,
    *,
    n: Sizes,
    m: Sizes,
    arity: int | None = None,
    seeds: int = 1,
    output: str | os.PathLike[str] | None = None,
    plot: str | os.PathLike[str] | None = None,
    fraction: float = 0,
    model: Literal["uniform", "binomial", "regular"] = "uniform",
    repeats: bool = False,
    planted: float | None = None,
    method: str | None = None,
    degree: int | None = None,
    level: int | None = None,
    exact: bool = False,
    time_limit: float = 60,
    memory_limit: int | str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    mapper: Callable[[Experiment, Sequence[Cell]], Iterable[str]] = map,
) -> Sweep:
    """Bound random instances over a grid of sizes and seeds, as `squarecert sweep` does.

    Args:
        n: Numbers of variables, as a list or in the command's notation (`"50..400"`).
        m: Numbers of constraints, which may depend on n (`"1..16n^1.5"`).
        seeds: Instances per size.
        output: A CSV that is kept up to date. Cells that it already holds are not run again.
        plot: Where to write the SVG.
        fraction: The proved fraction that defines the threshold. Zero means refutation.
        method: `"spectral"` by default.
        time_limit: Seconds per instance.
        mapper: Runs the cells, in any order. `squarecert.distributed.sweep` passes Dask's.

    The other arguments are those of `generate` and `bound`.
    """
    if not 0 <= fraction < 1:
        raise _native.InputError("fraction is at least 0 and below 1")
    experiment = Experiment(
        predicate,
        arity,
        model,
        repeats,
        planted,
        method,
        degree,
        level,
        exact,
        time_limit,
        threads,
        memory_limit,
    )
    table = _native.Table(experiment.native(), _notation(n), _notation(m), seeds, output, plot)
    cells = table.pending()
    with status_line(progress) as show:
        try:
            for done, row in enumerate(mapper(experiment, cells), 1):
                table.record(row)
                if show:
                    show(f"{done} of {len(cells)} instances")
        finally:
            table.save()
    rows, summary, svg = table.summarise(fraction)
    fitted = json.loads(summary)
    thresholds = {curve["n"]: curve["threshold"] for curve in fitted["curves"]}
    exponent = fitted["fit"] and fitted["fit"]["exponent"]
    return Sweep(json.loads(rows), thresholds, exponent, fitted["timed_out"], svg)


def _notation(sizes: Sizes) -> str:
    if isinstance(sizes, str) or not isinstance(sizes, Iterable):
        return str(sizes)
    return ",".join(map(str, sizes))
