"""The state of the reference checker, and its conclusion."""

import copy
import itertools
import math
from collections import Counter
from fractions import Fraction

from reference_algebra import ONE, assignments, combination, monomial, product, require
from reference_problem import Inequality, literal


class State:
    """`f ≤ polynomial − Σ weight · violated` on feasible points."""

    def __init__(self, problem):
        self.problem, self.variables = problem, range(problem.variables)
        self.constraints, self.polynomial, self.fixed = list(problem.constraints), {}, {}
        self.weights = [constraint.weight or 0 for constraint in problem.constraints]
        self.has_objective, self.infeasible, self.cutoff = True, False, None

    def copy(self):
        other = copy.copy(self)
        other.constraints, other.weights, other.fixed = [*self.constraints], [*self.weights], {**self.fixed}
        return other

    def append(self, constraint, weight=0):
        self.constraints.append(constraint)
        self.weights.append(weight)

    def add(self, *scaled):
        self.polynomial = combination((1, self.polynomial), *scaled)

    def constraint(self, index, hard=False):
        require(index in range(len(self.weights)), "there is no such constraint")
        require(not hard or self.constraints[index].weight is None, "it is not hard")
        return self.constraints[index]

    def term(self, variables):
        require(all(v in self.variables for v in variables), "there is no such variable")
        return {monomial(variables): 1}

    def free(self, constraint):
        return sorted({v for v, _ in constraint.literals} - self.fixed.keys())

    def spin(self, literal):
        """A literal as ±1."""
        variable, sign = literal
        if variable in self.fixed:
            return {ONE: sign * self.fixed[variable]}
        return {frozenset({variable}): sign}

    def truth(self, literal):
        """A literal as 0 or 1."""
        return combination((Fraction(1, 2), {ONE: 1}), (Fraction(1, 2), self.spin(literal)))

    def violation(self, constraint):
        if constraint.kind == "x":
            half = Fraction(1, 2)
            spins = product(*map(self.spin, constraint.literals))
            return combination((half, {ONE: 1}), (half * (-1) ** len(constraint.literals), spins))
        points = (p for p in assignments(self.free(constraint)) if constraint.violated(p | self.fixed))
        return combination(*((1, product(*map(self.truth, point.items()))) for point in points))

    def can_be(self, verdict, constraint, assumed=None):
        values = self.fixed | (assumed or {})
        options = [[values[v] == sign] if v in values else [False, True] for v, sign in constraint.literals]
        if constraint.kind != "sum":
            return verdict in map(constraint.holds_on, itertools.product(*options))
        terms, equation, right = constraint.parameter
        ranges = [
            [c * all(pick(options[place]) for place in places) for pick in (min, max)] for c, places in terms
        ]
        least, most = sum(map(min, ranges)), sum(map(max, ranges))
        if verdict:
            return most >= right and (not equation or least <= right)
        return least < right or (equation and most > right)

    def spend(self, index, weight):
        """Adds `weight` times the payment for a soft constraint."""
        if self.weights[index] < 0:
            self.add((weight, {ONE: 1}))
            weight = -weight
        self.weights[index] -= weight

    def literals(self, numbers):
        require(all(abs(number) - 1 in self.variables for number in numbers), "there is no such literal")
        return [literal(number) for number in numbers]

    def inequality(self, data):
        return Inequality([(c, self.literals(numbers)) for c, numbers in data["terms"]], data["least"])

    def comparison(self, index, hard=False):
        comparison = self.constraint(index, hard).comparison()
        require(comparison, "the constraint has no slack")
        return comparison

    def slack(self, inequality, factors=()):
        """Its left-hand side minus its right-hand side, times some literals."""
        products = [(c, [*own, *factors]) for c, own in [*inequality.terms, (-inequality.least, [])]]
        alive = [(c, fs) for c, fs in products if all(self.fixed.get(v) != -sign for v, sign in fs)]
        require(all(sum(v not in self.fixed for v, _ in fs) <= 12 for _, fs in alive), "a product is long")
        return combination(*((c, product(*map(self.truth, fs))) for c, fs in alive))

    def insides(self, sets):
        """For each set of free variables: the terms inside it, and the indices of the constraints."""
        listed = [variable for variables in sets for variable in variables]
        require(len(listed) == len(set(listed) - self.fixed.keys()), "repeated or fixed variables")
        return [
            (
                {term: c for term, c in self.polynomial.items() if ONE < term <= members},
                [j for j, each in enumerate(self.constraints) if ONE < set(self.free(each)) <= members],
            )
            for (members,) in map(self.term, sets)
        ]

    def ceiling(self):
        terms = sum(abs(c) if term else c for term, c in self.polynomial.items())
        return terms + sum(max(-weight, 0) for weight in self.weights)

    def up_to_grid(self, number):
        soft = [constraint for constraint in self.problem.constraints if constraint.weight]
        spacing, origin = math.gcd(*(constraint.weight for constraint in soft)) or 1, 0
        occurrences = Counter(v for c in soft if c.weight // spacing % 2 for v, _ in c.literals)
        if all(c.kind == "x" for c in soft) and not any(n % 2 for n in occurrences.values()):
            spacing *= 2
            origin = sum(c.weight * c.violated(dict.fromkeys(self.variables, 1)) for c in soft)
        return origin + spacing * math.ceil(Fraction(number - origin, spacing))

    def conclude(self):
        """The least `cost − offset`, or None for infeasibility."""
        bounds = [] if self.cutoff is None else [self.cutoff]
        if not self.infeasible and self.has_objective:
            bounds.append(-self.ceiling())
        else:
            require(self.infeasible or self.ceiling() < 0, "infeasibility is not shown")
        greatest = sum(max(constraint.weight or 0, 0) for constraint in self.problem.constraints)
        return min((least for least in map(self.up_to_grid, bounds) if least <= greatest), default=None)
