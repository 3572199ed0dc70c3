"""Random problems and proofs. Most steps are right, since the reference checker tries them first."""

import copy

import numpy as np
import reference_polynomial
from reference_algebra import Rejected
from reference_checker import Replay
from reference_logic import resolvents


def random_file(rng):
    """A suffix and a text: weighted predicates of every kind, an OPB file, or a graph."""
    n, hard = rng.randint(2, 5), rng.choice((0, 0.2, 0.6))
    weights = rng.choice(([1], [2, 4, 6], [-3, -1, 0, 1, 2, 5], [-700, 1, 1000, 1001]))

    def literals(count):
        return [rng.randint(1, n) * rng.choice((1, -1)) for _ in range(count)]

    def line():
        k = rng.choice((1, 2, 2, 3, 3, 4))
        table = "".join(rng.choice("011") for _ in range(2**k))
        kind = rng.choice(
            ("", "", "", "x", "n", f"d {rng.randint(1, k)}", f"d -{rng.randint(1, k)}", f"t {table}")
        )
        weight = "h" if rng.random() < hard else rng.choice(weights)
        return f"{weight} {kind} {' '.join(map(str, literals(k)))} 0\n"

    def terms(coefficients):
        products = [literals(rng.choice((1, 1, 1, 1, 2))) for _ in range(rng.randint(1, 4))]
        spelt = [" ".join(f"x{v}".replace("x-", "~x") for v in factors) for factors in products]
        return " ".join(f"{rng.choice(coefficients):+} {factors}" for factors in spelt)

    kind = rng.choice(("wcnf", "wcnf", "wcnf", "opb", "opb", "txt"))
    if kind == "wcnf":
        return kind, "".join(line() for _ in range(rng.randint(1, 8))) + f"1 {n} 0\n"
    if kind == "opb":
        rows = [
            f"{terms((-3, -2, -1, 1, 2, 3))} {rng.choice(('>=', '>=', '='))} {rng.randint(-2, 2)} ;\n"
            for _ in range(rng.randint(1, 3))
        ]
        return kind, f"min: {terms(weights)} +1 x{n} ;\n" + "".join(rows)
    edges = [(a, b) for a in range(1, n + 1) for b in range(1, a) if b == 1 or rng.random() < 0.7]
    return kind, f"{n} {len(edges)}\n" + "".join(f"{a} {b} {rng.choice(weights)}\n" for a, b in edges)


class Proposals:
    """A method `step_X` proposes a step of the rule X in a state. Its reals are exact in any arithmetic."""

    def __init__(self, state, rng):
        self.state, self.rng = state, rng

    def some(self, draw, least=1, most=3):
        return [draw() for _ in range(self.rng.randint(least, most))]

    def index(self, count):
        return self.rng.randrange(count) if count and self.rng.random() < 0.99 else count

    def variable(self):
        return self.index(len(self.state.variables))

    def constraint(self):
        return self.index(len(self.state.constraints))

    def literal(self):
        return (self.variable() + 1) * self.rng.choice((1, -1))

    def real(self):
        return self.rng.choice((0, 0.125, 0.25, 0.5, 0.5, 1, 1, 2, 3, -0.5))

    def inequality(self):
        if self.rng.random() < 0.3:
            return {"terms": [[1, [self.literal()]]], "least": 1}
        terms = self.some(lambda: [self.rng.randint(-3, 3), self.some(self.literal, 0, 2)], 0, 3)
        return {"terms": terms, "least": self.rng.randint(-2, 3)}

    def sets(self):
        homes = {v: self.rng.choice((0, 0, 0, 1, 2)) for v in self.state.variables}
        free = [v for v in homes if v not in self.state.fixed or self.rng.random() < 0.05]
        return [[v for v in free if homes[v] == home] for home in range(self.rng.randint(1, 2))]

    def clauses(self, shares):
        """Axioms that may well be implied, for random constraints and for the shares."""
        state, rng, axioms = self.state, self.rng, []
        paid = len(state.variables) + 1
        for _ in range(30):
            j = rng.randrange(len(state.constraints)) if state.constraints else None
            if j is None or rng.random() < 0.1:
                axioms.append([None, [-paid - j for j in shares if rng.random() < 0.8] or [self.literal()]])
                continue
            variables = {v for v, _ in state.constraints[j].literals if rng.random() < 0.8}
            clause = [(v + 1) * rng.choice((1, -1)) for v in variables]
            axioms.append([j, clause + [paid + j] * (rng.random() < 0.2)])
        return axioms

    def refutation(self, shares, least):
        def implied(axiom):
            core = {"axioms": [axiom], "chains": []}
            return accepts(lambda: resolvents(self.state, core, shares, least)) or self.rng.random() < 0.005

        axioms = list(filter(implied, self.clauses(shares)))
        clauses, chains = [frozenset(numbers) for _, numbers in axioms], []
        for _ in range(200 if clauses else 0):
            if not clauses[-1]:
                break
            a, b = (self.rng.randrange(len(clauses)) for _ in range(2))
            pivots = {number for number in clauses[a] if -number in clauses[b]}
            resolvent = (clauses[a] - pivots) | (clauses[b] - {-number for number in pivots})
            if not resolvent or (len(pivots) == 1 and resolvent not in clauses):
                clauses.append(resolvent)
                chains.append([a, b])
        return {"axioms": axioms, "chains": chains}

    def step_split(self):
        return self.rng.choice(({"variable": self.variable()}, {"sum": self.inequality()}))

    def step_parts(self):
        return {"sets": self.sets(), "bits": self.rng.choice((0, 1, 4, 8))}

    def step_cutoff(self):
        return int(-self.state.ceiling()) + self.rng.randint(-1, 6)

    def step_harden(self):
        return self.some(self.variable, 1, 2)

    def step_fix(self):
        return self.some(lambda: [self.constraint(), self.variable(), self.rng.random() < 0.5], 1, 2)

    def step_infeasible(self):
        return self.constraint()

    def step_eliminate(self):
        return self.some(self.variable)

    def step_define(self):
        return self.some(
            lambda: self.rng.choice(({"sum": self.inequality()}, {"violation": self.constraint()})), 1, 1
        )

    def step_derive(self):
        def derivation():
            return {
                "constraints": self.some(lambda: [self.constraint(), self.rng.randint(-1, 3)], 1, 2),
                "literals": self.some(lambda: [self.literal(), self.rng.choice((0, 1, 1, 2, 2, -1))], 0, 1),
                "divisor": self.rng.randint(0, 4),
            }

        return self.some(derivation, 1, 2)

    def step_learn(self):
        data = self.refutation({}, 1)
        return data | {"keep": self.some(lambda: self.index(len(data["axioms"]) + len(data["chains"])))}

    def step_xor(self):
        literals, weight = self.some(self.literal, 0, 2), self.rng.randint(0, 3)
        return [{"constraints": self.some(self.constraint), "literals": literals, "weight": weight}]

    def step_penalty(self):
        return [self.rng.choice((-1, 0, 0.5, 3, 3, 2000, 2000)) for _ in self.state.constraints]

    def step_slack(self):
        return self.some(
            lambda: {"constraint": self.constraint(), "linear": self.real(), "quadratic": self.real()}, 1, 2
        )

    def step_product(self):
        return self.some(lambda: [self.constraint(), self.real(), self.some(self.literal, 0, 2)], 1, 2)

    def step_parity(self):
        return [{"constraints": self.some(self.constraint), "weight": self.rng.randint(0, 3)}]

    def step_resolution(self):
        soft = [j for j, c in enumerate(self.state.constraints) if c.weight is not None]
        shares = {j: self.rng.randint(0, 3) for j in soft if self.rng.random() < 0.9}
        least = self.rng.choice((1, 1, 2, 3))
        return [{"shares": [*map(list, shares.items())], "least": least} | self.refutation(shares, least)]

    def step_majorant(self):
        listed = self.some(self.constraint, 1, 2)
        k = sum(len(c.literals) for c in self.state.constraints[listed[0] : listed[0] + 1])
        style, count = self.rng.choice(
            (("by_degree", self.rng.randint(1, k + 2)), ("by_subset", 2 ** min(k, 4)))
        )
        numerators = [self.rng.randint(-4, 1), *(self.rng.choice((-1, 0, 0, 1)) for _ in range(count - 1))]
        return {
            "constraints": listed,
            "numerators": {style: numerators},
            "denominator": self.rng.choice((1, 2, 4)),
        }

    def step_expand(self):
        return self.rng.randint(0, 4)

    def step_square(self):
        return [
            [self.real(), self.some(lambda: [self.rng.randint(-2, 2), self.some(self.variable, 0, 2)], 0, 3)]
        ]

    def step_odd_sum(self):
        return [[self.real(), self.some(lambda: self.rng.choice((0, *[self.literal()] * 5)), 0, 5)]]

    step_odd_cycle = step_odd_sum

    def step_gram(self):
        basis, columns = self.some(lambda: self.some(self.variable, 0, 2), 1, 4), self.rng.randint(1, 3)
        count = sum(min(row + 1, columns) for row in range(len(basis)))
        return {"basis": basis, "columns": columns, "factor": [self.real() for _ in range(count)]}

    def step_enumerate(self):
        return self.sets()

    def step_spectral(self):
        degrees = [degree for degree in (1, 2, 3, 4) if self.rng.random() < 0.7]
        occurring = {v for term in self.state.polynomial if len(term) in degrees for v in term}
        pivots = self.rng.choice(([], [self.rng.choice((0.25, 1, 2)) for _ in occurring]))
        kikuchi = {"kikuchi": {"level": self.rng.randint(1, 3), "pivots": pivots}}
        form = self.rng.choice(("bordered", kikuchi, kikuchi, {"pairs": {"pivots": pivots}}))
        layout = {"degrees": degrees, "unit": self.rng.choice((0.5, 1, 64)), "form": form}
        step = {"layout": layout, "weights": [1], "lambda": 1, "test": "dense_cholesky"}
        if not accepts(lambda: reference_polynomial.lift(self.state, layout)):
            return step
        matrix = np.array(reference_polynomial.lift(self.state, layout)[1].matrix(), dtype=float)
        if not matrix.any():
            return step
        weights = np.array([self.rng.choice((0.5, 1, 1.5)) for _ in matrix])
        lo, *_, hi = np.linalg.eigvalsh(matrix / np.sqrt(np.outer(weights, weights)))
        top = float(hi * self.rng.choice((1.01, 1.01, 1.01, 0.99)))
        filtered = {"chebyshev": {"lo": float(lo) - 0.01 * top, "hi": 0.995 * top}}
        test = self.rng.choice(("dense_cholesky", "sparse_cholesky", filtered))
        return step | {"weights": weights.tolist(), "lambda": top, "test": test}


PLAIN = ["feasibility", "substitute", "lemma", "next", "end"]
RULES = PLAIN + [name.removeprefix("step_") for name in vars(Proposals) if name.startswith("step_")]
FOLLOWERS = {
    "expand": ["cutoff", "spectral", "eliminate", "parts"],
    "cutoff": ["harden"],
    "feasibility": ["infeasible", "enumerate", "slack"],
    "define": ["fix", "derive"],
    "split": ["fix"],
}


def accepts(attempt):
    try:
        attempt()
    except Rejected:
        return False
    return True


def snapshot(replay):
    """A copy that shares the constraints, which never change."""
    blocks = [(copy.copy(block), [*ends]) for block, ends in replay.open]
    for block, _ in blocks:
        block.state, block.cases = block.state.copy(), [case.copy() for case in block.cases]
    other = copy.copy(replay)
    other.state, other.open = replay.state.copy(), blocks
    return other


def random_steps(problem, rng):
    """Some lists end in a wrong step."""
    replay, steps, wrong_at = Replay(problem), [], rng.randrange(24)
    rule = None
    for position in range(rng.randint(1, 12)):
        # Some rules are right only after another.
        followers = FOLLOWERS.get(rule, []) if rng.random() < 0.6 else []
        rule = rng.choice(followers or [*RULES, "expand", "expand", "next", "split"])
        for _ in range(3 if rule in ("learn", "resolution", "spectral") else 12):
            step = rule if rule in PLAIN else {rule: getattr(Proposals(replay.state, rng), f"step_{rule}")()}
            trial = snapshot(replay)
            if accepts(lambda: trial.apply(step)):  # noqa: B023
                replay = trial
                steps.append(step)
                break
            if position == wrong_at:
                return [*steps, step, *endings(replay, rng)]
    return steps + endings(replay, rng)


def endings(replay, rng):
    """Closes every block. The strong ending makes the bound depend on all of the state."""

    def ending(state):
        free = [v for v in state.variables if v not in state.fixed]
        return rng.choice(([], [{"expand": 12}], ["substitute", {"enumerate": [free]}]))

    steps = ending(replay.state)
    for block, ends in reversed(replay.open):
        for case in block.cases[len(ends) + 1 :]:
            if len(ends) + 1 < block.fewest or rng.random() < 0.5:
                steps += ["next", *ending(case)]
        steps += ["end", *ending(block.state)]
    return steps
