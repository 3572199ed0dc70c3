"""What every completion shares: its options as the native fit takes them, and its warning."""

from __future__ import annotations

import inspect
import json
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._native import InputError

if TYPE_CHECKING:
    from ._native import _Choices


class CompletionWarning(UserWarning):
    """A model is no better than the mean, its fit was cut short, or something about the data was assumed."""


def choices(settings: Any, rounded: bool) -> _Choices:
    """The options of a `Completer` or an `Imputer`."""
    rank, degree = getattr(settings, "rank", None), getattr(settings, "degree", None)
    method, symmetric = getattr(settings, "method", "auto"), bool(getattr(settings, "symmetric", False))
    if any(count is not None and count < 0 for count in (rank, degree)):
        raise InputError("a rank or a degree cannot be negative")
    method = "sos" if degree is not None and method == "auto" else method
    seed, ends = _seed(settings.random_state), _ends(settings.range)
    return method, rank, degree, symmetric, seed, ends, settings.coverage, rounded


def seconds(time_limit: float | None) -> float:
    return np.inf if time_limit is None else time_limit


def _seed(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state) % 2**64
    source = random_state if hasattr(random_state, "bytes") else np.random.default_rng(random_state)
    return int.from_bytes(source.bytes(8), "little")


def _ends(ends: Any) -> tuple[float, float] | None:
    if ends is None:
        return None
    try:
        low, high = ends
        return -np.inf if low is None else float(low), np.inf if high is None else float(high)
    except (TypeError, ValueError):
        raise InputError("a range is a pair of numbers, either of which may be None") from None


def summarise(
    fit: str, shape: Sequence[int], assumed: Sequence[str], remarks: Sequence[str]
) -> dict[str, Any]:
    """The fields of the command's `--json`. Warns if something was `assumed`, or the fit is poor."""
    notes = [*assumed, *remarks]
    summary: dict[str, Any] = json.loads(fit) | {"shape": list(shape), "notes": notes}
    is_useful = summary["beats_mean"] or summary["baseline_rmse"] == 0
    if notes and (assumed or summary["stopped_early"] or not is_useful):
        warn("; ".join(notes))
    return summary


def warn(text: str) -> None:
    """A warning at the nearest line outside this package."""
    modules = (frame.frame.f_globals.get("__name__", "") for frame in inspect.stack(0))
    depth = next((depth for depth, name in enumerate(modules) if not name.startswith("squarecert.")), 0)
    warnings.warn(text, CompletionWarning, stacklevel=depth + 1)
