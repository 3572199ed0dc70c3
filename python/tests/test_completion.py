"""Completion from arrays and frames, with scikit-learn and TensorLy, and on a Dask cluster."""

import pickle
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.io
import tensorly
from distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold

import squarecert
import squarecert.distributed
from squarecert import Completer, InputError, _sharded

RNG = np.random.default_rng(0)
TENSOR = np.einsum("ir,jr,kr->ijk", *(RNG.standard_normal((size, 3)) for size in (30, 35, 40)))
NOISY = TENSOR + 0.2 * RNG.standard_normal(TENSOR.shape)
SEEN = RNG.random(TENSOR.shape) < 0.3
GAPPY = np.where(SEEN, TENSOR, np.nan)


def long(values, cells):
    i, j, k = np.nonzero(cells)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(j, unit="D")
    return pd.DataFrame(
        {"site": [f"s{site}" for site in i], "day": days, "depth": 5 * k, "level": values[cells]}
    )


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (GAPPY, {}),
        (np.asfortranarray(GAPPY), {}),
        (np.ma.array(np.where(SEEN, TENSOR, 9.0), mask=~SEEN), {}),
        (np.where(SEEN, TENSOR, 9.0), {"mask": SEEN}),
    ],
)
def test_an_array_is_filled_and_its_observed_values_are_untouched(data, options):
    before = data.copy()
    filled = squarecert.complete(data, **options)
    assert np.array_equal(filled[SEEN], TENSOR[SEEN]) and np.allclose(filled, TENSOR, atol=1e-4)
    assert np.array_equal(np.asarray(data), np.asarray(before), equal_nan=True)


def test_frames_come_back_under_their_own_labels():
    frame = long(GAPPY, np.ones_like(SEEN)).sample(frac=1, random_state=0).astype({"level": "Float64"})
    filled = squarecert.complete(frame)
    assert filled.iloc[:, :3].equals(frame.iloc[:, :3])
    assert np.allclose(filled.level.sort_index(), TENSOR.ravel(), atol=1e-4)
    matrix = pd.DataFrame(np.outer([1.0, 2, 3, 4], [1, 2, 3]), list("abcd"), list("xyz"))
    gappy = matrix.mask(matrix == 9)
    pd.testing.assert_frame_equal(squarecert.complete(gappy, wide=True), matrix, atol=1e-3)
    pd.testing.assert_frame_equal(squarecert.complete(gappy), matrix, atol=1e-3)


def test_a_new_label_gets_a_wide_interval_and_a_pickle_predicts_alike():
    frame = long(TENSOR, SEEN)
    completer = Completer().fit(frame.iloc[:, :3], frame.level)
    queries = frame.iloc[:2, [2, 0, 1]].assign(site=["s0", "new"])
    with pytest.warns(squarecert.CompletionWarning, match="a label that the data lacks"):
        known, new = np.diff(completer.predict_interval(queries)).ravel()
    assert known < 1e-3 and new > completer.baseline_rmse_
    assert np.array_equal(pickle.loads(pickle.dumps(completer)).predict(frame), completer.predict(frame))


def test_a_grid_search_finds_the_rank_and_tensorly_gets_the_factors():
    search = GridSearchCV(Completer(), {"rank": [1, 2, 3]}, cv=KFold(3, shuffle=True, random_state=0))
    best = search.fit(np.argwhere(SEEN), NOISY[SEEN]).best_estimator_
    assert best.rank_ == 3 and search.best_score_ > 0.95 and repr(clone(best)) == "Completer(rank=3)"
    exported = tensorly.cp_to_tensor(best.to_tensorly())
    assert np.allclose(exported[~SEEN], best.predict(np.argwhere(~SEEN)))
    with pytest.raises(NotFittedError):
        clone(best).predict([[0, 0, 0]])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: squarecert.complete(np.full((2, 2), np.nan)), "no observed entries"),
        (lambda: squarecert.complete([1.0, np.nan]), "two or more indices"),
        (lambda: squarecert.complete([[1.0, np.inf], [np.nan, 1]]), "inf"),
        (lambda: squarecert.complete([["a", "b"]]), "real numbers"),
        (lambda: Completer().fit([[0, -1]], [1]), "whole numbers from 0"),
        (lambda: Completer().fit([[0, 0.5]], [1]), "whole numbers from 0"),
        (lambda: Completer().fit([[0, 1]], [1, 2]), "1 index tuples"),
        (lambda: Completer(method="best").fit([[0, 1]], [1]), "not a method"),
        (lambda: Completer(rank=-1).fit([[0, 1]], [1]), "negative"),
    ],
)
def test_malformed_input_is_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_noise_alone_gives_a_warning():
    with pytest.warns(squarecert.CompletionWarning, match="no better than predicting the mean"):
        Completer(rank=2).fit(np.argwhere(SEEN), (NOISY - TENSOR)[SEEN])


def test_labels_are_in_natural_order_and_two_spellings_give_a_warning():
    sites, days = ["Z\u00fcrich", "Zu\u0308rich", "Bern"], ["day 10", "day 2", "day 1"]
    frame = pd.DataFrame([(site, day) for site in sites for day in days], columns=["site", "day"])
    with pytest.warns(squarecert.CompletionWarning, match="in `site`.*accents are encoded differently"):
        completer = Completer().fit(frame, np.outer([1, 2, 3], [4, 5, 6]).ravel())
    assert list(completer.labels_[1]) == ["day 1", "day 2", "day 10"]
    assert np.allclose(completer.predict(np.array([["Bern", "day 2"]])), 15, atol=0.01)


def test_ctrl_c_ends_a_fit(ctrl_c_soon):
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        while True:
            Completer().fit(np.argwhere(SEEN), np.abs(NOISY[SEEN]))


@pytest.mark.parametrize("suffix", ["npy", "mat"])
def test_the_command_reads_and_writes_what_numpy_and_scipy_do(suffix, tmp_path):
    source, target = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
    if suffix == "npy":
        np.save(source, np.asfortranarray(GAPPY))
    else:
        scipy.io.savemat(source, {"title": "text", "count": 3, "levels": GAPPY}, do_compression=True)
    subprocess.run([sys.executable, "-m", "squarecert", "complete", source, "-o", target], check=True)
    filled = np.load(target) if suffix == "npy" else scipy.io.loadmat(target)["levels"]
    assert np.array_equal(filled[SEEN], TENSOR[SEEN]) and np.allclose(filled, TENSOR, atol=1e-4)


def test_sharded_completion_matches_one_machine_and_no_worker_holds_everything(monkeypatch):
    frame, wanted = long(NOISY, SEEN), long(TENSOR, ~SEEN)
    held = {}

    def holdings(dask_worker):
        parts = dask_worker.data.values()
        return sum(
            len(part.values) + len(part.sampled[1]) for part in parts if type(part).__name__ == "Partition"
        )

    def counts(shards, mode, original=_sharded.Shards.counts):
        held.update(shards.client.run(holdings))
        return original(shards, mode)

    def error(completer):
        return np.sqrt(np.mean((completer.predict(wanted) - wanted.level) ** 2))

    monkeypatch.setattr(_sharded.Shards, "counts", counts)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster, set_as_default=False) as client:
        sharded = squarecert.distributed.complete(
            dd.from_pandas(frame, npartitions=4), client=client, sample_size=4000, rank=3
        )
    assert len(held) == 2 and max(held.values()) < len(frame) <= sum(held.values())
    assert sharded.summary_["entries"] == len(frame)
    assert error(sharded) < 1.02 * error(Completer().fit(frame.iloc[:, :3], frame.level))
