"""The least constant at each degree, against Clarabel on the plain moment relaxation without any symmetry."""

import itertools
import math
import random
from collections import defaultdict

import clarabel
import numpy as np
import pytest
import scipy.sparse

import squarecert


def most_by_clarabel(polynomial, n, degree):
    """The largest pseudoexpectation of a polynomial, whose monomials are bit masks."""
    basis = [mask for mask in range(1 << n) if mask.bit_count() <= degree // 2]
    products = [left ^ right for row, left in enumerate(basis) for right in basis[: row + 1]]
    column = {mask: index for index, mask in enumerate(sorted(set(products) - {0}))}
    places = [(row, column[mask]) for row, mask in enumerate(products) if mask]
    matrix = scipy.sparse.csc_matrix(
        ([-math.sqrt(2)] * len(places), np.transpose(places)), (len(products), len(column))
    )
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    solution = clarabel.DefaultSolver(
        scipy.sparse.csc_matrix((len(column), len(column))),
        np.array([-polynomial[mask] for mask in column], dtype=float),
        matrix,
        np.array([float(mask == 0) for mask in products]),
        [clarabel.PSDTriangleConeT(len(basis))],
        settings,
    ).solve()
    assert str(solution.status) in ("Solved", "AlmostSolved")
    return polynomial[0] - solution.obj_val


def graph(n, edges):
    """A Max-Cut file, its polynomial, and the sign that turns the polynomial into the file's objective."""
    polynomial = defaultdict(float)
    for a, b, weight in edges:
        polynomial[0] += weight / 2
        polynomial[1 << a | 1 << b] -= weight / 2
    lines = [f"{n} {len(edges)}", *(f"{a + 1} {b + 1} {weight}" for a, b, weight in edges)]
    return "gset", lines, n, polynomial, 1


def clique(n, lightest, heaviest):
    rng = random.Random(n)
    return graph(n, [(a, b, rng.randint(lightest, heaviest)) for a, b in itertools.combinations(range(n), 2)])


def formula(n, clauses):
    polynomial = defaultdict(float)
    for clause in clauses:
        for size in range(len(clause) + 1):
            for part in itertools.combinations(clause, size):
                sign = math.prod(-1 if literal > 0 else 1 for literal in part)
                polynomial[sum(1 << abs(literal) - 1 for literal in part)] -= sign / 2 ** len(clause)
    lines = [f"p cnf {n} {len(clauses)}", *(" ".join(map(str, [*clause, 0])) for clause in clauses)]
    return "cnf", lines, n, polynomial, -1


def random_sat(arity, n, m):
    rng = random.Random(m)
    return formula(
        n, [[v * rng.choice([-1, 1]) for v in rng.sample(range(1, n + 1), arity)] for _ in range(m)]
    )


def unbalanced(n):
    """No triple may be all equal, which an odd number of variables frustrates. Two more clauses are odd."""
    triples = list(itertools.combinations(range(1, n + 1), 3))
    return formula(n, [*triples, *([-v for v in triple] for triple in triples), [1, -2, 3], [4, 5, -1]])


CASES = {
    "five-cycle": (graph(5, [(a, (a + 1) % 5, 1) for a in range(5)]), [2, 4, 6]),
    "K5": (clique(5, 1, 1), [2, 4, 6]),
    "K7 with nearly equal weights": (clique(7, 200, 203), [2, 4, 6]),
    "K9 with nearly equal weights": (clique(9, 40, 43), [2, 4]),
    "K9 with signed weights": (clique(9, -9, 9), [2, 4]),
    "2-SAT": (random_sat(2, 7, 60), [2, 4, 6]),
    "3-SAT": (random_sat(3, 9, 150), [4]),
    "4-SAT": (random_sat(4, 9, 400), [4]),
    "5-SAT": (random_sat(5, 7, 500), [6]),
    "unbalanced triples": (unbalanced(7), [4, 6]),
}


@pytest.mark.parametrize(("name", "degree"), [(name, d) for name, case in CASES.items() for d in case[1]])
def test_the_relaxation_agrees_with_clarabel(name, degree, tmp_path):
    format, lines, n, polynomial, sign = CASES[name][0]
    path = tmp_path / "instance"
    path.write_text("\n".join(lines) + "\n")
    result = squarecert.bound(path, format=format, degree=degree)
    expected = most_by_clarabel(polynomial, n, degree)
    assert sign * result.relaxation == pytest.approx(expected, rel=1e-4)
    assert sign * result.relaxation >= expected - 1e-6 * abs(expected)
    assert result.assurance == "exact"
