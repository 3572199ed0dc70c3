"""Usage: rc2.py FILE.cnf SECONDS

Prints how many clauses PySAT's RC2 has proved to fail when it finishes or the time is up.
"""

import json
import os
import sys
from threading import Timer

from pysat.examples.rc2 import RC2
from pysat.formula import CNF

with RC2(CNF(from_file=sys.argv[1]).weighted(), adapt=True, exhaust=True, minz=True) as solver:

    def report() -> None:
        """Ends the process, as RC2 may be deep in a call that ignores an interruption."""
        print(json.dumps({"bound": solver.cost}), flush=True)
        os._exit(0)

    Timer(float(sys.argv[2]), report).start()
    # This flag makes the solver release the GIL.
    solver.compute(expect_interrupt=True)
    report()
