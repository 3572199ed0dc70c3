"""The two checkers agree: on the provers' own proofs, and on proofs written here for every rule."""

import json
import subprocess
import sys
from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np
import pytest
import reference_checker
import reference_polynomial
import reference_problem
from reference_algebra import Rejected, is_positive_semidefinite


def command(*arguments):
    words = [sys.executable, "-m", "squarecert", *map(str, arguments), "--json"]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def formula(n, *groups):
    """A random CNF. A group is a line type, an arity and a number of lines."""
    rng, lines = Random(1), []
    for kind, arity, count in groups:
        for _ in range(count):
            literals = [v * rng.choice((1, -1)) for v in rng.sample(range(1, n + 1), arity)]
            lines.append(f"{kind} {' '.join(map(str, literals))} 0".strip())
    return "in.cnf", "\n".join([f"p cnf {n} {len(lines)}", *lines, ""])


def weighted(n, *groups):
    """The same with large weights, so that the grid of costs hides no difference in a bound."""
    lines = formula(n, *groups)[1].splitlines()[1:]
    return "in.wcnf", "".join(f"{1000 + 7 * i} {line}\n" for i, line in enumerate(lines))


def graph(n, m):
    rng = Random(1)
    edges = rng.sample(list(combinations(range(1, n + 1), 2)), m)
    return "in.txt", f"{n} {m}\n" + "".join(f"{a} {b} {rng.randint(1, 3)}\n" for a, b in edges)


def pigeonhole(holes):
    places = [range(1 + holes * pigeon, 1 + holes * (pigeon + 1)) for pigeon in range(holes + 1)]
    lines = [["h", *row, 0] for row in places]
    lines += [["h d -1", *column, 0] for column in zip(*places, strict=True)]
    return "in.wcnf", "".join(" ".join(map(str, line)) + "\n" for line in lines)


def write(directory, file):
    name, text = file
    (directory / name).write_text(text)
    return directory / name


def rules(steps):
    return {step if isinstance(step, str) else next(iter(step)) for step in steps}


def assert_agreement(path, proof):
    """Both checkers accept, and the exact one is at most a little stronger."""
    fast = command("check", path, proof)
    assert fast.returncode == 0, fast.stdout + fast.stderr
    fast = json.loads(fast.stdout, parse_float=Fraction)
    problem = reference_problem.read(path)
    exact = reference_checker.check(problem, proof.read_text())
    if None in (exact, fast["bound"]):
        assert exact == fast["bound"]
    else:
        size = abs(exact) + sum(abs(c.weight or 1) for c in problem.constraints)
        assert 0 <= problem.sign * (exact - fast["bound"]) <= size * 1e-4


CHAIN = "in.wcnf", "h 1 0\nh -1 2 0\nh d 2 -2 3 4 0\n5 -3 5 0\n7 -5 -4 0\n"
CONFLICT = "in.wcnf", "h 1 0\nh -1 2 0\nh -2 -1 0\n1 3 0\n"
PIGEONS = "in.wcnf", "h 1 2 0\nh 3 4 0\nh 5 6 0\nh d -1 1 3 5 0\nh d -1 2 4 6 0\n"
KNAPSACK = (
    "in.opb",
    "* #variable= 3 #constraint= 2\nmin: -3 x1 -2 x2 -4 x3 +1 x1 x3 ;\n"
    "-2 x1 -1 x2 -2 x3 >= -3 ;\n+1 x1 ~x2 +1 x2 = 1 ;\n",
)
COVER = "in.wcnf", "h d -1 1 2 3 4 0\n6 d 2 1 2 0\n3 3 4 0\n"
TRIANGLE = "in.txt", "3 3\n1 2 1\n2 3 1\n1 3 1\n"
SIGNED = "in.txt", "3 3\n1 2 5\n2 3 -3\n1 3 -4\n"
HARD_CYCLE = "in.wcnf", "h x 1 2 0\nh n 2 3 0\nh t 0110 1 3 0\n"
MAJORITIES = "in.cnf", "p cnf 3 2\nd 2 1 2 3 0\nd 2 -1 -2 -3 0\n"
TABLES = "in.cnf", "p cnf 2 2\nt 0100 1 2 0\nt 0100 -1 -2 0\n"
MAJORITY = "00000001000101110001011101111111"
MIXED = weighted(7, ("", 3, 30), ("", 4, 20), ("x", 2, 5))


@pytest.mark.parametrize(
    ("file", "arguments", "expected"),
    [
        (formula(9, ("", 3, 60), ("d 2", 4, 9)), ["bound"], {"enumerate"}),
        (CHAIN, ["bound"], {"fix"}),
        (CONFLICT, ["bound"], {"fix", "infeasible"}),
        (pigeonhole(8), ["refute"], {"slack"}),
        (KNAPSACK, ["bound"], set()),
        (formula(12, ("x", 3, 40)), ["bound", "--method", "gauss"], {"parity"}),
        (formula(40, ("", 3, 240)), ["refute"], {"resolution"}),
        (weighted(34, ("", 3, 170), ("n", 3, 12), ("d 2", 5, 8), ("x", 3, 4)), ["bound"], {"resolution"}),
        (formula(200, (f"t {MAJORITY}", 5, 1200)), ["bound", "--target", 20], {"majorant"}),
        (graph(20, 60), ["bound", "--degree", 2], {"expand", "spectral"}),
        (formula(20, ("", 2, 200)), ["bound", "--degree", 2], {"spectral"}),
        (formula(8, ("", 3, 300)), ["bound", "--method", "textbook"], {"expand"}),
        (formula(9, ("x", 4, 100)), ["bound", "--method", "textbook"], {"spectral"}),
        (formula(9, ("x", 3, 80)), ["bound", "--method", "spectral"], {"spectral"}),
        (formula(8, ("x", 4, 70)), ["bound", "--level", 3], {"spectral"}),
        (graph(30, 36), ["bound"], {"eliminate"}),
        (graph(36, 400), ["bound"], {"odd_sum"}),
        (graph(8, 20), ["bound", "--degree", 4], {"gram"}),
    ],
)
def test_the_provers_proofs_are_confirmed(tmp_path, file, arguments, expected):
    path, proof = write(tmp_path, file), tmp_path / "proof.json"
    run = command(arguments[0], path, *arguments[1:], "--proof", proof, "--threads", 2)
    assert run.returncode in (0, 20), run.stderr
    assert rules(json.loads(proof.read_text())["steps"]) >= expected
    assert_agreement(path, proof)


def document(directory, steps, bound):
    proof = {"format": "squarecert-proof", "version": 1, "bound": bound, "steps": steps}
    return write(directory, ("proof.json", json.dumps(proof)))


def assert_both_reject(path, proof):
    assert command("check", path, proof).returncode == 1
    with pytest.raises(Rejected):
        reference_checker.check(reference_problem.read(path), proof.read_text())


def slack(*multiples):
    return {"slack": [{"constraint": j, "linear": a, "quadratic": b} for j, a, b in multiples]}


def parity(weight, *constraints):
    return {"parity": [{"constraints": constraints, "weight": weight}]}


def majorant(denominator, **numerators):
    return {"majorant": {"constraints": [0, 1], "numerators": numerators, "denominator": denominator}}


def split(*cases):
    return {"split": {"variable": 0, "cases": cases}}


def case(assumption, value):
    return [{"fix": [[assumption, 0, value]]}, {"enumerate": [[1, 2]]}]


def square(weight):
    return {"square": [[weight, [[1, [0]], [1, [1]], [1, [2]]]]]}


def gram(*factor):
    return {"gram": {"basis": [[0], [1], [2]], "columns": 1, "factor": factor}}


FIX = {"fix": [[0, 0, True], [1, 1, True]]}


@pytest.mark.parametrize(
    ("file", "preamble", "right", "wrong", "bound"),
    [
        (CONFLICT, [FIX], {"infeasible": 2}, {"infeasible": 1}, None),
        (CHAIN, [FIX], {"fix": [[2, 2, True]]}, {"fix": [[2, 4, True]]}, 0),
        (CHAIN, [FIX], {"enumerate": [[2, 3, 4]]}, {"enumerate": [[1, 2, 3, 4]]}, 5),
        (CHAIN, [], {"penalty": [1, 2, 3, 9, 9]}, {"penalty": [1, 2, 3, -1, 9]}, 0),
        (PIGEONS, ["feasibility"], slack(*((j, 1, 0) for j in range(5))), slack((0, 1, 0)), None),
        (KNAPSACK, [{"expand": 2}], slack((4, 1, 0.25), (5, -1, -1)), slack((4, -1, 0)), -10),
        (COVER, [], slack((0, 3, 0), (1, 2.9, 0), (2, 2.9, 0)), slack((0, 6, 0), (1, 6, 0), (2, 6, 0)), 6),
        (SIGNED, [], split(case(3, True)), split(case(3, False)), 2),
        (MAJORITIES, [], split(case(2, True), case(2, False)), split(case(2, True)), 1),
        (HARD_CYCLE, [], parity(0, 0, 1, 2), parity(0, 0, 1), None),
        (SIGNED, [], parity(3, 0, 1, 2), parity(3, 0, 1, 1), 2),
        (MAJORITIES, [], majorant(4, by_degree=[1, -1]), majorant(4, by_degree=[2, -1]), 1),
        (TABLES, [], majorant(2, by_subset=[1, -1, 0, 0]), majorant(2, by_subset=[1, 0, -1, 0]), 1),
        (TRIANGLE, [{"expand": 2}], square(0.25), square(-0.25), 2),
        (TRIANGLE, [{"expand": 2}], gram(0.5, 0.5, 0.5), gram(0.5, 0.5), 2),
    ],
)
def test_each_rule_is_read_alike(tmp_path, file, preamble, right, wrong, bound):
    path = write(tmp_path, file)
    assert_agreement(path, document(tmp_path, [*preamble, right], bound))
    assert_both_reject(path, document(tmp_path, [*preamble, wrong], bound))


PIVOTS = [0.5, 0.75, 1.0, 1.25, 0.625, 0.875, 1.5]


@pytest.mark.parametrize(
    ("file", "degrees", "form"),
    [
        (MIXED, [1, 2], "bordered"),
        (MIXED, [1, 2, 3, 4], "bordered"),
        (weighted(7, ("x", 5, 6), ("x", 6, 3)), [5, 6], "bordered"),
        (MIXED, [2, 4], {"kikuchi": {"level": 3, "pivots": []}}),
        (MIXED, [1, 2, 3, 4], {"kikuchi": {"level": 2, "pivots": []}}),
        (MIXED, [1, 2, 3, 4], {"kikuchi": {"level": 2, "pivots": PIVOTS}}),
        (MIXED, [3], {"kikuchi": {"level": 3, "pivots": PIVOTS}}),
        (weighted(8, ("x", 3, 9), ("x", 5, 9)), [3, 5], {"kikuchi": {"level": 4, "pivots": [*PIVOTS, 2]}}),
        (MIXED, [1, 2, 4], {"pairs": {"pivots": []}}),
        (MIXED, [3], {"pairs": {"pivots": PIVOTS}}),
        (MIXED, [1, 2, 3, 4], {"pairs": {"pivots": PIVOTS}}),
    ],
)
def test_each_spectral_form_has_the_same_top_eigenvalue(tmp_path, file, degrees, form):
    path, layout = write(tmp_path, file), {"degrees": degrees, "unit": 768, "form": form}
    state = reference_checker.last_state(reference_problem.read(path), [{"expand": 12}])
    matrix = np.array(reference_polynomial.lift(state, layout)[1].matrix(), dtype=float)
    # Unequal weights make the order of the rows matter.
    weights = np.random.default_rng(1).integers(4, 16, len(matrix)) / 8
    lo, *_, hi = np.linalg.eigvalsh(matrix / np.sqrt(np.outer(weights, weights)))

    def proof(factor, test):
        if test == "chebyshev":
            test = {test: {"lo": lo - 0.01, "hi": (factor - 0.001) * hi}}
        step = {"layout": layout, "weights": weights.tolist(), "lambda": factor * hi, "test": test}
        return document(tmp_path, [{"expand": 12}, {"spectral": step}], -(10**9))

    assert_agreement(path, proof(1.001, "chebyshev"))
    assert_both_reject(path, proof(0.999, "chebyshev"))
    for test in [] if "pairs" in form else ["dense_cholesky", "sparse_cholesky"]:
        codes = [command("check", path, proof(f, test)).returncode for f in (1.000_01, 0.999_99)]
        assert codes == [0, 1]


def test_exact_elimination_decides_singular_matrices():
    def decide(*rows):
        return is_positive_semidefinite([[Fraction(entry) for entry in row] for row in rows])

    assert decide([1, 1, 1], [1, 1, 1], [1, 1, 2])
    assert not decide([1, 1, 1], [1, 1, 2], [1, 2, 9])
    assert not decide([1, 1], [1, 1 - Fraction(1, 10**30)])
