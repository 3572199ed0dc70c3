"""Wide tables from frames and files, in every layout that other tools write, and the scikit-learn imputer."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import xarray as xr
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import squarecert
from squarecert import Completer, CompletionWarning, Imputer, InputError

PRODUCTS = np.outer([1.0, 2, 3, 4, 5], [10, 20, 30, 40])
GAPPY = np.where(np.eye(5, 4, -1), np.nan, PRODUCTS)

pytestmark = pytest.mark.filterwarnings("ignore::squarecert.CompletionWarning")


def records(seed, rows=24):
    """Four noisy measurements in different units, with two decimals, and some gaps."""
    rng = np.random.default_rng(seed)
    values = (3 + rng.standard_normal((rows, 1)) + 0.3 * rng.standard_normal((rows, 4))) * [5, 40, 300, 20]
    gaps = rng.random(values.shape) < 0.12
    gaps[1, 0], gaps[-1, -1] = True, False
    return pd.DataFrame(np.where(gaps, np.nan, values.round(2)), columns=["age", "dose", "mass", "rate"])


def layouts(table):
    """For each way to write a table: the file's name, its bytes, and how pandas reads it."""
    rows = range(len(table))
    named = table.set_axis(pd.Index([f"site {row}" for row in rows], name="site"))
    nested = table.set_axis(
        pd.MultiIndex.from_tuples([(f"a{row}", f"b{row}") for row in rows], names=["x", "y"])
    )
    stacked = named.set_axis(pd.MultiIndex.from_product([["u", "v"], [1, 2]], names=[None, "day"]), axis=1)
    dated = table.set_axis(pd.date_range("2024-01-30", periods=len(table), name="day"))
    totals = pd.concat([named, named.sum().to_frame("Total").T]).assign(Total=lambda all: all.sum(axis=1))

    def saved(write):
        write(buffer := io.BytesIO())
        return buffer.getvalue()

    index, bare = {"index_col": 0}, {"header": None}
    r_rows = named.to_csv(sep=" ", na_rep="NA", index_label=False, quoting=2).replace('"NA"', "NA")
    return {
        "pandas": ("a.csv", table.to_csv(), index),
        "no index": ("a.csv", table.to_csv(index=False), {}),
        "no header": ("a.csv", table.to_csv(index=False, header=False), bare),
        "numbered header": ("a.csv", table.set_axis(range(4), axis=1).to_csv(index=False), {}),
        "years": ("a.csv", named.set_axis(range(2019, 2023), axis=1).to_csv(), index),
        "labels, no header": ("a.csv", named.to_csv(header=False), index | bare),
        "two label columns": ("a.csv", nested.to_csv(), {"index_col": [0, 1]}),
        "two header rows": ("a.csv", stacked.to_csv(), index | {"header": [0, 1]}),
        "margins": ("a.csv", totals.to_csv(), index),
        "write.csv": ("a.csv", named.rename_axis("").to_csv(na_rep="NA", quoting=2), index),
        "write.csv2": (
            "a.csv",
            named.to_csv(sep=";", decimal=",", na_rep="NA"),
            index | {"sep": ";", "decimal": ","},
        ),
        "write.table": ("a.txt", r_rows, {"sep": " "}),
        "savetxt": ("a.txt", saved(lambda out: np.savetxt(out, table)), bare | {"sep": " "}),
        "savetxt, header": (
            "a.csv",
            saved(lambda out: np.savetxt(out, table, "%g", ",", header="a,b,c,d")),
            {},
        ),
        "Excel csv": ("a.csv", "\ufeff" + named.to_csv(lineterminator="\r\n"), index),
        "Excel text": (
            "a.txt",
            named.to_csv(sep="\t").encode("utf-16"),
            index | {"sep": "\t", "encoding": "utf-16"},
        ),
        "xlsx": ("a.xlsx", saved(named.to_excel), index),
        "xlsx, two header rows": ("a.xlsx", saved(stacked.to_excel), index | {"header": [0, 1]}),
        "xlsx, dates": ("a.xlsx", saved(dated.to_excel), index),
        "npy": ("a.npy", saved(lambda out: np.save(out, table)), {}),
    }


def load(path, reading):
    if path.suffix == ".npy":
        return pd.DataFrame(np.load(path))
    return (pd.read_excel if path.suffix == ".xlsx" else pd.read_csv)(path, **reading)


@pytest.mark.parametrize("seed", range(3))
def test_every_layout_gives_the_same_fills_through_the_command_and_python(seed, tmp_path):
    table = records(seed)
    plain = squarecert.complete(table)
    for layout, (name, contents, reading) in layouts(table).items():
        source, target = tmp_path / name, tmp_path / f"filled-{name}"
        source.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        command = [sys.executable, "-m", "squarecert", "complete", source, "--wide", "-o", target]
        subprocess.run(command, check=True, capture_output=True)
        given, copy = load(source, reading), load(target, reading)
        called = squarecert.complete(given, wide=True)
        # Dates say that the rows are a series, which adds models of time.
        expected = called if "dates" in layout else plain
        for filled in (copy, called):
            pd.testing.assert_frame_equal(filled.where(given.notna()), given, check_dtype=False, obj=layout)
            assert np.allclose(filled.iloc[: len(table), :4], expected, atol=0.0051, rtol=1e-3), layout


def test_other_columns_pass_through_with_their_types():
    frame = pd.DataFrame(GAPPY, columns=list("abcd")).astype({"b": "Int64", "c": "float32", "d": object})
    frame["d"] = frame.d.where(frame.d.notna(), pd.NA)
    frame["wait"] = pd.to_timedelta([1, 2, None, 4, 5], unit="h")
    frame.insert(0, "id", 2**53 + np.array([1, 4, 2, 8, 5]))
    frame = frame.assign(
        day=pd.date_range("2024-01-01", periods=5), ok=[True, False] * 2 + [True], note=list("vwxyz")
    )
    filled = squarecert.complete(frame)
    assert filled.dtypes.equals(frame.dtypes) and filled[["id", "day", "ok", "note"]].equals(
        frame[["id", "day", "ok", "note"]]
    )
    assert np.allclose(filled[list("abcd")].astype(float), PRODUCTS, atol=0.01)
    assert abs(filled.wait[2] - pd.Timedelta(hours=3)) < pd.Timedelta(seconds=2)


@pytest.mark.parametrize(
    ("data", "values"),
    [
        (pl.DataFrame(GAPPY).fill_nan(None).cast({"column_1": pl.Int32}), lambda frame: frame.to_numpy()),
        (xr.DataArray(GAPPY, dims=["site", "day"], attrs={"unit": "kg"}), np.asarray),
        (xr.Dataset({"level": (("site", "day"), GAPPY)}), lambda data: data.level),
        (scipy.sparse.csr_array(np.nan_to_num(GAPPY)), lambda matrix: matrix.toarray()),
        (np.ma.masked_invalid(GAPPY), np.asarray),
        (pd.DataFrame(GAPPY).stack(future_stack=True), lambda series: series.unstack()),
        (pd.DataFrame(GAPPY).stack(future_stack=True).to_frame("v"), lambda frame: frame.v.unstack()),
    ],
)
def test_each_container_comes_back_as_its_own_type(data, values):
    filled = squarecert.complete(data)
    assert type(filled) is type(data) and np.allclose(values(filled), PRODUCTS, atol=0.01)


def test_a_frame_gets_the_commands_guards_and_notes():
    long = pd.DataFrame(
        [(site, day, 1.0 + day) for site in "abcd" for day in range(5)], columns=["site", "day", "v"]
    )
    with pytest.raises(InputError, match="own label in column `Unnamed: 0`.*columns="):
        squarecert.complete(long.reset_index(names="Unnamed: 0"))
    with pytest.raises(InputError, match="looks like a time"):
        squarecert.complete(long.assign(timestamp=np.arange(20) + 9e8))
    with pytest.raises(InputError, match="mask holds NaN"):
        squarecert.complete(PRODUCTS, mask=GAPPY)
    assert np.allclose(
        squarecert.complete(np.nan_to_num(GAPPY), mask=np.ma.masked_invalid(GAPPY)), PRODUCTS, atol=0.01
    )
    assert np.allclose(squarecert.complete(np.nan_to_num(GAPPY, nan=-200), missing=-200), PRODUCTS, atol=0.01)
    totals = pd.concat([long.assign(v=long.v.mask(long.index == 7)), long[:5].assign(site="Total", v=99.0)])
    with pytest.warns(CompletionWarning, match="`Total` are taken for margins"):
        assert squarecert.complete(totals).v.iloc[7] == pytest.approx(3, abs=0.01)


def test_queries_are_matched_as_the_command_matches_them():
    days = pd.date_range("2024-01-01", periods=4)
    frame = pd.DataFrame([(user, day, site) for user in (7, 8, 9) for day in days for site in "ef"])
    values = pd.DataFrame({"v": frame[0] * frame[1].dt.day * 1.0})
    completer = Completer().fit(frame, values.v)
    assert completer.predict([["8", "2024-01-03", "E"]]) == pytest.approx(24, abs=0.01)
    assert completer.score(frame, values) == pytest.approx(1)
    with pytest.warns(CompletionWarning, match="1 of 1 queries have a label that the data lacks"):
        completer.predict([[6, days[0], "e"]])


def test_intervals_and_draws_come_with_the_summary():
    table = records(0, rows=80).assign(kind=["a", "b", None, "b"] * 20)
    result = squarecert.complete(
        table, intervals=True, draws=2, coverage=0.8, range=(0, None), fill_text=True
    )
    filled, lower, upper = (copy.iloc[:, :4] for copy in (result.filled, result.lower, result.upper))
    assert ((lower < upper) == table.iloc[:, :4].isna()).all(axis=None) and (lower <= filled).all(axis=None)
    assert [column["gaps"] for column in result.summary["columns"]] == table.isna().sum().tolist()
    assert set(result.filled.kind) == {"a", "b"} and not result.draws[0].equals(result.draws[1])
    assert abs(result.summary["coverage"] - 0.8) < 0.05


def test_an_imputer_fills_new_rows_in_a_pipeline():
    def rows(seed):
        rng = np.random.default_rng(seed)
        size, kind = rng.uniform(0, 4, 300), rng.choice(["big", "small"], 300)
        return pd.DataFrame({"size": size, "kind": kind, "mass": size**2 + 9 * (kind == "big")})

    new = rows(1)
    imputer = pickle.loads(pickle.dumps(Imputer(fill_text=True).fit(rows(0))))
    assert np.abs(imputer.transform(new.assign(mass=np.nan)).mass - new.mass).mean() < 0.3
    assert (imputer.transform(new.assign(kind=None)).kind == new.kind).mean() > 0.9
    table = records(0, rows=80)
    pipeline = (
        make_pipeline(Imputer(), LinearRegression()).set_output(transform="pandas").fit(table, np.arange(80))
    )
    filled = pipeline[0].transform(table)
    assert filled.columns.equals(table.columns) and filled.notna().all(axis=None)


@parametrize_with_checks([Imputer(), Completer(rank=2)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)
