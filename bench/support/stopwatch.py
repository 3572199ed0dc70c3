"""Usage: stopwatch.py REPORT CAP COMMAND...

Writes the command's wall time, peak memory in MiB and exit code to REPORT. A child starts with
its parent's peak memory, so the parent is this small process (about 9 MiB) and not the suite.
"""

import os
import signal
import sys
import time

report, cap, *command = sys.argv[1:]
start = time.perf_counter()
child = os.posix_spawnp(command[0], command, os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(cap))
_, status, usage = os.wait4(child, 0)
signal.setitimer(signal.ITIMER_REAL, 0)
elapsed = time.perf_counter() - start
peak_mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
with open(report, "w") as file:
    print(elapsed, peak_mib, os.waitstatus_to_exitcode(status), file=file)
