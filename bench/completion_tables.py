"""Real tables, series and tensors: the error beside the usual imputers, and whether it is reported truly."""

import io
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import harness
import table_sets as sets
from completion import load
from harness import Options, Table, ratio, seconds
from table_sets import Array, hidden

# A name, the truth, and the cells to hide.
Case = tuple[str, Any, Array]


def complete(truth: Any, mask: Array) -> tuple[Any, float]:
    """The result with intervals, and its wall time."""
    import squarecert

    gappy = truth.mask(mask) if isinstance(truth, pd.DataFrame) else np.where(mask, np.nan, truth)
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = squarecert.complete(
            gappy, wide=isinstance(truth, pd.DataFrame), intervals=True, progress=False
        )
    return result, time.perf_counter() - start


def numbers(table: Any) -> Array:
    return np.asarray(
        table.select_dtypes("number") if isinstance(table, pd.DataFrame) else table, dtype=float
    )


def honesty(
    truth: Array, mask: Array, filled: Array, ends: tuple[Any, Any], reported: float | None
) -> tuple[str, str, str]:
    """The true RMSE, its ratio to the reported one, and the coverage of the intervals."""
    scored = mask & ~np.isnan(truth)
    rmse = float(np.sqrt(np.mean((filled - truth)[scored] ** 2)))
    covered = np.mean(((numbers(ends[0]) <= truth) & (truth <= numbers(ends[1])))[scored])
    return f"{rmse:.3g}", "not reported" if reported is None else f"{rmse / reported:.2f}", f"{covered:.1%}"


def honesty_of(result: Any, truth: Array, mask: Array) -> tuple[str, str, str]:
    return honesty(
        truth, mask, numbers(result.filled), (result.lower, result.upper), result.summary["validation_rmse"]
    )


def against_peers(title: str, cases: Iterator[Case], options: Options) -> None:
    columns = ("error", "best peer", "ratio", "true / reported", "coverage", "time", "faster than trees by")
    table, ratios = Table(title, "data", *columns), []
    for name, frame, mask in cases:
        if not options.selects(f"{title} {name}"):
            continue
        (result, elapsed), truth, peers = complete(frame, mask), numbers(frame), {}
        for peer, fill in sets.PEERS.items():
            start = time.perf_counter()
            peers[peer] = (
                sets.error(fill(np.where(mask, np.nan, truth)), truth, mask),
                time.perf_counter() - start,
            )
        own, best = sets.error(numbers(result.filled), truth, mask), min(peers, key=lambda peer: peers[peer])
        ratios.append(own / peers[best][0])
        errors = f"{own:.3f}", f"{best}: {peers[best][0]:.3f}", f"{ratios[-1]:.2f}"
        times = seconds(elapsed), ratio(peers["with trees"][1], elapsed)
        table.row(name, *errors, *honesty_of(result, truth, mask)[1:], *times)
    if ratios:
        print(f"\nThe geometric mean of the ratios is {np.exp(np.mean(np.log(ratios))):.3f}.")


def records(half: str) -> Iterator[Case]:
    for name in sets.RECORDS[half]:
        frame = sets.from_r(name)
        yield name, frame, hidden(frame.shape, 0.2)


def series(half: str) -> Iterator[Case]:
    for name in sets.SERIES[half]:
        frame = sets.from_r(name)
        yield name, frame, hidden(frame.shape, 0.2)
        yield f"{name}, runs of 6", frame, hidden(frame.shape, 0.2, 6)


def well_known() -> Iterator[Case]:
    frames = {name: sets.from_sklearn(name) for name in ("wine", "breast_cancer", "diabetes")}
    frames |= {"penguins": sets.penguins(text=False), "penguins, with text": sets.penguins(text=True)}
    frames |= {
        "airquality": sets.from_r("datasets/airquality").iloc[:, :4],
        "diamonds": sets.from_r("ggplot2/diamonds"),
    }
    frames |= {name: sets.panel("dslabs/gapminder", name) for name in ("life_expectancy", "population")}
    for name, frame in frames.items():
        yield name, frame, hidden(numbers(frame).shape, 0.2)
    if (air := sets.air_quality()) is not None:
        yield "air quality", air, hidden(air.shape, 0.2)
        yield "air quality, sensor-days", air, hidden(air.shape, 0.2, 24)
        yield "air quality, blackouts", air, hidden(air.shape, 0.1, 6, together=True)


def arrays() -> Iterator[Case]:
    """Arrays whose gaps come in blocks."""
    import skimage

    rng = np.random.default_rng(0)
    image = skimage.data.astronaut()[::2, ::2].astype(float)
    yield "astronaut, 70% of pixels", image, np.broadcast_to(rng.random((256, 256, 1)) < 0.7, image.shape)
    for name in ("hangzhou_metro", "birmingham_parking"):
        if path := harness.data(f"tensor/{name}.mat"):
            tensor = load(path)
            sites, days, slots = tensor.shape
            yield (
                f"{name}, 30% of site-days",
                tensor,
                np.broadcast_to(rng.random((sites, days, 1)) < 0.3, tensor.shape),
            )
            blackouts = np.repeat(rng.random((1, days, slots // 6)) < 0.1, 6, axis=2)
            yield f"{name}, blackouts", tensor, np.broadcast_to(blackouts, tensor.shape)
    paths = [harness.data(f"tables/ngsim_{part}.npy.xz") for part in ("80missing", "full")]
    if paths[0] and paths[1]:
        gappy, full = (np.load(io.BytesIO(path.read_bytes())).astype(float) for path in paths if path)
        yield "ngsim", np.where(np.isnan(gappy), full, gappy), np.isnan(gappy)


def alone(title: str, cases: Iterator[Case], options: Options) -> None:
    table = Table(title, "data", "error", "RMSE", "true / reported", "coverage", "time")
    for name, data, mask in cases:
        if not options.selects(f"{title} {name}"):
            continue
        truth, everywhere = numbers(data), mask
        if isinstance(data, pd.DataFrame):
            everywhere = np.zeros(data.shape, dtype=bool)
            everywhere[:, data.columns.isin(data.select_dtypes("number").columns)] = mask
        result, elapsed = complete(data, everywhere)
        error = (
            f"{sets.error(numbers(result.filled), truth, mask):.3f}"
            if isinstance(data, pd.DataFrame)
            else None
        )
        table.row(name, error, *honesty_of(result, truth, mask), seconds(elapsed))


def new_rows(options: Options) -> None:
    import squarecert

    table = Table(
        "New rows, by an Imputer that saw the other half", "data", "RMSE", "true / reported", "coverage"
    )
    for name in ("ISLR/College", "datasets/quakes", "modeldata/concrete", "AER/CASchools"):
        if options.selects(f"new rows {name}"):
            truth = np.random.default_rng(0).permutation(numbers(sets.from_r(name)))
            mask, half = hidden(truth.shape, 0.2), len(truth) // 2
            old, new = np.split(np.where(mask, np.nan, truth), [half])
            imputer = squarecert.Imputer(progress=False).fit(old)
            answers = (
                imputer.transform(new),
                imputer.transform_interval(new),
                imputer.summary_["validation_rmse"],
            )
            table.row(name, *honesty(truth[half:], mask[half:], *answers))


def scale(options: Options) -> None:
    table = Table("Records of 20 columns, a fifth missing, from csv to csv", "rows", "time", "peak memory")
    for rows in (100_000, 1_000_000):
        if options.selects(f"scale {rows:,}") and not options.quick:
            rng, path = np.random.default_rng(0), harness.scratch(f"records-{rows}.csv")
            if not path.exists():
                values = np.tanh(rng.standard_normal((rows, 4)) @ rng.standard_normal((4, 20)))
                values += 0.1 * rng.standard_normal(values.shape)
                pd.DataFrame(values.round(4)).mask(hidden(values.shape, 0.2)).add_prefix("x").to_csv(
                    path, index=False
                )
            run = harness.squarecert(
                ["complete", path, "-o", harness.scratch("filled.csv")], 10 * options.cap
            )
            table.row(rows, seconds(run.seconds), f"{run.peak_mib:,.0f} MiB")


if __name__ == "__main__":
    chosen = harness.options()
    harness.install_package()
    for part in ("tuned", "unseen"):
        against_peers(f"Records, {part}", records(part), chosen)
        against_peers(f"Series, {part}", series(part), chosen)
    alone("Well-known tables", well_known(), chosen)
    alone("Arrays", arrays(), chosen)
    new_rows(chosen)
    scale(chosen)
