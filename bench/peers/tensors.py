"""Completes a tns file with a Python peer: tensors.py PEER SEEN UNSEEN RANK ITERATIONS.

Prints the relative error on the unseen entries, and the seconds of the fit alone.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Fit = Callable[[], Array]


def load(path: str) -> tuple[Array, Array]:
    table = np.loadtxt(path)
    return table[:, :-1].astype(np.int32) - 1, table[:, -1]


def dense(indices: Array, values: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    data, mask = np.zeros(shape, order="F"), np.zeros(shape, order="F")
    data[tuple(indices.T)], mask[tuple(indices.T)] = values, 1
    return data, mask


def prepare(peer: str, seen: tuple[Array, Array], wanted: Array, rank: int, iterations: int) -> Fit:
    """Imports the peer and converts the data, neither of which is timed."""
    shape = tuple(int(size) + 1 for size in np.vstack([seen[0], wanted]).max(axis=0))

    def at_wanted(weights: Array, factors: list[Array]) -> Array:
        rows = [factor[wanted[:, mode]] for mode, factor in enumerate(factors)]
        return np.asarray(np.prod(rows, axis=0) @ weights)

    if peer == "tensorly":
        from tensorly.decomposition import parafac

        data, mask = map(np.ascontiguousarray, dense(*seen, shape))
        return lambda: at_wanted(
            *parafac(data, rank, n_iter_max=iterations, mask=mask, tol=0, linesearch=False)
        )
    if peer == "pyttb":
        from pyttb.gcp.handles import Objectives
        from pyttb.gcp.optimizers import LBFGSB
        from pyttb.gcp_opt import gcp_opt
        from pyttb.tensor import tensor as as_tensor

        tensor, weights = map(as_tensor, dense(*seen, shape))
        np.random.seed(0)

        def fit() -> Array:
            optimiser = LBFGSB(maxiter=iterations)
            model = gcp_opt(tensor, rank, Objectives.GAUSSIAN, optimiser, mask=weights, printitn=0)[0]
            return at_wanted(model.weights, model.factor_matrices)

        return fit
    import smurff

    def sparse(indices: Array, values: Array) -> Any:
        return smurff.SparseTensor(
            (values, [np.ascontiguousarray(column) for column in indices.T]), list(shape)
        )

    session = smurff.TrainSession(
        ["normal"] * len(shape), rank, burnin=iterations, nsamples=2, seed=1, verbose=0
    )
    test = sparse(wanted, np.zeros(len(wanted)))
    session.addTrainAndTest(sparse(*seen), test, smurff.AdaptiveNoise(1.0, 1e8))

    def sample() -> Array:
        found = {tuple(prediction.coords): prediction.pred_avg for prediction in session.run()}
        return np.array([found[tuple(index)] for index in wanted])

    return sample


def main(peer: str, seen: str, unseen: str, rank: str, iterations: str) -> None:
    wanted, truth = load(unseen)
    fit = prepare(peer, load(seen), wanted, int(rank), int(iterations))
    start = time.perf_counter()
    error = np.linalg.norm(fit() - truth) / np.linalg.norm(truth)
    print(json.dumps({"error": float(error), "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
