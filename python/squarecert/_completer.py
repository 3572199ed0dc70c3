"""Completion as a scikit-learn estimator. It needs neither scikit-learn nor TensorLy."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._labels import UNSEEN, Coding, numbers
from ._native import InputError
from ._progress import status_line
from ._settings import choices, seconds, summarise, warn

if TYPE_CHECKING:
    from typing_extensions import Self

# Tuples predicted in one call, between which Ctrl-C is answered.
BATCH = 1 << 18


class Completer:
    """Predicts the entries of a matrix or a tensor from some of them.

    Args:
        rank: Fit one CP model of this rank. By default the rank and the model are chosen on
            held-out entries.
        method: `"auto"`, `"sos"` or `"flatten"`.
        degree: The degree of the pseudoexpectation. Implies `"sos"`.
        symmetric: The tensor is unchanged by permuting its indices.
        shape: The size of each mode, if the last positions may be unobserved.
        range: The lowest and the highest prediction, in place of those that the values suggest.
        coverage: The share of the entries that their intervals are to hold.
        dates: `"day-first"` or `"month-first"`, for labels such as `01/02/2024` whose order is in doubt.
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
        range: tuple[float | None, float | None] | None = None,
        coverage: float = 0.9,
        dates: str | None = None,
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
        self.range = range
        self.coverage = coverage
        self.dates = dates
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
        if y is None:
            raise InputError("a Completer requires y to be passed, but the target y is None")
        coding = Coding.of(X, self.shape, self.symmetric, self.dates)
        indices = coding.encode(X)
        values = _values(y, len(indices))
        if (gaps := np.isnan(values)).any():
            return self._fit(coding, indices[~gaps], values[~gaps], None, indices[gaps])
        return self._fit(coding, indices, values, None)

    def _fit(
        self,
        coding: Coding,
        indices: NDArray[np.uint32],
        values: NDArray[np.float64],
        shards: Any,
        wanted: NDArray[np.uint32] | None = None,
        rounded: bool = False,
    ) -> Self:
        """The error is estimated for the `wanted` tuples, or else for all gaps."""
        if any(size < 0 for size in coding.shape):
            raise InputError("a size cannot be negative")
        observed, chosen = (coding.shape, indices.tobytes(), values.tobytes()), choices(self, rounded)
        asked = None if wanted is None else wanted.tobytes()
        with status_line(self.progress) as show:
            self._model, summary, remarks = _native.fit(
                observed, chosen, seconds(self.time_limit), self.threads, show, shards, asked
            )
        self._coding, self._choices = coding, chosen
        self.labels_, self.n_features_in_ = coding.labels, len(coding.shape)
        self.summary_ = summarise(summary, coding.shape, coding.notes, remarks)
        self.rank_: int | None = self.summary_["rank"]
        self.validation_rmse_: float | None = self.summary_["validation_rmse"]
        self.baseline_rmse_: float | None = self.summary_["baseline_rmse"]
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The prediction for each row of indices. A new label gets its mode's average, and a warning."""
        return self._predict(X)[:, 0].copy()

    def predict_interval(self, X: Any) -> NDArray[np.float64]:
        """The lower and upper end of an interval for each row of indices."""
        return self._predict(X)[:, 1:].copy()

    def _predict(self, X: Any) -> NDArray[np.float64]:
        self._fitted()
        indices = self._coding.encode(X)
        if note := _native.unseen_note(int((indices == UNSEEN).any(axis=1).sum()), len(indices)):
            warn(note)
        return self._answers(indices, rounded=False)

    def _answers(self, indices: NDArray[np.uint32], rounded: bool) -> NDArray[np.float64]:
        answers = np.empty((len(indices), 3))
        for start in range(0, len(indices), BATCH):
            batch = self._model.predict(indices[start : start + BATCH].tobytes(), rounded, self.threads)
            answers[start : start + BATCH] = np.frombuffer(batch).reshape(-1, 3)
        return answers

    def _draw(self, indices: NDArray[np.uint32], number: int) -> NDArray[np.float64]:
        return np.frombuffer(self._model.draw(indices.tobytes(), number, self._choices, self.threads))

    def score(self, X: Any, y: Any) -> float:
        """The coefficient of determination R², over the values that are not NaN."""
        predictions = self.predict(X)
        truth = _values(y, len(predictions))
        error, variance = np.nanmean((predictions - truth) ** 2), np.nanvar(truth)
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
            raise _from_sklearn("NotFittedError", InputError)(
                "this Completer has no model yet; call `fit` first"
            )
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

        inputs = InputTags(categorical=True, string=True, positive_only=True)
        # Labels have no size, so a linear trend in them is not what it looks for.
        scores = RegressorTags(poor_score=True)
        return Tags("regressor", TargetTags(required=True), regressor_tags=scores, input_tags=inputs)


def _values(y: Any, count: int) -> NDArray[np.float64]:
    """One value for each of so many tuples. A single column will do."""
    values = numbers(y)
    if values.shape == (count, 1):
        text = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(text, _from_sklearn("DataConversionWarning", UserWarning), stacklevel=3)
    elif values.shape != (count,):
        raise InputError(f"there are {count} index tuples, but the values have shape {values.shape}")
    return values.ravel()


def _from_sklearn(name: str, otherwise: type[Exception]) -> Any:
    """scikit-learn's own exception, for callers that have it."""
    try:
        from sklearn import exceptions
    except ImportError:
        return otherwise
    return getattr(exceptions, name)
