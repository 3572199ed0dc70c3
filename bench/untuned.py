"""Inputs that nothing was tuned to: `auto` against named methods, growth, and the three ways in."""

import subprocess
import sys
from pathlib import Path
from random import Random

import harness
from families import FAMILIES
from harness import Argument, Options, Run, Table, seconds

TINY, SMALL, LARGE = 100, 4_000, 40_000
METHODS = {
    "spectral": ["--method", "spectral"],
    "degree 2": ["--degree", "2"],
    "gauss": ["--method", "gauss"],
}
# `auto` is clearly worse when a named method leaves less than this share of its gap.
CLEARLY_WORSE = 0.95
PYTHON_CALL = """
import json, sys, time, squarecert
start = time.perf_counter()
result = squarecert.bound(sys.argv[1], method="spectral", time_limit=float(sys.argv[2]))
print(json.dumps({"bound": float(result.bound), "seconds": time.perf_counter() - start}))
"""


def instance(name: str, size: int) -> Path:
    path = harness.scratch(f"{size}-{name}")
    path.write_text("".join(f"{line}\n" for line in FAMILIES[name](size, Random(1))))
    return path


def named(path: Path, method: str, options: Options) -> Run | None:
    """A run of one method, or None if that refuses the file."""
    command: list[Argument] = ["squarecert", "bound", path, *METHODS[method], "--json"]
    run = harness.measure([*command, "--time-limit", options.cap], options.cap + 30, options.repeats)
    if run.exit_code not in (0, 2):
        raise RuntimeError(f"{method} on {path}: exit {run.exit_code}: {run.stderr}")
    return run if run.exit_code == 0 else None


def methods(names: list[str], options: Options) -> None:
    table = Table(
        f"Bounds in at most {options.cap:g} s",
        *("input", "size", "best", "auto", "time", "MiB", *METHODS, "auto holds its own"),
    )
    for name in names:
        for size in [TINY, SMALL] if options.quick else [TINY, SMALL, LARGE]:
            path = instance(name, size)
            run = harness.squarecert(["bound", path], options.cap)
            best, bound = run.json()["best"], run.json()["bound"]
            rivals = [rival.json()["bound"] if (rival := named(path, m, options)) else None for m in METHODS]
            gaps = [abs(best - rival) for rival in rivals if rival is not None and best is not None]
            holds = all(gap >= CLEARLY_WORSE * abs(best - bound) for gap in gaps)
            table.row(
                name,
                size,
                best,
                bound,
                seconds(run.seconds),
                round(run.peak_mib),
                *rivals,
                "yes" if holds else "NO",
            )


def growth(names: list[str], options: Options) -> None:
    table = Table(
        "One spectral certificate, and then at ten times the size",
        *("input", "time", "MiB", "time growth", "memory growth"),
    )
    for name in names:
        small, large = (named(instance(name, size), "spectral", options) for size in (SMALL, LARGE))
        if small and large:
            factors = [
                f"{large.seconds / small.seconds:.1f}x",
                f"{large.peak_mib / small.peak_mib:.1f}x",
            ]
            table.row(name, seconds(small.seconds), round(small.peak_mib), *factors)


def interfaces(names: list[str], options: Options) -> None:
    table = Table(
        "One spectral certificate, from reading to the checked bound",
        *("input", "whole command", "Rust call", "Python call", "same bound"),
    )
    if names:
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", harness.BENCH.parent], check=True)
    for name in names:
        path = instance(name, SMALL if options.quick else LARGE)
        if not (command := named(path, "spectral", options)):
            continue
        callers: list[list[Argument]] = [["time_library"], [sys.executable, "-c", PYTHON_CALL]]
        calls = [
            harness.measure([*caller, path, options.cap], options.cap + 30, options.repeats).json()
            for caller in callers
        ]
        same = all(float(call["bound"]) == float(command.json()["bound"]) for call in calls)
        table.row(
            name,
            seconds(command.seconds),
            *(seconds(call["seconds"]) for call in calls),
            "yes" if same else "no",
        )


if __name__ == "__main__":
    chosen = harness.options()
    for part in (methods, growth, interfaces):
        part([name for name in FAMILIES if chosen.selects(f"{part.__name__} {name}")], chosen)
