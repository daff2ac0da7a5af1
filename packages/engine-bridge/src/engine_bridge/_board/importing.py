"""A small, self-contained board from one of PolicyBench's run folders."""

import gzip
import json
import os
from pathlib import Path

from engine_bridge._board import files
from engine_bridge._board.board import Board, read_board
from engine_bridge._board.predictions import COLUMNS
from engine_bridge._board.prompts import CONTRACTS
from engine_bridge._board.restating import restate_reform
from engine_bridge._board.writing import (
    about_bytes,
    csv_bytes,
    json_bytes,
    require_empty,
    write_files,
)
from engine_bridge._errors import BoardError

_COPIED = (
    files.SCENARIOS,
    files.REFERENCES,
    files.EXCLUSIONS,
    files.META,
    files.WEIGHTS,
    files.CONVENTIONS,
)


def import_board(
    folder: str | os.PathLike[str], path: str | os.PathLike[str], *, reform: str | None = None
) -> Board:
    """Write what a board needs of `folder` into the new or empty folder `path`.

    The prompts are taken out of the large `data.json`, and the predictions keep their four
    columns. `reform`, as "FILE.py:NAME", is restated as conventions; only this loads the engine,
    and a reform that changes more than parameter values is refused.
    """
    target = Path(path)
    if target.resolve().is_relative_to(Path(folder).resolve()):
        raise BoardError(f"{target} is inside the board {folder}, where nothing is ever written")
    require_empty(target)
    source = read_board(folder)
    contents = {
        name: (source.path / name).read_bytes() for name in _COPIED if (source.path / name).exists()
    }
    contents[files.ABOUT] = about_bytes(_about(source))
    if source.prompt(source.households[0], "tool").source == "board":
        contents[files.PROMPTS] = _prompts(source)
    if source.prediction_models:
        contents[f"{files.PREDICTIONS}.gz"] = gzip.compress(_predictions(source), mtime=0)
    if reform is not None:
        contents[files.CONVENTIONS] = json_bytes(restate_reform(reform, source.conventions))
    write_files(target, contents)
    return read_board(target)


def _about(source: Board) -> dict[str, object]:
    path = source.path / files.ABOUT
    return {"origin": "imported", **(files.read_json(path) if path.exists() else {})}


def _prompts(source: Board) -> bytes:
    lines = (
        {"scenario_id": each.id} | {name: source.prompt(each, name).text for name in CONTRACTS}
        for each in source.households
    )
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _predictions(source: Board) -> bytes:
    return csv_bytes(
        COLUMNS,
        (
            (model, scenario_id, key, value)
            for model in source.prediction_models
            for scenario_id, values in sorted(source.predictions(model).items())
            for key, value in sorted(values.items())
        ),
    )
