"""Matrices and tensors unlike those of `generate tensor`. Each family takes a number of entries."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import harness

Array = NDArray[Any]

UNSEEN_ENTRIES = 5_000


@dataclass(frozen=True)
class Source:
    """A tensor, and how its entries are observed."""

    factors: list[Array]
    noisy: Callable[[Array], Array]
    # The i-th most popular slice of a mode is observed in proportion to i^-skew.
    skew: float = 0

    @property
    def shape(self) -> list[int]:
        return [len(factor) for factor in self.factors]

    @property
    def rank(self) -> int:
        return int(self.factors[0].shape[1])


def _normal(rng: Generator, shape: list[float], rank: int, decay: float = 1) -> list[Array]:
    """Gaussian factors, each component `decay` times the size of the last."""
    first, *others = (rng.standard_normal((round(size), rank)) for size in shape)
    return [first * decay ** np.arange(rank), *others]


def _gaussian(rng: Generator, deviation: float) -> Callable[[Array], Array]:
    return lambda values: values + deviation * rng.standard_normal(len(values))


def ratings(m: int, rng: Generator) -> Source:
    """One to five stars, from a bias for each user and item and eight tastes."""
    users, items = _normal(rng, [m / 60, m / 120], 10, 0.85)
    users *= 0.4
    users[:, 0], items[:, 0] = 3.4 + users[:, 0], 1
    users[:, 1], items[:, 1] = 1, 0.5 * items[:, 1]
    return Source([users, items], lambda values: _gaussian(rng, 0.7)(values).round().clip(1, 5), 0.7)


def ill_conditioned(m: int, rng: Generator) -> Source:
    """A matrix without noise whose singular values span a factor of 100."""
    return Source(_normal(rng, [m / 60, m / 100], 7, 0.46), lambda values: values)


def tall(m: int, rng: Generator) -> Source:
    """Many subjects, each with a few of forty measurements on six occasions."""
    return Source(_normal(rng, [m / 25, 40, 6], 6, 0.8), _gaussian(rng, 0.3))


def power_law(m: int, rng: Generator) -> Source:
    """A few slices hold most of the entries."""
    n = (m / 8) ** (2 / 3)
    return Source(_normal(rng, [2 * n, n, n / 2], 4), _gaussian(rng, 0.1), 1)


def order_four(m: int, rng: Generator) -> Source:
    n = (m / 12) ** 0.5
    return Source(_normal(rng, [2 * n, n, n / 2, n / 4], 4), _gaussian(rng, 0.2))


def counts(m: int, rng: Generator) -> Source:
    """Poisson counts. The factors are positive, so the components are nearly parallel."""
    n = (10 * m) ** (1 / 3)
    return Source([rng.gamma(2, 1, (round(size), 6)) for size in (3 * n, n, n / 3)], rng.poisson)


def outliers(m: int, rng: Generator) -> Source:
    """Student's noise with two degrees of freedom, which has no variance."""
    n = (m / 20) ** (2 / 3)
    return Source(_normal(rng, [n, n, n], 5), lambda values: values + 0.3 * rng.standard_t(2, len(values)))


def high_rank(m: int, rng: Generator) -> Source:
    n = (m / 60) ** (2 / 3)
    return Source(_normal(rng, [n, n, n], 20), lambda values: values)


FAMILIES = {
    family.__name__.replace("_", " "): family
    for family in (ratings, ill_conditioned, tall, power_law, order_four, counts, outliers, high_rank)
}


def _distinct_cells(source: Source, count: int, rng: Generator) -> Array:
    popularity = [rng.permutation(np.arange(1, size + 1.0) ** -source.skew) for size in source.shape]
    cells = np.empty(0, np.int64)
    while len(cells) < count:
        drawn = [rng.choice(len(mode), count, p=mode / mode.sum()) for mode in popularity]
        cells = np.concatenate([cells, np.ravel_multi_index(drawn, source.shape)])
        cells = cells[np.sort(np.unique(cells, return_index=True)[1])]
    return np.column_stack(np.unravel_index(rng.permutation(cells[:count]), source.shape))


def write(name: str, m: int, seed: int = 1) -> tuple[Source, tuple[Path, Path]]:
    """The source, a file of `m` entries with noise, and a file of others without."""
    rng = np.random.default_rng(seed)
    source = FAMILIES[name](m, rng)
    cells = _distinct_cells(source, m + min(UNSEEN_ENTRIES, m // 10), rng)
    values = np.prod([factor[rows] for factor, rows in zip(source.factors, cells.T, strict=True)], 0).sum(1)
    values[:m] = source.noisy(values[:m])
    stem, table = f"{name.replace(' ', '-')}-{m}", np.column_stack([cells + 1, values])
    files = harness.scratch(f"{stem}-seen.tns"), harness.scratch(f"{stem}-unseen.tns")
    for path, rows in zip(files, (table[:m], table[m:]), strict=True):
        np.savetxt(path, rows, "%.9g")
    return source, files
