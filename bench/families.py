"""Inputs that nothing was tuned to. Each family yields the lines of a file of about this size."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from random import Random


def signed(variables: Iterable[int], rng: Random) -> list[int]:
    return [variable * rng.choice((1, -1)) for variable in variables]


def clause(literals: Iterable[int], prefix: str = "") -> str:
    return f"{prefix} {' '.join(map(str, literals))} 0".lstrip()


def random_literals(n: int, arity: int, rng: Random) -> list[int]:
    return signed(rng.sample(range(1, n + 1), arity), rng)


def power_law_tuples(n: int, count: int, arity: int, rng: Random) -> Iterator[list[int]]:
    """Tuples of distinct variables, whose numbers of occurrences have a tail of exponent 2.5."""
    cumulative = list(itertools.accumulate(rank ** (-2 / 3) for rank in range(1, n + 1)))
    draws = (rng.choices(range(1, n + 1), cum_weights=cumulative, k=arity) for _ in itertools.count())
    return itertools.islice((draw for draw in draws if len(set(draw)) == arity), count)


def power_law_cut(size: int, rng: Random) -> Iterator[str]:
    edges = {(min(edge), max(edge)) for edge in power_law_tuples(size // 5, size, 2, rng)}
    yield f"{size // 5} {len(edges)}"
    yield from (f"{tail} {head} 1" for tail, head in sorted(edges))


def wide_weight_cut(size: int, rng: Random) -> Iterator[str]:
    n = size // 5
    edges = {tuple(sorted(rng.sample(range(1, n + 1), 2))) for _ in range(size)}
    yield f"{n} {len(edges)}"
    for tail, head in sorted(edges):
        yield f"{tail} {head} {rng.choice((1, -1)) * round(10 ** rng.uniform(0, 9))}"


def dense_qubo(size: int, rng: Random) -> Iterator[str]:
    n = math.isqrt(10 * size)
    yield f"{n} {n * (n + 1) // 2}"
    for row, column in itertools.combinations_with_replacement(range(1, n + 1), 2):
        yield f"{row} {column} {rng.randint(-100, 100)}"


def power_law_sat(size: int, rng: Random) -> Iterator[str]:
    n = round((size / 4) ** (2 / 3))
    yield f"p cnf {n} {size}"
    yield from (clause(signed(variables, rng)) for variables in power_law_tuples(n, size, 3, rng))


def planted_xor(size: int, rng: Random) -> Iterator[str]:
    """3-XOR of which a hidden assignment meets 90%."""
    n = round((size / 4) ** (2 / 3))
    hidden = signed(range(1, n + 1), rng)
    yield f"p cnf {n} {size}"
    for _ in range(size):
        first, *others = rng.sample(hidden, 3)
        yield clause([-first if rng.random() < 0.1 else first, *others], "x")


def wide_weight_sat(size: int, rng: Random) -> Iterator[str]:
    n = round((size / 4) ** (2 / 3))
    for _ in range(size):
        yield clause(random_literals(n, 3, rng), str(round(10 ** rng.uniform(0, 12))))


def mixed_arities(size: int, rng: Random) -> Iterator[str]:
    n = round((size / 4) ** (2 / 3))
    kinds = [
        ("", 1),
        ("", 2),
        ("", 3),
        ("", 3),
        ("", 4),
        ("", 7),
        ("", 30),
        ("x", 3),
        ("n", 4),
        ("d 3", 5),
    ]
    yield f"p cnf {n} {size}"
    for prefix, arity in rng.choices(kinds, k=size):
        yield clause(random_literals(n, min(arity, n), rng), prefix)


def pigeonhole(size: int, _: Random) -> Iterator[str]:
    """One pigeon too many, with each hole's capacity as a cardinality constraint."""
    holes = math.isqrt(size // 10)
    rows = [range(pigeon * holes + 1, (pigeon + 1) * holes + 1) for pigeon in range(holes + 1)]
    yield f"p cnf {holes * (holes + 1)} {2 * holes + 1}"
    yield from (clause(row) for row in rows)
    yield from (clause(column, "d -1") for column in zip(*rows, strict=True))


def tseitin(size: int, _: Random) -> Iterator[str]:
    """The edges of a torus, with an odd number chosen at each of its oddly many vertices."""
    side = math.isqrt(size // 2) | 1
    yield f"p cnf {2 * side * side} {side * side}"
    for row, column in itertools.product(range(side), repeat=2):
        ends = [(row, column, 1), (row, column, 2), (row - 1, column, 1), (row, column - 1, 2)]
        yield clause((2 * (r % side * side + c % side) + direction for r, c, direction in ends), "x")


def independent_set(size: int, rng: Random) -> Iterator[str]:
    n = size // 10
    yield from (clause((-v for v in rng.sample(range(1, n + 1), 2)), "h") for _ in range(size // 2))
    yield from (clause([vertex], str(rng.randint(1, 100))) for vertex in range(1, n + 1))


def set_cover(size: int, rng: Random) -> Iterator[str]:
    n = size // 5
    yield from (clause(rng.sample(range(1, n + 1), 20), "h") for _ in range(size // 20))
    yield from (clause([-column], str(rng.randint(1, 100))) for column in range(1, n + 1))


def max_coverage(size: int, rng: Random) -> Iterator[str]:
    """One set in 25 may be chosen, and each element that none of them holds costs its weight."""
    sets = range(1, max(size // 8, 15) + 1)
    yield clause(sets, f"h d -{math.ceil(len(sets) / 25)}")
    for _ in range(size // 2):
        yield clause(rng.sample(sets, rng.randint(3, 15)), str(rng.randint(1, 9)))


def colouring(size: int, rng: Random) -> Iterator[str]:
    """Three colours for a graph of degree 10, with as few edges inside a colour as possible."""
    n = size // 15
    for vertex in range(n):
        colours = range(3 * vertex + 1, 3 * vertex + 4)
        yield clause(colours, "h")
        yield clause(colours, "h d -1")
    for tail, head in (rng.sample(range(n), 2) for _ in range(5 * n)):
        yield from (clause((-3 * tail - colour, -3 * head - colour), "1") for colour in (1, 2, 3))


def knapsack(size: int, rng: Random) -> Iterator[str]:
    """Five capacities, each a quarter of the items' total, and values that follow the sizes."""
    items = range(1, size // 8 + 1)
    rows = [[rng.randint(1, 1000) for _ in items] for _ in range(5)]
    values = [sum(sizes) // 5 + rng.randint(0, 500) for sizes in zip(*rows, strict=True)]

    def negated(row: list[int]) -> str:
        return " ".join(f"-{weight} x{item}" for item, weight in zip(items, row, strict=True))

    yield f"min: {negated(values)} ;"
    yield from (f"{negated(row)} >= -{sum(row) // 4} ;" for row in rows)


def planted_cut(size: int, rng: Random) -> Iterator[str]:
    """A graph of degree 20 with nine edges in ten across a hidden cut."""
    half = size // 20
    edges = set()
    for _ in range(size):
        tail, side = rng.randrange(half), rng.randrange(2)
        head = rng.randrange(half) + half * (side if rng.random() < 0.1 else 1 - side)
        edges.add(tuple(sorted((tail + half * side + 1, head + 1))))
    yield f"{2 * half} {sum(tail != head for tail, head in edges)}"
    yield from (f"{tail} {head} 1" for tail, head in sorted(edges) if tail != head)


def lattice_qubo(size: int, rng: Random) -> Iterator[str]:
    """A spin glass with fields on a cubic lattice."""
    side = max(3, round((size / 4) ** (1 / 3)))
    n = side**3
    yield f"{n} {4 * n}"
    for site in range(n):
        yield f"{site + 1} {site + 1} {round(rng.gauss(0, 200))}"
        for stride in (1, side, side * side):
            other = site + stride * ((site // stride + 1) % side - site // stride % side)
            yield f"{min(site, other) + 1} {max(site, other) + 1} {round(rng.gauss(0, 100))}"


def sparse_sat(size: int, rng: Random) -> Iterator[str]:
    """3-SAT at six clauses per variable: unsatisfiable, and far too sparse for a spectral certificate."""
    n = size // 6
    yield f"p cnf {n} {size}"
    yield from (clause(random_literals(n, 3, rng)) for _ in range(size))


# By file name, whose extension gives the format.
FAMILIES: dict[str, Callable[[int, Random], Iterator[str]]] = {
    "power-law-cut.txt": power_law_cut,
    "wide-weight-cut.txt": wide_weight_cut,
    "planted-cut.txt": planted_cut,
    "dense-qubo.sparse": dense_qubo,
    "lattice-qubo.sparse": lattice_qubo,
    "sparse-sat.cnf": sparse_sat,
    "power-law-sat.cnf": power_law_sat,
    "planted-xor.cnf": planted_xor,
    "wide-weight-sat.wcnf": wide_weight_sat,
    "mixed-arities.cnf": mixed_arities,
    "pigeonhole.cnf": pigeonhole,
    "tseitin.cnf": tseitin,
    "independent-set.wcnf": independent_set,
    "set-cover.wcnf": set_cover,
    "max-coverage.wcnf": max_coverage,
    "colouring.wcnf": colouring,
    "knapsack.opb": knapsack,
}
