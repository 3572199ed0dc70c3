"""Usage: cp_sat.py FILE SECONDS

Prints the best value and the bound that OR-Tools' CP-SAT reaches. It reads the files
that families.py writes, and no others. The time to read and model the file is not held against it.
"""

import json
import math
import os
import sys
from pathlib import Path
from typing import Any

from ortools.sat.python import cp_model

# With fewer workers than this it leaves out the searches that raise its bound.
WORKERS = 8

model = cp_model.CpModel()
variables: dict[int, Any] = {}
# The objective's terms, to be minimised.
terms: list[tuple[int, Any]] = []


def literal(number: int) -> Any:
    if abs(number) not in variables:
        variables[abs(number)] = model.new_bool_var("")
    return variables[number] if number > 0 else ~variables[-number]


def clause_line(weight: str, words: list[str]) -> None:
    kind, *rest = words if words[0].isalpha() else ["or", *words]
    count = int(rest.pop(0)) if kind == "d" else 1
    literals = [literal(int(word)) for word in rest[:-1]]
    if weight != "h" and kind == "or" and len(literals) == 1:
        terms.append((int(weight), ~literals[0]))
        return
    excuse = [] if weight == "h" else [model.new_bool_var("")]
    terms.extend((int(weight), violated) for violated in excuse)
    if kind == "x":
        model.add_bool_xor([*literals, *excuse])
    elif kind == "d":
        met = model.add(sum(literals) >= count if count > 0 else sum(literals) <= -count)
        met.only_enforce_if([~violated for violated in excuse])
    else:
        model.add_bool_or([*literals, *excuse])
        if kind == "n":
            model.add_bool_or([*(~each for each in literals), *excuse])


def edge_line(tail: int, head: int, weight: int) -> None:
    cut, a, b = model.new_bool_var(""), literal(tail), literal(head)
    for clause in ([a, b, ~cut], [~a, ~b, ~cut]) if weight > 0 else ([a, ~b, cut], [~a, b, cut]):
        model.add_bool_or(clause)
    terms.append((-weight, cut))


def matrix_line(row: int, column: int, weight: int) -> None:
    if row == column:
        terms.append((weight, literal(row)))
        return
    both, a, b = model.new_bool_var(""), literal(row), literal(column)
    for clause in [[~a, ~b, both]] if weight > 0 else [[a, ~both], [b, ~both]]:
        model.add_bool_or(clause)
    terms.append((2 * weight, both))


def sum_line(words: list[str]) -> None:
    body = words[1:-1] if words[0] == "min:" else words[:-3]
    pairs = [
        (int(weight), literal(int(name[1:]))) for weight, name in zip(body[::2], body[1::2], strict=True)
    ]
    if words[0] == "min:":
        terms.extend(pairs)
        return
    total = sum(weight * each for weight, each in pairs)
    model.add(total == int(words[-2]) if words[-3] == "=" else total >= int(words[-2]))


path = Path(sys.argv[1])
lines = [line.split() for line in path.read_text().splitlines()]
for words in lines if path.suffix in (".wcnf", ".opb") else lines[1:]:
    if path.suffix == ".cnf":
        clause_line("1", words)
    elif path.suffix == ".wcnf":
        clause_line(words[0], words[1:])
    elif path.suffix == ".opb":
        sum_line(words)
    else:
        (edge_line if path.suffix == ".txt" else matrix_line)(*map(int, words))
model.minimize(cp_model.LinearExpr.weighted_sum([term[1] for term in terms], [term[0] for term in terms]))

solver = cp_model.CpSolver()
solver.parameters.max_time_in_seconds = float(sys.argv[2])
solver.parameters.num_workers = max(WORKERS, os.cpu_count() or 1)
found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
sign = -1 if path.suffix == ".txt" else 1
# Stopped in presolve, it reports a bound of 0 that it has not proved.
bound = sign * math.ceil(solver.best_objective_bound - 1e-6) if found or solver.best_objective_bound else None
best = sign * round(solver.objective_value) if found else None
print(json.dumps({"best": best, "bound": bound, "seconds": solver.wall_time}))
