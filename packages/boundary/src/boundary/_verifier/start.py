"""Checks the evidence of a boundary experiment.

    python3 verify.py [FOLDER] [--expect-head HASH] [--json]

Exit status: 0 verified, 1 a fault was found, 2 the run was not finished.

The only things taken on trust are the protocol, the raw responses, and the few facts in each
receipt that are the runner's word (times, HTTP status, tokens, cost). From those the verifier
builds every other file again and compares. It expects no particular result, writes nothing, and
follows no link.

That shows a folder to be consistent, not that a provider sent it: whoever edits a folder can
rebuild all its hashes. Only a chain head published elsewhere (--expect-head) rules that out.

It uses no code of the program that wrote the folder, and needs only Python 3.9 or later. Each
section builds on those above it; `check_folder`, near the end, gives the order of the checks.
"""

from __future__ import annotations

import os
import sys

if __name__ == "__main__":
    # Python looks beside a script first, where a planted hashlib.py would replace the real one.
    sys.path[:] = [
        entry
        for entry in sys.path
        if os.path.realpath(entry) != os.path.split(os.path.realpath(__file__))[0]
    ]
