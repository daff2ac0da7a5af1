"""A study in one command, beside the same cells run one `pilot run` after another.

Twelve simulated models on six providers answer the real board in three arms, three times each, and
every reply takes a second. Both ways use the default of 8 workers. The baseline is timed on a
sample of its cells, the same number for each arm, after the study and with the engine's cache that
the study left, which favours it. Memory is the peak proportional set size of the command and its
engine together, so this needs Linux. The providers run in this process and are not counted.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import attrs
from _shared import machine, megabytes_of, real_board

from contracts import load_card
from contracts.simulation import Reply, Request, StandIn
from engine_bridge import Board, read_board
from pilot._run.simulation.model import SimulatedModel

APIS = ("responses", "messages", "gemini", "chat", "chat", "chat")
ARMS = ("none", "pe", "two-turns.toml")
MODELS_EACH, REPEATS, REPLY_SECONDS = 2, 3, 1.0


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def provider(models: dict[str, SimulatedModel]) -> StandIn:
    def script(request: Request) -> Reply:
        server.requests.clear()
        server.bills.clear()
        return attrs.evolve(models[request.model](request), delay=REPLY_SECONDS)

    server = StandIn(script)
    return server


def write_study(folder: Path, board: Board, households: int, servers: ExitStack) -> list[Path]:
    """Start the providers, write the study's files, and return its cards."""
    cards = []
    for number, api in enumerate(APIS):
        models: dict[str, SimulatedModel] = {}
        url = servers.enter_context(provider(models)).url + "/v1" * (api in ("responses", "chat"))
        for name in (f"simulated-{number}{letter}" for letter in "ab"[:MODELS_EACH]):
            contract = "json" if api == "messages" else "tool"
            cards.append(folder / f"{name}.toml")
            cards[-1].write_text(
                f'name = "{name}"\napi = "{api}"\ncontract = "{contract}"\nbase_url = "{url}"\n'
                "[prices]\ninput = 2\noutput = 10\n"
            )
            models[name] = SimulatedModel(board, load_card(cards[-1]))
    (folder / "two-turns.toml").write_text('base = "pe"\nturns = 2\n')
    keys = {
        "board": str(board.path),
        "models": [card.name for card in cards],
        "arms": ARMS,
        "repeats": REPEATS,
        "limit": households,
        "budget_usd": 10_000,
    }
    (folder / "study.toml").write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items()))
    return cards


def measure(folder: Path, *arguments: object) -> Cost:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = [sys.executable, "-m", "pilot", *map(str, arguments)]
    began, cpu_before, peak = time.monotonic(), cpu(), 0.0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            peak = max(peak, megabytes_of(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
    if process.returncode:
        raise SystemExit(f"pilot {' '.join(command[3:])} exited with {process.returncode}.")
    return Cost(time.monotonic() - began, cpu() - cpu_before, peak)


def show(name: str, cost: Cost) -> None:
    figures = f"{cost.seconds:9.0f}{cost.cpu_seconds:8.0f}{cost.megabytes:9.0f}"
    print(f"{name:44}{figures}{os.getloadavg()[0]:7.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--households", type=int, default=100)
    parser.add_argument("--sample", type=int, default=2, help="baseline cells for each arm")
    parser.add_argument("--no-report", action="store_true", help="leave the report out")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the study")
    options = parser.parse_args()
    board = read_board(real_board())
    with ExitStack() as stack:
        folder = (
            options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ).resolve()
        folder.mkdir(parents=True, exist_ok=not options.keep)
        cards = write_study(folder, board, options.households, stack)
        cells = len(cards) * len(ARMS) * REPEATS
        print(
            f"Simulated: {cells} cells, {cells * options.households:,} conversations; {machine()}"
        )
        print(f"{'':44}{'wall s':>9}{'CPU s':>8}{'peak MB':>9}{'load':>7}")
        study = measure(folder, "study", "run", "study.toml", "--out-dir", "study")
        show("pilot study run", study)

        sampled = [
            measure(
                folder,
                *("run", "--board", board.path, "--model", card, "--arm", arm),
                *("--limit", options.households, "--out-dir", f"alone/{card.stem}-{arm}"),
            )
            for arm in ARMS
            for card in random.Random(arm).sample(cards, options.sample)
        ]
        baseline = Cost(
            cells * statistics.mean(each.seconds for each in sampled),
            cells * statistics.mean(each.cpu_seconds for each in sampled),
            max(each.megabytes for each in sampled),
        )
        show(f"{cells} of pilot run, from {len(sampled)} of them", baseline)
        print(f"The study is {baseline.seconds / study.seconds:.1f} times as fast.", flush=True)

        if not options.no_report:
            show("pilot study report, diagnosing", measure(folder, "study", "report", "study"))
            show("pilot study report, once diagnosed", measure(folder, "study", "report", "study"))


if __name__ == "__main__":
    main()
