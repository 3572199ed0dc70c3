"""Usage: mixing.py LIBRARY GRAPH SWEEPS

The Mixing method, then SciPy's Lanczos for an unproved bound on the maximum cut. LIBRARY is
mixing.c, compiled. Prints the bound and the seconds that it took once the graph had been read.
"""

import ctypes
import json
import sys
import time

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

RANK = 24
MOMENTUM = 0.8
# The eigenvalue's error, as a share of the bound: a fifth of the accuracy that is asked for.
TOLERANCE = 2e-5

library, path, sweeps = ctypes.CDLL(sys.argv[1]), sys.argv[2], int(sys.argv[3])
with open(path) as file:
    n = int(file.readline().split()[0])
    tails, heads, weights = np.loadtxt(file, unpack=True)
edges = sparse.coo_array((weights, (tails.astype(np.int32) - 1, heads.astype(np.int32) - 1)), shape=(n, n))
adjacency = (edges + edges.T).tocsr()

start = time.perf_counter()
rng = np.random.default_rng(0)
vectors = rng.standard_normal((n, RANK), dtype=np.float32)
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
arrays = [
    adjacency.indptr.astype(np.int32),
    adjacency.indices.astype(np.int32),
    adjacency.data.astype(np.float32),
]
library.mix(n, *(array.ctypes for array in arrays), vectors.ctypes, sweeps, ctypes.c_float(MOMENTUM))

# With diag(dual) + A ⪰ λ, a cut is at most Σw/2 + (Σdual − nλ)/4. ARPACK's tolerance is relative,
# so the spectrum is shifted by what each vertex contributes to the bound.
dual = np.linalg.norm(adjacency @ vectors, axis=1)
shift = (2 * weights.sum() + dual.sum()) / n
slack = (adjacency + sparse.diags_array(dual + shift)).tocsr()
guess = vectors[:, 0] + 0.1 * rng.standard_normal(n)
(least,) = eigsh(slack, k=1, which="SA", tol=TOLERANCE, v0=guess, ncv=40, return_eigenvectors=False)
bound = weights.sum() / 2 + (dual.sum() - n * (least - shift)) / 4
print(json.dumps({"bound": float(bound), "seconds": time.perf_counter() - start}))
