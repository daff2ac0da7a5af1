"""How many of PolicyBench's exclusions an audit finds, beside as many references picked by chance.

uv run python benchmarks/audit.py
"""

import hashlib
import os
import threading
import time
from collections import Counter

from _shared import machine, megabytes_of, real_board

from engine_bridge import Calculator, audit_board, read_board


def is_set_aside(scenario_id: str) -> bool:
    return int(hashlib.sha256(scenario_id.encode()).hexdigest(), 16) % 3 == 0


def main() -> None:
    board, memory, done = read_board(real_board()), [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(1):
            memory.append(megabytes_of(os.getpid()))

    threading.Thread(target=watch, daemon=True).start()
    began = time.monotonic()
    with Calculator.for_board(board, cache=False) as calculator:
        audit = audit_board(board, calculator)
    done.set()
    print(f"{time.monotonic() - began:.0f} s and {max(memory):,.0f} MB, no cache; {machine()}")
    every = [(h.id, key) for h in board.households for key in h.references]
    excluded = [(i, k) for i, k in every if "unlisted" in board.household(i).excluded.get(k, "")]
    asked = Counter(key for _, key in every)
    for tier, questions in (("likely", audit.likely), ("all", audit.questions)):
        found = {(d.scenario_id, d.variable) for each in questions for d in each.doubts}
        print(f"{tier}: {len(questions)} questions, {len(found)} of {len(every)} references")
        flagged = Counter(key for _, key in found)
        for part, aside in (("used while building", False), ("set aside", True)):
            own = [each for each in excluded if is_set_aside(each[0]) == aside]
            # The placebo flags as many references of each output, in households taken at random.
            chance = sum(flagged[key] / asked[key] for _, key in own)
            print(f"  {part}: {len(found.intersection(own))} of {len(own)}; placebo {chance:.1f}")
    for each in audit.likely:
        print(f"{each.references:4} {each.name}: {each.text}")


if __name__ == "__main__":
    main()
