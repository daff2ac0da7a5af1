"""A diagnosis in the terminal: the misses, then what to fix first."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

from diagnose import DiagnosisSummary, Miss, SuspectReference
from pilot._screens.figures import answer, cost, counted, dollars, plural
from pilot._screens.terminal import say, table

_SIMULATED = "Simulated: scripted stand-ins gave these answers. They say nothing of any real model."
_WHOSE = {"model": "model", "board": "board", "both": "model and board", "engine": "engine"}
# Without the calculator there are hundreds of misses, and the files hold them all.
_MOST_MISSES, _MOST_CAUSES, _MOST_SUSPECTS = 40, 20, 10
_EXAMPLES_OF_MANY = 5


def show_diagnosis(diagnosis: DiagnosisSummary, limit: int | None = None) -> None:
    """Print the misses, or only the `limit` dearest, and then the causes and the suspects."""
    misses, mark = diagnosis.misses, " (simulated)" if diagnosis.simulated else ""
    several = len(diagnosis.models) > 1
    count = f"{plural(len(misses), 'miss')} in {plural(diagnosis.households, 'household')}"
    say(
        f"{diagnosis.label}{mark}: {count}{f': {counted(diagnosis.categories)}' if misses else ''}."
    )
    if diagnosis.findings:
        say(f"Marked against the engine: {counted(diagnosis.findings)}.")
    most = limit or (_EXAMPLES_OF_MANY if several else _MOST_MISSES)
    dearest = sorted(misses, key=lambda miss: (miss.finding == "unexplained", -miss.score_cost))
    shown = {id(miss) for miss in dearest[:most]}
    for miss in misses:
        if id(miss) in shown:
            _show_miss(miss, several)
    if len(shown) < len(misses):
        say(f"\n... and {len(misses) - len(shown):,} more in misses.csv.")
    if misses:
        _show_causes(diagnosis, limit or _MOST_CAUSES, mark, several)
    if diagnosis.suspects:
        _show_suspects(diagnosis.suspects, limit or _MOST_SUSPECTS)
    say()
    if any(each.differences is not None for each in diagnosis.diagnoses):
        luck = diagnosis.luck
        say(
            f"Luck: {plural(luck.exposed_answers or 0, 'right answer')} came from "
            f"{plural(luck.exposed_households or 0, 'household')} that the model entered wrongly, "
            "in a way that could have moved the answer."
        )
    if diagnosis.absent_rows:
        say(f"Not diagnosed: {plural(diagnosis.absent_rows, 'output')} with no row in the file.")
    if diagnosis.waiting:
        say(f"Left out: {plural(diagnosis.waiting, 'household')} waiting for another start.")
    if diagnosis.simulated:
        say(_SIMULATED)


def _show_miss(miss: Miss, several: bool) -> None:
    say()
    say(f"{miss.scenario_id} ({miss.state}) {miss.variable}{f', {miss.model}' * several}")
    given, reference = answer(miss.answer, miss.binary), answer(miss.reference, miss.binary)
    verdict = ", ".join(filter(None, [miss.category, miss.finding]))
    _say_indented(f"{given}, against a reference of {reference}: {verdict}")
    _say_indented(miss.explanation)
    if miss.calls.ambiguous:
        _say_indented(f"The verdict is {miss.detail}.")
    if miss.marking and miss.marking.chance is not None:
        also = f" Other slips that fit: {len(miss.marking.others or ())}." * bool(
            miss.marking.others
        )
        _say_indented(f"Chance of such a match by luck: {miss.marking.chance:.1%}.{also}")
    if not miss.attribution:
        return
    shares = {n: s for n, s in (miss.attribution.dollar_shares or {}).items() if abs(s) >= 0.005}
    if len(shares) > 1 and not miss.binary:
        ranked = sorted(shares, key=lambda name: -abs(shares[name]))
        listed = ", ".join(f"{name} {dollars(shares[name])}" for name in ranked)
        _say_indented(
            f"Shares of the gap{' (sampled)' * bool(miss.attribution.shares_sampled)}: {listed}"
        )


def _show_causes(diagnosis: DiagnosisSummary, most: int, mark: str, several: bool) -> None:
    say()
    table(
        ("Points lost", "Cause", "Whose doing", "Misses", "Models" if several else "Households"),
        [
            (
                cost(cause.score_cost),
                cause.label,
                _WHOSE[cause.blame],
                len(cause.misses),
                len(cause.models) if several else cause.households,
            )
            for cause in diagnosis.causes[:most]
        ],
        title=f"Causes, by the score that they cost{' the average model' * several}{mark}",
    )
    if len(diagnosis.causes) > most:
        say(f"... and {len(diagnosis.causes) - most:,} more in causes.csv.")


def _show_suspects(suspects: Sequence[SuspectReference], most: int) -> None:
    say()
    table(
        ("Household", "Output", "Why it is suspect"),
        [(each.scenario_id, each.variable, each.reason) for each in suspects[:most]],
        title="Suspect references (leads only: no score is changed)",
    )
    more = f"{len(suspects) - most:,} more, and " if len(suspects) > most else ""
    say(f"suspect_references.csv has {more}each one's derivation.")


def _say_indented(text: str) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    say(textwrap.indent(textwrap.fill(text, max(20, width - 2), break_long_words=False), "  "))
