"""What the harness itself costs: contracts beside Inspect AI and a bare loop on the OpenAI SDK.

Each holds the same conversations on Chat Completions with the same stand-in: two calls of a trivial
tool, then an answer. Each runs in a process of its own, whose CPU time and peak memory are measured
from start to exit. The stand-in's are not counted. Inspect is installed in a temporary environment.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from _shared import machine

from contracts.simulation import Call, Reply, Request, StandIn

INSPECT = "0.3.298"
CLIENTS = Path(__file__).parent / "overhead_clients"
CPU_TARGET, MEMORY_TARGET = 0.25, 0.5
WARM_UP_CONVERSATIONS = 2


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    wall_seconds: float


def model(request: Request) -> Reply:
    """Add 1 to the prompt's number twice, then answer."""
    total = request.results[-1]["sum"] if request.results else int(request.prompt.split()[-1])
    if request.turn < 2:
        return Reply(calls=[Call("add", {"a": total, "b": 1})])
    answer = {"value": total, "explanation": f"Added twice. value = {total}"}
    return Reply(json.dumps({"outputs": {"total": answer}}))


def measure(python: str, client: str, conversations: int, at_once: int) -> Cost:
    with StandIn(model) as server, tempfile.TemporaryDirectory() as scratch:
        command = [python, str(CLIENTS / client), str(conversations), str(at_once)]
        finished = subprocess.run(
            [sys.executable, str(CLIENTS / "measured.py"), *command],
            cwd=scratch,
            env=os.environ | server.env | {"XDG_DATA_HOME": scratch, "NO_PROXY": "127.0.0.1"},
            stdout=subprocess.PIPE,
            check=True,
        )
    turns = Counter(request.turn for request in server.requests)
    totals = sorted(request.results[-1]["sum"] for request in server.requests if request.turn == 2)
    in_full = turns == dict.fromkeys(range(3), conversations) and not server.rejections
    if not in_full or totals != list(range(2, conversations + 2)):
        raise SystemExit(
            f"{client} did not hold the conversations: {turns} {server.rejections[:1]}"
        )
    return Cost(*json.loads(finished.stdout.splitlines()[-1]))


def install_inspect(folder: str) -> str:
    python = str(Path(folder, "bin", "python"))
    wanted = [f"inspect-ai=={INSPECT}", f"openai=={version('openai')}"]
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = ["uv", "pip", "install", "--quiet", "--python", python, *wanted]
    subprocess.run(install, cwd=folder, check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=1000)
    parser.add_argument("--at-once", type=int, default=64)
    options = parser.parse_args()
    print(f"{options.conversations} conversations, {options.at_once} at once; {machine()}")
    print(f"{'':28}{'CPU s':>8}{'peak MB':>9}{'wall s':>8}")
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for name, python, client in (
            ("contracts, with the journal", sys.executable, "with_contracts.py"),
            (f"Inspect AI {INSPECT}", install_inspect(folder), "with_inspect.py"),
            ("bare loop on the SDK", sys.executable, "with_the_sdk.py"),
        ):
            # So that nobody is charged for compiling bytecode.
            measure(python, client, WARM_UP_CONVERSATIONS, options.at_once)
            cost = measure(python, client, options.conversations, options.at_once)
            costs.append(cost)
            print(f"{name:28}{cost.cpu_seconds:8.1f}{cost.megabytes:9.0f}{cost.wall_seconds:8.1f}")
    ours, inspect, _ = costs
    for what, share, target in (
        ("CPU time", ours.cpu_seconds / inspect.cpu_seconds, CPU_TARGET),
        ("Memory", ours.megabytes / inspect.megabytes, MEMORY_TARGET),
    ):
        verdict = "met" if share <= target else "missed"
        print(f"{what}: {share:.2f} of Inspect's; the target of {target} is {verdict}.")


if __name__ == "__main__":
    main()
