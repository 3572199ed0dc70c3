"""Each kind of input, against brute force in its own library's terms."""

import itertools
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import dimod
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from pysat.formula import CNF, WCNF, CNFPlus

import squarecert
from squarecert import InputError, Not, Problem
from squarecert.sampler import SquarecertSampler


def assignments(labels, values=(False, True)):
    labels = list(labels)
    return (dict(zip(labels, row, strict=True)) for row in itertools.product(values, repeat=len(labels)))


def solve(problem, **options):
    result = squarecert.bound(problem, **options)
    assert result.status == "optimal" and result.gap == 0
    checked = squarecert.check(problem, result.proof, solution=result.assignment, **options)
    assert (checked.bound, checked.best, checked.status) == (result.bound, result.best, "optimal")
    return result


def random_clauses(count, seed):
    rng = random.Random(seed)
    return [[rng.choice((v, -v)) for v in rng.sample(range(1, 9), 3)] for _ in range(count)]


def violates(assignment, clause):
    return not any(assignment[abs(literal)] == (literal > 0) for literal in clause)


def test_pysat_cnf():
    formula = CNF(from_clauses=random_clauses(120, 1))

    def cost(assignment):
        return sum(violates(assignment, clause) for clause in formula.clauses)

    result = solve(formula)
    assert result.best == cost(result.assignment) == min(map(cost, assignments(range(1, 9)))) > 0
    assert squarecert.refute(formula).verdict == "unsatisfiable"


def test_pysat_wcnf_with_huge_weights():
    formula = WCNF()
    formula.extend(random_clauses(10, 2))
    formula.extend(random_clauses(80, 3), weights=[2**62 + i for i in range(80)])

    def cost(assignment):
        if any(violates(assignment, clause) for clause in formula.hard):
            return float("inf")
        return sum(w for c, w in zip(formula.soft, formula.wght, strict=True) if violates(assignment, c))

    result = solve(formula)
    assert result.bound == cost(result.assignment) == min(map(cost, assignments(range(1, 9))))
    assert squarecert.refute(formula).verdict == "satisfiable"


def test_pysat_cardinality_constraints_are_kept():
    formula = CNFPlus()
    formula.extend([[1], [2], [3]])
    formula.append([[1, 2, 3], 2], is_atmost=True)
    assert solve(formula).bound == 1


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph])
def test_networkx_labels_weights_and_loops(kind):
    graph = kind(nx.relabel_nodes(nx.petersen_graph(), lambda node: ("node", node)))
    graph.add_weighted_edges_from([("a", ("node", 0), -0.5), ("a", "b", 2), ("a", "b", 3), ("b", "b", 7)])
    graph.add_node("alone")

    def cut(sides):
        return sum(w for u, v, w in graph.edges(data="weight", default=1) if sides[u] != sides[v])

    result = solve(graph)
    assert result.sense == "max" and set(result.assignment) == set(graph)
    assert result.bound == cut(result.assignment) == 12 + (3 if kind is nx.Graph else 5)


def test_both_directions_of_an_edge_count_once():
    graph = nx.petersen_graph()
    matrix = nx.to_scipy_sparse_array(graph)
    forms = [
        graph.to_directed(),
        matrix,
        scipy.sparse.csc_matrix(matrix),
        scipy.sparse.triu(matrix),
        matrix.toarray() > 0,
    ]
    assert [solve(form).bound for form in forms] == [12] * len(forms)
    assert 'format="qubo"' in solve(matrix).notes[0]
    with pytest.raises(InputError, match="0 1 has weight 1, but 1 0 has 2"):
        squarecert.bound(np.array([[0, 1], [2, 0]]))


def test_a_diagonal_is_never_dropped_unasked():
    matrix = np.array([[-3, 1], [1, 0]])
    with pytest.raises(InputError, match='format="qubo"'):
        squarecert.bound(matrix)
    assert [solve(matrix, format=name).bound for name in ("qubo", "mtx")] == [-3, 1]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_kernels_and_correlations(dtype):
    points = np.random.default_rng(1).normal(size=(8, 3)) * 4
    kernel = np.exp(-((points[:, None] - points) ** 2).sum(axis=2))
    for matrix in (kernel.astype(dtype), np.corrcoef(points, dtype=dtype)):
        exact = [[Fraction(repr(entry)) for entry in row] for row in matrix.tolist()]
        pairs = list(itertools.permutations(range(8), 2))
        most = max(sum(exact[i][j] for i, j in pairs if x[i] != x[j]) / 2 for x in assignments(range(8)))
        result = squarecert.bound(matrix, time_limit=2)
        assert most <= Fraction(repr(result.bound)) and result.bound - result.best < 1e-12
        assert squarecert.check(matrix, result).bound == result.bound


def test_dust_and_fractions_keep_the_bound_true():
    dusty = squarecert.bound({(0,): -1e6, (0, 1): -(0.1 + 0.2 - 0.3)}, time_limit=2)
    assert dusty.bound < -1e6 and dusty.best == -1e6 and dusty.gap < 1e-12
    thirds = Problem()
    thirds.add_term(Fraction(1, 3), "a")
    thirds.add_term(Fraction(2, 3), "b")
    thirds.add_linear({"a": Fraction(1, 3), "b": Fraction(1, 7)}, "==", Fraction(10, 21))
    result = squarecert.bound(thirds, time_limit=2)
    assert result.bound <= 1 == result.best and 0 < result.gap < 1e-12 and result.status == "bounded"
    again = squarecert.check(pickle.loads(pickle.dumps(thirds)), result, solution=result)
    assert (again.bound, again.status) == (result.bound, "bounded")
    assert solve({(0,): Fraction(-1, 4)}).bound == -0.25


@pytest.mark.parametrize("seed", range(3))
def test_graph_objectives_against_networkx(seed):
    graph = nx.relabel_nodes(nx.gnp_random_graph(11, 0.5, seed), lambda node: f"n{node}")
    nx.set_node_attributes(
        graph, {node: 1 + len(node) % 2 + graph.degree[node] % 3 for node in graph}, "weight"
    )
    complement = nx.complement(graph)
    complement.add_nodes_from(graph.nodes(data=True))
    halves = itertools.combinations(graph, 5)
    expected = {
        "clique": nx.max_weight_clique(graph)[1],
        "independent-set": nx.max_weight_clique(complement)[1],
        "bisection": min(nx.cut_size(graph, half) for half in halves),
    }
    assert {name: solve(graph, objective=name).best for name in expected} == expected
    assert solve(nx.to_numpy_array(graph), objective="clique").best == nx.max_weight_clique(graph, None)[1]


def test_a_matrix_as_a_qubo():
    matrix = np.random.default_rng(0).integers(-9, 10, (7, 7))
    least = min(np.array(x) @ matrix @ x for x in itertools.product((0, 1), repeat=7))
    assert solve(scipy.sparse.coo_array(matrix), format="qubo").bound == least
    assert solve({index: matrix[index] for index in np.ndindex(7, 7)}).bound == least


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, object])
def test_dimod_models_keep_labels_and_offset(vartype, dtype):
    model = dimod.generators.gnp_random_bqm(["z", 3, ("a", 1), 0, "b", 1], 0.8, vartype, random_state=4)
    model = dimod.BQM(model, dtype=dtype)
    model.offset = 100.25
    result = solve(model)
    assert result.bound == pytest.approx(dimod.ExactSolver().sample(model).first.energy)
    assert result.best == pytest.approx(model.energy(result.assignment))


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_dimod_polynomials(vartype):
    polynomial = dimod.BinaryPolynomial({"abc": 2, "bcd": -3, "ad": 1.5, "c": 1, (): -7}, vartype)
    least = dimod.ExactPolySolver().sample_poly(polynomial).first.energy
    samples = SquarecertSampler().sample_poly(polynomial)
    assert samples.info["bound"] == polynomial.energy(samples.first.sample) == least


def test_a_quadratic_model_may_mix_spins_and_bits():
    spin, other, bit = dimod.Spin("s"), dimod.Spin("t"), dimod.Binary("x")
    model = 3 * spin * bit - 2 * spin * other + 0.5 * other + bit + 4
    result = solve(model)
    assert result.assignment == {"s": -1, "t": -1, "x": 1}
    assert result.bound == model.energy(result.assignment) == -0.5
    with pytest.raises(InputError, match="`i` makes the objective unbounded"):
        squarecert.bound(model - dimod.Integer("i"))


@pytest.mark.parametrize("seed", range(8))
def test_a_constrained_model_against_dimods_exact_solver(seed):
    rng = random.Random(seed)
    variables = [*dimod.Binaries("abcd"), *dimod.Spins("st")]

    def expression():
        pairs = (rng.randint(-3, 3) * u * v for u, v in (rng.sample(variables, 2) for _ in range(3)))
        return sum(rng.randint(-4, 4) / 2 * v for v in variables) + sum(pairs) + rng.randint(-2, 2) / 4

    model = dimod.ConstrainedQuadraticModel()
    model.set_objective(expression())
    model.add_constraint(expression() <= -1)
    model.add_constraint(expression() >= 1)
    model.add_constraint(variables[0] + variables[1] + variables[4] + 1 == 1)
    feasible = dimod.ExactCQMSolver().sample_cqm(model).filter(lambda row: row.is_feasible)
    samples = SquarecertSampler().sample_cqm(model)
    assert samples.info["bound"] == (feasible.first.energy if feasible else None)
    assert [(row.energy, row.is_feasible) for row in samples.data()] == [(samples.info["bound"], True)][
        : len(feasible)
    ]
    assert squarecert.refute(model).verdict == ("satisfiable" if feasible else "unsatisfiable")


def test_an_infeasible_model_has_no_sample():
    x, model = dimod.Binary("x"), dimod.ConstrainedQuadraticModel()
    model.add_constraint(0.2 * x + 0.1 == 0.3)
    assert solve(model).assignment == {"x": 1}
    model.add_constraint(x <= 0)
    samples = SquarecertSampler().sample_cqm(model)
    assert len(samples) == 0 and samples.info["status"] == "infeasible"


def test_the_sampler_follows_dimods_interface():
    sampler, model = SquarecertSampler(), dimod.generators.ran_r(3, 10, seed=1)
    dimod.testing.assert_sampler_api(sampler)
    samples = sampler.sample(model, time_limit=30, seed=1)
    dimod.testing.assert_sampleset_energies(samples, model)
    assert squarecert.check(model, samples.info["proof"]).bound == samples.first.energy
    assert samples.to_serializable()["info"]["status"] == "optimal"
    assert sampler.sample_qubo({("a", "a"): -1, ("a", "b"): 2}).first.sample == {"a": 1, "b": 0}
    assert sampler.sample(dimod.BQM({}, {}, 1.5, "SPIN")).info["bound"] == 1.5


def test_the_sampler_takes_initial_states_and_returns_the_best_reads():
    sampler, model = (
        SquarecertSampler(),
        dimod.generators.gnp_random_bqm(list("zyxwvutsrq"), 0.6, "SPIN", random_state=2),
    )
    every = dimod.ExactSolver().sample(model).truncate(30)
    reads = sampler.sample(model, num_reads=30, time_limit=None, seed=None, initial_states=None)
    dimod.testing.assert_sampleset_energies(reads, model)
    assert len(reads.aggregate()) == 30 and reads.record.energy == pytest.approx(sorted(every.record.energy))
    for states in (every, every.change_vartype("BINARY", inplace=False), every.first.sample, every.samples()):
        hurried = sampler.sample(model, initial_states=states, time_limit=0)
        assert hurried.first.energy == pytest.approx(every.first.energy)


@pytest.mark.parametrize("sense", ["min", "max"])
def test_a_problem_of_python_predicates(sense):
    problem = Problem(sense=sense)
    problem.add(lambda a, b, c: a and not b or c, ["a", "b", Not("c")], weight=5)
    problem.add("xor", ["a", "c"], weight=Decimal("0.25"))
    problem.add("nae", ["a", "b", "d"], weight=None)
    problem.add_linear({"a": 0.5, Not("b"): 1, "d": 2}, "<=", 2.5)
    problem.add_term(-3, ["b", "c"])
    problem.add_term(10)

    def value(x):
        a, b, c, d = (x[name] for name in "abcd")
        if a == b == d or 0.5 * a + (not b) + 2 * d > 2.5:
            return None
        earned = 5 * (a and not b or not c) + 0.25 * (a != c)
        return (earned if sense == "max" else 5.25 - earned) - 3 * (b and c) + 10

    assert all(problem.value(x) == value(x) for x in assignments("abcd"))
    feasible = [v for v in map(value, assignments("abcd")) if v is not None]
    result = solve(problem)
    assert result.bound == value(result.assignment) == (max if sense == "max" else min)(feasible)


def test_a_negative_number_is_never_silently_a_variable():
    with pytest.raises(InputError, match=r"Not\(2\)"):
        Problem().add("or", [1, -2])
    problem = Problem(variables=[-2, 2])
    problem.add_linear({-2: 1, 2: 1}, "==", 2)
    assert solve(problem).assignment == {-2: True, 2: True}


def test_an_objective_term_is_not_refuted_as_if_it_were_a_constraint():
    problem = Problem()
    problem.add("or", ["a"])
    problem.add_term(1, ["a"])
    with pytest.raises(InputError, match="weight=None"):
        squarecert.refute(problem)
    problem.add("or", ["a"], weight=None)
    assert squarecert.refute(problem).verdict == "satisfiable"


def test_a_file_answers_in_its_own_numbering(tmp_path):
    (tmp_path / "a.cnf").write_text("p cnf 2 2\n1 0\n-2 0\n")
    (tmp_path / "a.qubo").write_text("p qubo 0 2 2 0\n0 0 -1\n1 1 1\n")
    nx.write_weighted_edgelist(
        nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": -1})]), tmp_path / "a.edges"
    )
    cut = solve(tmp_path / "a.edges")
    assert cut.best == 2 and cut.assignment[0] != cut.assignment[1] == cut.assignment[2]
    assert solve(tmp_path / "a.cnf").assignment == {1: True, 2: False}
    assert solve(str(tmp_path / "a.qubo")).assignment == {0: 1, 1: 0}


def test_faults_raise_with_the_cause(tmp_path):
    (tmp_path / "bad.cnf").write_text("p cnf 1 1\n2 0\n")
    with pytest.raises(InputError, match=r"bad\.cnf:2: the literal `2`"):
        squarecert.bound(tmp_path / "bad.cnf")
    with pytest.raises(FileNotFoundError, match="absent"):
        squarecert.bound(tmp_path / "absent.cnf")
    with pytest.raises(InputError, match="`NaN` is not a number"):
        squarecert.bound(nx.Graph([(0, 1, {"weight": float("nan")})]))
    with pytest.raises(InputError, match="no constraints to refute"):
        squarecert.refute(nx.path_graph(3))
    with pytest.raises(InputError, match="not one of the methods"):
        squarecert.bound(Problem(), method="magic")
    with pytest.raises(TypeError, match="cannot read a problem from list"):
        squarecert.bound([[1, 2]])
