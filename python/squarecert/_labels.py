"""Index tuples as users hold them, turned into positions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frames import is_frame, library, series_of
from ._native import InputError, arrange_labels, find_labels

UNSEEN = 2**32 - 1

ISO_TIME = re.compile(r"^(\d{4}-\d\d-\d\d)T")
MIDNIGHT = re.compile(r"^(\d{4}-\d\d-\d\d) 00:00(:00)?$")


@dataclass(frozen=True)
class Coding:
    """The slices of each mode: sorted labels, or else the positions below `shape`."""

    shape: tuple[int, ...]
    labels: list[NDArray[Any]] | None = None
    names: list[Any] | None = None
    # On labels that may be spellings of one.
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(indices: Any, shape: Sequence[int] | None, symmetric: bool, dates: str | None) -> Coding:
        """An array of whole numbers holds positions. A frame, or any other array, holds labels."""
        columns = _columns(indices)
        if not is_frame(indices) and all(column.dtype.kind in "iuf" for column in columns):
            least = [int(_positions(column).max(initial=0)) + 1 for column in columns]
            return Coding(tuple(least if shape is None else map(int, shape)))
        if shape is not None:
            raise InputError("a shape goes with an array of positions, but these are labels")
        return Coding.of_labels(
            columns, list(indices.columns) if is_frame(indices) else None, symmetric, dates
        )

    @staticmethod
    def of_labels(
        columns: list[NDArray[Any]],
        names: list[Any] | None,
        symmetric: bool,
        dates: str | None,
        notes: Sequence[str] = (),
    ) -> Coding:
        """The modes of a symmetric tensor share their labels."""
        shared = [np.concatenate(columns)] if symmetric else columns
        arranged = [
            _arrange(column, names[mode] if names else mode, dates) for mode, column in enumerate(shared)
        ]
        labels = [distinct for distinct, _ in arranged] * (len(columns) // len(shared))
        return Coding(
            tuple(map(len, labels)), labels, names, (*notes, *(note for _, note in arranged if note))
        )

    def encode(self, indices: Any) -> NDArray[np.uint32]:
        """One row of positions for each tuple, with `UNSEEN` for a new label."""
        if self.names is not None and is_frame(indices) and len(set(self.names)) == len(self.names):
            if absent := [name for name in self.names if name not in indices.columns]:
                raise InputError(f"the frame lacks the columns {absent}")
            indices = indices[self.names]
        return self.encode_columns(_columns(indices, len(self.shape)))

    def encode_columns(self, columns: list[NDArray[Any]]) -> NDArray[np.uint32]:
        positions = np.empty((len(columns[0]), len(columns)), np.uint32)
        for mode, column in enumerate(columns):
            positions[:, mode] = (
                _positions(column) if self.labels is None else _find(column, self.labels[mode])
            )
        return positions


def _columns(indices: Any, order: int | None = None) -> list[NDArray[Any]]:
    """The messages about shapes have the words that scikit-learn's own have."""
    if library(indices) == "scipy":
        raise InputError("sparse input is not supported; pass a row of indices for each entry")
    if is_frame(indices):
        series = series_of(indices)
        if any((one.is_null() if library(one) == "polars" else one.isna()).any() for one in series):
            raise InputError("a label is missing; if the frame has a row for each case, use `complete`")
        columns, shape = [one.to_numpy() for one in series], indices.shape
    else:
        array = np.asarray(indices)
        if array.dtype.kind in "US" and not isinstance(indices, np.ndarray):
            array = np.asarray(indices, dtype=object)  # Numbers beside strings stay numbers.
        if array.ndim != 2:
            raise InputError("expected a row of two or more indices for each entry. Reshape your data")
        columns, shape = list(array.T), array.shape
    if any(column.dtype.kind == "c" for column in columns):
        raise InputError("Complex data not supported")
    if order is not None and len(columns) != order:
        raise InputError(
            f"X has {len(columns)} features, but Completer is expecting {order} features as input"
        )
    if len(columns) < 2:
        found = f"{len(columns)} feature(s) (shape={shape}) while a minimum of 2 is required"
        raise InputError(f"expected a row of two or more indices for each entry, but found {found}.")
    return columns


def _positions(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind == "f" and not np.isfinite(column).all():
        raise InputError("a position cannot be NaN or inf")
    if column.dtype.kind in "iuf" and (column < 0).any():
        raise InputError("Negative values in data: positions are whole numbers from 0")
    whole = column.dtype.kind in "iu" or (column.dtype.kind == "f" and bool((column % 1 == 0).all()))
    if not whole or (column.size and not 0 <= int(column.min()) <= int(column.max()) < UNSEEN):
        raise InputError(f"positions are whole numbers from 0 to {UNSEEN - 1}; pass other labels in a frame")
    return column


def _arrange(column: NDArray[Any], name: Any, dates: str | None) -> tuple[NDArray[Any], str | None]:
    """The distinct labels in order, and a note if some look alike."""
    if column.dtype.kind not in "OU":
        return np.unique(column), None
    distinct, note = list(dict.fromkeys(column.tolist())), None
    if all(isinstance(label, str) for label in distinct):
        order, note = arrange_labels(str(name), distinct, dates)
        distinct = [distinct[position] for position in order]
    else:
        try:
            distinct.sort()
        except TypeError:
            distinct.sort(key=repr)
    return np.fromiter(distinct, dtype=object, count=len(distinct)), note


def _find(column: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    if column.dtype != object and column.dtype.kind == labels.dtype.kind and labels.size:
        places = np.searchsorted(labels, column).clip(max=len(labels) - 1)
        return np.where(labels[places] == column, places, UNSEEN)
    position = {label: place for place, label in enumerate(labels)}
    places = np.fromiter((position.get(label, UNSEEN) for label in column), np.uint32, len(column))
    if (unseen := places == UNSEEN).any():
        # Other spellings, as the command takes them: "8" for 8, a date as text, "E" for "e".
        texts = [_text(label) for label in column[unseen]]
        places[unseen] = find_labels([_text(label) for label in labels], texts)
    return places


def _text(label: Any) -> str:
    text = str(label.astype("datetime64[us]").item() if isinstance(label, np.datetime64) else label)
    return MIDNIGHT.sub(r"\1", ISO_TIME.sub(r"\1 ", text))


def long_form(names: Sequence[Any], columns: Sequence[Any] | None, value: Any) -> tuple[list[Any], Any]:
    """The label columns and the value column of a frame: by default, all but the last, and the last."""
    asked = [*(columns or []), *([] if value is None else [value])]
    if absent := [name for name in asked if name not in names]:
        raise InputError(f"the frame lacks the columns {absent}")
    others = [name for name in names if name not in asked]
    if value is None and not others:
        raise InputError("no column is left for the values")
    value = others.pop() if value is None else value
    return list(others if columns is None else columns), value


def numbers(values: Any) -> NDArray[np.float64]:
    """The values as doubles, with NaN for masked and missing ones."""
    try:
        values = values if np.ma.isMaskedArray(values) else np.asarray(values)
        if np.iscomplexobj(values):
            raise TypeError("Complex data not supported")
        if values.dtype.kind in "mM":
            raise TypeError("they are durations or dates, whose unit is yours to choose")
        if values.dtype == object and not np.ma.isMaskedArray(values):
            is_gap = np.frompyfunc(lambda cell: type(cell).__name__ == "NAType", 1, 1)
            values = np.where(np.asarray(is_gap(values), dtype=bool), np.nan, values)
        if np.ma.isMaskedArray(values):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the values must be real numbers: {error}") from None
