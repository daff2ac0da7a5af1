"""What all the records and runs that are read from one file of answers have in common."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from diagnose._records.record import Record, RunError
from diagnose._runs.arms import UNNAMED_TOOL
from diagnose._runs.board import Board, ScoredHousehold, prompt_digests
from diagnose._runs.run import Run


class Origin:
    """A file of answers to a board, from which it makes records and runs."""

    def __init__(self, path: Path, board: Board) -> None:
        self.path, self.board = path, board
        self._digests: Mapping[str, str] = {}
        # They are taken for answers to this board's prompts, which another board may ask too.
        with suppress(RunError):
            self._digests = prompt_digests(board, "tool")

    def record(self, household: ScoredHousehold, *, used_tool: bool, **fields: Any) -> Record:
        digest = self._digests.get(household.id)
        return Record(
            scenario_id=household.id,
            arm="tool" if used_tool else "none",
            tools=(UNNAMED_TOOL,) if used_tool else (),
            prompt_source="imported",
            contract=digest and "tool",
            board_prompt_sha256=digest,
            **fields,
        )

    def run(self, records: Iterable[Record], passed_over: Iterable[str], repeat: str | None) -> Run:
        ordered = tuple(sorted(records, key=lambda record: record.scenario_id))
        return Run(
            path=self.path,
            records=ordered,
            passed_over=tuple(passed_over),
            simulated=ordered[0].simulated,
            board_identity=self.board.identity,
            repeat=repeat,
            digest=str(self.path.resolve()),
        )
