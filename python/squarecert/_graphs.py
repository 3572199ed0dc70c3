"""NetworkX graphs, and NumPy or SciPy matrices."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from . import _native
from ._names import BITS, Converted, Labels, declared, in_step, numbered
from ._native import InputError

BLOCK_ENTRIES = 1 << 16
"""About this many entries of a matrix are converted between two looks at the clock."""


def from_networkx(graph: Any, objective: str, time_limit: float) -> Converted:
    """Edges and nodes weigh what their attribute `weight` says, or else 1."""
    number = numbered(graph, 0)
    core = _native.Graph(objective, len(number), list(map(str, number)), time_limit)
    if objective in ("independent-set", "clique"):
        for node, weight in graph.nodes(data="weight", default=1):
            core.weigh_vertex(number[node], weight)
    edges = ((number[u], number[v], w) for u, v, w in graph.edges(data="weight", default=1))
    if graph.is_directed():
        core.add_arcs("the graph", edges)
    else:
        core.add_edges(edges)
    return core.finish(), Labels(list(number))


def from_matrix(matrix: Any, format: str | None, objective: str | None, time_limit: float) -> Converted:
    """A graph's adjacency matrix, or a QUBO's."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix must be square, but its shape is {matrix.shape}")
    size, is_sparse = matrix.shape[0], hasattr(matrix, "tocoo")
    matrix = matrix if is_sparse else matrix.__array__()
    if format in ("qubo", "mtx-qubo") and objective is None:
        qubo = declared("qubo", size, time_limit)
        blocks = (
            [_entries(matrix, 0)] if is_sparse else (_entries(matrix[a:b], a) for a, b in _blocks(matrix))
        )
        entries = chain.from_iterable(in_step(*block) for block in blocks)
        qubo.add_products((((i + 1, j + 1), value) for i, j, value in entries), spin=False)
        return qubo, Labels(range(size), BITS)
    if format not in (None, "mtx"):
        raise InputError(
            'a matrix is read with format="mtx" (a graph) or "qubo" (min x\'Qx, and no objective)'
        )
    is_guess = format is None and objective is None
    if is_guess and matrix.diagonal().any() and not _holds_similarities(matrix):
        raise InputError(
            'the matrix has a diagonal, which a QUBO counts and a cut does not; format="qubo" minimises '
            'x\'Qx, and format="mtx" reads a graph'
        )
    graph = _native.Graph(objective or "cut", size, None, time_limit)
    rows, columns = (matrix.tocsr(), matrix.T.tocsr()) if is_sparse else (matrix, matrix.T)
    for start, end in _blocks(matrix):
        (i, j, above), (k, m, below) = _entries(rows[start:end], start), _entries(columns[start:end], start)
        upper, lower = (
            in_step(*(a[j >= i] for a in (i, j, above))),
            in_step(*(a[m > k] for a in (m, k, below))),
        )
        graph.add_arcs("the matrix", chain(upper, lower))
    core = graph.finish()
    if is_guess:
        core.note('read as a Max-Cut graph; to minimise x\'Qx, pass format="qubo"')
    return core, Labels(range(size))


def _holds_similarities(matrix: Any) -> bool:
    """A kernel or a correlation matrix has ones on its diagonal, and nothing larger."""
    return bool(
        abs(matrix.diagonal() - 1.0).max() < 1e-6 and max(matrix.max(), -1.0 * matrix.min()) < 1 + 1e-6
    )


def _blocks(matrix: Any) -> Iterator[tuple[int, int]]:
    size = matrix.shape[0]
    step = max(1, BLOCK_ENTRIES * size // max(1, matrix.size))
    return ((start, min(size, start + step)) for start in range(0, size, step))


def _entries(block: Any, first_row: int) -> tuple[Any, Any, Any]:
    if hasattr(block, "tocoo"):
        entries = block.tocoo()
        return entries.row + first_row, entries.col, entries.data
    rows, columns = block.nonzero()
    return rows + first_row, columns, block[rows, columns]
