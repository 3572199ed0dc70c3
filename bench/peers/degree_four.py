"""The degree-4 relaxation of Max-Cut for general SDP solvers, with the parity reduction that squarecert uses.

degree_four.py GRAPH scs TOLERANCE    solves it, and prints the value and the seconds inside SCS as JSON
degree_four.py GRAPH sdpa FILE        writes it for CSDP; the cut is half the weight minus CSDP's value
"""

import itertools
import json
import sys
import time
from pathlib import Path

import numpy as np
import scipy.sparse
import scs


class Relaxation:
    """Minimise cost·y such that the matrix with y[classes] above a unit diagonal is positive semidefinite."""

    def __init__(self, graph: Path) -> None:
        edges = np.loadtxt(graph, skiprows=1, dtype=np.int64)
        pairs = itertools.combinations(range(int(edges[:, :2].max())), 2)
        masks = np.array([0, *(1 << a | 1 << b for a, b in pairs)])
        self.order = len(masks)
        self.rows, self.columns = np.triu_indices(self.order, 1)
        monomials, self.classes = np.unique(masks[self.rows] ^ masks[self.columns], return_inverse=True)
        self.cost = np.zeros(len(monomials))
        edge_masks = 1 << edges[:, 0] - 1 | 1 << edges[:, 1] - 1
        np.add.at(self.cost, np.searchsorted(monomials, edge_masks), edges[:, 2] / 2)

    def solve_with_scs(self, tolerance: float) -> dict[str, float]:
        """SCS packs a triangle line by line, with the entries off the diagonal multiplied by √2."""
        diagonal = np.concatenate([[0], np.cumsum(np.arange(self.order, 1, -1))])
        identity = np.zeros(diagonal[-1] + 1)
        identity[diagonal] = 1
        places = (diagonal[self.rows] + self.columns - self.rows, self.classes)
        matrix = scipy.sparse.csc_matrix(
            (np.full(len(self.rows), -np.sqrt(2)), places), shape=(len(identity), len(self.cost))
        )
        data = {"A": matrix, "b": identity, "c": self.cost}
        start = time.perf_counter()
        answer = scs.solve(data, {"s": [self.order]}, eps_abs=tolerance, eps_rel=tolerance, verbose=False)
        return {"value": self.cost.sum() - answer["info"]["dobj"], "seconds": time.perf_counter() - start}

    def sdpa(self) -> str:
        lines = [str(len(self.cost)), "1", str(self.order), " ".join(map(str, self.cost))]
        lines += [f"0 1 {row} {row} -1" for row in range(1, self.order + 1)]
        entries = zip(self.classes + 1, self.rows + 1, self.columns + 1, strict=True)
        return "\n".join([*lines, *(f"{moment} 1 {row} {column} 1" for moment, row, column in entries), ""])


if __name__ == "__main__":
    relaxation = Relaxation(Path(sys.argv[1]))
    if sys.argv[2] == "scs":
        print(json.dumps(relaxation.solve_with_scs(float(sys.argv[3]))))
    else:
        Path(sys.argv[3]).write_text(relaxation.sdpa())
