"""Max-Cut: the race to the SDP value, and the cut and bound that the defaults reach."""

import re
import subprocess
import sys
from pathlib import Path

import harness
from harness import Options, Run, Table, ratio, seconds

ACCURACY = 1e-4
# The SDP value and the best known cut.
GRAPHS = {
    "G1": (12083.2, 11624),
    "G14": (3191.57, 3064),
    "G22": (14135.95, 13359),
    "G32": (1567.64, 1410),
    "G55": (11039.46, 10299),
    "G70": (9861.52, 9591),
    "G81": (15656.15, 14060),
}
# Interior-point solvers hold several dense matrices, and take hours beyond this.
MOST_DENSE_VERTICES = 2000


def accurate(bound: float, sdp: float) -> bool:
    return abs(bound - sdp) <= ACCURACY * sdp


def mixing(graph: Path, sdp: float, options: Options) -> Run | None:
    """The Mixing method with the fewest sweeps that suffice, which a user could not know."""
    library = harness.scratch("mixing.so")
    flags = ["-O3", "-march=native", "-ffast-math", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, harness.BENCH / "peers/mixing.c", "-o", library, "-lm"], check=True)
    for step in range(21):
        sweeps = round(20 * 2 ** (step / 2))
        command: list[harness.Argument] = [
            sys.executable,
            harness.BENCH / "peers/mixing.py",
            library,
            graph,
            sweeps,
        ]
        run = harness.measure(command, options.cap)
        if run.timed_out:
            break
        if accurate(run.json()["bound"], sdp):
            return harness.measure(command, options.cap, options.repeats)
    return None


def write_sdpa(graph: Path) -> Path | None:
    """Maximise ⟨L/4, X⟩ with a unit diagonal, in SDPA's format. None if the graph is too large."""
    header, *lines = graph.read_text().splitlines()
    n = int(header.split()[0])
    if n > MOST_DENSE_VERTICES:
        return None
    degrees, entries = [0.0] * (n + 1), []
    for tail, head, weight in (map(int, line.split()) for line in lines):
        degrees[tail] += weight
        degrees[head] += weight
        entries.append(f"0 1 {min(tail, head)} {max(tail, head)} {-weight / 4}")
    for vertex in range(1, n + 1):
        entries += [
            f"0 1 {vertex} {vertex} {degrees[vertex] / 4}",
            f"{vertex} 1 {vertex} {vertex} 1",
        ]
    path = harness.scratch(f"{graph.stem}.dat-s")
    path.write_text("\n".join([str(n), "1", str(n), "1 " * n, *entries, ""]))
    return path


def interior_point(program: str, problem: Path | None, sdp: float, own: Run, options: Options) -> str:
    """CSDP or DSDP, on OpenBLAS and stopped at the same accuracy."""
    if problem is None or not harness.installed(program):
        return "not run"
    # CSDP reads its tolerances from the working directory, and DSDP leaves a log there.
    (problem.parent / "param.csdp").write_text(
        f"axtol={ACCURACY}\natytol={ACCURACY}\nobjtol={ACCURACY / 2}\n"
    )
    flags = ["-gaptol", str(ACCURACY / 2)] if program == "dsdp5" else []
    command: list[harness.Argument] = ["env", "-C", problem.parent, program, problem, *flags]
    run = harness.measure(command, options.cap, env=harness.peer_libraries())
    value = re.search(r"(?:Dual objective value|DSDP Solution) *: *(\S+)", run.stdout)
    if not run.timed_out and not (value and accurate(abs(float(value[1])), sdp)):
        return "failed"
    return f"{seconds(run.seconds, run.timed_out)}, {ratio(run.seconds, own.seconds, run.timed_out)}"


def race(graphs: dict[str, Path], options: Options) -> None:
    table = Table(
        "Time to a bound within 1e-4 of the SDP value (only squarecert's is proved)",
        *("graph", "squarecert", "above the SDP value", "MiB"),
        *("Mixing + Lanczos", "the same without start-up and reading", "CSDP", "DSDP"),
    )
    for name, graph in graphs.items():
        sdp = GRAPHS[name][0]
        own = harness.squarecert(["bound", graph, "--degree", 2], options.cap, options.repeats)
        bound = float(own.json()["relaxation"])
        excess = f"{bound / sdp - 1:.1e}" + ("" if accurate(bound, sdp) else " (missed)")
        peer = mixing(graph, sdp, options)
        times = [peer.seconds, peer.json()["seconds"]] if peer else []
        cells = [f"{seconds(time)}, {ratio(time, own.seconds)}" for time in times] or ["not reached"] * 2
        problem = write_sdpa(graph)
        cells += [interior_point(program, problem, sdp, own, options) for program in ("csdp", "dsdp5")]
        table.row(name, seconds(own.seconds), excess, round(own.peak_mib), *cells)


def defaults(graphs: dict[str, Path], options: Options) -> None:
    table = Table(
        "Default options", "graph", "cut", "below the best known", "bound", "SDP gap closed", "time"
    )
    for name, graph in graphs.items():
        sdp, best_known = GRAPHS[name]
        run = harness.squarecert(["bound", graph], options.cap)
        cut, bound = run.json()["best"], run.json()["bound"]
        closed = (sdp - bound) / (sdp - best_known)
        table.row(name, cut, f"{1 - cut / best_known:.2%}", bound, f"{closed:.0%}", seconds(run.seconds))


def million(options: Options) -> None:
    table = Table("A million vertices and five million edges", "options", "cut", "bound", "time", "MiB")
    graph = harness.generated("cut", 2, 1_000_000, 5_000_000)
    for flags in (["--degree", "2"], []):
        run = harness.squarecert(["bound", graph, *flags], options.cap)
        result = run.json()
        table.row(
            " ".join(flags) or "defaults",
            result["best"],
            result["bound"],
            seconds(run.seconds),
            round(run.peak_mib),
        )


def main(options: Options) -> None:
    for table in (race, defaults):
        names = [name for name in GRAPHS if options.selects(f"{table.__name__} {name}.")]
        table(
            {name: path for name in names if (path := harness.data(f"maxcut/{name}.txt.xz"))},
            options,
        )
    if options.selects("million") and not options.quick:
        million(options)


if __name__ == "__main__":
    main(harness.options())
