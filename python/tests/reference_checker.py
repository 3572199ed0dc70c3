"""A second checker, in exact fractions, that follows docs/proof-format.md and nothing else.

It shares no code with squarecert and is meant for small proofs only. Every matrix is decided by
exact elimination, whichever test the proof suggests. This file reads the document and its blocks.
"""

import json
from dataclasses import replace
from fractions import Fraction

import reference_logic
import reference_polynomial
from reference_algebra import ONE, require
from reference_problem import Constraint, Problem
from reference_state import State

RULES = {
    name.removeprefix("rule_"): rule
    for module in (reference_logic, reference_polynomial)
    for name, rule in vars(module).items()
    if name.startswith("rule_")
}


class Split:
    """Like each block: `cases` are the starting states, and `join` takes the states that they end in."""

    def __init__(self, state, data):
        ((kind, data),) = data.items()
        self.state, self.cases = state, [state.copy(), state.copy()]
        if kind == "variable":
            require(data in state.variables and data not in state.fixed, "the variable is not free")
            self.cases[0].fixed[data], self.cases[1].fixed[data], on_literal = 1, -1, True
        else:
            inequality = state.inequality(data)
            self.cases[0].append(inequality.constraint())
            self.cases[1].append(inequality.negation().constraint())
            on_literal = inequality.least == 1 and [(c, len(f)) for c, f in inequality.terms] == [(1, 1)]
        even = all(c.kind == "n" or (c.kind == "x" and len(c.literals) % 2 == 0) for c in state.constraints)
        self.fewest = 1 if on_literal and even and not state.fixed else 2

    def join(self, ends):
        state, costs = self.state, [cost for cost in map(State.conclude, ends) if cost is not None]
        state.infeasible |= not costs
        if costs:
            state.polynomial, state.weights = {ONE: -min(costs)}, [0] * len(state.weights)
            state.has_objective = True


class Parts:
    def __init__(self, state, data):
        sets, self.state, self.factor = data["sets"], state, 2 ** data["bits"]
        require(sets and data["bits"] <= 24 and all(s == sorted(s) for s in sets), "bad sets or bits")
        self.cases = [self.part(s, *inside) for s, inside in zip(sets, state.insides(sets), strict=True)]
        self.fewest = len(sets)

    def part(self, variables, terms, indices):
        state, constraints = self.state, []
        for _, term, c in sorted((len(term), sorted(term), c) for term, c in terms.items()):
            # An xor holds at the all-true point, where the term is c, if its length is odd.
            first = 1 if (c > 0) == (len(term) % 2 == 1) else -1
            literals = [(term[0], first), *((v, 1) for v in term[1:])]
            constraints.append(Constraint("x", None, literals, self.scaled(2 * abs(c))))
        state.add((-1, terms), (sum(map(abs, terms.values())), {ONE: 1}))
        for index in indices:
            constraint, weight = state.constraints[index], state.weights[index]
            state.weights[index] = 0
            if (constraint.weight is None or weight) and state.can_be(False, constraint):
                weight = None if constraint.weight is None else self.scaled(weight)
                constraints.append(replace(self.restriction(constraint), weight=weight))
        renamed = [replace(c, literals=[(variables.index(v), s) for v, s in c.literals]) for c in constraints]
        return State(Problem(declared=len(variables), constraints=renamed))

    def scaled(self, weight):
        require(weight * self.factor % 1 == 0, "a weight is not an integer")
        return int(weight * self.factor)

    def restriction(self, constraint):
        if all(v not in self.state.fixed for v, _ in constraint.literals):
            return constraint
        if not self.state.can_be(True, constraint):
            return Constraint("or", None, [], None)
        return constraint.restricted(self.state.fixed)

    def join(self, ends):
        for cost in map(State.conclude, ends):
            self.state.infeasible |= cost is None
            self.state.add((Fraction(-(cost or 0), self.factor), {ONE: 1}))


class Lemma:
    def __init__(self, state):
        self.state, self.cases, self.fewest = state, [state.copy()], 1

    def join(self, ends):
        state, (end,) = self.state, ends
        end.conclude()
        state.fixed = {v: value for v, value in end.fixed.items() if v in state.variables}
        state.cutoff, state.infeasible = end.cutoff, end.infeasible


BLOCKS = {"split": Split, "parts": Parts, "lemma": Lemma}


class Replay:
    """Takes the steps one by one. `state` is that of the innermost open case."""

    def __init__(self, problem):
        self.state, self.open = State(problem), []

    def apply(self, step):
        ((name, *data),) = [(step,)] if isinstance(step, str) else step.items()
        if name in BLOCKS:
            block = BLOCKS[name](self.state, *data)
            self.open.append((block, []))
            self.state = block.cases[0]
        elif name in ("next", "end"):
            self.end_case(last=name == "end")
        else:
            require(name in RULES, f"there is no rule {name}")
            RULES[name](self.state, *data)

    def end_case(self, last):
        require(self.open, "no block is open")
        block, ends = self.open[-1]
        ends.append(self.state)
        if last:
            require(len(ends) >= block.fewest, "a case is missing")
            block.join(ends)
            self.state = self.open.pop()[0].state
        else:
            require(len(ends) < len(block.cases), "there is no further case")
            self.state = block.cases[len(ends)]


def flattened(steps):
    """The steps of version 1 as those of version 2."""
    for step in steps:
        if isinstance(step, str) or "split" not in step:
            yield step
            continue
        cases = step["split"]["cases"]
        require(cases, "a split has no case")
        yield {"split": {"sum": {"terms": [[1, [step["split"]["variable"] + 1]]], "least": 1}}}
        for place, case in enumerate(cases, 1):
            yield from flattened(case)
            yield "end" if place == len(cases) else "next"


def last_state(problem, steps):
    replay = Replay(problem)
    for step in steps:
        replay.apply(step)
    require(not replay.open, "a block does not end")
    return replay.state


def check(problem, text):
    """The bound that a proof in JSON gives, or None for infeasibility. May raise `Rejected`."""
    proof = json.loads(text, parse_float=Fraction)
    require(proof["format"] == "squarecert-proof" and proof["version"] in (1, 2), "it is another format")
    steps = flattened(proof["steps"]) if proof["version"] == 1 else proof["steps"]
    least, claim = last_state(problem, steps).conclude(), proof["bound"]
    if least is None:
        return None
    cost = problem.offset + least
    require(claim is not None and cost >= problem.sign * claim, "the steps prove less than is claimed")
    return problem.sign * cost
