"""Run a command, then print its CPU seconds, peak megabytes and wall seconds.

A child's peak memory starts at its parent's, so the parent has to be this small process.
"""

import json
import resource
import subprocess
import sys
import time

started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
wall_seconds = time.perf_counter() - started
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([used.ru_utime + used.ru_stime, megabytes, wall_seconds]))
