"""One line of progress on a terminal or in a notebook."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def status_line(wanted: bool | None) -> Iterator[Callable[[str], None] | None]:
    """A function that rewrites the line, or `None` if it is not wanted or nobody would see it."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    width = 0

    def show(text: str) -> None:
        nonlocal width
        # A carriage return cannot take back a line that has wrapped.
        text = text[: shutil.get_terminal_size().columns - 1]
        width = max(width, len(text))
        print(text.ljust(width), end="\r", file=sys.stderr, flush=True)

    try:
        yield show if wanted else None
    finally:
        if width:
            show("")
