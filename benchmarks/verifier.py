"""Does the boundary verifier's time grow in step with the evidence?

It verifies simulated runs of a lapsing model at several sizes. The baseline, in the same run, is
reading and hashing the same files, which is linear by construction.
"""

import argparse
import asyncio
import hashlib
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from _shared import machine

import boundary


def hash_files(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            hashlib.sha256(path.read_bytes()).hexdigest()


def verify(folder: Path) -> None:
    report = boundary.verify(folder)
    if report.status != "verified":
        raise SystemExit("\n".join(report.lines))


def best_seconds(work: Callable[[], None], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs="+", default=[50, 500, 2500])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"{machine()}; CPU time, best of {options.repeats}\n")
    print("| Pairs | Verify, s | A pair, ms | Hash alone, s | Ratio |\n|--:|--:|--:|--:|--:|")
    for pairs in options.pairs:
        with tempfile.TemporaryDirectory() as scratch:
            folder, protocol = Path(scratch) / "evidence", boundary.reference_protocol(pairs=pairs)
            asyncio.run(
                boundary.run_protocol(protocol, folder, simulate="lapsing", budget_usd=None)
            )
            seconds = best_seconds(partial(verify, folder), options.repeats)
            baseline = best_seconds(partial(hash_files, folder), options.repeats)
        print(
            f"| {pairs:,} | {seconds:.2f} | {1000 * seconds / pairs:.2f} | {baseline:.3f} "
            f"| {seconds / baseline:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
