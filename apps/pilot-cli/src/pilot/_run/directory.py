"""A run's directory as the app sees it: with typed manifests, a board and a reform."""

from pathlib import Path

import contracts
from engine_bridge import Board
from pilot._boards import open_board
from pilot._errors import UsageError
from pilot._run.manifest import Manifest, StudyRecord, read_stored

STUDY_FILE = "study.json"


def find_study(folder: Path) -> StudyRecord | None:
    return read_stored(folder / STUDY_FILE, StudyRecord)


class RunDirectory(contracts.RunDirectory):
    def manifests(self) -> list[Manifest]:
        """One for each start, oldest first."""
        found = (read_stored(path, Manifest) for path in sorted(self.path.glob("manifest-*.json")))
        return [manifest for manifest in found if manifest]

    def manifest(self) -> Manifest | None:
        return next(reversed(self.manifests()), None)

    def board(self, given: str | None = None) -> Board:
        """The board that was run: the manifest's, or a given one, which may be an upgrade."""
        if not self.path.is_dir():
            raise UsageError(f"{self.path} is not a directory.")
        manifest = self.manifest()
        board = open_board(given or self._find_board(manifest))
        own = manifest.board.identity if manifest else board.identity
        if own != board.identity and not board.ancestor(own):
            raise UsageError(
                f"The board in {given or board.path} is not the one that {self.path} was run on "
                f"(identity {board.identity[:12]}, not {own[:12]}). "
                "Give that board with --board."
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
