"""Exact numbers, polynomials and matrices for the reference checker."""

import base64
import math
import struct
from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import combinations, islice
from itertools import product as tuples

ONE = frozenset()


class Rejected(Exception):
    """The proof does not follow the format."""


def require(condition, reason):
    if not condition:
        raise Rejected(reason)


def real(number):
    require(math.isfinite(number), "a number is not finite")
    return Fraction(float(number))


def floats(data):
    packed = (
        base64.b64decode(data) if isinstance(data, str) else struct.pack(f"<{len(data)}f", *map(float, data))
    )
    return [real(number) for (number,) in struct.iter_unpack("<f", packed)]


def chains(data):
    if not isinstance(data, str):
        return data
    numbers, groups, lists = [], [], []
    for byte in base64.b64decode(data):
        groups.append(byte & 127)
        if byte < 128:
            numbers.append(sum(group << 7 * place for place, group in enumerate(groups)))
            groups = []
    require(not groups, "a number is cut short")
    numbers = iter(numbers)
    for length in numbers:
        lists.append(list(islice(numbers, length)))
        require(len(lists[-1]) == length, "a chain is cut short")
    return lists


def assignments(variables):
    for values in tuples((1, -1), repeat=len(variables)):
        yield dict(zip(variables, values, strict=True))


def evaluate(polynomial, values):
    return sum(c * math.prod(values[v] for v in term) for term, c in polynomial.items())


def subsets(items, size):
    return map(frozenset, combinations(items, size))


def monomial(variables):
    return reduce(frozenset.symmetric_difference, ({variable} for variable in variables), ONE)


def combination(*scaled):
    """Σ factor · polynomial, where a polynomial maps sets of variables to non-zero coefficients."""
    total = Counter()
    for factor, polynomial in scaled:
        for term, coefficient in polynomial.items():
            total[term] += factor * coefficient
    return {term: coefficient for term, coefficient in total.items() if coefficient}


def product(*polynomials):
    def times(left, right):
        return combination(*((a, {s ^ t: b for t, b in right.items()}) for s, a in left.items()))

    return reduce(times, polynomials, {ONE: 1})


def is_positive_semidefinite(matrix):
    """Symmetric elimination in integers, with Bareiss's exact divisions."""
    scale = math.lcm(*(entry.denominator for row in matrix for entry in row))
    rows, previous = [[int(entry * scale) for entry in row[i:]] for i, row in enumerate(matrix)], 1
    while rows:
        (pivot, *top), *rows = rows
        if pivot < 0 or (pivot == 0 and any(top)):
            return False
        if pivot > 0:
            rows = [
                [(pivot * a - top[i] * b) // previous for a, b in zip(row, top[i:], strict=True)]
                for i, row in enumerate(rows)
            ]
            previous = pivot
    return True
