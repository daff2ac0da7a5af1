"""A diagnosis in the terminal: the misses, then what to fix first."""

import shutil
import sys
import textwrap
from collections.abc import Mapping
from typing import Any

from pilot._screens.figures import answer, counted, dollars, plural
from pilot._screens.terminal import say, table

SIMULATED = "Simulated: scripted stand-ins gave these answers. They say nothing of any real model."
_WHOSE = {"model": "model", "board": "board", "both": "model and board", "engine": "engine"}


def show_diagnosis(diagnosis: Mapping[str, Any], limit: int | None = None) -> None:
    """Print the misses, or only the `limit` dearest, and then the causes."""
    misses, mark = diagnosis["misses"], " (simulated)" if diagnosis["simulated"] else ""
    count = f"{plural(len(misses), 'miss')} in {plural(diagnosis['households'], 'household')}"
    kinds = f": {counted(diagnosis['categories'])}" if misses else ""
    say(f"{diagnosis['label']}{mark}: {count}{kinds}.")
    dearest = sorted(misses, key=lambda miss: -miss["score_cost"])[:limit]
    shown = {miss["id"] for miss in dearest}
    for miss in misses:
        if miss["id"] in shown:
            _show_miss(miss)
    if len(shown) < len(misses):
        say(f"\n... and {len(misses) - len(shown):,} more in misses.csv.")
    if misses:
        say()
        table(
            ("Points lost", "Cause", "Whose doing", "Misses", "Households"),
            [
                (
                    f"{100 * cause['score_cost']:.2f}",
                    cause["label"],
                    _WHOSE[cause["blame"]],
                    cause["misses"],
                    cause["households"],
                )
                for cause in diagnosis["causes"][:limit]
            ],
            title=f"Causes, by the score that they cost{mark}",
        )
    luck = diagnosis["luck"]
    say()
    say(
        f"Luck: {plural(luck['answers'], 'right answer')} came from "
        f"{plural(luck['households'], 'household')} that the model entered wrongly."
    )
    if diagnosis["waiting"]:
        say(f"Left out: {plural(diagnosis['waiting'], 'household')} waiting for another start.")
    if diagnosis["simulated"]:
        say(SIMULATED)


def _show_miss(miss: Mapping[str, Any]) -> None:
    key, binary = miss["variable"], miss["binary"]
    say()
    say(f"{miss['scenario_id']} ({miss['state']}) {key}")
    given, reference = answer(miss["answer"], binary), answer(miss["reference"], binary)
    _say_indented(f"{given}, against a reference of {reference}: {miss['category']}")
    _say_indented(miss["explanation"])
    if miss["ambiguous"]:
        _say_indented(f"The verdict is {miss['detail']}.")
    shares = {n: s for n, s in (miss["dollar_shares"] or {}).items() if abs(s) >= 0.005}
    if len(shares) > 1 and not binary:
        ranked = sorted(shares, key=lambda name: -abs(shares[name]))
        listed = ", ".join(f"{name} {dollars(shares[name])}" for name in ranked)
        _say_indented(f"Shares of the gap{' (sampled)' * miss['shares_sampled']}: {listed}")


def _say_indented(text: str) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    say(textwrap.indent(textwrap.fill(text, max(20, width - 2), break_long_words=False), "  "))
