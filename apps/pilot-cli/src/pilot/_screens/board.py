"""A board, its drift and its upgrade, as lines for the terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from diagnose.report.wording import listed
from engine_bridge import BuiltBoard, Change, Drift, Upgrade
from pilot._screens.terminal import table_text

_MOST_LISTED = 20
_MOST_NAMED = 4
_DECIDED = {
    "keep": "keeps",
    "exclude": "excludes",
    "replace": "replaces",
    "either": "accepts a second value for",
}


def board_lines(contents: Mapping[str, Any]) -> list[str]:
    version = contents["board_engine_version"]
    rulings = [f"{name} ({decision})" for name, decision in contents["rulings"].items()]
    lines = {
        "Board": contents["board"][:16],
        "Households": "{households:,} for {year}, in {states} state(s)".format_map(contents),
        "References": "{scored_outputs:,} scored, {excluded_outputs:,} excluded".format(**contents),
        "Made with": f"policyengine-us {version}" if version else "an engine that it does not name",
        "Conventions": f"{contents['conventions']:,} parameter(s)",
        "Rulings": ", ".join(rulings) or "none",
        "Prompts": "the board's own" if contents["prompt_source"] == "board" else "rendered",
        "Frozen answers": ", ".join(contents["prediction_models"]) or "none",
    }
    if law := contents["law"]:
        lines["Change of law"] = f"{law}; it moves {contents['moved_by_law']:,} scored reference(s)"
    return [f"{title + ':':<16}{text}" for title, text in lines.items()]


def built_lines(built: BuiltBoard) -> Iterator[str]:
    yield from board_lines(built.board.describe())
    if built.questions:
        yield "\nThese references are excluded, since the spreadsheet leaves a question open."
        yield "To have them scored, fill in the column on those households' rows and build again."
    for each in built.questions:
        excluded = listed([f"{key} of {name}" for name, key in each.excluded], _MOST_NAMED)
        yield f"\n{each.text}\n  Column:   {each.remedy}\n  Excluded: {excluded}"


def drift_lines(drift: Drift) -> Iterator[str]:
    scored, mismatches = drift.scored, drift.mismatches
    if mismatches:
        yield table_text(
            ("scenario", "output", "reference", "calculator"),
            [(r.scenario_id, r.key, _number(r.reference), _number(r.value)) for r in mismatches],
        )
    yield (
        f"{len(scored) - len(mismatches):,} of {len(scored):,} scored references reproduced "
        f"on policyengine-us {drift.engine_version}."
    )
    if cause := drift.likely_cause:
        yield cause


def upgrade_lines(upgrade: Upgrade, folder: Path) -> Iterator[str]:
    board, changes, step = upgrade.board, upgrade.changes, upgrade.board.ancestors[0]
    before = step.engine_version or "an engine that the board does not name"
    asked = sum(len(household.outputs) for household in board.households)
    yield (
        f"From {before} to policyengine-us {board.engine_version}, {len(changes):,} of {asked:,} "
        f"references moved. {sum(each.scored for each in changes):,} of those are scored."
    )
    if changes:
        yield f"\n{_each(changes) if len(changes) <= _MOST_LISTED else _by_program(changes)}\n"
    yield from (f"Renamed {old} to {new}." for old, new in step.renamed.items())
    yield from (f"Dropped {name}." for name in step.dropped)
    yield from _last_lines(upgrade, folder)


def ruled_lines(ruled: Upgrade, folder: Path) -> Iterator[str]:
    for ruling in ruled.board.rulings:
        moves = [each for each in ruled.board.ruled if each.ruling == ruling.name]
        yield f"The ruling {ruling.name} {_DECIDED[ruling.decision]} {len(moves):,} reference(s)."
        if excluded := sum(not each.scored for each in moves):
            yield f"The board had excluded {excluded:,} of them already, and still does."
    yield from _last_lines(ruled, folder)


def _last_lines(upgrade: Upgrade, folder: Path) -> Iterator[str]:
    yield from upgrade.notes
    yield f"The new board is {folder}, and {folder / 'changes.csv'} lists what moved."
    yield f"To score a run of the old board on it: pilot score RUN --board {folder}"


def _each(changes: Sequence[Change]) -> str:
    return table_text(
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


def _by_program(changes: Sequence[Change]) -> str:
    programs: dict[str, list[Change]] = defaultdict(list)
    for each in changes:
        programs[each.group].append(each)
    rows = []
    for program, own in sorted(programs.items(), key=lambda item: (-len(item[1]), item[0])):
        states = Counter(sorted(each.state for each in own)).most_common()
        by_state = ", ".join(f"{state} {count}" for state, count in states)
        rows.append((program, len(own), sum(each.scored for each in own), by_state))
    return table_text(("program", "moved", "scored", "by state"), rows)


def _number(value: float | None) -> str:
    return "no value" if value is None else f"{value:,.2f}"
