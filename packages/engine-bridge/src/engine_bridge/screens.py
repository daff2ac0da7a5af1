"""What is said of a board, its drift and its upgrade, as sentences and plain tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine_bridge._board.board import Board
from engine_bridge._board.building.build import BuiltBoard
from engine_bridge._board.oracle import Drift
from engine_bridge._board.upgrading.succession import Change, Upgrade

#: A table's headings, and its rows.
PlainTable = tuple[Sequence[str], Sequence[Sequence[object]]]
Screen = Iterator[str | PlainTable]

_MOST_LISTED = 20
_MOST_NAMED = 4
_DECIDED = {
    "keep": "keeps",
    "exclude": "excludes",
    "replace": "replaces",
    "either": "accepts a second value for",
}


def of_board(board: Board) -> Iterator[str]:
    contents = board.describe()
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
    return (f"{title + ':':<16}{text}" for title, text in lines.items())


def of_generated(board: Board) -> Screen:
    nonzero = [*board.describe()["nonzero"].items()]
    yield ("program", "scored references that are not zero"), nonzero
    yield from of_board(board)
    yield "The households are synthetic, and not representative of the population."


def of_built(built: BuiltBoard) -> Iterator[str]:
    yield from of_board(built.board)
    if built.questions:
        yield "\nThese references are excluded, since the spreadsheet leaves a question open."
        yield "To have them scored, fill in the column on those households' rows and build again."
    for each in built.questions:
        excluded = ", ".join(f"{key} of {name}" for name, key in each.excluded[:_MOST_NAMED])
        if (more := len(each.excluded) - _MOST_NAMED) > 0:
            excluded += f" and {more:,} more"
        yield f"\n{each.text}\n  Column:   {each.remedy}\n  Excluded: {excluded}"


def of_drift(drift: Drift) -> Screen:
    scored, mismatches = drift.scored, drift.mismatches
    if mismatches:
        yield (
            ("scenario", "output", "reference", "calculator"),
            [(r.scenario_id, r.key, _number(r.reference), _number(r.value)) for r in mismatches],
        )
    yield (
        f"{len(scored) - len(mismatches):,} of {len(scored):,} scored references reproduced "
        f"on policyengine-us {drift.engine_version}."
    )
    if cause := drift.likely_cause:
        yield cause


def of_missed(drift: Drift) -> str:
    """The same in brief, where at least one reference is missed."""
    missed, first = f"{len(drift.mismatches):,} of {len(drift.scored):,}", drift.mismatches[0]
    return (
        f"The calculator misses {missed} scored references, such as {first.key} of "
        f"{first.scenario_id} ({_number(first.value)} against {first.reference:,.2f}). "
        f"{drift.likely_cause}"
    )


def reproductions(drift: Drift) -> PlainTable:
    """The content of oracle.csv."""
    return ("scenario_id", "variable", "reference", "tool_value", "scored", "match", "error"), [
        (r.scenario_id, r.key, r.reference, r.value, not r.excluded, r.matches, r.error)
        for r in drift.rows
    ]


def of_upgrade(upgrade: Upgrade, folder: Path) -> Screen:
    board, changes, step = upgrade.board, upgrade.changes, upgrade.board.ancestors[0]
    before = step.engine_version or "an engine that the board does not name"
    asked = sum(len(household.outputs) for household in board.households)
    yield (
        f"From {before} to policyengine-us {board.engine_version}, {len(changes):,} of {asked:,} "
        f"references moved. {sum(each.scored for each in changes):,} of those are scored."
    )
    if changes:
        table = _each(changes) if len(changes) <= _MOST_LISTED else _by_program(changes)
        yield from ("", table, "")
    yield from (f"Renamed {old} to {new}." for old, new in step.renamed.items())
    yield from (f"Dropped {name}." for name in step.dropped)
    yield from _last_lines(upgrade, folder)


def of_ruled(ruled: Upgrade, folder: Path) -> Iterator[str]:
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


def _each(changes: Sequence[Change]) -> PlainTable:
    return ("program", "state", "household", "output", "old", "new", "scored"), [
        (
            *(each.group, each.state, each.scenario_id),
            "" if each.key == each.group else each.key,
            *(_number(each.old), _number(each.new), "yes" if each.scored else "no"),
        )
        for each in sorted(changes, key=lambda each: (each.group, each.state))
    ]


def _by_program(changes: Sequence[Change]) -> PlainTable:
    programs: dict[str, list[Change]] = defaultdict(list)
    for each in changes:
        programs[each.group].append(each)
    rows = []
    for program, own in sorted(programs.items(), key=lambda item: (-len(item[1]), item[0])):
        states = Counter(sorted(each.state for each in own)).most_common()
        by_state = ", ".join(f"{state} {count}" for state, count in states)
        rows.append((program, len(own), sum(each.scored for each in own), by_state))
    return ("program", "moved", "scored", "by state"), rows


def _number(value: float | None) -> str:
    return "no value" if value is None else f"{value:,.2f}"
