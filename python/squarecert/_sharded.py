"""Completion of a Dask dataframe whose entries stay on the workers.

A sweep needs only each row's normal equations, and those of the partitions add up. The fit runs
in this process, on a random sample, and asks the workers for the equations of all the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
from distributed import Client
from numpy.typing import NDArray

from . import _native
from ._completer import Completer
from ._labels import Coding, long_form, numbers
from ._native import InputError

# Arrays that one task adds up. More would need more memory at once, and fewer would add rounds.
FAN_IN = 8

# The sample is at most this share of the entries, so that no process holds them all.
LARGEST_SHARE = 0.5


class Partition:
    """One partition's entries: those that go to the sample, and those that stay."""

    def __init__(self, frame: Any, coding: Coding, value: Any, share: float, seed: int) -> None:
        indices, values = coding.encode(frame), numbers(frame[value])
        sampled = np.random.default_rng(seed).random(len(values)) < share
        observed = ~np.isnan(values)
        self.shape = coding.shape
        self.sampled = indices[observed & sampled], values[observed & sampled]
        self.indices, self.values = indices[observed & ~sampled], values[observed & ~sampled]

    @cached_property
    def shard(self) -> _native.Shard:
        return _native.Shard((self.shape, self.indices.tobytes(), self.values.tobytes()))

    def sample(self) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
        return self.sampled

    def counts(self, mode: int) -> NDArray[np.int64]:
        return np.array(self.shard.counts(mode), dtype=np.int64)

    def normal_equations(self, request: bytes) -> NDArray[np.float64]:
        return np.frombuffer(self.shard.normal_equations(request))

    def __getstate__(self) -> dict[str, Any]:
        """The shard is built again wherever the partition is sent."""
        return {name: part for name, part in vars(self).items() if name != "shard"}

    def __sizeof__(self) -> int:
        """Tells the scheduler to bring tasks here. The shard holds a copy for each mode."""
        return (1 + len(self.shape)) * (self.indices.nbytes + self.values.nbytes)


class Shards:
    """The sums over all partitions, as the native fit asks for them."""

    def __init__(self, client: Client, partitions: list[Any], homes: list[str]) -> None:
        self.client, self.partitions, self.homes = client, partitions, homes

    def counts(self, mode: int) -> list[int]:
        return list(self._total(Partition.counts, mode).tolist())

    def normal_equations(self, request: bytes) -> bytes:
        # One task holds the request, so that it is sent to the cluster once.
        shared = self.client.submit(bytes, request, pure=False)
        return self._total(Partition.normal_equations, shared).tobytes()

    def _total(self, method: Callable[[Partition, Any], Any], argument: Any) -> NDArray[Any]:
        parts = [
            self.client.submit(
                method, partition, argument, pure=False, workers=[home], allow_other_workers=True
            )
            for partition, home in zip(self.partitions, self.homes, strict=True)
        ]
        while len(parts) > 1:
            groups = [parts[start : start + FAN_IN] for start in range(0, len(parts), FAN_IN)]
            parts = self.client.map(sum, groups, pure=False)
        return np.asarray(parts[0].result())


def fit(
    client: Client,
    frame: Any,
    columns: Sequence[Any] | None,
    value: Any,
    sample_size: int,
    completer: Completer,
) -> Completer:
    """Fits `completer` to the frame."""
    if sample_size < 2 or completer.shape is not None:
        raise InputError("the sample has two or more entries, and a frame's labels decide its shape")
    columns, value = long_form(list(frame.columns), columns, value)
    pieces = frame[[*columns, value]].to_delayed()
    *distinct, total = client.compute(
        [*(frame[name].dropna().unique() for name in columns), frame[value].count()], sync=True
    )
    coding = Coding.of_labels([labels.to_numpy() for labels in distinct], columns, False, completer.dates)
    share = min(LARGEST_SHARE, sample_size / max(total, 1))

    # The workers take the partitions in turn. If one is lost, its partitions are read again elsewhere.
    client.wait_for_workers(1)
    homes = [home for home, _ in zip(cycle(sorted(client.nthreads())), pieces)]
    shared = client.submit(_identity, coding, pure=False)
    partitions = []
    for seed, (piece, home) in enumerate(zip(pieces, homes, strict=True)):
        placing = {"workers": [home], "allow_other_workers": True}
        read = client.compute(piece, **placing)
        partitions.append(client.submit(Partition, read, shared, value, share, seed, pure=False, **placing))
    del read
    indices, values = zip(*client.gather(client.map(Partition.sample, partitions, pure=False)), strict=True)
    return completer._fit(
        coding, np.concatenate(indices), np.concatenate(values), Shards(client, partitions, homes)
    )


def _identity(item: Any) -> Any:
    return item
