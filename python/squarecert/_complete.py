"""Filling the gaps of an array or a frame in one call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._completer import Completer
from ._labels import is_frame, long_form, numbers
from ._native import InputError


def complete(
    data: Any,
    *,
    mask: Any = None,
    columns: Sequence[Any] | None = None,
    value: Any = None,
    wide: bool = False,
    **options: Any,
) -> Any:
    """A copy of `data` with its gaps filled and its observed values untouched.

    Args:
        data: An array with NaN for gaps, a masked array, or a pandas frame in long form whose
            missing values are to be filled.
        mask: True where an array's entry is observed, as in TensorLy.
        columns: A long frame's label columns. By default, all but the value's.
        value: Its value column. By default, the last.
        wide: The frame is a matrix, with a row and a column for each slice.
        options: Those of `Completer`.

    Raises:
        InputError: The data or an option is malformed, or nothing is observed.
    """
    if is_frame(data) and not wide:
        if mask is not None:
            raise InputError("a mask goes with an array, or with wide=True")
        return _fill_long(data, columns, value, options)
    if columns is not None or value is not None:
        raise InputError("columns and value go with a frame in long form")
    filled = _fill_array(numbers(data).copy(), mask, options)
    return type(data)(filled, index=data.index, columns=data.columns) if is_frame(data) else filled


def _fill_array(array: NDArray[np.float64], mask: Any, options: dict[str, Any]) -> NDArray[np.float64]:
    if mask is not None:
        if np.shape(mask) != array.shape:
            raise InputError(f"the mask has shape {np.shape(mask)}, but the array has {array.shape}")
        array[~np.asarray(mask, dtype=bool)] = np.nan
    gaps = np.isnan(array)
    if gaps.any():
        completer = Completer(shape=array.shape, **options).fit(np.argwhere(~gaps), array[~gaps])
        array[gaps] = completer.predict(np.argwhere(gaps))
    return array


def _fill_long(frame: Any, columns: Sequence[Any] | None, value: Any, options: dict[str, Any]) -> Any:
    if columns is None and value is None and all(dtype.kind == "f" for dtype in frame.dtypes):
        raise InputError("this frame looks like a matrix; pass wide=True, or name its label columns")
    columns, value = long_form(list(frame.columns), columns, value)
    labels, values, filled = frame[columns], numbers(frame[value]).copy(), frame.copy()
    gaps = np.isnan(values)
    if gaps.any() or labels.isna().any(axis=None):
        values[gaps] = Completer(**options).fit(labels, values).predict(labels[gaps])
        filled[value] = values
    return filled
