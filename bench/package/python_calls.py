"""What a call from Python adds to the Rust call, and how a sweep scales from one Dask worker to two.

    .venv/bin/python bench/package/python_calls.py    # after scripts/test

The Rust call's time is the `seconds` that the command reports: reading and solving, without start-up.
Each call is the first of a new process, since a warm heap would favour Python.
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from distributed import Client

import squarecert.distributed

COMMAND = Path(__file__).parents[2] / "target/release/squarecert"
REPEATS = 5

ONE_CALL = """
import sys, time, pysat.formula, squarecert
problem = {source}
start = time.perf_counter()
squarecert.bound(problem, method="textbook")
print(time.perf_counter() - start)
"""


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def python_seconds(path: Path, source: str) -> float:
    return float(output(sys.executable, "-c", ONE_CALL.format(source=source), path))


def overhead(path: Path, n: int, m: int) -> None:
    output(COMMAND, "generate", "sat", "--arity", 2, "-n", n, "-m", m, "--output", path)
    rounds = [
        (
            json.loads(output(COMMAND, "bound", path, "--method", "textbook", "--json"))["seconds"],
            python_seconds(path, "sys.argv[1]"),
            python_seconds(path, "pysat.formula.CNF(from_file=sys.argv[1])"),
        )
        for _ in range(REPEATS)
    ]
    rust, from_path, from_pysat = (1e3 * min(times) for times in zip(*rounds, strict=True))
    print(f"{m} clauses: Rust {rust:.2f} ms, Python {from_path:.2f} ms, from PySAT {from_pysat:.2f} ms")


def sweep_seconds(workers: int) -> float:
    with Client(n_workers=workers, threads_per_worker=1, dashboard_address="127.0.0.1:0") as client:
        sweep = partial(squarecert.distributed.sweep, "xor", client=client, arity=3, progress=False)
        sweep(n=10, m=50, seeds=4)
        start = time.perf_counter()
        sweep(n=[20, 40], m="2..8n^1.5", seeds=4)
        return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        overhead(Path(folder, "small.cnf"), n=10, m=40)
        overhead(Path(folder, "large.cnf"), n=1000, m=1_000_000)
    one, two = sweep_seconds(1), sweep_seconds(2)
    print(f"sweep: {one:.1f} s on one worker, {two:.1f} s on two, {one / two:.2f} times faster")


if __name__ == "__main__":
    main()
