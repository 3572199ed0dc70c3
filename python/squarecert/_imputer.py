"""A scikit-learn transformer that fills the gaps of rows which it has not seen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _frames, _native
from ._frames import Column
from ._progress import status_line
from ._settings import choices, seconds, summarise

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._native import _Table

try:
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data

    _BASES: Any = (OneToOneFeatureMixin, TransformerMixin, BaseEstimator)
except ImportError:  # The class must exist all the same, for `from squarecert import *`.
    _BASES = ()


class Imputer(*_BASES):  # type: ignore[misc]
    """Fills each row from its own known cells, by a blend of Gaussian mixtures and boosted trees.

    Rows are independent, so a row's fills do not depend on the rows that come with it. To fill a series from
    its neighbouring rows, use `complete`. Text columns of a frame serve as predictors.

    Args:
        fill_text: Also fill the gaps in a frame's text.
        unrounded: Fill a binary column or a rating scale with expected values, not with its nearest level.
        range: The lowest and the highest fill, in place of those that each column suggests.
        coverage: The share of the gaps that `transform_interval` is to hold.
        time_limit: Seconds, after which the models that are ready are used. `None` for no limit.
        threads: By default, one per core.
        random_state: A seed, a NumPy generator, or `None` for a fresh seed.
        progress: Whether to show a status line. By default, on a terminal or in a notebook.

    Attributes:
        summary_: The fields of the command's `--json`, with the error to expect in each column.
    """

    def __init__(
        self,
        *,
        fill_text: bool = False,
        unrounded: bool = False,
        range: tuple[float | None, float | None] | None = None,
        coverage: float = 0.9,
        time_limit: float | None = 300,
        threads: int | None = None,
        random_state: Any = 0,
        progress: bool | None = None,
    ) -> None:
        if not _BASES:
            raise ImportError("an Imputer needs scikit-learn 1.6 or later")
        self.fill_text = fill_text
        self.unrounded = unrounded
        self.range = range
        self.coverage = coverage
        self.time_limit = time_limit
        self.threads = threads
        self.random_state = random_state
        self.progress = progress

    def _columns(self, X: Any, reset: bool) -> tuple[list[Column], NDArray[Any] | None]:
        """The columns, named by their places, and the array unless it is a frame with text."""
        if _frames.is_frame(X):
            columns = [_frames.typed(series) for series in _frames.series_of(X)]
            if any(column.levels is not None for column in columns) or (not reset and self._has_text):
                validate_data(self, X, reset=reset, skip_check_array=True)
                return columns, None
        dtypes = [np.float64, np.float32]
        array = validate_data(self, X, reset=reset, dtype=dtypes, ensure_all_finite="allow-nan", copy=True)
        return [Column("", column.astype(np.float64)) for column in array.T], array

    def _named(self, columns: list[Column]) -> list[tuple[str, list[str] | None, bytes]]:
        names = getattr(self, "feature_names_in_", [""] * len(columns))
        return [(str(name), *column.native()[1:]) for name, column in zip(names, columns, strict=True)]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn every column from the others. `X` may have gaps, which then shape the validation."""
        columns, array = self._columns(X, reset=True)
        table: _Table = (self._named(columns), ([], False, True, bool(self.fill_text), None))
        with status_line(self.progress) as show:
            self._model, shape, (summary, _, remarks) = _native.fit_rows(
                table, choices(self, not self.unrounded), seconds(self.time_limit), self.threads, show
            )
        self._has_text = array is None
        self._levels = [dict(zip(one.texts(), one.levels or [], strict=True)) for one in columns]
        self.summary_ = summarise(summary, shape, [], remarks)
        return self

    def transform(self, X: Any) -> Any:
        """`X` with its gaps filled: an array, or a frame if `X` is one with text."""
        return self._copies(X, [0])[0]

    def transform_interval(self, X: Any) -> tuple[Any, Any]:
        """The same with the lower and with the upper end of each fill's interval."""
        lower, upper = self._copies(X, [1, 2])
        return lower, upper

    def _copies(self, X: Any, variants: list[int]) -> list[Any]:
        check_is_fitted(self)
        columns, array = self._columns(X, reset=False)
        answers = self._model.fill(self._named(columns), not self.unrounded, self.threads)
        for column, (_, texts, _, _), known in zip(columns, answers, self._levels, strict=True):
            column.levels = None if texts is None else [known.get(text, text) for text in texts]
        fills = [_frames.fills(columns, answers, variant) for variant in variants]
        if array is None:
            return [_frames.with_fills(X, one) for one in fills]
        copies = [array.copy() for _ in variants]
        for copy, one in zip(copies, fills, strict=True):
            for place, (rows, values) in one.items():
                copy[rows, place] = values
        return copies

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
