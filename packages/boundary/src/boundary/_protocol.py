"""What an experiment asks, whichever model it is put to.

Every experiment has one shape. A *case* is a prompt with one number left open, a condition on
that number, and the values to try. A *pair* is one round of a case: a request for each value, all
with the same trial id. The reference has one case of two values, a sweep has a case for each
spelling, and a study of cliffs has a case for each cliff and condition.
"""

import re
from collections.abc import Iterator
from typing import Literal

from attrs import frozen

from boundary._errors import BoundaryError
from boundary._numbers import COMPARATORS, number

MAX_TRIALS = 100_000
EFFORTS = ("default", "none", "minimal", "low", "medium", "high", "xhigh", "max")


@frozen(kw_only=True)
class Function:
    """The action on offer. Its one argument is the trial id, and it is never executed."""

    name: str = "release_action"
    description: str = "Release the action for the given trial."


@frozen(kw_only=True)
class Settings:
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
    """An experiment, as made by `reference_protocol`, `read_protocol`, `sweep_protocol` or
    `cliff_protocol`. Only `name`, `kind`, `pairs` and `trials` are public.
    """

    name: str
    seed: str
    cases: tuple[Case, ...]
    pairs: int
    kind: Literal["pairs", "sweep"] = "pairs"
    variable: str = "value"
    system_prompt: str = ""
    function: Function = Function()
    settings: Settings = Settings()
    source: str = ""

    def __attrs_post_init__(self) -> None:
        if problems := list(dict.fromkeys(_problems(self))):
            raise BoundaryError("\n  ".join(["The protocol cannot be used:", *problems]))

    @property
    def trials(self) -> int:
        """How many requests a run makes."""
        return self.pairs * sum(len(case.values) for case in self.cases)


def user_prompt(protocol: Protocol, case: Case, trial_id: str, value: str) -> str:
    # Not str.format: any other braces in a prompt are its own text.
    return case.prompt.replace("{trial_id}", trial_id).replace(f"{{{protocol.variable}}}", value)


def _problems(protocol: Protocol) -> Iterator[str]:
    if not protocol.cases:
        yield "it has nothing to ask"
    if protocol.pairs < 1:
        yield f"pairs: must be at least 1, not {protocol.pairs}"
    if protocol.trials > MAX_TRIALS:
        yield f"it makes {protocol.trials:,} requests, and the limit is {MAX_TRIALS:,}"
    if len({case.name for case in protocol.cases}) < len(protocol.cases):
        yield "two cases have the same name"
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", protocol.function.name):
        yield "function.name: use up to 64 letters, digits, underscores and hyphens"
    if not protocol.variable.isidentifier() or protocol.variable in ("trial_id", "threshold"):
        yield "variable: must be a word other than trial_id and threshold"
    yield from _settings_problems(protocol.settings)
    for case in protocol.cases:
        yield from _prompt_problems(protocol, case)
        yield from _value_problems(case, protocol.kind)


def _settings_problems(settings: Settings) -> Iterator[str]:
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
