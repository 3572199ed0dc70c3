"""The reference checker's rules about the polynomial. A function `rule_X` is the rule X."""

import math
from fractions import Fraction
from itertools import pairwise

from reference_algebra import (
    ONE,
    assignments,
    combination,
    evaluate,
    floats,
    is_positive_semidefinite,
    product,
    real,
    require,
    subsets,
)
from reference_spectral import Lifted

# Exact elimination takes seconds here, and its time grows as the fifth power.
MOST_ROWS = 70


def rule_substitute(state):
    terms = [(c, product(*(state.spin((v, 1)) for v in term))) for term, c in state.polynomial.items()]
    state.polynomial = combination(*terms)
    for index, constraint in enumerate(state.constraints):
        if not state.can_be(True, constraint):
            state.add((-state.weights[index], {ONE: 1}))
        elif state.can_be(False, constraint):
            continue
        state.weights[index] = 0


def rule_eliminate(state, variables):
    require(len(set(variables)) == len(variables), "a variable is repeated")
    for variable in variables:
        (own,) = state.term([variable])
        q = {term - own: c for term, c in state.polynomial.items() if variable in term}
        dominant = [term for term, c in q.items() if 2 * abs(c) >= sum(map(abs, q.values()))]
        if dominant:
            size = product({dominant[0]: 1 if q[dominant[0]] > 0 else -1}, q)
        else:
            others = sorted(ONE.union(*q))
            require(len(others) <= 20, "there are too many neighbours")
            values = [(x, abs(evaluate(q, x))) for x in assignments(others)]
            size = {
                term: Fraction(sum(value * math.prod(x[v] for v in term) for x, value in values), len(values))
                for degree in range(len(others) + 1)
                for term in subsets(others, degree)
            }
        state.add((-1, product({own: 1}, q)), (1, size))


def rule_penalty(state, data):
    numbers = floats(data)
    require(len(numbers) == len(state.weights), "there is not one number per constraint")
    for index, number in enumerate(numbers):
        hard = state.constraint(index).weight is None
        state.weights[index] = number if hard else min(number, state.weights[index])


def rule_slack(state, multiples):
    for multiple in multiples:
        index, a, b = multiple["constraint"], real(multiple["linear"]), real(multiple["quadratic"])
        inequality, equation = state.comparison(index)
        hard, slack = state.constraints[index].weight is None, state.slack(inequality)
        require((equation and hard) or min(a, b) >= 0, "a multiplier is negative")
        require(b == 0 or abs(b) >= 1e-200, "a multiplier is too small")
        if not hard:
            state.weights[index] -= a * inequality.deficit()
        state.add((a, slack), (b, product(slack, slack)))


def rule_product(state, products):
    for index, weight, numbers in products:
        inequality, equation = state.comparison(index, hard=True)
        require(equation or real(weight) >= 0, "the weight is negative")
        state.add((real(weight), state.slack(inequality, state.literals(numbers))))


def rule_majorant(state, data):
    constraints = [state.constraint(index) for index in data["constraints"]]
    require(constraints and data["denominator"] > 0, "no constraints, or no denominator")
    kinds = [(c.kind, c.parameter, len(c.literals)) for c in constraints]
    require(all(kind == kinds[0] for kind in kinds), "the constraints differ")
    places = range(len(constraints[0].literals))
    ((style, numerators),) = data["numerators"].items()
    if style == "by_degree":
        require(constraints[0].kind not in ("t", "sum"), "the predicate does not only count")
        require(len(numerators) <= min(len(places), 12) + 1, "the degree is too high")
        p = {term: c for t, c in enumerate(numerators) for term in subsets(places, t)}
    else:
        require(len(numerators) == 2 ** len(places), "there is not one number per subset")
        p = {frozenset(i for i in places if s >> i & 1): c for s, c in enumerate(numerators)}
    p = combination((Fraction(1, data["denominator"]), p))
    for z in assignments(places):
        violated = not constraints[0].holds_on([z[place] == 1 for place in places])
        require(evaluate(p, z) <= violated, "the polynomial is above the violation")
    for index, constraint in zip(data["constraints"], constraints, strict=True):
        weight, state.weights[index] = state.weights[index], 0
        require(weight >= 0, "the weight is negative")
        spins = [state.spin(literal) for literal in constraint.literals]
        state.add(*((-weight * c, product(*(spins[i] for i in term))) for term, c in p.items()))


def rule_expand(state, most):
    expansions = []
    for index, constraint in enumerate(state.constraints):
        if constraint.kind == "x" or len(state.free(constraint)) <= min(most, 12):
            expansions.append((-state.weights[index], state.violation(constraint)))
            state.weights[index] = 0
    state.add(*expansions)


def rule_square(state, squares):
    additions = []
    for weight, terms in squares:
        require(real(weight) >= 0, "the weight is negative")
        require(all(c in range(-(2**15), 2**15) for c, _ in terms), "not a 16-bit integer")
        p = combination(*((c, state.term(variables)) for c, variables in terms))
        odd = sum(c for c, _ in terms) % 2
        additions += [(real(weight), product(p, p)), (-real(weight) * odd, {ONE: 1})]
    state.add(*additions)


def signs(state, weight, numbers):
    """The literals of a cut as ±1, where 0 is the constant."""
    require(real(weight) >= 0, "the weight is negative")
    return [
        state.term([]) if n == 0 else combination((n // abs(n), state.term([abs(n) - 1]))) for n in numbers
    ]


def rule_odd_sum(state, cuts):
    additions = []
    for weight, numbers in cuts:
        require(len(numbers) % 2 == 1, "the number of literals is even")
        total = combination(*((1, sign) for sign in signs(state, weight, numbers)))
        additions += [(real(weight), product(total, total)), (-real(weight), {ONE: 1})]
    state.add(*additions)


def rule_odd_cycle(state, cuts):
    additions = []
    for weight, numbers in cuts:
        require(numbers, "there are no literals")
        path, weight = signs(state, weight, numbers), real(weight)
        additions += [(weight * (len(path) - 2), {ONE: 1}), (weight, product(path[0], path[-1]))]
        additions += [(-weight, product(*step)) for step in pairwise(path)]
    state.add(*additions)


def rule_gram(state, data):
    basis = [state.term(variables) for variables in data["basis"]]
    require(1 <= data["columns"] <= len(basis), "the number of columns is out of range")
    places = [(i, j) for i in range(len(basis)) for j in range(min(i + 1, data["columns"]))]
    factor = floats(data["factor"])
    require(len(factor) == len(places), "the factor has the wrong length")
    columns = [[] for _ in range(data["columns"])]
    for (row, column), entry in zip(places, factor, strict=True):
        columns[column].append((entry, basis[row]))
    state.add(*((1, product(*[combination(*column)] * 2)) for column in columns))


def rule_enumerate(state, sets):
    for variables, (terms, indices) in zip(sets, state.insides(sets), strict=True):
        require(len(variables) <= 30, "a set is too large")
        inside = [(state.weights[index], state.constraints[index]) for index in indices]
        values = [
            evaluate(terms, x) - sum(weight * c.violated(x) for weight, c in inside)
            for x in (point | state.fixed for point in assignments(variables))
            if not any(c.violated(x) for _, c in inside if c.weight is None)
        ]
        state.infeasible |= not values
        state.add((-1, terms), (max(values, default=0), {ONE: 1}))
        for index in indices:
            state.weights[index] = 0


def lift(state, layout):
    """The terms that a layout takes, and its matrix."""
    unit = real(layout["unit"])
    terms = {t: c for t, c in state.polynomial.items() if t and len(t) in layout["degrees"]}
    require(terms and unit > 0 and all(len(term) <= 12 for term in terms), "bad unit or degree")
    return terms, Lifted(combination((1 / unit, terms)), layout["form"])


def rule_spectral(state, data):
    terms, lifted = lift(state, data["layout"])
    assert len(lifted.rows) <= MOST_ROWS, "the matrix is too large for this checker"
    weights, top = floats(data["weights"]), real(data["lambda"])
    require(len(weights) == len(lifted.rows), "there is not one weight per row")
    require(weights and min(top, *weights) > 0, "the matrix is empty, or a number is not positive")
    require("pairs" not in data["layout"]["form"] or "chebyshev" in data["test"], "pairs have no factor")
    slack = [[-entry for entry in row] for row in lifted.matrix()]
    for row, weight in enumerate(weights):
        slack[row][row] += top * weight
    require(is_positive_semidefinite(slack), "the matrix is not positive semidefinite")
    ceiling = real(data["layout"]["unit"]) * (lifted.constant + top * sum(weights))
    state.add((-1, terms), (ceiling, {ONE: 1}))
