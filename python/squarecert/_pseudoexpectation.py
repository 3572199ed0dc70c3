"""Pseudoexpectations on the hypercube: what degree-d proofs cannot tell from a distribution."""

from __future__ import annotations

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from . import _native
from ._native import InputError

Polynomial = Mapping[tuple[int, ...], float]


@dataclass(frozen=True)
class Pseudoexpectation:
    """Moments of n variables in {-1, +1}, under which every square is non-negative on average.

    A monomial is a tuple of variables counted from 0, in any order. Repeats cancel.
    """

    n: int
    degree: int
    converged: bool
    """Whether the tolerance was reached. If not, a square may be noticeably negative."""
    _moments: array[float] = field(repr=False)
    """By degree, and within a degree in colexicographic order."""

    def moment(self, monomial: Iterable[int]) -> float:
        """The pseudoexpectation of a product of variables."""
        counts = Counter(monomial)
        if not all(0 <= variable < self.n for variable in counts):
            raise InputError(f"the variables are 0 to {self.n - 1}, unlike {sorted(counts)}")
        odd = sorted(variable for variable, count in counts.items() if count % 2)
        if len(odd) > self.degree:
            raise InputError(f"the monomial has degree {len(odd)}, which is past {self.degree}")
        lower_degrees = sum(math.comb(self.n, size) for size in range(len(odd)))
        rank = sum(math.comb(variable, place) for place, variable in enumerate(odd, 1))
        return self._moments[lower_degrees + rank]

    def expectation(self, polynomial: Polynomial) -> float:
        """The pseudoexpectation of a polynomial, given as coefficients by monomial."""
        return sum(value * self.moment(monomial) for monomial, value in polynomial.items())


def pseudoexpectation(
    n: int,
    *,
    degree: int = 4,
    moments: Polynomial | None = None,
    maximize: Polynomial | None = None,
    least_squares: bool = False,
    tolerance: float = 1e-4,
    time_limit: float = math.inf,
    threads: int | None = None,
) -> Pseudoexpectation:
    """Find a pseudoexpectation with given moments, or one that maximises a polynomial.

    Args:
        n: The number of variables.
        degree: The highest degree that has moments. It is even.
        moments: The values that some monomials must have.
        maximize: Coefficients by monomial, instead of `moments`.
        least_squares: Come as near to `moments` as possible, rather than refuse impossible ones.
        tolerance: The relative error at which to stop. About 1e-5 is within reach.
        time_limit: Seconds after which the current moments are returned, as not converged.

    Raises:
        InputError: No pseudoexpectation of this degree has the moments, or it is too large.
    """
    if moments is not None and maximize is not None:
        raise InputError("give either moments or a polynomial to maximize")
    goal = "maximize" if maximize is not None else "nearest" if least_squares else "match"
    terms = list((maximize or moments or {}).items())
    converged, table = _native.pseudo_moments((n, degree), terms, goal, tolerance, time_limit, threads)
    return Pseudoexpectation(n, degree, converged, array("f", table))
