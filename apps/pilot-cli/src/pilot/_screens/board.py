"""A board, its drift and its upgrade, for the terminal."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from engine_bridge import BuiltBoard, Change, Drift, Upgrade
from pilot._screens.terminal import say, table

_MOST_LISTED = 20
_MOST_NAMED = 4
_DECIDED = {
    "keep": "keeps",
    "exclude": "excludes",
    "replace": "replaces",
    "either": "accepts a second value for",
}


def show_board(contents: Mapping[str, Any]) -> None:
    version = contents["board_engine_version"]
    rulings = [f"{name} ({decision})" for name, decision in contents["rulings"].items()]
    lines = {
        "Board": contents["board"][:16],
        "Households": "{households:,} for {year}, in {states} state(s)".format_map(contents),
        "References": "{scored_outputs:,} scored, {excluded_outputs:,} excluded".format_map(
            contents
        ),
        "Made with": f"policyengine-us {version}" if version else "an engine that it does not name",
        "Conventions": f"{contents['conventions']:,} parameter(s)",
        "Rulings": ", ".join(rulings) or "none",
        "Prompts": "the board's own" if contents["prompt_source"] == "board" else "rendered",
        "Frozen answers": ", ".join(contents["prediction_models"]) or "none",
    }
    if contents["law"]:
        lines["Change of law"] = "{law}; it moves {moved_by_law:,} scored".format_map(contents)
        lines["Change of law"] += " reference(s)"
    for title, text in lines.items():
        say(f"{title + ':':<16}{text}")


def show_built(built: BuiltBoard) -> None:
    show_board(built.board.describe())
    if built.questions:
        say("\nThese references are excluded, since the spreadsheet leaves a question open.")
        say("To have them scored, fill in the column on those households' rows and build again.")
    for each in built.questions:
        listed = ", ".join(f"{key} of {name}" for name, key in each.excluded[:_MOST_NAMED])
        more = len(each.excluded) - _MOST_NAMED
        say(f"\n{each.text}\n  Column:   {each.remedy}")
        say(f"  Excluded: {listed}" + (f" and {more:,} more" if more > 0 else ""))


def show_drift(drift: Drift) -> None:
    scored, mismatches = drift.scored, drift.mismatches
    if mismatches:
        table(
            ("scenario", "output", "reference", "calculator"),
            [(r.scenario_id, r.key, _number(r.reference), _number(r.value)) for r in mismatches],
        )
    say(
        f"{len(scored) - len(mismatches):,} of {len(scored):,} scored references reproduced "
        f"on policyengine-us {drift.engine_version}."
    )
    if cause := drift.likely_cause:
        say(cause)


def show_upgrade(upgrade: Upgrade, folder: Path) -> None:
    board, changes, step = upgrade.board, upgrade.changes, upgrade.board.ancestors[0]
    before = step.engine_version or "an engine that the board does not name"
    asked = sum(len(household.outputs) for household in board.households)
    say(
        f"From {before} to policyengine-us {board.engine_version}, {len(changes):,} of {asked:,} "
        f"references moved. {sum(each.scored for each in changes):,} of those are scored."
    )
    if changes:
        say()
        (_list if len(changes) <= _MOST_LISTED else _count)(changes)
        say()
    for old, new in step.renamed.items():
        say(f"Renamed {old} to {new}.")
    for name in step.dropped:
        say(f"Dropped {name}.")
    _show_end(upgrade, folder)


def show_ruled(ruled: Upgrade, folder: Path) -> None:
    board = ruled.board
    for ruling in board.rulings:
        moves = [each for each in board.ruled if each.ruling == ruling.name]
        say(f"The ruling {ruling.name} {_DECIDED[ruling.decision]} {len(moves):,} reference(s).")
        if excluded := sum(not each.scored for each in moves):
            say(f"The board had excluded {excluded:,} of them already, and still does.")
    _show_end(ruled, folder)


def _show_end(upgrade: Upgrade, folder: Path) -> None:
    for note in upgrade.notes:
        say(note)
    say(f"The new board is {folder}, and {folder / 'changes.csv'} lists what moved.")
    say(f"To score a run of the old board on it: pilot score RUN --board {folder}")


def _list(changes: Sequence[Change]) -> None:
    table(
        ("program", "state", "household", "output", "old", "new", "scored"),
        (
            (
                *(each.group, each.state, each.scenario_id),
                "" if each.key == each.group else each.key,
                *(_number(each.old), _number(each.new), "yes" if each.scored else "no"),
            )
            for each in sorted(changes, key=lambda each: (each.group, each.state))
        ),
    )


def _count(changes: Sequence[Change]) -> None:
    programs: dict[str, list[Change]] = defaultdict(list)
    for each in changes:
        programs[each.group].append(each)
    table(
        ("program", "moved", "scored", "by state"),
        (
            (program, len(own), sum(each.scored for each in own), _states(own))
            for program, own in sorted(programs.items(), key=lambda item: (-len(item[1]), item[0]))
        ),
    )


def _states(changes: Sequence[Change]) -> str:
    counts = Counter(sorted(each.state for each in changes))
    return ", ".join(f"{state} {count}" for state, count in counts.most_common())


def _number(value: float | None) -> str:
    return "no value" if value is None else f"{value:,.2f}"
