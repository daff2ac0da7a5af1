"""A model as the reader of misses, asked through `contracts` under its cap and journal."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from contracts import (
    Limits,
    ModelCard,
    Question,
    Stop,
    Task,
    Tool,
    Transcript,
    check_ready,
    folder_name,
    load_card,
    run_tasks,
)
from diagnose import Case, PromptedReader, Reading, require_outside_boards


async def _received(_: str) -> Mapping[str, Any]:
    return {"status": "received"}


_GIVE = Tool("give_reading", "Give your claims.", PromptedReader.schema, _received)
_LIMITS = Limits(turns=1)
_NOTICE = f"Reply with one call of {_GIVE.name}, and with nothing else."
# A task needs a question, though the conversation ends at the call that holds the reading.
_UNUSED = Question("unused", description=f"Do not submit this. Call {_GIVE.name}.")


class ModelReader:
    """A model that reads the misses which the built-in reader leaves open.

    Its replies are kept in `folder`/readers, so none is bought twice. `budget_usd` is a hard cap on
    all that it ever spends there, and None switches that off. `tell` hears how the work goes.

    Attributes
    ----------
    replies, unread
        How many prompts it has a reply to, and how many were left for another start.
    spent_usd, stopped
        All that its journal holds, and why any prompt was left.
    """

    def __init__(
        self,
        model: ModelCard | str | os.PathLike[str],
        folder: str | os.PathLike[str],
        *,
        budget_usd: float | None,
        workers: int = 8,
        tell: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._card = model if isinstance(model, ModelCard) else load_card(model)
        self.name = self._card.name
        self.journal = Path(folder, "readers", f"{folder_name(self.name)}.jsonl")
        require_outside_boards(self.journal)
        check_ready(self._card, budget_usd=budget_usd)
        self._budget_usd, self._workers, self._tell = budget_usd, workers, tell
        self.replies = self.unread = 0
        self.spent_usd: float | None = None
        self.stopped: str | None = None

    def read(self, cases: Sequence[Case], /) -> Sequence[Reading | None]:
        return PromptedReader(self.name, self._ask).read(cases)

    def _ask(self, prompts: Sequence[str]) -> list[str | None]:
        # A task is named by its prompt, so that any run which has the same miss finds the reply.
        ids = [hashlib.sha256(json.dumps(each).encode()).hexdigest()[:20] for each in prompts]
        asked = zip(ids, prompts, strict=True)
        stop = Stop(self._tell)
        self._tell(f"Asking {self.name} for readings: {len(prompts):,}.")
        result = stop.run(
            run_tasks(
                self._card,
                [Task(id, prompt, [_UNUSED], [_GIVE], _NOTICE) for id, prompt in asked],
                budget_usd=self._budget_usd,
                journal=self.journal,
                reserve_usd=0,
                workers=self._workers,
                limits=_LIMITS,
                stop=stop,
            )
        )
        stop.pass_on()
        replies = {each.task_id: _reply(each) for each in result.transcripts if each.stands}
        errors = (each.error for each in result.transcripts if not each.stands)
        self.replies += len(replies)
        self.unread += len(result.remaining)
        self.spent_usd = result.spent_usd
        self.stopped = result.stopped or next(errors, None) or self.stopped
        return [replies.get(id) for id in ids]


def _reply(transcript: Transcript) -> str:
    """The arguments of its call, or else its words."""
    last = (transcript.to_record()["turns"] or [{}])[-1]
    calls = (call["arguments"] for call in last.get("calls", ()) if call["name"] == _GIVE.name)
    return str(next(calls, last.get("content") or ""))
