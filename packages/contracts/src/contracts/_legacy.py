"""Reading what earlier releases stored.

The first release's journal holds only a hash of each task, and nothing of whose run it is. Both
are taken from the files beside it, and a replay checks each task against its hash.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from contracts._conversation.tasks import Question, Task, Tool
from contracts._errors import ContractsError
from contracts._run.journal.asked import never_run

Json = Mapping[str, Any]


def record_fields_of(records: Iterable[Json], manifest: Json) -> dict[str, Any]:
    source = manifest or next(filter(None, records), {})
    names = ("model", "arm", "label", "simulated", "prompt_source")
    return {name: source[name] for name in names if name in source}


def tasks_of(records: Iterable[Json], manifest: Json) -> Iterator[Task]:
    for record in records:
        with suppress(LookupError, TypeError, AttributeError, ContractsError):
            prompt, notice = record["messages"][0]["content"], ""
            if record["tool_notice_sha256"]:
                prompt, _, notice = prompt.rpartition("\n\n")
            # In that release an output was a yes or a no just when its name ended so.
            questions = [Question(key, key.endswith("_eligible")) for key in record["variables"]]
            tools = [Tool(run=never_run, **tool) for tool in manifest.get("tools", ())]
            yield Task(record["scenario_id"], prompt, questions, tools, notice)
