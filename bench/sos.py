"""Sum of squares: the race to the degree-4 value of Max-Cut, and what the defaults prove with it."""

import math
import re
import sys
from pathlib import Path

import harness
from harness import Options, Run, Table, ratio, seconds

ACCURACY = 1e-4
# The vertices and the seed of a random graph with half of all edges.
GRAPHS = [(20, 1), (20, 2), (20, 3), (20, 4), (20, 5), (30, 1), (40, 1)]
PEER = harness.BENCH / "peers/degree_four.py"
# From loose to tight. Only the first that is accurate is timed, which flatters SCS: a user could not know it.
SCS_TOLERANCES = [1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6]
# CSDP factors a dense matrix with a row per moment at each step, which takes minutes beyond this.
MOST_CSDP_MOMENTS = 15_000
# A data file, or n and m of random 3-SAT.
INSTANCES: list[str | tuple[int, int]] = [
    "maxcut/g05_60.0.xz",
    "sat/s3v70c1000-1.cnf",
    (60, 3_000),
    (100, 5_000),
    (200, 3_000),
    (300, 4_500),
]


def versus(peer_seconds: float, own: Run, timed_out: bool) -> str:
    return f"{seconds(peer_seconds, timed_out)}, {ratio(peer_seconds, own.seconds, timed_out)}"


def scs(graph: Path, value: float, own: Run, options: Options) -> str:
    """The time inside SCS, without starting Python or building the problem."""
    for tolerance in SCS_TOLERANCES:
        run = harness.measure([sys.executable, PEER, graph, "scs", tolerance], options.cap)
        if run.timed_out:
            return versus(run.seconds, own, True)
        if math.isclose(run.json()["value"], value, rel_tol=ACCURACY):
            return versus(run.json()["seconds"], own, False)
    return "disagrees"


def csdp(graph: Path, n: int, value: float, own: Run, options: Options) -> str:
    """CSDP on OpenBLAS, stopped at the same accuracy."""
    if math.comb(n, 2) + math.comb(n, 4) > MOST_CSDP_MOMENTS or not harness.installed("csdp"):
        return "not run"
    problem = harness.scratch(f"{graph.stem}.dat-s")
    harness.measure([sys.executable, PEER, graph, "sdpa", problem], options.cap + 60)
    (problem.parent / "param.csdp").write_text(f"axtol={ACCURACY}\natytol={ACCURACY}\nobjtol={ACCURACY}\n")
    command: list[harness.Argument] = ["env", "-C", problem.parent, "csdp", problem]
    run = harness.measure(command, options.cap, env=harness.peer_libraries())
    found = re.search(r"Primal objective value: *(\S+)", run.stdout)
    weight = sum(int(line.split()[2]) for line in graph.read_text().splitlines()[1:])
    if run.timed_out or (found and math.isclose(weight / 2 - float(found[1]), value, rel_tol=ACCURACY)):
        return versus(run.seconds, own, run.timed_out)
    return "disagrees"


def race(options: Options) -> None:
    table = Table(
        "Time to the degree-4 value of Max-Cut, to 1e-4 (only squarecert's is proved)",
        *("vertices", "seed", "value", "best cut", "squarecert", "SCS", "CSDP"),
    )
    for n, seed in (graph for graph in GRAPHS if options.selects("race {} seed {}".format(*graph))):
        graph = harness.scratch(f"half-{n}-{seed}.txt")
        sizes: list[harness.Argument] = ["--arity", 2, "-n", n, "-m", n * (n - 1) // 4, "--seed", seed]
        harness.measure(["squarecert", "generate", "cut", *sizes, "--output", graph], options.cap)
        own = harness.squarecert(["bound", graph, "--degree", 4], options.cap, options.repeats)
        value = float(own.json()["relaxation"])
        # CSDP's time hardly depends on the graph.
        interior_point = csdp(graph, n, value, own, options) if seed == 1 else "not run"
        peers = scs(graph, value, own, options), interior_point
        table.row(n, seed, f"{value:.4f}", own.json()["best"], seconds(own.seconds), *peers)


def defaults(options: Options) -> None:
    table = Table("Default options", "input", "best", "bound", "method", "time", "MiB", "check")
    for source in INSTANCES:
        name = Path(source).name if isinstance(source, str) else "3-SAT n={} m={:,}".format(*source)
        if options.quick or not options.selects(f"defaults {name}"):
            continue
        path = harness.data(source) if isinstance(source, str) else harness.generated("sat", 3, *source)
        if path is None:
            continue
        proof = harness.scratch("sos.proof.json")
        run = harness.squarecert(["bound", path, "--proof", proof], options.cap)
        check = harness.measure(["squarecert", "check", path, proof, "--json"], options.cap)
        result = run.json()
        table.row(
            *(name, result["best"], result["bound"], result["method"]),
            *(seconds(run.seconds), round(run.peak_mib)),
            seconds(check.seconds) if check.exit_code == 0 else "rejected",
        )


def main(options: Options) -> None:
    race(options)
    defaults(options)


if __name__ == "__main__":
    main(harness.options())
