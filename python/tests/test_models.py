"""Integer programs, against the tools that write them and the solvers that read them."""

import random

import dimod
import numpy as np
import pandas as pd
import pulp
import pyomo.environ as pyomo
import pyscipopt
import pytest

import squarecert
from squarecert import InputError, Problem
from squarecert.sampler import SquarecertSampler


def scip(path, fixed=None):
    """SCIP's optimum, with the variables that it has fixed at the given values."""
    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(str(path))
    for variable in model.getVars():
        if variable.name in (fixed or {}):
            model.addCons(variable == fixed[variable.name])
    model.optimize()
    return model


def agrees_with_scip(path, for_scip=None):
    result, theirs = squarecert.bound(path), scip(for_scip or path)
    if theirs.getStatus() == "infeasible":
        assert result.status == "infeasible"
        return
    assert result.status == "optimal" and result.best == pytest.approx(theirs.getObjVal(), abs=1e-5)
    assert scip(for_scip or path, result.assignment).getObjVal() == pytest.approx(result.best, abs=1e-5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(6))
def test_what_pulp_and_scip_write(seed, tmp_path):
    rng, model = random.Random(seed), pulp.LpProblem("plan", pulp.LpMaximize)
    bits = [pulp.LpVariable(f"b[{i}]", cat="Binary") for i in range(3)]
    counts = [pulp.LpVariable("n", -2, 4, "Integer"), pulp.LpVariable("open", 0, cat="Integer")]
    over, under = pulp.LpVariable("over", 0), pulp.LpVariable("under", 0)

    def weighted(low):
        return pulp.lpSum(rng.randint(low, 6) / 2 * variable for variable in bits + counts)

    model += weighted(-4) - 2 * over - 0.5 * under
    model += weighted(1) <= 6, "capacity"
    model += weighted(-3) + under - over == 2.5, "aim"
    model += pulp.lpSum(bits) / 3 >= 2 / 3, "thirds"
    model.writeLP(str(tmp_path / "a.lp"))
    model.writeMPS(str(tmp_path / "a.mps"))
    theirs = scip(tmp_path / "a.lp")
    theirs.writeBestSol(str(tmp_path / "a.sol"))
    for name in ("b.lp", "b.mps"):
        theirs.writeProblem(str(tmp_path / name), verbose=False)
    for name in ("a.lp", "a.mps", "b.lp", "b.mps"):
        agrees_with_scip(tmp_path / name, tmp_path / "a.lp")
        assert squarecert.score(tmp_path / name, tmp_path / "a.sol").best == pytest.approx(theirs.getObjVal())


@pytest.mark.parametrize("name", ["a.lp", "a.mps"])
def test_what_pyomo_writes(name, tmp_path):
    model = pyomo.ConcreteModel()
    model.x, model.y = (
        pyomo.Var([1, 2], domain=pyomo.Binary),
        pyomo.Var(domain=pyomo.Integers, bounds=(-3, 4)),
    )
    x, y = model.x, model.y
    model.gain = pyomo.Objective(expr=2 * x[1] * y + y**2 - x[2] + 5, sense=pyomo.maximize)
    model.window = pyomo.Constraint(expr=(-1, x[1] + x[2] + y, 3))
    model.disc = pyomo.Constraint(expr=x[1] * x[2] + y**2 <= 9)
    model.write(str(tmp_path / name), io_options={"symbolic_solver_labels": True})
    result = squarecert.bound(tmp_path / name)
    assert (result.best, result.bound) == (14, 14)
    x[1].value, x[2].value, y.value = (result.assignment[label] for label in ("x(1)", "x(2)", "y"))
    assert pyomo.value(model.gain) == 14 and min(model.window.slack(), model.disc.slack()) >= 0


def random_model(seed, soft):
    rng, model = random.Random(seed), dimod.ConstrainedQuadraticModel()
    bits = list(dimod.Binaries("abc"))
    variables = [*bits, dimod.Integer("i", lower_bound=-2, upper_bound=3), dimod.Integer("j", upper_bound=2)]

    def expression(terms, products):
        pairs = (rng.randint(-2, 2) * rng.choice(terms) * rng.choice(terms) for _ in range(products))
        return sum(rng.randint(-6, 6) / 2 * v for v in terms) + sum(pairs) + rng.randint(-1, 1)

    model.set_objective(expression(variables, 3))
    model.add_constraint(expression(variables, 1) <= 2, "hard")
    if soft:
        model.add_constraint(expression(variables, 1) >= 3, ("soft", 1), weight=1.5)
        model.add_constraint(expression(bits, 0) == 1, "near", weight=2, penalty="quadratic")
        model.add_constraint(expression(bits, 0) <= -1, "low", weight=0.25, penalty="quadratic")
    return model


@pytest.mark.parametrize("seed", range(6))
def test_what_dimod_writes(seed, tmp_path):
    model = random_model(seed, soft=False)
    (tmp_path / "a.lp").write_text(dimod.lp.dumps(model))
    agrees_with_scip(tmp_path / "a.lp")
    assert squarecert.bound(tmp_path / "a.lp").best == squarecert.bound(model).best


@pytest.mark.parametrize("seed", range(8))
def test_integers_and_soft_constraints_have_dimods_energies(seed):
    model = random_model(seed, soft=True)
    every, result = dimod.ExactCQMSolver().sample_cqm(model), squarecert.bound(model)
    energies = [row.energy if row.is_feasible else None for row in every.record]
    scores = squarecert.score(model, every, proof=result)
    assert scores.values == energies and result.best == result.bound == scores.best
    assert scores.distances == [None if energy is None else energy - result.bound for energy in energies]
    missed = [label for label, miss in model.violations(result.assignment).items() if miss > 0]
    assert list(result.violated) == missed
    assert SquarecertSampler().sample_cqm(model).first.energy == result.best


def test_fractions_hold_to_dimods_tolerance_and_integers_exactly():
    x, model = list(dimod.Binaries("abc")), dimod.ConstrainedQuadraticModel()
    model.set_objective(sum(x))
    model.add_constraint(sum(x) / 3 >= 1)
    model.add_constraint(sum(x) / 3 + 1e-50 * x[0] * x[1] == 1, "same")
    assert squarecert.bound(model).best == 3 and model.check_feasible(dict.fromkeys("abc", 1))
    model.add_constraint(10**7 * x[0] >= 10**7 + 1, "one short")
    assert squarecert.bound(model).conflict == ("one short",)


def test_a_variable_that_cannot_be_encoded_is_refused_by_name():
    model, rate, count = dimod.ConstrainedQuadraticModel(), dimod.Real("rate"), dimod.Integer("count")
    model.set_objective(-count)
    model.add_constraint(2 * count + rate <= 9)
    assert squarecert.bound(model).assignment == {"count": 4, "rate": 0}
    model.add_constraint(rate - count >= -3)
    with pytest.raises(InputError, match="`rate` is continuous"):
        squarecert.bound(model)


def test_discrete_models():
    rng, model = np.random.default_rng(2), dimod.DiscreteQuadraticModel()
    for label, cases in {"colour": 3, 7: 2, ("size",): 4}.items():
        model.add_variable(cases, label)
        model.set_linear(label, rng.integers(-5, 5, cases))
    model.set_quadratic("colour", ("size",), rng.integers(-5, 5, (3, 4)))
    model.offset = 2.5
    every, result = dimod.ExactDQMSolver().sample_dqm(model), squarecert.bound(model)
    assert result.bound == model.energy(result.assignment) == every.first.energy and result.variables == 3
    assert squarecert.score(model, every).values == every.record.energy.tolist()


@pytest.mark.parametrize("h", [{0: 1, 2: -0.5}, [1, 0, -0.5]])
def test_h_and_j(h):
    couplings = {(0, 1): -1, (1, 2): 2, (2, 0): 0.25}
    result, model = squarecert.bound((h, couplings)), dimod.BQM.from_ising(h, couplings)
    assert result.bound == model.energy(result.assignment) == dimod.ExactSolver().sample(model).first.energy


def test_samples_in_every_form(tmp_path):
    problem = Problem("abc")
    problem.add_term(1, "a")
    problem.add("or", "ac", weight=None, name="cover")
    problem.add("or", "b", weight=4)
    rows = [[1, 0, 0], [0, 1, 0], [0, 1, 1]]
    (tmp_path / "reads").write_text("100\n010\n011\n")
    forms = [
        rows,
        2 * np.array(rows) - 1,
        list(np.array(rows, dtype=bool)),
        [dict(zip("abc", row, strict=True)) for row in rows],
        pd.DataFrame(rows, columns=list("abc"))[list("cab")],
        ["100", "010", "011"],
        [[1, -2, -3], [-1, 2, -3], [-1, 2, 3]],
        tmp_path / "reads",
    ]
    assert [squarecert.score(problem, form).values for form in forms] == [[5, None, 0]] * len(forms)
    result = squarecert.bound(problem)
    with pytest.raises(squarecert.ProofError, match="cover"):
        squarecert.check(problem, result, solution=rows[1])
    with pytest.raises(InputError, match="no value for the variable 'c'"):
        squarecert.score(problem, {"a": 1, "b": 1})
    problem.add_term(9, "b")
    assert squarecert.bound(problem).violated == (1,)
