"""Completion as a scikit-learn estimator. It needs neither scikit-learn nor TensorLy."""

from __future__ import annotations

import inspect
import json
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._labels import Coding, numbers
from ._native import InputError
from ._progress import status_line

if TYPE_CHECKING:
    from typing_extensions import Self

# Tuples predicted in one call, between which Ctrl-C is answered.
BATCH = 1 << 18


class CompletionWarning(UserWarning):
    """A model is no better than the mean, its fit was cut short, or two labels look alike."""


class Completer:
    """Predicts the entries of a matrix or a tensor from some of them.

    Args:
        rank: Fit one CP model of this rank. By default the rank and the model are chosen on
            held-out entries.
        method: `"auto"`, `"sos"` or `"flatten"`.
        degree: The degree of the pseudoexpectation. Implies `"sos"`.
        symmetric: The tensor is unchanged by permuting its indices.
        shape: The size of each mode, if the last positions may be unobserved.
        time_limit: Seconds, after which the best model so far is used. `None` for no limit.
        threads: By default, one per core.
        random_state: A seed, a NumPy generator, or `None` for a fresh seed.
        progress: Whether to show a status line. By default, on a terminal or in a notebook.

    Attributes:
        rank_: The rank of the model.
        validation_rmse_: Its error on held-out entries.
        baseline_rmse_: The error of predicting the mean.
        summary_: All the fields of the command's `--json`.
        labels_: The label of each slice of each mode, or `None` if the indices were positions.
    """

    def __init__(
        self,
        rank: int | None = None,
        *,
        method: str = "auto",
        degree: int | None = None,
        symmetric: bool = False,
        shape: Sequence[int] | None = None,
        time_limit: float | None = 300,
        threads: int | None = None,
        random_state: Any = 0,
        progress: bool | None = None,
    ) -> None:
        self.rank = rank
        self.method = method
        self.degree = degree
        self.symmetric = symmetric
        self.shape = shape
        self.time_limit = time_limit
        self.threads = threads
        self.random_state = random_state
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from entries. Values that are NaN are left out, and repeated tuples are averaged.

        Args:
            X: One row of indices for each entry: an array of positions from 0, or a frame or an
                array of labels.
            y: The value of each entry.
        """
        coding = Coding.of(X, self.shape, self.symmetric)
        indices, values = coding.encode(X), numbers(y)
        if values.shape != (len(indices),):
            raise InputError(
                f"there are {len(indices)} index tuples, but the values have shape {values.shape}"
            )
        if (gaps := np.isnan(values)).any():
            indices, values = indices[~gaps], values[~gaps]
        return self._fit(coding, indices, values, None)

    def _fit(
        self, coding: Coding, indices: NDArray[np.uint32], values: NDArray[np.float64], shards: Any
    ) -> Self:
        if any(count is not None and count < 0 for count in (self.rank, self.degree, *coding.shape)):
            raise InputError("a rank, a degree or a size cannot be negative")
        method = "sos" if self.degree is not None and self.method == "auto" else self.method
        choices = (method, self.rank, self.degree, bool(self.symmetric), _seed(self.random_state))
        observed = (coding.shape, indices.tobytes(), values.tobytes())
        time_limit = np.inf if self.time_limit is None else self.time_limit
        with status_line(self.progress) as show:
            self._model, summary, notes = _native.fit(
                observed, choices, time_limit, self.threads, show, shards
            )
        notes = [*coding.notes, *notes]
        self._coding, self.labels_, self.n_features_in_ = coding, coding.labels, len(coding.shape)
        self.summary_: dict[str, Any] = json.loads(summary) | {"shape": list(coding.shape), "notes": notes}
        self.rank_: int | None = self.summary_["rank"]
        self.validation_rmse_: float | None = self.summary_["validation_rmse"]
        self.baseline_rmse_: float | None = self.summary_["baseline_rmse"]
        is_useful = self.summary_["beats_mean"] or self.baseline_rmse_ == 0
        if coding.notes or self.summary_["stopped_early"] or not is_useful:
            warnings.warn("; ".join(notes), CompletionWarning, stacklevel=3)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The prediction for each row of indices. A new label gets the average over its mode."""
        return self._predict(X)[:, 0].copy()

    def predict_interval(self, X: Any) -> NDArray[np.float64]:
        """The lower and upper end of a 90% interval for each row of indices."""
        return self._predict(X)[:, 1:].copy()

    def _predict(self, X: Any) -> NDArray[np.float64]:
        model = self._fitted()
        indices = self._coding.encode(X)
        answers = np.empty((len(indices), 3))
        for start in range(0, len(indices), BATCH):
            batch = model.predict(indices[start : start + BATCH].tobytes(), self.threads)
            answers[start : start + BATCH] = np.frombuffer(batch).reshape(-1, 3)
        return answers

    def score(self, X: Any, y: Any) -> float:
        """The coefficient of determination R², over the values that are not NaN."""
        truth = numbers(y)
        error, variance = np.nanmean((self.predict(X) - truth) ** 2), np.nanvar(truth)
        return float(1 - error / variance) if variance else float(error == 0)

    @property
    def factors_(self) -> list[NDArray[np.float64]]:
        """The factors of the best single CP model: for each mode, a row for each slice.

        They reproduce `predict` when `summary_["model"]` is `"cp"`, as it is when a rank is given.
        """
        if not hasattr(self, "_model") or self.summary_["method"] != "auto":
            raise AttributeError("only a fit by the auto method has CP factors")
        rank, factors = self._model.factors()
        return [np.frombuffer(factor).reshape(-1, rank) for factor in factors]

    def to_tensorly(self) -> Any:
        """`factors_` as TensorLy's `CPTensor`, in its current backend."""
        import tensorly

        factors = [tensorly.tensor(factor) for factor in self.factors_]
        return tensorly.cp_tensor.CPTensor((None, factors))

    def _fitted(self) -> _native.Model:
        if not hasattr(self, "_model"):
            raise _not_fitted()("this Completer has no model yet; call `fit` first")
        return self._model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change arguments of the constructor."""
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise InputError(f"a Completer has no parameters {unknown}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = {name: repr(one.default) for name, one in inspect.signature(type(self)).parameters.items()}
        changed = (
            f"{name}={value!r}" for name, value in self.get_params().items() if repr(value) != defaults[name]
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        inputs = InputTags(categorical=True, string=True)
        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags(), input_tags=inputs)


def _seed(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state) % 2**64
    source = random_state if hasattr(random_state, "bytes") else np.random.default_rng(random_state)
    return int.from_bytes(source.bytes(8), "little")


def _not_fitted() -> type[Exception]:
    """scikit-learn's own exception, for callers that have it."""
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return InputError
    error: type[Exception] = NotFittedError
    return error
