"""Usage: rc2.py FILE.cnf SECONDS

Prints how many clauses PySAT's RC2 has proved to fail when it finishes or the time is up.
"""

import json
import sys
from threading import Timer

from pysat.examples.rc2 import RC2
from pysat.formula import CNF

with RC2(CNF(from_file=sys.argv[1]).weighted(), adapt=True, exhaust=True, minz=True) as solver:
    # RC2 may be deep in a call that ignores the interruption, so the timer reports for it.
    def report() -> None:
        print(json.dumps({"bound": solver.cost}), flush=True)

    timer = Timer(float(sys.argv[2]), lambda: (report(), solver.interrupt()))
    timer.start()
    solver.compute(expect_interrupt=True)
    timer.cancel()
    report()
