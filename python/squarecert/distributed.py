"""Sweeps and batches on a Dask cluster. Needs `pip install squarecert[dask]`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import Client, as_completed

from . import _sharded, _solve, _sweep
from ._completer import Completer
from ._native import SquarecertError
from ._progress import status_line
from ._results import Result, Sweep

__all__ = ["bound_many", "client_or_local", "complete", "sweep"]


@contextmanager
def client_or_local(client: Client | None) -> Iterator[Client]:
    """The given client, else the current one, else one on a local cluster that ends with the block."""
    if client is None:
        try:
            client = Client.current()
        except ValueError:
            with Client(threads_per_worker=1, dashboard_address="127.0.0.1:0") as local:
                yield local
            return
    yield client


def sweep(predicate: str, *, client: Client | None = None, **options: Any) -> Sweep:
    """`squarecert.sweep`, with one task of one thread per instance.

    The table is written by this process, so the workers need no shared disk.
    """
    with client_or_local(client) as cluster:

        def mapper(experiment: _sweep.Experiment, cells: Sequence[_sweep.Cell]) -> Iterator[str]:
            # The largest go first, so that no worker is left alone with one at the end.
            ordered = sorted(cells, reverse=True)
            futures = [
                cluster.submit(experiment, cell, pure=False, priority=-position)
                for position, cell in enumerate(ordered)
            ]
            yield from (row for _, row in as_completed(futures, with_results=True, loop=cluster.loop))

        return _sweep.sweep(predicate, **{"threads": 1, **options}, mapper=mapper)


def bound_many(
    problems: Iterable[Any],
    *,
    client: Client | None = None,
    progress: bool | None = None,
    **options: Any,
) -> list[Result | Exception]:
    """`squarecert.bound` on each problem, with one task of one thread each, in the order given.

    Paths must be readable by the workers. A problem that cannot be read leaves its exception in
    its place, so that one bad file does not cost the batch.
    """
    task = partial(_bound_or_error, {"threads": 1, **options, "progress": False})
    with client_or_local(client) as cluster, status_line(progress) as show:
        futures = [cluster.submit(partial(task, _portable(item)), pure=False) for item in problems]
        for done, _ in enumerate(as_completed(futures, loop=cluster.loop), 1):
            if show:
                show(f"{done} of {len(futures)} problems")
        return list(cluster.gather(futures))


def complete(
    frame: Any,
    *,
    columns: Sequence[Any] | None = None,
    value: Any = None,
    client: Client | None = None,
    sample_size: int = 2_000_000,
    **options: Any,
) -> Completer:
    """A `Completer` fitted to a Dask dataframe in long form, whose entries stay on the workers.

    Args:
        frame: One row for each entry. Rows without a value are left out.
        columns: The label columns. By default, all but the value's.
        value: The value column. By default, the last.
        client: By default, the current one, or else a local cluster.
        sample_size: About this many entries, and at most half of all, come to this process. New
            components are looked for among them.
        options: Those of `Completer`.
    """
    with client_or_local(client) as cluster:
        return _sharded.fit(cluster, frame, columns, value, sample_size, Completer(**options))


def _portable(problem: Any) -> Any:
    """A worker's current folder need not be this process's."""
    return os.path.abspath(problem) if isinstance(problem, str | os.PathLike) else problem


def _bound_or_error(options: dict[str, Any], problem: Any) -> Result | Exception:
    try:
        return _solve.bound(problem, **options)
    except (SquarecertError, OSError) as error:
        return error
