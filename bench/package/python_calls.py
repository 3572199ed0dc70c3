"""What a call from Python adds to the Rust call, and how a sweep scales from one Dask worker to two.

    .venv/bin/python bench/package/python_calls.py    # after scripts/test

The Rust call's time is the `seconds` that the command reports: reading and solving, without start-up.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from distributed import Client
from pysat.formula import CNF

import squarecert
import squarecert.distributed

COMMAND = Path(__file__).parents[2] / "target/release/squarecert"


def run(*arguments: object) -> str:
    return subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def overhead(path: Path, n: int, m: int, repeats: int) -> None:
    run("generate", "sat", "--arity", 2, "-n", n, "-m", m, "--output", path)
    formula = CNF(from_file=str(path))
    rounds = [
        (
            json.loads(run("bound", path, "--method", "textbook", "--json"))["seconds"],
            timed(partial(squarecert.bound, path, method="textbook", progress=False)),
            timed(partial(squarecert.bound, formula, method="textbook", progress=False)),
        )
        for _ in range(repeats)
    ]
    rust, from_path, from_pysat = (1e3 * min(times) for times in zip(*rounds, strict=True))
    print(f"{m} clauses: Rust {rust:.2f} ms, Python {from_path:.2f} ms, from PySAT {from_pysat:.2f} ms")


def sweep_seconds(workers: int) -> float:
    with Client(n_workers=workers, threads_per_worker=1, dashboard_address="127.0.0.1:0") as client:
        sweep = partial(squarecert.distributed.sweep, "xor", client=client, arity=3, progress=False)
        sweep(n=10, m=50, seeds=4)
        return timed(partial(sweep, n=[20, 40], m="2..8n^1.5", seeds=4))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        overhead(Path(folder, "small.cnf"), n=10, m=40, repeats=100)
        overhead(Path(folder, "large.cnf"), n=1000, m=1_000_000, repeats=5)
    one, two = sweep_seconds(1), sweep_seconds(2)
    print(f"sweep: {one:.1f} s on one worker, {two:.1f} s on two, {one / two:.2f} times faster")


if __name__ == "__main__":
    main()
