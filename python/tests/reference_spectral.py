"""The matrices of the `spectral` rule, entry by entry, for the reference checker."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

from reference_algebra import ONE, combination, floats, product, require, subsets


class Lifted:
    """`g ≤ constant + vᵀMv` for one layout. `entries` maps pairs of rows to entries of M."""

    def __init__(self, g, form):
        names = {variable: new for new, variable in enumerate(sorted(ONE.union(*g)))}
        g = {frozenset(names[v] for v in term): coefficient for term, coefficient in g.items()}
        self.n = len(names)
        self.constant, self.entries, self.row_set, self.squares = 0, Counter(), set(), []
        if form == "bordered":
            self.bordered(g)
        else:
            ((name, data),) = form.items()
            even, parts = self.cauchy_schwarz(g, floats(data["pivots"]))
            if name == "kikuchi":
                self.kikuchi(even, parts, data["level"])
            else:
                require(name == "pairs", "there is no such form")
                require(all(len(term) <= 4 for term in g), "the degree is too high for pairs")
                require(parts or all(len(term) != 3 for term in g), "cubic terms need pivots")
                self.pairs(even, parts)
        self.rows = sorted(self.row_set, key=lambda row: (len(row), sorted(row, reverse=True)))

        # Not part of the format: a check that its recipes are identities, up to the squares.
        lifted = [(entry, {(s ^ t) - {self.n}: 1}) for (s, t), entry in self.entries.items()]
        assert combination((self.constant, {ONE: 1}), *lifted) == combination((1, g), *self.squares)

    def matrix(self):
        return [[Fraction(self.entries.get((s, t), 0)) for t in self.rows] for s in self.rows]

    def spread(self, coefficient, places):
        require(places, "a term does not fit the level")
        for s, t in places:
            self.entries[s, t] += Fraction(coefficient, len(places))
            self.row_set |= {s, t}

    def bordered(self, g):
        for term, coefficient in g.items():
            sizes = {len(term) // 2, (len(term) + 1) // 2}
            self.spread(coefficient, [(s, term - s) for k in sizes for s in subsets(term, k)])

    def cauchy_schwarz(self, g, pivots):
        """The even terms, homogenised, and each pivot with its non-zero `q_i`."""
        require(len(pivots) in (0, self.n) and all(s > 0 for s in pivots), "bad pivots")
        even, qs = Counter(), [{} for _ in pivots]
        for term, coefficient in g.items():
            if len(term) % 2 == 0:
                even[term] += coefficient
            elif pivots and len(term) >= 3:
                for i in term:
                    qs[i][term - {i}] = Fraction(coefficient, len(term))
            else:
                even[term | {self.n}] += coefficient
        self.universe = frozenset(range(self.n + any(self.n in term for term in even)))
        parts = [(s, q) for s, q in zip(pivots, qs, strict=True) if q]
        for i, (s, q) in enumerate(zip(pivots, qs, strict=True)):
            if q:
                self.constant += 1 / (4 * s)
                root = combination((1, q), (-1 / (2 * s), {frozenset({i}): 1}))
                self.squares.append((s, product(root, root)))
        return even, parts

    def level_places(self, term, level):
        half = len(term) // 2
        commons = list(subsets(self.universe - term, level - half)) if level >= half else []
        return [(s | c, term - s | c) for s in subsets(term, half) for c in commons]

    def kikuchi(self, even, parts, level):
        for s, q in parts:
            r = max(map(len, q))
            require(r <= level <= len(self.universe) - r, "a quotient does not fit the level")
            self.constant += s * sum(coefficient**2 for coefficient in q.values())
            for a, b in combinations(q, 2):
                if a & b:
                    even[a ^ b] += 2 * s * q[a] * q[b]
                else:
                    places = self.level_places(a | b, level)
                    balanced = [place for place in places if 2 * len(place[0] & a) == len(a)]
                    self.spread(2 * s * q[a] * q[b], balanced)
        for term, coefficient in even.items():
            if coefficient:
                self.spread(coefficient, self.level_places(term, level))

    def pairs(self, even, parts):
        require(len(self.universe) >= 3, "pairs need three variables")
        self.row_set = set(subsets(self.universe, 2))
        for s, q in parts:
            self.constant += s * sum(coefficient**2 for coefficient in q.values()) / 2
            for a, b in combinations(q, 2):
                if a & b:
                    even[a ^ b] += s * q[a] * q[b]
            # (A X A) at (a, d) is the sum of A[a, b] · X[b, c] · A[c, d].
            arcs = [(*ends, c) for term, c in q.items() for ends in (sorted(term), sorted(term)[::-1])]
            for a, b, first in arcs:
                for c, d, second in arcs:
                    if a < d and b != c:
                        self.entries[frozenset({a, d}), frozenset({b, c})] += s / 2 * first * second
        for term, coefficient in even.items():
            if len(term) == 4:
                self.spread(coefficient, self.level_places(term, 2))
                continue
            # (BX + XB) at (a, c) has B[a, b] · X[b, c], and likewise with a and b exchanged.
            entry = Fraction(coefficient, 2 * (len(self.universe) - 2))
            for a in term:
                for c in self.universe - term:
                    self.entries[frozenset({a, c}), term - {a} | {c}] += entry
