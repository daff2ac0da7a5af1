"""A dozen invented households, for trying the tools without a real board."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from engine_bridge._board.board import Board
from engine_bridge._board.contents import YEAR, board_files, calculator_for, with_references
from engine_bridge._board.opening import read_board
from engine_bridge._board.scenarios import HEAD, SPOUSE, Person, Scenario, Value
from engine_bridge._board.storage.writing import write_files
from engine_bridge._calculator import Calculator
from engine_bridge._vocabulary import vocabulary


def write_sample_board(
    path: str | os.PathLike[str],
    *,
    law: str | os.PathLike[str] | None = None,
    cache: bool = True,
    calculator: Calculator | None = None,
) -> None:
    """Write the sample board into a new or empty folder.

    Its references come from the installed engine, and one engine always gives the same bytes.
    `law` is the file of a change of law. Or give the `calculator` that you will use anyway, with
    no conventions, and the engine loads only once.
    """
    if law is not None and calculator:
        raise ValueError("give a law or a calculator, which may have one, but not both")
    with nullcontext(calculator) if calculator else calculator_for(YEAR, law, cache=cache) as own:
        households = with_references(SAMPLE, own)
        contents = board_files(SAMPLE, households, [], calculator=own, about={"origin": "sample"})
    write_files(Path(path), contents)


def sample_board(*, law: str | os.PathLike[str] | None = None, cache: bool = True) -> Board:
    """The sample board, in a folder that is deleted when Python ends."""
    scratch = Path(tempfile.mkdtemp(prefix="pilot-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    write_sample_board(scratch / "sample", law=law, cache=cache)
    return read_board(scratch / "sample")


def _person(name: str, age: int, employment_income: int = 0, **inputs: Value) -> Person:
    roles = {HEAD: name == "head", SPOUSE: name == "spouse"}
    return Person(name, age, employment_income, roles | inputs)


def _scenario(adults: Mapping[str, Any], children: Sequence[int] = (), **others: Any) -> Scenario:
    return Scenario(
        year=YEAR,
        adults=tuple(_person(name, **facts) for name, facts in adults.items()),
        children=tuple(_person(f"child{number}", age) for number, age in enumerate(children, 1)),
        **others,
    )


SAMPLE = {name: _scenario(**fields) for name, fields in vocabulary("sample").items()}
