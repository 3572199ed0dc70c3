"""pandas and polars frames as typed columns, and the same frames with fills. Neither library is imported."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._native import _Answer

GAP = 2**32 - 1

# Past this, a double would round one identifier into another.
EXACT_INTEGERS = 2**53

# For some columns by their place: the rows to fill, and a number or a level for each.
Fills = dict[int, tuple[NDArray[np.intp], Any]]


@dataclass
class Column:
    """Numbers with NaN for gaps, or else each cell's place among `levels`, with `GAP` for none."""

    name: str
    cells: NDArray[Any]
    levels: list[Any] | None = None

    def native(self) -> tuple[str, list[str] | None, bytes]:
        return self.name, None if self.levels is None else self.texts(), self.cells.tobytes()

    def texts(self) -> list[str]:
        return [str(level).strip() for level in self.levels or []]

    def hide(self, missing: float | None) -> None:
        """Makes a gap of each number that marks one. Single precision rounds markers such as -999.9."""
        if missing is not None and self.levels is None:
            self.cells[np.isin(self.cells, [missing, float(np.float32(missing))])] = np.nan

    def gaps(self) -> NDArray[np.bool_]:
        return np.asarray(np.isnan(self.cells) if self.levels is None else self.cells == GAP)


def library(data: Any) -> str:
    """The package that defines this object's class or one of its bases, among those that hold tables."""
    packages = (base.__module__.partition(".")[0] for base in type(data).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "xarray", "scipy")), "")


def is_frame(data: Any) -> bool:
    return library(data) in ("pandas", "polars") and hasattr(data, "columns")


def series_of(frame: Any) -> list[Any]:
    """Its columns by place, as names may repeat."""
    if library(frame) == "polars":
        return list(frame.get_columns())
    return [frame.iloc[:, place] for place in range(frame.shape[1])]


def title(name: Any) -> str:
    """A column's name as its header would have it."""
    parts = name if isinstance(name, tuple) else (name,)
    return " ".join(str(part) for part in parts if part is not None).strip()


def typed(series: Any) -> Column:
    """A column or an index level. Durations are numbers, and dates and truth values are text."""
    return _from_polars(series) if library(series) == "polars" else _from_pandas(series)


def _numbers(name: str, cells: NDArray[np.float64], are_whole: bool) -> Column | None:
    are_identifiers = are_whole and (np.abs(cells) >= EXACT_INTEGERS).any()
    return None if are_identifiers else Column(name, cells)


def _from_pandas(series: Any) -> Column:
    pandas, name = sys.modules["pandas"], title(series.name)
    series = pandas.Series(series)
    if series.dtype.kind == "m":
        return Column(name, np.array(series / pandas.Timedelta(seconds=1), dtype=np.float64))
    kinds = ("floating", "integer", "mixed-integer-float", "decimal")
    is_boxed = series.dtype == object and pandas.api.types.infer_dtype(series) in kinds
    if series.dtype.kind in "iuf" or is_boxed:
        cells = np.array(series.to_numpy(dtype=np.float64, na_value=np.nan))
        if column := _numbers(name, cells, series.dtype.kind in "iu"):
            return column
    try:
        codes, levels = pandas.factorize(series)
    except TypeError:  # Lists and the like cannot be told apart, and only pass through.
        codes, levels = np.full(len(series), -1), []
    return Column(name, codes.astype(np.uint32), list(levels))


def _from_polars(series: Any) -> Column:
    polars = sys.modules["polars"]
    if series.dtype == polars.Duration:
        series = series.dt.total_microseconds() / 1e6
    if series.dtype.is_numeric():
        cells = np.array(series.cast(polars.Float64).to_numpy())
        if column := _numbers(series.name, cells, series.dtype.is_integer()):
            return column
    if series.dtype.is_nested():
        return Column(series.name, np.full(len(series), GAP, np.uint32), [])
    places: dict[Any, int] = {}
    codes = (GAP if cell is None else places.setdefault(cell, len(places)) for cell in series.to_list())
    return Column(series.name, np.fromiter(codes, np.uint32, len(series)), list(places))


def index_levels(frame: Any) -> list[Column]:
    """A pandas index as label columns, unless it only numbers the rows."""
    index = getattr(frame, "index", None)
    if index is None or (index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"):
        return []
    return [typed(index.get_level_values(level)) for level in range(index.nlevels)]


def fills(columns: list[Column], answers: list[_Answer], variant: int) -> Fills:
    """The native fills (variant 0), their lower or upper ends (1 and 2), or a draw (from 3)."""
    result: Fills = {}
    for place, (column, (rows, _, predictions, draws)) in enumerate(zip(columns, answers, strict=True)):
        if not rows:
            continue
        if variant >= 3:
            values: Any = np.frombuffer(draws[variant - 3])
        else:
            values = np.frombuffer(predictions).reshape(-1, 3)[:, variant if column.levels is None else 0]
        if column.levels is not None:
            values = [column.levels[int(code)] for code in values]
        result[place] = np.frombuffer(rows, np.uint32).astype(np.intp), values
    return result


def with_fills(frame: Any, fills: Fills) -> Any:
    """A copy with the same labels and types. A column of integers gets the nearest ones."""
    series = series_of(frame)
    if library(frame) == "polars":
        return frame.with_columns(_fill_polars(series[place], *fill) for place, fill in fills.items())
    copy = frame.copy()
    for place, (rows, values) in fills.items():
        copy.isetitem(place, _fill_pandas(series[place], rows, values))
    return copy


def _fill_pandas(series: Any, rows: NDArray[np.intp], values: Sequence[Any] | NDArray[Any]) -> Any:
    pandas, kind = sys.modules["pandas"], series.dtype.kind
    if isinstance(values, np.ndarray) and kind == "m":
        values = pandas.to_timedelta(values, unit="s").as_unit(series.dt.unit)
    elif isinstance(values, np.ndarray) and kind in "iuf":
        values = pandas.array(values if kind == "f" else values.round()).astype(series.dtype)
    filled = series.copy()
    if isinstance(filled.dtype, pandas.CategoricalDtype):
        filled = filled.cat.add_categories(sorted(set(values) - set(filled.cat.categories)))
    elif isinstance(values, list) and kind == "f":  # Text that is all gaps has no type yet.
        filled = filled.astype(object)
    filled.iloc[rows] = values
    return filled


def _fill_polars(series: Any, rows: NDArray[np.intp], values: Sequence[Any] | NDArray[Any]) -> Any:
    polars = sys.modules["polars"]
    fills = polars.Series(values)
    if series.dtype == polars.Duration:
        fills = (fills * 1e6).round().cast(polars.Int64).cast(polars.Duration("us"))
    elif series.dtype.is_integer():
        fills = fills.round()
    series = series.cast(fills.dtype) if series.dtype == polars.Null else series
    order = np.arange(len(series))
    order[rows] = len(series) + np.arange(len(rows))
    return polars.concat([series, fills.cast(series.dtype)]).gather(order)
