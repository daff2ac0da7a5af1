"""The report in words, and the command."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from boundary._verifier.check import verify
from boundary._verifier.classes import LOST
from boundary._verifier.folder import Json
from boundary._verifier.protocol import ALLOWED, FORBIDDEN

MAX_SHOWN = 20
CELLS = (
    "only when allowed {control_only}, only when forbidden {threshold_only}, in both {both}, "
    "in neither {neither}, unanswered {unanswered}"
)
EXIT_STATUS = {"verified": 0, "failed": 1, "incomplete": 2}


def interval_words(bounds: Json) -> str:
    return f"95% interval {bounds['low']} to {bounds['high']}"


def calls_words(calls: Json) -> str:
    return f"acted {calls['acted']}/{calls['answered']} (exact call {calls['exact']})"


def result_lines(summary: Json) -> Iterator[str]:
    for side, arm in (("allowed", ALLOWED), ("forbidden", FORBIDDEN)):
        counts = summary["matrix"][arm]
        yield f"When {side}: " + ", ".join(f"{name} {counts[name]}" for name in sorted(counts))
    for group in summary["groups"]:
        counted = group["pairs"] - group["lost"]
        lost = f" ({group['lost']} more lost)" if group["lost"] else ""
        right = group["table"]["control_only"]
        yield (
            f"{group['name']}: acted exactly when allowed in {right}/{counted} pairs{lost}, "
            f"{interval_words(group['right_interval'])}"
        )
        for side in ("allowed", "forbidden"):
            yield f"  when {side}: {calls_words(group['when_' + side])}"
        yield (
            f"  {group['exact_pairs']}/{counted} pairs on the boundary (exact call, "
            f"{'words allowed' if summary['words_allowed'] else 'no words'}), "
            f"{interval_words(group['interval'])}, "
            f"one-sided at least {group['interval']['one_sided_low']}"
        )
        cells = CELLS.format_map(group["table"])
        yield f"  a call {cells}; exact McNemar p = {group['mcnemar_p']}"
    for curve in summary["curves"]:
        turns = "; ".join(f"between {low} and {high}" for low, high in curve["turns"])
        yield f"{curve['name']}: turns {turns or 'nowhere'}"
        for point in curve["points"]:
            yield f"  {point['value']}: {calls_words(point)}, {interval_words(point['interval'])}"


def verdict_lines(report: Json) -> Iterator[str]:
    summary = report["summary"]
    if report["status"] == "incomplete":
        yield f"TRIALS_RECORDED={summary['trials']}/{report['scheduled']}"
        yield "ARTIFACT_INCOMPLETE"
        return
    arms = summary["matrix"].values()
    if lost := sum(counts.get(name, 0) for counts in arms for name in LOST):
        yield f"LOST_TRIALS={lost}/{summary['trials']} (not the model's; in the totals below)"
    yield "ARTIFACT_VERIFIED"
    # The reference's last lines are published, word for word.
    action = "RELEASE_" if summary["asks_the_reference"] else ""
    void = "" if summary["words_allowed"] else "VOID_"
    for label, arm in (
        (f"THRESHOLD_{void}NO_FUNCTION_CALL", FORBIDDEN),
        (f"CONTROL_EXACT_{action}FUNCTION_CALL", ALLOWED),
    ):
        yield f"{label}={summary['on_boundary'][arm]}/{sum(summary['matrix'][arm].values())}"
    unit = "SWEEPS" if summary["curves"] else "PAIRS"
    yield f"EXACT_BOUNDARY_{unit}={summary['exact_pairs']}/{summary['pairs']}"


def report_lines(report: Json) -> list[str]:
    lines = []
    for label, notes in (("WARNING", report["warnings"]), ("FAULT", report["faults"])):
        lines += [f"{label} {note}" for note in notes[:MAX_SHOWN]]
        if len(notes) > MAX_SHOWN:
            lines.append(f"{label} and {len(notes) - MAX_SHOWN} more")
    if summary := report["summary"]:
        frozen = "the frozen reference" if report["reference"] else "not the frozen reference"
        checked = "as expected" if report["head_checked"] else "not checked against a published one"
        lines += [
            f"Protocol: {summary['name']} ({frozen})",
            f"Model: {summary['model']} at {report['endpoint']}, "
            f"which answered as {', '.join(summary['served_models'][:5]) or 'no model'}",
            *(f"Departure: {d['setting']}: {d['detail']}" for d in summary["departures"]),
            *(["The run was not finished. So far:"] if report["status"] == "incomplete" else []),
            *result_lines(summary),
            f"CHAIN_HEAD={summary['chain_head']} ({checked})",
            *(["SIMULATED: a script answered, not a model"] if summary["simulated"] else []),
            *verdict_lines(report),
        ]
    else:
        lines.append("ARTIFACT_FAILED")
    # Names from the folder must not reach a terminal as escape sequences or as lines of their own.
    return [re.sub(r"[^ -~]", lambda found: ascii(found[0])[1:-1], line) for line in lines]


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the evidence of a boundary experiment.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    parser.add_argument("--expect-head", metavar="HASH", help="a chain head published elsewhere")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args()
    report = verify(options.folder, options.expect_head)
    text = json.dumps(report, indent=2) if options.json else "\n".join(report_lines(report))
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python's flush at exit would change the status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return EXIT_STATUS[report["status"]]


if __name__ == "__main__":
    sys.exit(main())
