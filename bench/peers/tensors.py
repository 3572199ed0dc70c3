"""Completes a tns file with a peer: tensors.py PEER SEEN UNSEEN RANK GOAL SECONDS GROWTH.

The peer runs afresh with GROWTH times more iterations until its relative error on the unseen entries is below
GOAL, or one run takes SECONDS. This prints the error and the time of the best run. A Python peer is timed
without its imports and its input, and SPLATT as a whole process.
"""

import json
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# From the iterations to the RMSE on the unseen entries.
Fit = Callable[[int], float]

FEWEST_ITERATIONS = 4
# A goal this low means data without noise, on which a ridge or an average of draws only gets in the way.
EXACT = 1e-3


@dataclass(frozen=True)
class Entries:
    path: str
    indices: Array
    values: Array

    @staticmethod
    def load(path: str) -> "Entries":
        table = np.loadtxt(path)
        return Entries(path, table[:, :-1].astype(np.int32) - 1, table[:, -1])


@dataclass(frozen=True)
class Task:
    seen: Entries
    unseen: Entries
    rank: int
    exact: bool

    @property
    def shape(self) -> list[int]:
        return [int(size) + 1 for size in np.vstack([self.seen.indices, self.unseen.indices]).max(axis=0)]

    def dense(self) -> tuple[Array, Array]:
        data, mask = np.zeros(self.shape, order="F"), np.zeros(self.shape, order="F")
        data[tuple(self.seen.indices.T)], mask[tuple(self.seen.indices.T)] = self.seen.values, 1
        return data, mask

    def rmse(self, weights: Array, factors: list[Array]) -> float:
        rows = [factor[self.unseen.indices[:, mode]] for mode, factor in enumerate(factors)]
        return math.sqrt(np.mean((np.prod(rows, axis=0) @ weights - self.unseen.values) ** 2))


def tensorly(task: Task) -> Fit:
    from tensorly.decomposition import parafac

    data, mask = map(np.ascontiguousarray, task.dense())
    return lambda iterations: task.rmse(
        *parafac(data, task.rank, n_iter_max=iterations, mask=mask, tol=0, linesearch=False, random_state=0)
    )


def pyttb(task: Task) -> Fit:
    from pyttb.gcp.handles import Objectives
    from pyttb.gcp.optimizers import LBFGSB
    from pyttb.gcp_opt import gcp_opt
    from pyttb.tensor import tensor

    data, mask = map(tensor, task.dense())

    def fit(iterations: int) -> float:
        np.random.seed(0)
        optimiser = LBFGSB(maxiter=iterations)
        model = gcp_opt(data, task.rank, Objectives.GAUSSIAN, optimiser, mask=mask, printitn=0)[0]
        return task.rmse(model.weights, model.factor_matrices)

    return fit


def smurff(task: Task) -> Fit:
    from smurff import AdaptiveNoise, SparseTensor, TrainSession

    shape = task.shape
    seen, unseen = (
        SparseTensor((entries.values, [column.copy() for column in entries.indices.T]), shape)
        for entries in (task.seen, task.unseen)
    )

    def fit(iterations: int) -> float:
        draws = 2 if task.exact else iterations // 2
        session = TrainSession(
            ["normal"] * len(shape), task.rank, burnin=iterations - draws, nsamples=draws, seed=1, verbose=0
        )
        session.addTrainAndTest(seen, unseen, AdaptiveNoise(1.0, 1e8))
        session.run()
        return float(session.getRmseAvg())

    return fit


def splatt(task: Task, algorithm: str) -> Fit:
    """It stops at the iteration that is best on the unseen entries, which a user could not do."""
    command = ["splatt", "complete", task.seen.path, task.unseen.path, "--nowrite", "--seed=1"]
    command += [f"--alg={algorithm}", f"--rank={task.rank}", *(["--reg=1e-3"] if task.exact else [])]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}

    def fit(iterations: int) -> float:
        run = subprocess.run(
            [*command, f"--iters={iterations}"], capture_output=True, text=True, env=env, check=False
        )
        found = re.search(r"BEST VALIDATION RMSE: (\S+)", run.stdout)
        return float(found[1]) if found else math.nan

    return fit


PEERS: dict[str, Callable[[Task], Fit]] = {
    "SPLATT ALS": lambda task: splatt(task, "als"),
    "SPLATT CCD++": lambda task: splatt(task, "ccd"),
    "SMURFF": smurff,
    "pyttb": pyttb,
    "TensorLy": tensorly,
}


def best_run(fit: Fit, size: float, goal: float, budget: float, growth: float) -> tuple[float, float]:
    """The least relative error, and the seconds that it took."""
    best, iterations, is_last = (math.inf, math.inf), FEWEST_ITERATIONS, False
    # A peer that stops by itself never spends the budget.
    while iterations < 10_000:
        start = time.perf_counter()
        error = fit(iterations) / size
        elapsed = time.perf_counter() - start
        best = (error, elapsed) if error < best[0] else best
        if error < goal or elapsed > budget or is_last:
            break
        is_last = budget / elapsed < growth
        iterations = math.ceil(iterations * min(growth, budget / elapsed))
    return best


def main(peer: str, seen: str, unseen: str, rank: str, *limits: str) -> None:
    goal, budget, growth = map(float, limits)
    task = Task(Entries.load(seen), Entries.load(unseen), int(rank), goal <= EXACT)
    size = math.sqrt(np.mean(task.unseen.values**2))
    error, seconds = best_run(PEERS[peer](task), size, goal, budget, growth)
    print(json.dumps({"error": error, "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
