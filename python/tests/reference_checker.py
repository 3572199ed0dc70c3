"""A second checker, in exact fractions, that follows docs/proof-format.md and nothing else.

It shares no code with squarecert and is meant for small proofs only. Every matrix is decided by
exact elimination, whichever test the proof suggests.
"""

import itertools
import json
import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

from reference_algebra import (
    ONE,
    Rejected,
    combination,
    floats,
    is_positive_semidefinite,
    monomial,
    product,
    real,
    require,
    subsets,
)
from reference_problem import Constraint
from reference_spectral import Lifted

# Exact elimination takes seconds here, and its time grows as the fifth power.
MOST_ROWS = 70


def assignments(variables):
    for values in itertools.product((1, -1), repeat=len(variables)):
        yield dict(zip(variables, values, strict=True))


def evaluate(polynomial, values):
    return sum(c * math.prod(values[v] for v in term) for term, c in polynomial.items())


class State:
    """`f ≤ polynomial − Σ weight · violated` on feasible points. A method `rule_X` is the rule X."""

    def __init__(self, problem):
        self.problem, self.variables = problem, range(problem.variables)
        self.polynomial, self.fixed = {}, {}
        self.weights = [constraint.weight or 0 for constraint in problem.constraints]
        self.steps, self.has_objective, self.infeasible = 0, True, False

    def apply(self, step):
        ((name, *data),) = [(step,)] if isinstance(step, str) else step.items()
        require(hasattr(self, f"rule_{name}"), f"there is no rule {name}")
        getattr(self, f"rule_{name}")(*data)
        self.steps += 1

    def add(self, *scaled):
        self.polynomial = combination((1, self.polynomial), *scaled)

    def constraint(self, index, hard=False):
        require(index in range(len(self.weights)), "there is no such constraint")
        require(not hard or self.problem.constraints[index].weight is None, "it is not hard")
        return self.problem.constraints[index]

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

    def rule_feasibility(self):
        require(self.steps == 0, "feasibility is not the first step")
        self.has_objective, self.weights = False, [0] * len(self.weights)

    def rule_split(self, data):
        variable, cases, problem = data["variable"], data["cases"], self.problem
        require(self.steps == 0 and variable in self.variables, "it is not first, or has no variable")
        kinds = [(c.kind, len(c.literals) % 2) for c in problem.constraints]
        mirrored = all(kind in (("x", 0), ("n", 0), ("n", 1)) for kind in kinds)
        require(len(cases) == 2 or (mirrored and len(cases) == 1), "a case is missing")
        bounds = []
        for sign, steps in zip((1, -1), cases, strict=False):
            assumed = Constraint("or", None, [(variable, sign)], None)
            bounds.append(replay(replace(problem, constraints=[*problem.constraints, assumed]), steps))
        costs = [problem.sign * bound - problem.offset for bound in bounds if bound is not None]
        self.infeasible = not costs
        self.polynomial, self.weights = {ONE: -min(costs, default=0)}, [0] * len(self.weights)

    def rule_fix(self, forced):
        for index, variable, value in forced:
            require(variable in self.variables and variable not in self.fixed, "it is not free")
            self.fixed[variable] = -1 if value else 1
            require(not self.can_be(True, self.constraint(index, hard=True)), "it is not forced")
            self.fixed[variable] *= -1

    def rule_infeasible(self, index):
        require(not self.can_be(True, self.constraint(index, hard=True)), "the constraint can hold")
        self.infeasible = True

    def rule_penalty(self, data):
        numbers = floats(data)
        require(len(numbers) == len(self.weights), "there is not one number per constraint")
        for index, number in enumerate(numbers):
            hard = self.constraint(index).weight is None
            self.weights[index] = number if hard else min(number, self.weights[index])

    def rule_slack(self, multiples):
        for multiple in multiples:
            constraint = self.constraint(multiple["constraint"])
            require(constraint.kind in ("or", "d", "sum"), "the constraint has no slack")
            if constraint.kind == "sum":
                terms, equation, right = constraint.parameter
            else:
                equation, right = False, 1 if constraint.kind == "or" else constraint.parameter
                terms = [(-1 if right < 0 else 1, [i]) for i in range(len(constraint.literals))]
            truths = [self.truth(literal) for literal in constraint.literals]
            left = [(c, product(*(truths[place] for place in places))) for c, places in terms]
            slack = combination(*left, (-right, {ONE: 1}))
            a, b = real(multiple["linear"]), real(multiple["quadratic"])
            hard = constraint.weight is None
            require((equation and hard) or min(a, b) >= 0, "a multiplier is negative")
            if not hard:
                self.weights[multiple["constraint"]] -= a * max(right - sum(min(c, 0) for c, _ in terms), 0)
            self.add((a, slack), (b, product(slack, slack)))

    def rule_parity(self, contradictions):
        for contradiction in contradictions:
            weight, signs, all_hard = contradiction["weight"], [], True
            require(isinstance(weight, int) and weight >= 0, "the weight is not a natural number")
            for index in contradiction["constraints"]:
                constraint = self.constraint(index)
                sign = combination((1, {ONE: 1}), (-2, self.violation(constraint)))
                require(len(sign) == 1, "the constraint is not a parity")
                if constraint.weight is not None:
                    all_hard = False
                    sign = combination((-1 if self.weights[index] < 0 else 1, sign))
                    self.spend(index, weight)
                signs.append(sign)
            require(product(*signs) == {ONE: -1}, "the constraints are no contradiction")
            self.add((-weight, {ONE: 1}))
            self.infeasible |= all_hard

    def rule_resolution(self, cores):
        for core in cores:
            shares, least = dict(core["shares"]), core["least"]
            require(least > 0 and len(shares) == len(core["shares"]), "no claim, or a repeated share")
            require(all(self.constraint(j).weight is not None for j in shares), "a share is hard")
            clauses = [self.axiom(source, numbers, shares, least) for source, numbers in core["axioms"]]
            for chain in core["chains"]:
                require(chain and all(0 <= place < len(clauses) for place in chain), "a chain is malformed")
                resolvent = set()
                for place in chain:
                    pivots = {number for number in clauses[place] if -number in resolvent}
                    require(len(pivots) <= 1, "there are several pivots")
                    resolvent = (resolvent - {-number for number in pivots}) | (clauses[place] - pivots)
                clauses.append(resolvent)
            require(clauses and not clauses[-1], "the last clause is not empty")
            for index, share in shares.items():
                self.spend(index, share)
            self.add((-least, {ONE: 1}))
            self.infeasible |= not shares

    def axiom(self, source, numbers, shares, least):
        first_paid = len(self.variables) + 1
        require(all(0 < abs(number) < first_paid + len(self.weights) for number in numbers), "out of range")
        require(len({abs(number) for number in numbers}) == len(numbers), "a variable is repeated")
        if source is None:
            paid = sum(shares.get(-number - first_paid, 0) for number in numbers if number < 0)
            require(paid >= least, "the shares do not reach the claim")
            return set(numbers)
        constraint = self.constraint(source)
        hard = constraint.weight is None
        unpaid = shares.get(source, 0) >= least or first_paid + source in numbers
        require(hard or unpaid, "it may be paid for")
        falsified = {abs(number) - 1: -1 if number > 0 else 1 for number in numbers}
        verdict = hard or self.weights[source] >= 0
        require(not self.can_be(verdict, constraint, falsified), "it is not implied")
        return set(numbers)

    def rule_majorant(self, data):
        constraints = [self.constraint(index) for index in data["constraints"]]
        require(constraints and data["denominator"] > 0, "no constraints, or no denominator")
        kinds = [(c.kind, c.parameter, len(c.literals)) for c in constraints]
        require(all(kind == kinds[0] for kind in kinds), "the constraints differ")
        places = range(len(constraints[0].literals))
        ((style, numerators),) = data["numerators"].items()
        if style == "by_degree":
            require(constraints[0].kind not in ("t", "sum"), "the predicate does not only count")
            p = {term: c for t, c in enumerate(numerators) for term in subsets(places, t)}
        else:
            require(len(numerators) == 2 ** len(places), "there is not one number per subset")
            p = {frozenset(i for i in places if s >> i & 1): c for s, c in enumerate(numerators)}
        p = combination((Fraction(1, data["denominator"]), p))
        for z in assignments(places):
            violated = not constraints[0].holds_on([z[place] == 1 for place in places])
            require(evaluate(p, z) <= violated, "the polynomial is above the violation")
        for index, constraint in zip(data["constraints"], constraints, strict=True):
            weight, self.weights[index] = self.weights[index], 0
            require(weight >= 0, "the weight is negative")
            spins = [self.spin(literal) for literal in constraint.literals]
            self.add(*((-weight * c, product(*(spins[i] for i in term))) for term, c in p.items()))

    def rule_expand(self, most):
        expansions = []
        for index, constraint in enumerate(self.problem.constraints):
            if constraint.kind == "x" or len(self.free(constraint)) <= min(most, 12):
                expansions.append((-self.weights[index], self.violation(constraint)))
                self.weights[index] = 0
        self.add(*expansions)

    def rule_square(self, squares):
        additions = []
        for weight, terms in squares:
            require(real(weight) >= 0, "the weight is negative")
            require(all(c in range(-(2**15), 2**15) for c, _ in terms), "not a 16-bit integer")
            p = combination(*((c, self.term(variables)) for c, variables in terms))
            odd = sum(c for c, _ in terms) % 2
            additions += [(real(weight), product(p, p)), (-real(weight) * odd, {ONE: 1})]
        self.add(*additions)

    def rule_gram(self, data):
        basis = [self.term(variables) for variables in data["basis"]]
        require(1 <= data["columns"] <= len(basis), "the number of columns is out of range")
        places = [(i, j) for i in range(len(basis)) for j in range(min(i + 1, data["columns"]))]
        factor = floats(data["factor"])
        require(len(factor) == len(places), "the factor has the wrong length")
        columns = [[] for _ in range(data["columns"])]
        for (row, column), entry in zip(places, factor, strict=True):
            columns[column].append((entry, basis[row]))
        self.add(*((1, product(*[combination(*column)] * 2)) for column in columns))

    def rule_enumerate(self, sets):
        listed = [variable for variables in sets for variable in variables]
        require(len(listed) == len(set(listed) - self.fixed.keys()), "repeated or fixed variables")
        for variables in sets:
            require(len(variables) <= 30, "a set is too large")
            (members,) = self.term(variables)
            terms = {term: c for term, c in self.polynomial.items() if term and term <= members}
            inside = [
                (index, constraint)
                for index, constraint in enumerate(self.problem.constraints)
                if ONE < set(self.free(constraint)) <= members
            ]
            values = [
                evaluate(terms, x) - sum(self.weights[j] * c.violated(x) for j, c in inside)
                for x in (point | self.fixed for point in assignments(variables))
                if not any(c.violated(x) for _, c in inside if c.weight is None)
            ]
            self.infeasible |= not values
            self.add((-1, terms), (max(values, default=0), {ONE: 1}))
            for index, _ in inside:
                self.weights[index] = 0

    def lift(self, layout):
        """The terms that a layout takes, and its matrix."""
        unit = real(layout["unit"])
        terms = {t: c for t, c in self.polynomial.items() if t and len(t) in layout["degrees"]}
        require(unit > 0 and all(len(term) <= 12 for term in terms), "bad unit or degree")
        return terms, Lifted(combination((1 / unit, terms)), layout["form"])

    def rule_spectral(self, data):
        terms, lifted = self.lift(data["layout"])
        assert len(lifted.rows) <= MOST_ROWS, "the matrix is too large for this checker"
        weights, top = floats(data["weights"]), real(data["lambda"])
        require(len(weights) == len(lifted.rows), "there is not one weight per row")
        require(all(weight > 0 for weight in weights), "a weight is not positive")
        slack = [[-entry for entry in row] for row in lifted.matrix()]
        for row, weight in enumerate(weights):
            slack[row][row] += top * weight
        require(is_positive_semidefinite(slack), "the matrix is not positive semidefinite")
        ceiling = real(data["layout"]["unit"]) * (lifted.constant + top * sum(weights))
        self.add((-1, terms), (ceiling, {ONE: 1}))

    def conclude(self):
        ceiling = sum(abs(c) if term else c for term, c in self.polynomial.items())
        ceiling += sum(max(-weight, 0) for weight in self.weights)
        if self.infeasible or not self.has_objective:
            require(self.infeasible or ceiling < 0, "infeasibility is not shown")
            return None
        soft = [constraint for constraint in self.problem.constraints if constraint.weight]
        spacing, origin = math.gcd(*(constraint.weight for constraint in soft)) or 1, 0
        occurrences = Counter(v for c in soft if c.weight // spacing % 2 for v, _ in c.literals)
        if all(c.kind == "x" for c in soft) and not any(n % 2 for n in occurrences.values()):
            spacing *= 2
            origin = sum(c.weight * c.violated(dict.fromkeys(self.variables, 1)) for c in soft)
        least = origin + spacing * math.ceil(Fraction(-ceiling - origin, spacing))
        if least > sum(max(constraint.weight, 0) for constraint in soft):
            return None
        return self.problem.sign * (self.problem.offset + least)


def replay(problem, steps):
    state = State(problem)
    for step in steps:
        state.apply(step)
    return state.conclude()


def check(problem, text):
    """The bound that a proof in JSON gives, or None for infeasibility. May raise `Rejected`."""
    proof = json.loads(text, parse_float=Fraction)
    if (proof["format"], proof["version"]) != ("squarecert-proof", 1):
        raise Rejected("this is not a proof of version 1")
    bound, claim = replay(problem, proof["steps"]), proof["bound"]
    if bound is not None:
        reached = claim is not None and problem.sign * bound >= problem.sign * claim
        require(reached, "the steps prove less than is claimed")
    return bound
