"""Completion of inputs that nothing was tuned to: beside peers and `flatten`, and through every interface."""

import math
import sys

import numpy as np

import harness
import tensor_families
from completion import RECOVERED, complete, error, peer, relative
from harness import Argument, Options, Table, ratio, seconds
from tensor_families import FAMILIES

SMALL, LARGE = 20_000, 200_000

DENSE_CELLS = 2_000_000
# An error within this factor of squarecert's is as good.
AS_GOOD = 1.05
# A peer gets this many times squarecert's time, within these limits in seconds.
PATIENCE, BUDGETS = 3, (0.5, 3.0)
PYTHON_CALL = """
import json, sys, time, numpy, squarecert
table = numpy.loadtxt(sys.argv[1])
start = time.perf_counter()
rmse = squarecert.Completer().fit(table[:, :-1] - 1, table[:, -1]).validation_rmse_
print(json.dumps({"validation_rmse": rmse, "seconds": time.perf_counter() - start}))
"""


def able_peers(shape: list[int]) -> list[str]:
    """SPLATT completes only tensors of order 3, and pyttb and TensorLy hold every cell."""
    dense = ["pyttb", "TensorLy"] if math.prod(shape) <= DENSE_CELLS else []
    return [*(["SPLATT ALS"] if len(shape) == 3 else []), "SMURFF", *dense]


def peers(names: list[str], options: Options) -> None:
    """A peer is told the true rank, and stops once it is as good."""
    table = Table(
        "Relative error against the tensor without its noise",
        *("input", "entries", "tool", "error", "time", "MiB", "squarecert is faster by"),
    )
    for name in names:
        for m in [SMALL] if options.quick else [SMALL, LARGE]:
            source, files = tensor_families.write(name, m)
            own, truth, predicted = complete(files, options, repeats=options.repeats)
            reached = relative(truth, predicted)
            table.row(
                name, m, "squarecert", f"{reached:.3g}", seconds(own.seconds), round(own.peak_mib), None
            )
            goal = max(AS_GOOD * reached, RECOVERED)
            budget = min(max(PATIENCE * own.seconds, BUDGETS[0]), BUDGETS[1])
            for tool in able_peers(source.shape):
                if run := peer(tool, files, source.rank, goal, budget, 3):
                    rival, elapsed = run.json()["error"], run.json()["seconds"]
                    speed = ratio(elapsed, own.seconds) if rival < goal else "not as good"
                    table.row("", "", tool, f"{rival:.3g}", seconds(elapsed), round(run.peak_mib), speed)


def methods(names: list[str], options: Options) -> None:
    """`sos` refuses tensors of these sizes, and `flatten` is `auto` on a matrix."""
    table = Table(f"Relative error from {SMALL:,} entries", "input", "auto", "flatten")
    for name in names:
        source, files = tensor_families.write(name, SMALL)
        if len(source.shape) > 2:
            table.row(name, *(f"{error(files, options, '--method', one):.3g}" for one in ("auto", "flatten")))


def interfaces(names: list[str], options: Options) -> None:
    table = Table(
        "The command, the library and Python, and the command's growth from a tenth of the entries",
        *("input", "command", "Rust call", "Python call", "same model", "time growth", "memory growth"),
    )
    if names:
        harness.install_package()
    for name in names:
        paths = [tensor_families.write(name, m)[1][0] for m in (SMALL, LARGE)]
        before, after = (
            harness.squarecert(["complete", path], options.cap, options.repeats) for path in paths
        )
        callers: list[list[Argument]] = [["time_completion"], [sys.executable, "-c", PYTHON_CALL]]
        calls = [
            harness.measure([*caller, paths[1]], options.cap, options.repeats).json() for caller in callers
        ]
        same = all(call["validation_rmse"] == after.json()["validation_rmse"] for call in calls)
        table.row(
            name,
            seconds(after.seconds),
            *(seconds(call["seconds"]) for call in calls),
            "yes" if same else "no",
            f"{after.seconds / before.seconds:.1f}x",
            f"{after.peak_mib / before.peak_mib:.1f}x",
        )


def small(options: Options) -> None:
    """Few entries are validated on up to ten folds, and every model is tried on them."""
    table = Table("Small ratings tables with a fifth of their cells missing", "shape", "time")
    rng, path = np.random.default_rng(1), harness.scratch("small.npy")
    for rows, columns in [(5, 4), (12, 8), (50, 20)]:
        stars = (3 + np.outer(rng.normal(size=rows), rng.normal(size=columns))).round().clip(1, 5)
        np.save(path, np.where(rng.random(stars.shape) < 0.2, np.nan, stars))
        run = harness.squarecert(["complete", path], options.cap, options.repeats)
        table.row(f"{rows} × {columns}", seconds(run.seconds))


if __name__ == "__main__":
    chosen = harness.options()
    for part in (peers, methods, interfaces):
        part([name for name in FAMILIES if chosen.selects(f"{part.__name__} {name}")], chosen)
    if chosen.selects("small"):
        small(chosen)
