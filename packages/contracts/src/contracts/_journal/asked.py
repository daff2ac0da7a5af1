"""What a start and a task asked of the model, as the journal keeps it."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from itertools import starmap
from typing import TYPE_CHECKING, Any

from attrs import Attribute, asdict

from contracts._cards.card import ModelCard
from contracts._conversation.tasks import Limits, Question, Task, Tool, never_run
from contracts._providers.json_values import as_text, load

if TYPE_CHECKING:
    from cattrs import Converter

_OF_CARD = ("api", "model_id", "contract", "output_budget", "output_ceiling", "system")
_WHERE_SET = ("tool_choice", "outputs_at_a_time")
_OF_LIMITS = ("calculation_turns", "calculations_per_turn", "turns", "repair_rounds")


def settings_of(card: ModelCard, limits: Limits) -> dict[str, Any]:
    """What shapes a reply. The address, key, timeout, prices and `store` may change freely."""
    return {
        **{name: getattr(card, name) for name in _OF_CARD},
        **{name: getattr(limits, name) for name in _OF_LIMITS},
        **{name: value for name in _WHERE_SET if (value := getattr(card, name))},
        "json_mode": card.json_mode,
        "extra": load(as_text(dict(card.extra))),
    }


def from_settings(settings: Mapping[str, Any], name: str | None) -> tuple[ModelCard, Limits]:
    """Enough of a start's card and limits to replay its conversations."""
    of_card = {field: settings[field] for field in _OF_CARD}
    of_card |= {field: settings.get(field) for field in _WHERE_SET}
    return (
        ModelCard(name=name or settings["model_id"], **of_card),
        Limits(**{field: settings[field] for field in _OF_LIMITS}),
    )


def describe(task: Task) -> dict[str, Any]:
    """What of the task reaches the provider. Fields at their defaults are left out."""

    def is_kept(field: "Attribute[Any]", value: Any) -> bool:
        return field.name not in ("id", "run", "allow_unbounded") and value != field.default

    return asdict(task, filter=is_kept)


def from_description(task_id: str, asked: Mapping[str, Any]) -> Task:
    task: Task = converter().structure({**asked, "id": task_id}, Task)
    return task


@cache
def converter() -> "Converter":
    """The one that reads what this package has stored."""
    from cattrs import Converter

    made = Converter()
    made.register_structure_hook(Tool, lambda given, _: Tool(run=never_run, **given))
    return made


def task_digest(task: Task) -> str:
    """Stored journals hold this hash, so a field added since counts only where it is set."""
    questions = [(each.key, each.binary, each.description) for each in task.questions]
    tools = [(tool.name, tool.description, tool.parameters) for tool in task.tools]
    asked: list[Any] = [task.prompt, task.notice, questions, tools]
    if task != Task(task.id, task.prompt, starmap(Question, questions), task.tools, task.notice):
        asked.append(describe(task))
    return hashlib.sha256(json.dumps(asked, sort_keys=True, default=dict).encode()).hexdigest()
