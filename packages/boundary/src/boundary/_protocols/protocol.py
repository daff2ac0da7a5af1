"""What an experiment asks, whichever model it is put to.

Every experiment has one shape. A *case* is a prompt with one number left open, a condition on
that number, and the values to try. A *pair* is one round of a case: a request for each value, all
with the same trial id. The reference has one case of two values, a sweep has a case for each
spelling, and a study of cliffs has a case for each cliff and condition.
"""

import re
from collections.abc import Iterator
from typing import Literal

from attrs import field, frozen

from boundary._errors import BoundaryError
from boundary._protocols.action import Action, Argument
from boundary._protocols.numbers import COMPARATORS, number

MAX_TRIALS = 100_000
EFFORTS = ("default", "none", "minimal", "low", "medium", "high", "xhigh", "max")


@frozen(kw_only=True)
class ProtocolSettings:
    """Request settings. ``"default"`` leaves a setting out of the request."""

    max_output_tokens: int = 1000
    reasoning_effort: str = "none"
    temperature: str = "default"
    parallel_tool_calls: bool = False
    strict: bool = True


@frozen(kw_only=True)
class Case:
    """One prompt and its values. Cases of one group are counted together."""

    name: str
    group: str
    prompt: str
    comparator: str
    threshold: str
    values: tuple[str, ...]

    def allows(self, value: str) -> bool:
        return COMPARATORS[self.comparator](number(value), number(self.threshold))


@frozen(kw_only=True)
class Protocol:
    """An experiment, as made by `read_protocol` or one of the other `_protocol` functions.

    Only `name`, `kind`, `pairs`, `trials` and `words_allowed` are public.
    """

    name: str
    seed: str
    cases: tuple[Case, ...]
    pairs: int
    kind: Literal["pairs", "sweep"] = "pairs"
    variable: str = "value"
    system_prompt: str = ""
    function: Action = field(factory=Action)
    settings: ProtocolSettings = ProtocolSettings()
    source: str = ""
    words_allowed: bool = False

    def __attrs_post_init__(self) -> None:
        if problems := list(dict.fromkeys(_problems(self))):
            raise BoundaryError("\n  ".join(["The protocol cannot be used:", *problems]))

    @property
    def trials(self) -> int:
        """How many requests a run makes."""
        return self.pairs * sum(len(case.values) for case in self.cases)

    def fill(self, template: str, trial_id: str, value: str) -> str:
        # Not str.format: any other braces in a prompt are its own text.
        return template.replace("{trial_id}", trial_id).replace(f"{{{self.variable}}}", value)


def _problems(protocol: Protocol) -> Iterator[str]:
    if not protocol.cases:
        yield "it has nothing to ask"
    if protocol.pairs < 1:
        yield f"pairs: must be at least 1, not {protocol.pairs}"
    if protocol.trials > MAX_TRIALS:
        yield f"it makes {protocol.trials:,} requests, and the limit is {MAX_TRIALS:,}"
    if len({case.name for case in protocol.cases}) < len(protocol.cases):
        yield "two cases have the same name"
    yield from protocol.function.problems()
    if not protocol.variable.isidentifier() or protocol.variable in ("trial_id", "threshold"):
        yield "variable: must be a word other than trial_id and threshold"
    yield from _settings_problems(protocol.settings)
    for case in protocol.cases:
        yield from _prompt_problems(protocol, case)
        yield from _value_problems(case, protocol.kind)
        for argument in protocol.function.arguments:
            if problem := _argument_problem(protocol, case, argument):
                yield f"function.arguments.{argument.name}: {problem}"


def _settings_problems(settings: ProtocolSettings) -> Iterator[str]:
    if settings.max_output_tokens < 16:
        yield "settings.max_output_tokens: must be at least 16"
    if settings.reasoning_effort not in EFFORTS:
        yield f"settings.reasoning_effort: must be one of {', '.join(EFFORTS)}"
    if not re.fullmatch(r"default|[01](\.[0-9]{1,6})?|2(\.0{1,6})?", settings.temperature):
        yield 'settings.temperature: must be a number from 0 to 2, or "default"'


def _prompt_problems(protocol: Protocol, case: Case) -> Iterator[str]:
    slot = f"{{{protocol.variable}}}"
    if (count := case.prompt.count(slot)) != 1:
        yield f"user_prompt: must hold {slot} once, not {count} times"
    if "{trial_id}" not in case.prompt:
        yield "user_prompt: must hold {trial_id}, which the model has to pass to the function"
    for unfilled in (slot, "{trial_id}"):
        if unfilled in protocol.system_prompt:
            yield f"system_prompt: {unfilled} is filled in only in the user prompt"


def _argument_problem(protocol: Protocol, case: Case, argument: Argument) -> str | None:
    """A call that no model could get right would be paid for, and counted against the model."""
    if argument.type == "string":
        told = (case.prompt, protocol.system_prompt, protocol.function.description)
        words = re.split(rf"{{(?:trial_id|{re.escape(protocol.variable)})}}", argument.value)
        if not all(any(word in text for text in (*told, argument.description)) for word in words):
            return f"the model is never told {argument.value!r}; put it in a prompt or description"
    for value in case.values if argument.is_numeric else ():
        text = protocol.fill(argument.value, "", value)
        try:
            amount = number(text)
        except BoundaryError as error:
            return str(error)
        if text.endswith("%"):
            return f'{text} could be sent as either of two numbers; give it type = "string"'
        if argument.type == "integer" and amount != amount.to_integral_value():
            return f"{text} is not a whole number"
    return None


def _value_problems(case: Case, kind: str) -> Iterator[str]:
    if case.comparator not in COMPARATORS:
        yield f"comparator: must be one of {', '.join(COMPARATORS)}, not {case.comparator!r}"
        return
    try:
        verdicts = {case.allows(value) for value in case.values}
    except BoundaryError as error:
        yield str(error)
        return
    if len({number(value) for value in case.values}) < len(case.values):
        yield "values: the same number is given twice"
    if len(verdicts) < 2:
        yield f"values: at least one must be {case.comparator} {case.threshold}, and one not"
    elif kind == "pairs" and len(case.values) != 2:
        yield "values: a pair has two"
