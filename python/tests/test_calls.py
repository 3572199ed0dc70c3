"""Results, proofs, progress, interruption, and the package as installed."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import squarecert
from squarecert import Not, Problem
from squarecert._inputs import Labels
from squarecert._results import safe_number

ROOT = Path(__file__).parents[2]


def python(*arguments, cwd=None):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=cwd)


@pytest.fixture(scope="module")
def endless():
    """An instance whose gap stays open."""
    return squarecert.generate("sat", arity=3, n=150, m=6000)


def test_problems_and_results_pickle():
    problem = Problem(["<unused>"], sense="max")
    problem.add(lambda a, b: a > b, ["a", Not("b")], weight=2.5)
    problem.add_linear({"a": 1, "b": 2}, "==", 3, weight=2**70)
    problem.add_term(-1, "a")
    result = squarecert.bound(problem)
    problem_again, again = pickle.loads(pickle.dumps((problem, result)))
    assert again == result and again.assignment["a"] and again.assignment["b"]
    assert squarecert.check(problem_again, again.proof).bound == result.bound
    assert "<td>optimal</td>" in again._repr_html_() and "status='optimal'" in repr(again)


def test_a_result_that_the_first_release_pickled_still_opens():
    result, labels, stored = (
        squarecert.bound({("s", "x"): 1}),
        object.__new__(Labels),
        object.__new__(squarecert.Result),
    )
    labels.__setstate__({"names": ["s", "x"], "values": (0, 1), "spins": frozenset("s")})
    fields = {
        name: value
        for name, value in vars(result).items()
        if name not in ("solutions", "violated", "conflict")
    }
    stored.__setstate__(fields | {"bits": "00", "_labels": labels})
    assert (stored.assignment, stored.bits, stored.best) == ({"s": -1, "x": 0}, "00", 0)


def test_a_proof_is_accepted_in_every_form_and_by_the_command(tmp_path):
    problem = squarecert.generate("xor", arity=3, n=30, m=900, seed=2)
    result = squarecert.bound(problem, method="spectral")
    result.proof.save(tmp_path / "proof.json.gz")
    text = result.proof.to_json()
    for proof in (result, tmp_path / "proof.json.gz", text, text.encode(), json.loads(text)):
        assert squarecert.check(problem, proof).bound == result.bound > 0
    for command in (
        "generate xor --arity 3 -n 30 -m 900 --seed 2 -o a.cnf",
        "check a.cnf proof.json.gz",
    ):
        ran = python("-m", "squarecert", *command.split(), cwd=tmp_path)
    assert ran.returncode == 0 and f"at least {result.bound} " in ran.stdout
    with pytest.raises(squarecert.ProofError, match="conclusion"):
        squarecert.check(problem, json.loads(text) | {"bound": result.best + 1})
    with pytest.raises(squarecert.ProofError, match="not a squarecert proof"):
        squarecert.check(problem, b"[]")


def test_inspect_describes_the_polynomial():
    # x₀x₁ over 0 and 1 is (1 + s₀ + s₁ + s₀s₁)/4 over spins.
    seen = pickle.loads(pickle.dumps(squarecert.inspect({(0, 1): 4})))
    assert (seen.variables, seen.arities, seen.mean) == (2, {2: 1}, 1)
    assert [(level["degree"], level["weight"]) for level in seen.levels] == [(1, 2), (2, 1)]
    assert "Fourier levels" in repr(seen)


def test_refute_takes_the_options_of_bound(endless):
    assert squarecert.refute(endless, time_limit=0).stopped == "time limit"
    with pytest.raises(TypeError, match="timelimit"):
        squarecert.refute(endless, timelimit=0)


def test_a_float_bound_never_claims_more_than_was_proved():
    assert safe_number("0.99999999999999999999", "min") < 1
    assert safe_number("1.00000000000000000001", "max") > 1
    assert safe_number("0.1", "min") == safe_number("0.1", "max") == 0.1


def test_progress_reports_true_bounds(endless, capsys):
    seen = []
    result = squarecert.bound(endless, time_limit=0.3, progress=seen.append)
    assert seen and all(step.bound is None or step.bound <= result.bound for step in seen)
    assert capsys.readouterr().err == ""
    squarecert.bound(endless, time_limit=0.3, progress=True)
    assert "bound" in capsys.readouterr().err


def test_ctrl_c_from_another_thread_stops_a_call(endless, ctrl_c_soon):
    # The timer can only fire if the call has released the GIL.
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        squarecert.bound(endless, time_limit=3600)


def test_long_conversions_answer_ctrl_c_and_the_time_limit(ctrl_c_soon):
    # Ten billion entries that take no memory.
    endless = numpy.broadcast_to(0.5, (100_000, 100_000))
    for format in ("mtx", "qubo"):
        with pytest.raises(TimeoutError, match="time_limit"):
            squarecert.bound(endless, format=format, time_limit=0.1)
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        squarecert.generate("sat", arity=3, n=10**6, m=10**8)


def test_a_check_that_runs_out_is_no_rejection(endless):
    result = squarecert.bound(endless, method="textbook")
    with pytest.raises(TimeoutError, match="neither accepted nor rejected"):
        squarecert.check(endless, result, time_limit=0)


def test_a_callback_gets_each_assignment_and_can_stop_the_run(endless, tmp_path):
    seen = []
    enough = (
        squarecert.bound(endless, time_limit=0.3, log=tmp_path / "l.csv", plot=tmp_path / "p.svg").best + 50
    )
    result = squarecert.bound(
        endless, time_limit=3600, callback=lambda found: seen.append(found) or found.value <= enough
    )
    values = [endless.value(found.assignment) for found in seen]
    assert values == [found.value for found in seen] == sorted(set(values), reverse=True)
    assert result.stopped == "interrupted" and result.best <= values[-1] <= enough
    assert (
        f",{enough - 50}," in (tmp_path / "l.csv").read_text() and "<svg" in (tmp_path / "p.svg").read_text()
    )
    again = squarecert.bound(endless, start=result, time_limit=0)
    assert again.best <= result.best


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_call_leaves_no_thread_and_little_memory_behind(monkeypatch):
    # Large blocks then go straight back, so that what is resident is what is in use.
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")
    script = """
import os, time, squarecert
def state():
    return len(os.listdir("/proc/self/task")), int(open("/proc/self/statm").read().split()[1]) * 4096
problem = squarecert.generate("sat", arity=3, n=2000, m=200_000)
squarecert.bound(problem, time_limit=0.5)
time.sleep(1)
before = state()
for _ in range(3):
    squarecert.bound(problem, time_limit=0.5)
time.sleep(1)
print(state()[0], state()[1] - before[1])
"""
    threads, growth = map(int, python("-c", script).stdout.split())
    assert threads == 1 and growth < 16 << 20


def test_an_exception_in_the_callback_stops_a_call(endless):
    with pytest.raises(ZeroDivisionError):
        squarecert.bound(endless, time_limit=3600, progress=lambda _: 1 / 0)


def test_pseudoexpectations():
    given = {(0, 1, 2): 0.3, (0, 3): 1.0, (4,): -0.5}
    pseudo = pickle.loads(pickle.dumps(squarecert.pseudoexpectation(5, degree=4, moments=given)))
    assert pseudo.converged and pseudo.moment(()) == pseudo.moment((2, 2)) == 1
    assert {monomial: pseudo.moment(monomial) for monomial in given} == pytest.approx(given, abs=1e-3)
    assert pseudo.moment((3, 2, 1)) == pytest.approx(0.3, abs=0.02)
    triangle = {(0, 1): -1.0, (1, 2): -1.0, (0, 2): -1.0}
    for degree, value in [(2, 1.5), (4, 1.0)]:
        best = squarecert.pseudoexpectation(3, degree=degree, maximize=triangle)
        assert best.expectation(triangle) == pytest.approx(value, abs=1e-2)
    with pytest.raises(squarecert.InputError):
        squarecert.pseudoexpectation(3, moments=triangle)


def test_importing_loads_no_other_package():
    optional = "{'dask', 'dimod', 'networkx', 'numpy', 'pandas', 'pysat', 'scipy', 'sklearn'}"
    assert python("-c", f"import sys, squarecert; print({optional} & set(sys.modules))").stdout == "set()\n"


def test_the_stubs_match_the_native_module():
    ran = python(
        "-m",
        "mypy.stubtest",
        "squarecert._native",
        "--mypy-config-file",
        "pyproject.toml",
        cwd=ROOT,
    )
    assert ran.returncode == 0, ran.stdout


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_the_examples_run(example, tmp_path):
    ran = python(example, cwd=tmp_path)
    assert ran.returncode == 0 and ran.stdout, ran.stderr


PAGES = [page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if "```python\n" in page.read_text()]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda path: path.name)
def test_the_documentation_runs(page, tmp_path):
    """A page's `python` blocks run as one script, in an empty folder. `py` blocks are not run."""
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    ran = python("-c", "\n".join(blocks), cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
