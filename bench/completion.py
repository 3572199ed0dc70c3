"""Completion: recovery from few entries, the race against peers, real data, and scale."""

import csv
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

import harness
from harness import Argument, Options, Run, Table, ratio, seconds

Array = NDArray[Any]

RECOVERED = 1e-3
PEERS = ["SPLATT ALS", "SPLATT CCD++", "SMURFF", "pyttb", "TensorLy"]
# The best of SPLATT and SMURFF at 2%, 10% and 30% observed, each tuned on the test entries of one mask.
TUNED_PEERS = {
    "hangzhou_metro.mat": (0.325, 0.196, 0.147),
    "birmingham_parking.mat": (0.170, 0.082, 0.036),
    "il2_response.csv": (0.495, 0.341, 0.220),
    "covid19_serology.tns": (0.831, 0.605, 0.491),
}
# LRTC-TNN's RMSE on Hangzhou by the share that is missing, from Xinyu Chen's transdim notebooks.
LRTC_TNN = {0.3: 24.95, 0.7: 29.55, 0.9: 38.05}


def generate(shape: list[int], rank: int, m: int, seed: int, *flags: str) -> tuple[Path, Path]:
    """The seen and the unseen entries of a random tensor."""
    seen, unseen = harness.scratch("seen.tns"), harness.scratch("unseen.tns")
    sizes = ["--shape", ",".join(map(str, shape)), "--rank", str(rank), "-m", str(m), "--seed", str(seed)]
    subprocess.run(
        ["squarecert", "generate", "tensor", *sizes, *flags, "-o", seen, "--truth", unseen], check=True
    )
    return seen, unseen


def complete(
    files: tuple[Path, Path], options: Options, *flags: Argument, repeats: int = 1
) -> tuple[Run, Array, Array]:
    """The run, the unseen values, and the prediction and interval for each."""
    (seen, unseen), output = files, harness.scratch("predicted.tns")
    arguments: list[Argument] = ["complete", seen, "--predict", unseen, "--intervals", "-o", output, *flags]
    run = harness.squarecert(arguments, options.cap, repeats)
    return run, np.loadtxt(unseen)[:, -1], np.loadtxt(output)[:, -3:]


def relative(truth: Array, predicted: Array) -> float:
    return float(np.linalg.norm(predicted[:, 0] - truth) / np.linalg.norm(truth))


def error(files: tuple[Path, Path], options: Options, *flags: Argument) -> float:
    return relative(*complete(files, options, *flags)[1:])


def peer(
    name: str, files: tuple[Path, Path], rank: int, goal: float, budget: float, growth: float
) -> Run | None:
    """A peer's best run, as `peers/tensors.py` reports it. None if it is not installed, or fails."""
    if name.startswith("SPLATT") and not harness.installed("splatt"):
        print(f"skipped {name}: build SPLATT's branch sc16", file=sys.stderr)
        return None
    script = harness.BENCH / "peers/tensors.py"
    run = harness.measure(
        [sys.executable, script, name, *files, rank, goal, budget, growth], 30 + 10 * budget
    )
    if not run.json():
        print(f"{name} gave no answer: {run.stderr[-200:]}", file=sys.stderr)
    return run if run.json() else None


def recovery(options: Options) -> None:
    table = Table("Recovery at rank 5, rank not given", "shape", "entries", "recovered of 10", "median time")
    cases = [([n] * 3, round(c * n**1.5), f"{c}·n^1.5") for c in (8, 6, 5, 4) for n in (100, 300, 1000)]
    for shape, m, entries in [([10_000] * 2, 300_000, "300,000"), *cases]:
        name = "×".join(map(str, shape))
        if options.selects(f"recovery {entries} {name}"):
            runs = [complete(generate(shape, 5, m, seed), options) for seed in range(10)]
            recovered = sum(relative(*run[1:]) < RECOVERED for run in runs)
            table.row(name, entries, recovered, seconds(float(np.median([run[0].seconds for run in runs]))))


def race(options: Options) -> None:
    """Each peer gets the fewest iterations that suffice, which a user could not know."""
    table = Table(
        "Time to 1e-3 at rank 5, n = 100, 40·n^1.5 entries", "tool", "time", "squarecert is faster by"
    )
    files = generate([100] * 3, 5, 40_000, 1)
    own, truth, predicted = complete(files, options, "--rank", 5, repeats=3 * options.repeats)
    assert relative(truth, predicted) < RECOVERED
    table.row("squarecert", seconds(own.seconds), None)

    for name in PEERS:
        if options.selects(f"race {name}") and (
            run := peer(name, files, 5, RECOVERED, options.cap / 8, 2**0.5)
        ):
            reached, elapsed = run.json()["error"], run.json()["seconds"]
            outcome = (
                seconds(elapsed) if reached < RECOVERED else f"error {reached:.2g} after {seconds(elapsed)}"
            )
            table.row(name, outcome, ratio(elapsed, own.seconds, reached >= RECOVERED))


def load(path: Path) -> Array:
    """A public data set, with NaN for its gaps."""
    if path.suffix == ".mat":
        counts = scipy.io.loadmat(path)["tensor"]
        return np.where(counts == 0, np.nan, counts)
    if path.suffix == ".tns":
        return np.loadtxt(path)[:, -1].reshape(438, 6, 11)
    with path.open() as rows:
        return np.array([float(row["response"] or "nan") for row in csv.DictReader(rows)]).reshape(
            13, 4, 12, 8
        )


def split(tensor: Array, keep: Array) -> tuple[Path, Path]:
    files = harness.scratch("seen.tns"), harness.scratch("unseen.tns")
    for path, part in zip(files, (keep & ~np.isnan(tensor), ~keep & ~np.isnan(tensor)), strict=True):
        np.savetxt(path, np.column_stack([np.argwhere(part) + 1, tensor[part]]), "%.17g")
    return files


def real(options: Options) -> None:
    columns = ("data", "observed", "error", "tuned peer", "ratio", "worst ratio", "coverage", "time")
    table, ratios = Table(f"Real data, over {options.repeats} masks", *columns), []
    for name, tuned in TUNED_PEERS.items():
        for share, rival in zip((0.02, 0.1, 0.3), tuned, strict=True):
            if not options.selects(f"real {name} at {share:.0%}") or not (
                path := harness.data(f"tensor/{name}")
            ):
                continue
            tensor = load(path)
            masks = (
                np.random.default_rng(seed).random(tensor.shape) < share for seed in range(options.repeats)
            )
            runs = [complete(split(tensor, mask), options) for mask in masks]
            errors = np.array([relative(truth, predicted) for _, truth, predicted in runs])
            covered = [np.mean((ends[:, 1] <= truth) & (truth <= ends[:, 2])) for _, truth, ends in runs]
            ratios.append(errors.mean() / rival)
            figures = f"{errors.mean():.3f}", rival, f"{ratios[-1]:.2f}", f"{errors.max() / rival:.2f}"
            coverage, time = (
                f"{min(covered):.1%} to {max(covered):.1%}",
                np.mean([run[0].seconds for run in runs]),
            )
            table.row(name, f"{share:.0%}", *figures, coverage, seconds(float(time)))
    if ratios:
        print(f"\nThe geometric mean of the ratios is {np.exp(np.mean(np.log(ratios))):.2f}.")


def published(options: Options) -> None:
    table = Table("Hangzhou, on the published masks", "missing", "RMSE", "LRTC-TNN", "time")
    for missing, rmse in LRTC_TNN.items():
        if options.selects(f"published {missing:.0%}") and (
            path := harness.data("tensor/hangzhou_metro.mat")
        ):
            keep = np.round(np.random.RandomState(1000).rand(80, 108, 25) + 0.5 - missing) > 0
            run, truth, predicted = complete(split(load(path), keep.transpose(0, 2, 1)), options)
            table.row(
                f"{missing:.0%}",
                f"{np.sqrt(np.mean((predicted[:, 0] - truth) ** 2)):.2f}",
                rmse,
                seconds(run.seconds),
            )


def sos(options: Options) -> None:
    table = Table(
        "Degree 4 on symmetric tensors, n = 30, rank 3", "factors", "entries", "sos", "flatten", "time of sos"
    )
    for factors, m in [("signs", 250), *(("uniform", m) for m in (250, 500, 1000, 2000))]:
        if options.selects(f"sos {factors} {m}"):
            files, flags = (
                generate([30] * 3, 3, m, 1, "--symmetric", "--factors", factors),
                ("--symmetric", "--rank", "3"),
            )
            run, truth, predicted = complete(files, options, "--degree", 4, *flags)
            flattened = error(files, options, "--method", "flatten", *flags)
            table.row(
                factors, m, f"{relative(truth, predicted):.2g}", f"{flattened:.2g}", seconds(run.seconds)
            )


def thresholds(method: str, sizes: list[int], options: Options) -> Iterator[float]:
    """For each size, the entries from which two of three tensors of rank 3 are completed to 10%."""
    for n in sizes:
        low, high = 5.0 * n, min(0.9 * n**3, 16.0 * n**2 if method == "flatten" else 16 * n**1.5)
        while high > 1.1 * low:
            m = math.sqrt(low * high)
            errors = [
                error(generate([n] * 3, 3, round(m), seed), options, "--method", method, "--rank", 3)
                for seed in range(3)
            ]
            low, high = (low, m) if np.median(errors) < 0.1 else (m, high)
        yield high


def rate(options: Options) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    table, figure = (
        Table("Entries needed at rank 3", "method", "n", "entries", "exponent"),
        Figure((6.4, 4.2), layout="tight"),
    )
    axes = figure.subplots()
    for method, sizes, power, colour in [
        ("flatten", [20, 40, 80, 160], 2, "#d55e00"),
        ("auto", [20, 40, 80, 160, 320, 640], 1.5, "#0072b2"),
    ]:
        needed = list(thresholds(method, sizes, options))
        table.row(
            method,
            sizes,
            [round(m) for m in needed],
            f"{np.polyfit(np.log(sizes), np.log(needed), 1)[0]:.2f}",
        )
        factor = needed[-1] / sizes[-1] ** power
        axes.loglog(sizes, needed, "o", color=colour, label=f"--method {method}")
        axes.loglog(
            [20, 640],
            factor * np.array([20, 640]) ** power,
            color=colour,
            linewidth=1,
            label=f"{factor:.1f} n^{power}",
        )
    axes.set(xlabel="n", ylabel="entries needed", title="Completing an n×n×n tensor of rank 3")
    axes.set_xticks(sizes, list(map(str, sizes)))
    axes.set_xticks([], minor=True)
    axes.legend()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rate"}):
        figure.savefig(harness.scratch("completion-rate.svg"), metadata={"Date": None, "Creator": None})
    print(f"\nThe plot is {harness.scratch('completion-rate.svg')}.")


def scale(options: Options) -> None:
    """These entries are too few to recover anything, so this measures only time and memory."""
    table = Table("A 100,000³ tensor of rank 5", "entries", "time", "peak memory")
    for m in (2_500_000, 5_000_000, 10_000_000):
        if options.selects(f"scale {m:,}") and not options.quick:
            run = complete(generate([100_000] * 3, 5, m, 1), options)[0]
            table.row(m, seconds(run.seconds), f"{run.peak_mib:,.0f} MiB")


if __name__ == "__main__":
    chosen = harness.options()
    for part in (recovery, race, real, published, sos, rate, scale):
        if part not in (race, rate) or chosen.selects(part.__name__) or chosen.only.startswith(part.__name__):
            part(chosen)
