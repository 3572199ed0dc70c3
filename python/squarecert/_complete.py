"""Filling the gaps of a table, a matrix or a tensor in one call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _frames, _native
from ._completer import Completer
from ._frames import Column
from ._labels import Coding, long_form, numbers
from ._native import InputError
from ._progress import status_line
from ._settings import choices, seconds, summarise

# The most cells to which a sparse matrix is filled, as for the command's copies.
MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Completion:
    """What `complete` returns with `intervals=True`. Each copy has the type of the data.

    Attributes:
        filled: The data with its gaps filled.
        lower: The same with each fill's lower end. An observed value is its own interval.
        upper: The same with the upper ends.
        summary: The fields of the command's `--json`, with the error of each column.
        draws: The copies with drawn fills, if any were asked for.
    """

    filled: Any
    lower: Any
    upper: Any
    summary: dict[str, Any]
    draws: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class _Request:
    """The options that are the same for every kind of data."""

    completer: Completer
    missing: float | None
    mask: Any
    fill_text: bool
    rounded: bool
    intervals: bool
    draws: int


# The summary, and how to make each variant: the fills, their lower and upper ends, and then each draw.
_Result = tuple[dict[str, Any], Callable[[int], Any]]


def complete(
    data: Any,
    *,
    mask: Any = None,
    columns: Sequence[Any] | None = None,
    value: Any = None,
    wide: bool = False,
    missing: float | None = None,
    fill_text: bool = False,
    unrounded: bool = False,
    intervals: bool = False,
    draws: int = 0,
    **options: Any,
) -> Any:
    """A copy of `data`, of the same type, with its gaps filled and everything else untouched.

    Args:
        data: An array with NaN for gaps, a masked array, an xarray, a SciPy sparse matrix whose absent
            entries are gaps, or a pandas or polars frame or series.
        mask: True where an entry is observed, as in TensorLy.
        columns: A frame's label columns. In long form, by default all but the value's.
        value: A long frame's value column. By default, the last.
        wide: The frame has a row for each case or time step. By default it has if there are gaps before
            its last column, as for the command.
        missing: A number that also marks a gap.
        fill_text: Also fill the gaps in a wide frame's text.
        unrounded: Fill a binary column or a rating scale with expected values, not with its nearest level.
        intervals: Return a `Completion`, with the intervals and the summary.
        draws: Make so many copies with drawn fills, for multiple imputation. Without `intervals`, the list of
            them is returned.
        options: Those of `Completer`, such as `range` and `coverage`.

    Raises:
        InputError: The data or an option is malformed or ambiguous, or nothing is observed.
    """
    if draws < 0:
        raise InputError("the number of draws cannot be negative")
    request = _Request(Completer(**options), missing, mask, fill_text, not unrounded, intervals, draws)
    if _frames.library(data) in ("pandas", "polars"):
        summary, copy = _fill_frame(data, columns, value, wide, request)
    elif columns is not None or value is not None:
        raise InputError("columns and value go with a frame")
    else:
        summary, copy = _fill_other(data, request)
    if intervals:
        return Completion(copy(0), copy(1), copy(2), summary, [copy(3 + draw) for draw in range(draws)])
    return [copy(3 + draw) for draw in range(draws)] if draws else copy(0)


def _converted(result: _Result, convert: Callable[[Any], Any]) -> _Result:
    summary, copy = result
    return summary, lambda variant: convert(copy(variant))


def _fill_other(data: Any, request: _Request) -> _Result:
    library = _frames.library(data)
    if library == "xarray" and hasattr(data, "data_vars"):
        gappy = {
            name: one for name, one in data.data_vars.items() if one.dtype.kind == "f" and one.isnull().any()
        }
        results = {name: _fill_other(one, request) for name, one in gappy.items()}
        return {name: summary for name, (summary, _) in results.items()}, lambda variant: data.assign(
            {name: copy(variant) for name, (_, copy) in results.items()}
        )
    if library == "xarray":
        # A table's rows are its time steps.
        dims = sorted(data.dims, key=lambda dim: data[dim].dtype.kind != "M") if data.ndim == 2 else data.dims
        turned = data.transpose(*dims)
        mask = (
            request.mask if request.mask is None or turned.dims == data.dims else np.transpose(request.mask)
        )
        result = _fill_array(turned.to_numpy(), replace(request, mask=mask), is_series=True)
        return _converted(result, lambda filled: turned.copy(data=filled).transpose(*data.dims))
    if library == "scipy":
        if np.prod(data.shape, dtype=float) > MOST_CELLS:
            raise InputError(
                f"a filled copy would have over {MOST_CELLS} cells; predict some with a Completer"
            )
        stored, dense = data.tocoo(copy=True), np.full(data.shape, np.nan)
        stored.sum_duplicates()
        dense[stored.row, stored.col] = numbers(stored.data)
        return _converted(_fill_array(dense, request), type(data))
    result = _fill_array(data, request)
    return _converted(result, np.ma.array) if np.ma.isMaskedArray(data) else result


def _hidden(request: _Request, shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
    """Where the mask says that there is a gap."""
    if request.mask is None:
        return None
    if np.shape(request.mask) != shape:
        raise InputError(f"the mask has shape {np.shape(request.mask)}, but the data has {shape}")
    marks = numbers(np.ma.filled(request.mask, 0) if np.ma.isMaskedArray(request.mask) else request.mask)
    if np.isnan(marks).any():
        raise InputError("the mask holds NaN, but it must be true where an entry is observed, and else false")
    return np.asarray(marks == 0)


def _fill_array(data: Any, request: _Request, is_series: bool = False) -> _Result:
    array = numbers(data).copy()
    if (hidden := _hidden(request, array.shape)) is not None:
        array[hidden] = np.nan
    dtype = data.dtype if getattr(data, "dtype", np.dtype(int)).kind == "f" else array.dtype
    if request.missing is not None:
        array[array == dtype.type(request.missing)] = np.nan
    if array.ndim == 2 or (array.ndim == 1 and is_series):
        table = array.reshape(len(array), -1)
        summary, fills = _fill_wide([Column("", column) for column in table.T], [], None, request)

        def copy(variant: int) -> NDArray[Any]:
            filled = table.astype(dtype)
            for column, (rows, values) in fills(variant).items():
                filled[rows, column] = values
            return filled.reshape(array.shape)

        return summary, copy
    if array.ndim < 2:
        raise InputError(
            "an array needs two or more indices; for one series, pass a column or a pandas Series"
        )
    gaps = np.isnan(array)
    seen, wanted = np.argwhere(~gaps).astype(np.uint32), np.argwhere(gaps).astype(np.uint32)
    summary, values = _fill_entries(Coding(array.shape), seen, array[~gaps], wanted, "value", request)

    def copy_tensor(variant: int) -> NDArray[Any]:
        filled = array.astype(dtype)
        filled[gaps] = values(variant)
        return filled

    return summary, copy_tensor


def _fill_entries(
    coding: Coding,
    seen: NDArray[np.uint32],
    values: NDArray[np.float64],
    wanted: NDArray[np.uint32],
    name: str,
    request: _Request,
) -> _Result:
    """The variants are the values of the `wanted` tuples."""
    if request.fill_text:
        raise InputError("fill_text applies only to a wide frame; pass wide=True")
    if not len(wanted) and len(values) and not request.intervals:
        return {}, lambda _: np.empty(0)
    completer = request.completer._fit(coding, seen, values, None, wanted, request.rounded)
    predictions, summary = completer._answers(wanted, request.rounded), completer.summary_
    figures = ("validation_rmse", "baseline_rmse", "coverage", "validation_entries")
    summary["columns"] = [{"name": name, "gaps": len(wanted)} | {key: summary[key] for key in figures}]
    return (
        summary,
        lambda variant: predictions[:, variant] if variant < 3 else completer._draw(wanted, variant - 3),
    )


def _fill_wide(
    columns: list[Column], labels: list[int], has_header: bool | None, request: _Request
) -> _Result:
    """The variants are `Fills`. `has_header` is None for an array."""
    completer = request.completer
    roles = (labels, bool(has_header), has_header is None, request.fill_text, completer.dates)
    table, chosen = ([column.native() for column in columns], roles), choices(completer, request.rounded)
    with status_line(completer.progress) as show:
        answers, shape, (summary, assumed, remarks) = _native.fill_table(
            table, chosen, request.draws, seconds(completer.time_limit), completer.threads, show
        )
    return summarise(summary, shape, assumed, remarks), lambda variant: _frames.fills(
        columns, answers, variant
    )


def _fill_frame(
    data: Any, labels: Sequence[Any] | None, value: Any, wide: bool, request: _Request
) -> _Result:
    if hasattr(data, "collect"):
        raise InputError("a lazy frame has no values yet; collect it first")
    if not hasattr(data, "columns"):
        result = _fill_frame(data.to_frame(), labels, value, wide, request)
        return _converted(result, lambda frame: _frames.series_of(frame)[0].rename(data.name))
    index, own = _frames.index_levels(data), [_frames.typed(one) for one in _frames.series_of(data)]
    hidden = _hidden(request, data.shape)
    for place, column in enumerate(own):
        if hidden is not None:
            column.cells[hidden[:, place]] = np.nan if column.levels is None else _frames.GAP
    names = [*(data.index.names if index else []), *data.columns]
    columns, shift = [*index, *own], len(index)
    if wide and value is not None:
        raise InputError("value picks the column of a long frame, so it does not go with wide=True")
    if wide or (labels is None and value is None and _is_wide(data, index, own, request.missing)):
        if absent := [name for name in labels or [] if name not in names]:
            raise InputError(f"the frame lacks the columns {absent}")
        places = [*range(shift), *(names.index(name) for name in labels or [])]
        for place, column in enumerate(columns):
            if place not in places and not column.name.startswith("Unnamed: "):
                column.hide(request.missing)
        has_header = list(data.columns) != list(range(len(own)))
        summary, fills = _fill_wide(columns, places, has_header, request)
        return summary, lambda variant: _frames.with_fills(
            data, {place - shift: fill for place, fill in fills(variant).items()}
        )
    # An index serves as labels only where the columns would be too few, or where it is named.
    first = 0 if len(own) < 3 or labels is not None else shift
    keys = [(place,) if name is None else name for place, name in enumerate(names)]
    label_names, value = long_form(keys[first:], labels, value)
    places, target = [keys.index(name, first) for name in label_names], keys.index(value, shift)
    if labels is None:
        _native.check_labels([columns[place].native() for place in places])
    columns[target].hide(request.missing)
    summary, rows, values = _fill_long([columns[place] for place in places], columns[target], request)
    return summary, lambda variant: _frames.with_fills(data, {target - shift: (rows, values(variant))})


def _is_wide(frame: Any, index: list[Column], own: list[Column], missing: float | None) -> bool:
    if len(index) > 1 and len(own) == 1:
        return False
    are_numbers = all(column.levels is None for column in own)
    is_float = [
        str(series.dtype).lower().startswith(("float", "double")) for series in _frames.series_of(frame)
    ]
    return (
        all(is_float)
        or (are_numbers and bool(index))
        or _native.is_wide([one.native() for one in own], missing)
    )


def _fill_long(
    labels: list[Column], value: Column, request: _Request
) -> tuple[dict[str, Any], NDArray[np.intp], Callable[[int], Any]]:
    """The summary, the rows that are filled, and their values in each variant."""
    if value.levels is not None:
        raise InputError(f"the values must be real numbers, but those of {value.name!r} are not")
    gaps, kept, notes = value.gaps(), np.ones(len(value.cells), dtype=bool), []
    for column in labels:
        texts = column.texts()
        # As for the command, a label whose own values have gaps is wanted, and so is no margin.
        wanted = {texts[code] for code in np.unique(column.cells[gaps & ~column.gaps()]) if texts}
        margins, note = _native.margins([text for text in texts if text not in wanted])
        if note and len(texts) >= len(margins) + 2:
            kept &= ~np.isin(column.cells, [texts.index(margin) for margin in margins])
            notes.append(note)
    if any(column.gaps()[kept].any() for column in labels):
        raise InputError("a label is missing; if the frame has a row for each case, pass wide=True")
    cells = [
        one.cells[kept] if one.levels is None else np.array(one.texts(), dtype=object)[one.cells[kept]]
        for one in labels
    ]
    completer = request.completer
    coding = Coding.of_labels(
        cells, [one.name for one in labels], completer.symmetric, completer.dates, notes
    )
    tuples, gaps = coding.encode_columns(cells), gaps[kept]
    summary, values = _fill_entries(
        coding, tuples[~gaps], value.cells[kept][~gaps], tuples[gaps], value.name, request
    )
    return summary, np.flatnonzero(kept)[gaps], values
