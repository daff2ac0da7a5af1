"""A run's directory as the app sees it: with typed manifests, a board and a reform."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import contracts
from contracts import read_stored_as
from diagnose import StoredBoard
from engine_bridge import Board
from pilot._boards import open_any_board, open_board_to_score
from pilot._errors import UsageError
from pilot._folders.manifest import Manifest, StudyRecord

STUDY_FILE = "study.json"

_Board = TypeVar("_Board", bound=StoredBoard)


def descends_from(board: StoredBoard, identity: str) -> bool:
    """Whether it is that board, or was made from it."""
    ancestors = getattr(board, "ancestors", ())
    return any(each.identity == identity for each in (board, *ancestors))


def find_study(folder: Path) -> StudyRecord | None:
    return read_stored_as(folder / STUDY_FILE, StudyRecord)


class RunDirectory(contracts.RunDirectory):
    def manifests(self) -> list[Manifest]:
        """One for each start, oldest first."""
        paths = sorted(self.path.glob("manifest-*.json"))
        return [manifest for path in paths if (manifest := read_stored_as(path, Manifest))]

    def manifest(self) -> Manifest | None:
        return next(reversed(self.manifests()), None)

    def board(self, given: str | None = None) -> Board:
        """The manifest's board, or a given one. Scoring checks that it asks the run's prompts."""
        return self.open_board(given, open_board_to_score)

    def any_board(self, given: str | None = None) -> StoredBoard:
        """The same for the commands that need no engine, and so take any country's."""
        return self.open_board(given, open_any_board)

    def open_board(self, given: str | None, opener: Callable[[str | Path], _Board]) -> _Board:
        if not self.path.is_dir():
            raise UsageError(f"{self.path} is not a directory.")
        manifest = self.manifest()
        board = opener(given or self._find_board(manifest))
        if manifest and not given and not descends_from(board, manifest.board.identity):
            raise UsageError(
                f"The board in {board.path} is not the one that {self.path} was run on "
                f"(identity {board.identity[:12]}, not {manifest.board.identity[:12]}). "
                "Give that board with --board, or this one if it asks the same prompts."
            )
        return board

    def reform(self, given: str | None = None) -> str | None:
        """The reform to apply. It is code, so a manifest's word alone never runs it."""
        manifest = self.manifest()
        if manifest and manifest.reform and not given:
            raise UsageError(
                f"{self.path} was run with a reform. Give it again: --reform {manifest.reform}"
            )
        return given

    def _find_board(self, manifest: Manifest | None) -> Path:
        if manifest is None:
            raise UsageError(f"{self.path} has no manifest that names its board. Give --board.")
        for place in (self.path / manifest.board.relative_path, Path(manifest.board.path)):
            if place.is_dir():
                return place
        raise UsageError(
            f"The board of {self.path} is no longer in {manifest.board.path}. Give --board."
        )
