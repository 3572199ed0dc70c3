"""Usage: rc2.py FILE SECONDS

Prints the cost that PySAT's RC2 has proved of a CNF or WCNF file when it finishes or the time is up.
"""

import json
import os
import sys
from threading import Timer

from pysat.examples.rc2 import RC2, RC2Stratified
from pysat.formula import CNF, WCNF

path = sys.argv[1]
formula = WCNF(from_file=path) if path.endswith(".wcnf") else CNF(from_file=path).weighted()
variant = RC2Stratified if len(set(formula.wght)) > 1 else RC2
with variant(formula, adapt=True, exhaust=True, minz=True) as solver:

    def report() -> None:
        """Ends the process, as RC2 may be deep in a call that ignores an interruption."""
        print(json.dumps({"bound": solver.cost}), flush=True)
        os._exit(0)

    Timer(float(sys.argv[2]), report).start()
    # This flag makes the solver release the GIL.
    solver.compute(expect_interrupt=True)
    report()
