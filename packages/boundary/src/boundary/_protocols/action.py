"""The function on offer, and the one call of it that is right."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from attrs import frozen

from boundary._protocols.numbers import number

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_TYPES = ("string", "number", "integer", "boolean")


@frozen(kw_only=True)
class Argument:
    """An argument, with its JSON `type` and its right `value`, which may hold placeholders."""

    name: str
    type: str = "string"
    description: str = ""
    value: str

    @property
    def is_numeric(self) -> bool:
        return self.type in ("number", "integer")

    def read(self, text: str) -> str | bool | Decimal:
        """What the text means as a value of this type."""
        if self.type == "boolean":
            return text == "true"
        return number(text) if self.is_numeric else text


@frozen(kw_only=True)
class Action:
    """The function on offer, which is never executed. `arguments` are those beside the trial id."""

    name: str = "release_action"
    description: str = "Release the action for the given trial."
    arguments: tuple[Argument, ...] = ()

    @property
    def all_arguments(self) -> tuple[Argument, ...]:
        return Argument(name="trial_id", value="{trial_id}"), *self.arguments

    @property
    def schema(self) -> dict[str, Any]:
        """It gives away no value, so it is the same in both trials of a pair."""
        properties = {
            each.name: {"type": each.type}
            | ({"description": each.description} if each.description else {})
            for each in self.all_arguments
        }
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    def problems(self) -> Iterator[str]:
        if not _NAME.fullmatch(self.name):
            yield "function.name: use up to 64 letters, digits, underscores and hyphens"
        for argument in self.arguments:
            place = f"function.arguments.{argument.name}"
            if not _NAME.fullmatch(argument.name):
                yield f"{place}: use up to 64 letters, digits, underscores and hyphens"
            if argument.name == "trial_id":
                yield f"{place}: every function has it, so leave it out"
            if argument.type not in _TYPES:
                yield f"{place}.type: must be one of {', '.join(_TYPES)}"
            if argument.type == "boolean" and argument.value not in ("true", "false"):
                yield f"{place}: must be true or false"
