"""A board of a user's own households, with what its prompts leave open taken out of the score."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.building.cells import is_money
from engine_bridge._board.building.families import read_households
from engine_bridge._board.building.sheet import STATEMENT, Sheet, read_sheet, settable
from engine_bridge._board.contents import (
    YEAR,
    board_files,
    calculator_for,
    with_references,
    with_ssi_stated,
)
from engine_bridge._board.opening import read_board
from engine_bridge._board.outputs import KNOWN, PERSONAL, STANDARD, Definition
from engine_bridge._board.reading.definitions import definition_of, definitions_bytes
from engine_bridge._board.reading.references import Exclusion
from engine_bridge._board.reading.rulings import UNLISTED_INPUT
from engine_bridge._board.scenarios import Scenario
from engine_bridge._board.storage import files
from engine_bridge._board.storage.writing import require_room, write_files
from engine_bridge._calculator import Calculator
from engine_bridge._calls.problems import suggest
from engine_bridge._calls.variables import Catalogue
from engine_bridge._doubts.finding import Doubt, sweep
from engine_bridge._errors import BoardError, EngineError
from engine_bridge._vocabulary import NOTHING_HIDDEN


@attrs.frozen(kw_only=True)
class OpenQuestion:
    """Something that the spreadsheet does not say, and that moves the references in `excluded`.

    Filling in `columns` for those households would settle it. Where that is the column
    `statement`, `sentence` is what to write there. A reference is a household's id and an output.
    """

    text: str
    columns: tuple[str, ...]
    sentence: str | None
    excluded: tuple[tuple[str, str], ...]

    @property
    def remedy(self) -> str:
        return ", ".join(self.columns) + (f": {self.sentence}" if self.sentence else "")


@attrs.frozen
class BuiltBoard:
    """A new board and its open questions, those that exclude the most references first."""

    board: Board
    questions: tuple[OpenQuestion, ...]


def build_board(
    spreadsheet: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    year: int = YEAR,
    law: str | os.PathLike[str] | None = None,
    outputs: Iterable[str] = (),
    cache: bool = True,
) -> BuiltBoard:
    """Write a board into a new or empty folder, from a CSV or xlsx file with one row a person.

    The references come from the installed engine, under the change of law in the file `law` if one
    is given. `outputs` are asked in place of PolicyBench's. Raises `BoardError` with every problem
    of the file, each by its row, and then writes nothing.
    """
    require_room(Path(path))
    sheet = read_sheet(Path(spreadsheet))
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    with calculator_for(year, law, cache=cache) as calculator:
        contents, questions = built_files(sheet, names, calculator)
    write_files(Path(path), contents)
    return BuiltBoard(read_board(path), questions)


def built_files(
    sheet: Sheet, outputs: Sequence[str], calculator: Calculator
) -> tuple[dict[str, bytes], tuple[OpenQuestion, ...]]:
    catalogue = calculator.catalogue()
    inputs, asked = settable(catalogue, calculator._links.estimates), _asked(outputs, catalogue)
    scenarios = _scenarios(sheet, catalogue, inputs, asked or STANDARD.values(), calculator.year)
    households = with_references(scenarios, calculator, asked)
    found = sweep(calculator, households, likely_only=True)
    if found.failed:
        raise EngineError("The engine cannot audit {}: {} fails".format(*found.failed[0]))
    for each in filter(_is_ours_to_state, found.doubts):
        scenarios[each.scenario_id] = scenarios[each.scenario_id].stating(each.settles)
    questions = _questions((each for each in found.doubts if not _is_ours_to_state(each)), inputs)
    about = {"origin": "built", "synthetic": False, "households": len(scenarios)}
    exclusions = _exclusions(questions)
    contents = board_files(scenarios, households, exclusions, calculator=calculator, about=about)
    if own := [each for each in asked if each.group not in STANDARD]:
        contents[files.OUTPUTS] = definitions_bytes(own)
    return contents, questions


def _is_ours_to_state(doubt: Doubt) -> bool:
    """Whether a prompt can settle it with no new fact about the household.

    That is so of a projected amount of the law, of what employers withhold, and of a role.
    """
    is_custom = doubt.kind == "two_readings" and doubt.input != doubt.because
    return is_custom or doubt.kind == "projected" or doubt.settles == NOTHING_HIDDEN


def _scenarios(
    sheet: Sheet,
    catalogue: Catalogue,
    inputs: Collection[str],
    asked: Iterable[Definition],
    year: int,
) -> dict[str, Scenario]:
    sheet.check_columns(catalogue, inputs, {name for each in asked for name in each.variables})
    variables = {name: catalogue[name] for name in sheet.columns if name in inputs}
    scenarios = read_households(sheet, variables, year)
    sheet.refuse_if_faulty()
    return {name: with_ssi_stated(scenarios[name]) for name in sorted(scenarios)}


def _asked(names: Sequence[str], catalogue: Catalogue) -> list[Definition]:
    """The outputs of these names: PolicyBench's, by key or by variable, or any variable's."""
    known = {name: each for each in KNOWN.values() for name in each.variables}
    known |= {group.removeprefix(PERSONAL): each for group, each in KNOWN.items()} | KNOWN
    found, problems = {}, []
    for name in (part.strip().lower() for each in names for part in each.split(",")):
        variable = catalogue.get(name) or catalogue.get(name.removeprefix(PERSONAL))
        personal = name not in catalogue
        if name in known:
            found[known[name].group] = known[name]
        elif variable is None or (personal and variable.entity != "person"):
            problems.append(
                f"unknown output {files.quote(name)}{suggest(name, known | {**catalogue})}"
            )
        elif variable.value_type != "bool" and not is_money(variable):
            problems.append(f"{name} cannot be an output: it is neither money nor yes or no")
        else:
            found[name] = definition_of(variable, personal=personal)
    if problems:
        raise BoardError("\n".join(problems))
    return list(found.values())


def _questions(doubts: Iterable[Doubt], inputs: Collection[str]) -> tuple[OpenQuestion, ...]:
    moved: dict[OpenQuestion, set[tuple[str, str]]] = defaultdict(set)
    for each in doubts:
        together = [*each.setting.set] if each.input in each.setting.set else [each.input]
        # A second reading of a stated amount has no input of its own to fill in.
        is_column = each.kind != "two_readings" and all(name in inputs for name in together)
        question = OpenQuestion(
            text=each.text,
            columns=tuple(together) if is_column else (STATEMENT,),
            sentence=None if is_column else each.settles,
            excluded=(),
        )
        moved[question].add((each.scenario_id, each.variable))
    questions = (attrs.evolve(each, excluded=tuple(sorted(own))) for each, own in moved.items())
    return tuple(sorted(questions, key=lambda each: (-len(each.excluded), each.text)))


def _exclusions(questions: Sequence[OpenQuestion]) -> list[Exclusion]:
    notes: Mapping[tuple[str, str], list[str]] = defaultdict(list)
    for question in questions:
        for reference in question.excluded:
            notes[reference].append(f"{question.text} To settle it, fill in {question.remedy}")
    return [Exclusion(*key, UNLISTED_INPUT, " / ".join(own)) for key, own in sorted(notes.items())]
