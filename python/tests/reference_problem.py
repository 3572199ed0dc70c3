"""Problems for the reference checker, read from files with one constraint on each line."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path


@dataclass
class Constraint:
    """A literal is a variable and the value, ±1, at which it is true. Hard ones have no weight."""

    kind: str
    parameter: object
    literals: list
    weight: int | None

    def holds_on(self, truths):
        count = sum(truths)
        match self.kind:
            case "or":
                return count > 0
            case "x":
                return count % 2 == 1
            case "n":
                return 0 < count < len(truths)
            case "least":
                return count >= self.parameter
            case "most":
                return count <= self.parameter
            case "t":
                return self.parameter[sum(truth << bit for bit, truth in enumerate(truths))] == "1"
        terms, equation, right = self.parameter
        total = sum(c * math.prod(truths[place] for place in places) for c, places in terms)
        return total == right if equation else total >= right

    def violated(self, values):
        return int(not self.holds_on([values[v] == sign for v, sign in self.literals]))

    def comparison(self):
        """The constraint as an inequality, and whether it is an equation. None if it has no slack."""
        if self.kind == "sum":
            terms, equation, right = self.parameter
            products = [(c, [self.literals[place] for place in places]) for c, places in terms]
            return Inequality(products, right), equation
        if self.kind not in ("or", "least", "most"):
            return None
        sign = -1 if self.kind == "most" else 1
        right = 1 if self.kind == "or" else sign * self.parameter
        return Inequality([(sign, [literal]) for literal in self.literals], right), False

    def restricted(self, fixed):
        """Without its fixed literals, given that it is able both to hold and to fail."""
        free = [literal for literal in self.literals if literal[0] not in fixed]
        true = sum(fixed.get(v) == sign for v, sign in self.literals)
        match self.kind:
            case "x" if true % 2:
                free[0] = negated(free[0])
            case "n":
                return Constraint("or", None, [negated(each) if true else each for each in free], self.weight)
            case "least" | "most":
                return replace(self, parameter=self.parameter - true, literals=free)
            case "t":
                known = [(bit, fixed[v] == sign) for bit, (v, sign) in enumerate(self.literals) if v in fixed]
                rows = [c for row, c in enumerate(self.parameter) if all(row >> b & 1 == t for b, t in known)]
                return replace(self, parameter="".join(rows), literals=free)
            case "sum":
                inequality, equation = self.comparison()
                alive = [(c, fs) for c, fs in inequality.terms if all(fixed.get(v) != -s for v, s in fs)]
                left = [(c, [f for f in factors if f[0] not in fixed]) for c, factors in alive]
                right = inequality.least - sum(c for c, factors in left if not factors)
                rest = Inequality([term for term in left if term[1]], right)
                return replace(rest.constraint(equation), weight=self.weight)
        return replace(self, literals=free)


@dataclass
class Inequality:
    """`Σ coefficient · Π literals ≥ least`."""

    terms: list
    least: int

    def negation(self):
        return Inequality([(-c, factors) for c, factors in self.terms], 1 - self.least)

    def deficit(self):
        return max(self.least - sum(min(c, 0) for c, _ in self.terms), 0)

    def constraint(self, equation=False):
        """As a hard sum."""
        terms, literals = [], []
        for coefficient, factors in self.terms:
            terms.append((coefficient, range(len(literals), len(literals) + len(factors))))
            literals += factors
        return Constraint("sum", (terms, equation, self.least), literals, None)


@dataclass
class Problem:
    """Integer weights only. `sign` is 1 for a file that minimises and −1 for one that maximises."""

    sign: int = 1
    offset: int = 0
    declared: int = 0
    constraints: list = field(default_factory=list)

    @property
    def variables(self):
        return max([self.declared, *(v + 1 for c in self.constraints for v, _ in c.literals)])


def literal(number):
    return abs(number) - 1, 1 if number > 0 else -1


def negated(literal):
    return literal[0], -literal[1]


def clause_line(words, weight):
    kind = words.pop(0) if words[0] in "xndt" else "or"
    parameter = int(words.pop(0)) if kind == "d" else words.pop(0) if kind == "t" else None
    if kind == "d":
        kind, parameter = "least" if parameter >= 0 else "most", abs(parameter)
    return Constraint(kind, parameter, [literal(int(word)) for word in words[:-1]], weight)


def opb_products(words):
    products = []
    for word in words:
        if "x" in word:
            products[-1][1].append(literal(int(word.replace("x", "").replace("~", "-"))))
        else:
            products.append((int(word), []))
    return products


def opb_line(words):
    if words[0] == "min:":
        products = opb_products(words[1:-1])
        return [Constraint("or", None, [(v, -s) for v, s in factors], c) for c, factors in products]
    *left, relation, right, _ = words
    return [Inequality(opb_products(left), int(right)).constraint(relation == "=")]


def read(path: Path) -> Problem:
    """Reads `.cnf`, headerless `.wcnf`, `.opb`, or a graph in `.txt` without repeated edges."""
    problem = Problem(sign=-1 if path.suffix == ".txt" else 1)
    lines = [line.split() for line in path.read_text().splitlines()]
    for words in (words for words in lines if words and words[0] not in "c*"):
        if path.suffix == ".opb":
            problem.constraints += opb_line(words)
        elif path.suffix == ".wcnf":
            weight = None if words[0] == "h" else int(words[0])
            problem.constraints.append(clause_line(words[1:], weight))
        elif words[0] == "p" or (path.suffix == ".txt" and len(words) == 2):
            problem.declared = int(words[-2])
        elif path.suffix == ".cnf":
            problem.constraints.append(clause_line(words, 1))
        else:
            tail, head, weight = map(int, words)
            problem.constraints.append(Constraint("x", None, [literal(tail), literal(head)], weight))
            problem.offset -= weight
    return problem
