"""A small, self-contained board from one of PolicyBench's run folders."""

import json
import os
from pathlib import Path

from engine_bridge._board.board import Board
from engine_bridge._board.importing.restating import restate_reform
from engine_bridge._board.law.unstated import require_assumed
from engine_bridge._board.opening import read_board
from engine_bridge._board.reading.definitions import definitions_bytes
from engine_bridge._board.reading.predictions import predictions_bytes
from engine_bridge._board.storage import files
from engine_bridge._board.storage.writing import json_bytes, require_room, write_files
from engine_bridge._calculator import Calculator
from engine_bridge._errors import BoardError

_DEEPEST_RUN = 4
_COPIED = (
    files.SCENARIOS,
    files.REFERENCES,
    files.EXCLUSIONS,
    files.META,
    files.WEIGHTS,
    files.CONVENTIONS,
    files.LAW,
    files.RULINGS,
    files.ANCESTORS,
    files.CHANGES,
)


def import_board(
    folder: str | os.PathLike[str], path: str | os.PathLike[str], *, reform: str | None = None
) -> Board:
    """Write what a board needs of `folder` into the new or empty folder `path`.

    The prompts are taken out of the large `data.json`, and the predictions keep their answers and
    explanations. `reform`, as "FILE.py:NAME", is restated as conventions; that loads the engine,
    and a reform that changes more than parameter values, or that the references do not assume, is
    refused.
    """
    target = Path(path)
    require_room(target)
    _refuse_a_folder_of_runs(Path(folder))
    source = read_board(folder)
    contents = portable_files(source)
    if source._predictions:
        contents[files.PACKED_PREDICTIONS] = predictions_bytes(source._predictions)
    contents[files.ABOUT] = json_bytes(
        {"format": files.FORMAT, "origin": "imported", **source._about}
    )
    if reform is not None:
        contents[files.CONVENTIONS] = json_bytes(restate_reform(reform, source.conventions))
        with Calculator.for_board(source, reform=reform) as calculator:
            require_assumed(reform, source, calculator, cache=True)
    write_files(target, contents)
    return read_board(target)


def _refuse_a_folder_of_runs(folder: Path) -> None:
    if (folder / files.SCENARIOS).exists():
        return
    found = (folder.glob("*/" * depth + files.SCENARIOS) for depth in range(1, _DEEPEST_RUN + 1))
    runs = sorted(
        p.parent for paths in found for p in paths if p.with_name(files.REFERENCES).exists()
    )
    if runs:
        listed = "".join(f"\n  {run}" for run in runs)
        raise BoardError(f"{folder} is no run folder, but holds these. Import one of them:{listed}")


def portable_files(source: Board) -> dict[str, bytes]:
    """The files, but for predictions, of a copy with the same identity that needs no engine."""
    contents = {
        name: (source.path / name).read_bytes() for name in _COPIED if (source.path / name).exists()
    }
    if source._prompts:
        lines = ({"scenario_id": name, **texts} for name, texts in source._prompts.items())
        contents[files.PROMPTS] = "".join(json.dumps(line) + "\n" for line in lines).encode()
    if source._own_outputs:
        contents[files.OUTPUTS] = definitions_bytes(source._own_outputs)
    return contents
