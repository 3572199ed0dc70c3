"""The reference checker's rules about constraints. A function `rule_X` is the rule X."""

import math
from collections import Counter
from fractions import Fraction

from reference_algebra import ONE, assignments, chains, combination, product, require
from reference_problem import Constraint, Inequality, literal


def rule_feasibility(state):
    state.has_objective, state.polynomial, state.weights = False, {}, [0] * len(state.weights)


def rule_cutoff(state, cutoff):
    state.cutoff = cutoff if state.cutoff is None else min(cutoff, state.cutoff)


def rule_harden(state, variables):
    require(state.cutoff is not None and state.has_objective, "there is no cutoff, or no objective")
    for variable in variables:
        a = state.polynomial.get(frozenset({variable}))
        require(a and variable not in state.fixed, "it is fixed, or has no linear term")
        otherwise = state.up_to_grid(2 * abs(a) - state.ceiling())
        require(otherwise >= state.up_to_grid(state.cutoff), "the other value may beat the cutoff")
        state.fixed[variable] = 1 if a > 0 else -1


def rule_fix(state, forced):
    for index, variable, value in forced:
        require(variable in state.variables and variable not in state.fixed, "it is not free")
        state.fixed[variable] = -1 if value else 1
        require(not state.can_be(True, state.constraint(index, hard=True)), "it is not forced")
        state.fixed[variable] *= -1


def rule_infeasible(state, index):
    require(not state.can_be(True, state.constraint(index, hard=True)), "the constraint can hold")
    state.infeasible = True


def rule_define(state, definitions):
    for definition in definitions:
        ((kind, data),) = definition.items()
        new = len(state.variables)
        if kind == "sum":
            inequality = state.inequality(data)
        else:
            holds, equation = state.comparison(data)
            require(not equation, "the constraint is an equation")
            inequality = holds.negation()
            state.add((-state.weights[data], state.truth((new, 1))))
            state.weights[data] = 0
        state.variables = range(new + 1)
        for side, sign in ((inequality, -1), (inequality.negation(), 1)):
            state.append(Inequality([*side.terms, (side.deficit(), [(new, sign)])], side.least).constraint())


def rule_derive(state, derivations):
    for derivation in derivations:
        divisor, slacks = derivation["divisor"], []
        for index, multiple in derivation["constraints"]:
            inequality, equation = state.comparison(index, hard=True)
            require(all(len(factors) == 1 for _, factors in inequality.terms), "it is not linear")
            require(equation or multiple >= 0, "a multiple is negative")
            slacks.append((multiple, state.slack(inequality)))
        for number, multiple in derivation.get("literals", []):
            require(multiple >= 0, "a multiple is negative")
            slacks.append((multiple, state.truth(*state.literals([number]))))
        require(divisor > 0, "the divisor is not positive")
        # c·x is 2|c| times a literal, less |c|.
        total = combination(*slacks)
        linear = sorted((v, c) for term, c in total.items() for v in term)
        least = sum(abs(c) for _, c in linear) - total.get(ONE, 0)
        literals = [(v, 1 if c > 0 else -1) for v, c in linear]
        if least <= 0:
            state.append(Inequality([], 0).constraint())
        elif least <= divisor:
            state.append(Constraint("or", None, literals, None))
        else:
            sizes = [math.ceil(Fraction(min(2 * abs(c), least), divisor)) for _, c in linear]
            terms = [(size, [each]) for size, each in zip(sizes, literals, strict=True)]
            state.append(Inequality(terms, math.ceil(Fraction(least, divisor))).constraint())


def rule_xor(state, xors):
    for xor in xors:
        literals, weight = state.literals(xor["literals"]), xor["weight"]
        listed = [state.constraint(index) for index in xor["constraints"]]
        require(len(dict(literals)) == len(literals) <= 12 and weight >= 0, "bad literals or weight")
        result = Constraint("x", None, literals, None)
        for point in filter(result.violated, assignments(dict(literals))):
            require(any(not state.can_be(True, each, point) for each in listed), "the xor is not implied")
        soft = Counter(j for j in xor["constraints"] if state.constraints[j].weight is not None)
        for index, times in soft.items():
            state.weights[index] -= times * weight
        if soft:
            state.append(Constraint("x", None, literals, 0), weight)
        else:
            state.append(result)


def rule_parity(state, contradictions):
    for contradiction in contradictions:
        weight, signs, all_hard = contradiction["weight"], [], True
        require(isinstance(weight, int) and weight >= 0, "the weight is not a natural number")
        for index in contradiction["constraints"]:
            constraint = state.constraint(index)
            sign = combination((1, {ONE: 1}), (-2, state.violation(constraint)))
            require(len(sign) == 1, "the constraint is not a parity")
            if constraint.weight is not None:
                all_hard = False
                sign = combination((-1 if state.weights[index] < 0 else 1, sign))
                state.spend(index, weight)
            signs.append(sign)
        require(product(*signs) == {ONE: -1}, "the constraints are no contradiction")
        state.add((-weight, {ONE: 1}))
        state.infeasible |= all_hard


def rule_resolution(state, cores):
    for core in cores:
        shares, least = dict(core["shares"]), core["least"]
        require(least > 0 and len(shares) == len(core["shares"]), "no claim, or a repeated share")
        require(
            all(s >= 0 and state.constraint(j).weight is not None for j, s in shares.items()), "bad share"
        )
        clauses = resolvents(state, core, shares, least)
        require(clauses and not clauses[-1], "the last clause is not empty")
        for index, share in shares.items():
            state.spend(index, share)
        state.add((-least, {ONE: 1}))
        state.infeasible |= not shares


def rule_learn(state, data):
    clauses = resolvents(state, data, {}, 1)
    for place in data["keep"]:
        require(place in range(len(clauses)), "there is no such clause")
        state.append(Constraint("or", None, sorted(state.literals(clauses[place])), None))


def resolvents(state, core, shares, least):
    clauses = [axiom(state, source, numbers, shares, least) for source, numbers in core["axioms"]]
    for chain in chains(core["chains"]):
        require(chain and all(0 <= place < len(clauses) for place in chain), "a chain is malformed")
        resolvent = set()
        for place in chain:
            pivots = {number for number in clauses[place] if -number in resolvent}
            require(len(pivots) <= 1, "there are several pivots")
            resolvent = (resolvent - {-number for number in pivots}) | (clauses[place] - pivots)
        clauses.append(resolvent)
    return clauses


def axiom(state, source, numbers, shares, least):
    first_paid = len(state.variables) + 1
    require(all(0 < abs(number) < first_paid + len(state.weights) for number in numbers), "out of range")
    require(len({abs(number) for number in numbers}) == len(numbers), "a variable is repeated")
    if source is None:
        paid = sum(shares.get(-number - first_paid, 0) for number in numbers if number < 0)
        true = any(state.fixed.get(v) == sign for v, sign in map(literal, numbers))
        require(paid >= least or true, "the shares do not reach the claim")
        return set(numbers)
    constraint = state.constraint(source)
    hard = constraint.weight is None
    unpaid = shares.get(source, 0) >= least or first_paid + source in numbers
    require(hard or unpaid, "it may be paid for")
    falsified = dict(literal(-number) for number in numbers)
    verdict = hard or state.weights[source] >= 0
    require(not state.can_be(verdict, constraint, falsified), "it is not implied")
    return set(numbers)
