"""What the suites share: options, whole-process measurements, inputs and tables."""

import argparse
import functools
import json
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
WORK = BENCH / ".work"

Argument = str | int | float | Path


@dataclass(frozen=True)
class Options:
    """The command line of every suite."""

    cap: float
    only: str
    repeats: int
    quick: bool
    seed: int

    def selects(self, name: str) -> bool:
        """Whether the row of this name is to be run."""
        return self.only.lower() in name.lower()


def options() -> Options:
    """Parses the command line."""
    parser = argparse.ArgumentParser(prog="bench/run [SUITE...]")
    parser.add_argument("--cap", type=float, default=60, help="the most seconds for one run (default 60)")
    parser.add_argument("--only", default="", help="run only the rows whose name contains this text")
    parser.add_argument(
        "--repeats", type=int, default=3, help="take the median of so many short runs (default 3)"
    )
    parser.add_argument("--quick", action="store_true", help="leave out the largest inputs")
    parser.add_argument("--seed", type=int, default=1, help="draws other untuned problems (default 1)")
    return Options(**vars(parser.parse_args()))


@dataclass(frozen=True)
class Run:
    """One process, from its start to its exit."""

    seconds: float
    peak_mib: float
    exit_code: int
    timed_out: bool
    stdout: str
    stderr: str

    def json(self) -> dict[str, Any]:
        """The JSON object on the last line of the output, or all of it. Empty if there is none."""
        for text in [self.stdout, *self.stdout.splitlines()[-1:]]:
            try:
                return dict(json.loads(text))
            except (ValueError, TypeError):
                continue
        return {}


def measure(
    command: Sequence[Argument], cap: float, repeats: int = 1, env: Mapping[str, str] | None = None
) -> Run:
    """Runs a command for at most `cap` seconds. A short one is repeated, for the median."""
    runs = [_run_once(command, cap, env or {})]
    if runs[0].seconds < 2 and not runs[0].timed_out:
        runs += [_run_once(command, cap, env or {}) for _ in range(repeats - 1)]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def _run_once(command: Sequence[Argument], cap: float, env: Mapping[str, str]) -> Run:
    with tempfile.NamedTemporaryFile("r") as report:
        stopwatch = [sys.executable, "-IS", BENCH / "support/stopwatch.py", report.name, cap]
        words = [str(word) for word in [*stopwatch, *command]]
        done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **env}, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"cannot run {command[0]}: {done.stderr}")
        elapsed, peak_mib, exit_code = report.read().split()
    timed_out = int(exit_code) < 0 and float(elapsed) >= cap
    return Run(float(elapsed), float(peak_mib), int(exit_code), timed_out, done.stdout, done.stderr)


def squarecert(arguments: Sequence[Argument], cap: float, repeats: int = 1) -> Run:
    """Runs squarecert with `--json` and a time limit of `cap`. A failure ends the suite."""
    run = measure(["squarecert", *arguments, "--json", "--time-limit", cap], cap + 30, repeats)
    if run.exit_code not in (0, 10, 20):
        raise RuntimeError(f"squarecert {' '.join(map(str, arguments))}: exit {run.exit_code}: {run.stderr}")
    return run


def installed(program: str) -> bool:
    """Whether a peer can be run."""
    return shutil.which(program) is not None


def peer_libraries() -> dict[str, str]:
    """The environment in which CSDP finds its own library, and both it and DSDP find OpenBLAS."""
    folders = [WORK / "conda/lib", *(library.parent for library in WORK.glob("csdp/**/libsdp.so.0"))]
    return {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}


@functools.cache
def install_package() -> None:
    """Installs the Python package from this checkout, for the suites that call it."""
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", BENCH.parent], check=True)


def scratch(name: str) -> Path:
    """A path for an input or output that is kept between runs."""
    (WORK / "files").mkdir(parents=True, exist_ok=True)
    return WORK / "files" / name


def generated(predicate: str, arity: int, n: int, m: int, *flags: str) -> Path:
    """A random instance from `squarecert generate`, with seed 1."""
    path = scratch(f"{predicate}{arity}-{n}-{m}{''.join(flags)}.{'txt' if predicate == 'cut' else 'cnf'}")
    if not path.exists():
        sizes = ["--arity", str(arity), "-n", str(n), "-m", str(m), "--seed", "1"]
        command = ["squarecert", "generate", predicate, *sizes, *flags, "--output", str(path)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return path


def data(relative: str) -> Path | None:
    """A public data file, already uncompressed. None without SQUARECERT_DATA."""
    if "SQUARECERT_DATA" not in os.environ:
        print(f"skipped {relative}: SQUARECERT_DATA is not set", file=sys.stderr)
        return None
    source = Path(os.environ["SQUARECERT_DATA"]) / relative
    if source.suffix != ".xz":
        return source
    scratch(source.stem).write_bytes(lzma.decompress(source.read_bytes()))
    return scratch(source.stem)


def seconds(value: float, timed_out: bool = False) -> str:
    """A duration to three digits, or a lower limit on it."""
    return f"> {value:.0f} s" if timed_out else f"{value:.3g} s"


def ratio(peer_seconds: float, own_seconds: float, peer_timed_out: bool = False) -> str:
    """How many times faster squarecert was."""
    times = peer_seconds / own_seconds
    return ("> " if peer_timed_out else "") + (f"{times:.1f}x" if times < 100 else f"{times:,.0f}x")


class Table:
    """A Markdown table that is printed row by row, so that a long suite shows its progress."""

    def __init__(self, title: str, *columns: str) -> None:
        self.columns = columns
        self.heading = f"\n### {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}\n"

    def row(self, *cells: object) -> None:
        """Prints one cell for each column, after the heading if this is the first row."""
        texts = [
            f"{cell:,}" if type(cell) is int else "-" if cell is None else str(cell)
            for cell, _ in zip(cells, self.columns, strict=True)
        ]
        print(f"{self.heading}| {' | '.join(texts)} |", flush=True)
        self.heading = ""
