"""The same work through the command, the Rust library and Python, and a sweep on Dask."""

import sys
import time
from functools import partial

import harness
from harness import Argument, Options, Table, seconds
from untuned import LARGE, TINY, instance

INPUTS = ["power-law-cut.txt", "dense-qubo.sparse", "planted-xor.cnf", "mixed-arities.cnf"]
# It prints what time_library does, and likewise from a new process, since a warm heap would favour Python.
PYTHON_CALLS = """
import json, sys, time, squarecert
path, seconds = sys.argv[1], {}
def timed(name, call):
    start = time.perf_counter()
    value = call()
    seconds[name] = time.perf_counter() - start
    return value
result = timed("bound", lambda: squarecert.bound(path, method="textbook"))
timed("check", lambda: squarecert.check(path, result.proof))
timed("inspect", lambda: squarecert.inspect(path))
print(json.dumps({"value": float(result.bound), **seconds}))
"""


def calls(options: Options) -> None:
    table = Table(
        "From the file to the answer", "input", "size", "job", "command", "Rust call", "Python call"
    )
    proof = harness.scratch("interface.proof.json")
    for name in (name for name in INPUTS if options.selects(f"calls {name}")):
        for size in [TINY] if options.quick else [TINY, LARGE]:
            harness.install_package()
            path = instance(name, size, options)
            jobs: dict[str, list[Argument]] = {
                "bound": ["--method", "textbook", "--proof", proof],
                "check": [proof],
                "inspect": [],
            }
            measure = partial(harness.measure, cap=180, repeats=options.repeats)
            commands = {
                job: measure(["squarecert", job, path, *flags, "--json"]) for job, flags in jobs.items()
            }
            callers: list[list[Argument]] = [["time_library"], [sys.executable, "-c", PYTHON_CALLS]]
            others = [measure([*caller, path]).json() for caller in callers]
            result = commands["bound"].json()
            repeatable = result["stopped"] != "time limit"
            if repeatable and any(other["value"] != float(result["bound"]) for other in others):
                raise RuntimeError(f"the interfaces disagree on {path}")
            for job, command in commands.items():
                table.row(
                    name, size, job, seconds(command.seconds), *(seconds(other[job]) for other in others)
                )


def sweep_seconds(workers: int) -> float:
    from distributed import Client

    import squarecert.distributed

    with Client(n_workers=workers, threads_per_worker=1, dashboard_address="127.0.0.1:0") as client:
        sweep = partial(squarecert.distributed.sweep, "xor", client=client, arity=3, progress=False)
        sweep(n=10, m=50, seeds=4)
        start = time.perf_counter()
        sweep(n=[20, 40], m="2..8n^1.5", seeds=4)
        return time.perf_counter() - start


def dask(options: Options) -> None:
    if options.selects("dask"):
        harness.install_package()
        one, two = sweep_seconds(1), sweep_seconds(2)
        table = Table("A sweep on Dask", "one worker", "two", "faster by")
        table.row(seconds(one), seconds(two), harness.ratio(one, two))


if __name__ == "__main__":
    chosen = harness.options()
    calls(chosen)
    dask(chosen)
