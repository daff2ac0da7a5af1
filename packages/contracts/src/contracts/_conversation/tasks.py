"""What a caller asks of a model: questions, the tools it may use, and the limits."""

import math
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from attrs import field, frozen

from contracts._errors import ContractsError

SUBMIT = "submit_outputs"


def refuse_repeats(what: str, names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ContractsError(f"Each {what} must be unique; repeated: {repeated}.")


@frozen
class Tool:
    """A function that the model may call.

    Attributes
    ----------
    parameters
        A JSON Schema for its arguments.
    run
        Takes the arguments as the model wrote them, which may not be JSON, and returns a JSON
        object. A result with an ``"error"`` key counts as a tool error of that kind. An
        exception is not shown to the model: it ends the task as ``harness_error``, except that
        `RunStopped` stops the run.
    """

    name: str
    description: str
    parameters: Mapping[str, Any] = field(hash=False)
    run: Callable[[str], Awaitable[Mapping[str, Any]]]

    def __attrs_post_init__(self) -> None:
        if self.name == SUBMIT or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise ContractsError(
                f"A tool cannot be called {self.name!r}: use up to 64 letters, digits, '_' "
                f"and '-', and not {SUBMIT!r}."
            )


async def never_run(_: str) -> Mapping[str, Any]:
    raise ContractsError("A tool that was read from a journal cannot run.")


def _domains(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


@frozen(kw_only=True)
class WebSearch:
    """Lets the model use its provider's own web search, on Responses, Messages and Gemini.

    Attributes
    ----------
    blocked_domains
        Left out of the results, with their subdomains. Gemini cannot block any.
    max_searches
        For one request. Gemini takes no limit, so there it only sets what is reserved.
    allow_unbounded
        Run under a budget even where searches have no limit, so that the cap is not hard.
    """

    blocked_domains: tuple[str, ...] = field(default=(), converter=_domains)
    max_searches: int = 5
    allow_unbounded: bool = False

    def __attrs_post_init__(self) -> None:
        if type(self.max_searches) is not int or self.max_searches < 1:
            raise ContractsError("WebSearch.max_searches must be a whole number, at least 1.")


def _lines(given: Mapping[str, str] | Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple(dict(given).items())


@frozen
class Question:
    """One output to answer: a number, or 0 or 1 if it is binary.

    `lines` names and describes figures that the answer may give beside its value, as its
    ``"lines": {name: number}``. They are kept, but never required or asked for again.
    """

    key: str
    binary: bool = False
    description: str = ""
    lines: tuple[tuple[str, str], ...] = field(default=(), converter=_lines)


def _questions(given: Iterable[Question]) -> tuple[Question, ...]:
    return tuple(given)


def _tools(given: Iterable[Tool]) -> tuple[Tool, ...]:
    return tuple(given)


@frozen
class Task:
    """One conversation. It opens with the prompt, then a blank line and the notice if any."""

    id: str
    prompt: str
    questions: tuple[Question, ...] = field(converter=_questions)
    tools: tuple[Tool, ...] = field(default=(), converter=_tools)
    notice: str = ""
    web_search: WebSearch | None = None

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.id, str):
            raise ContractsError(f"A task's id must be text, not {self.id!r}.")
        if not self.prompt.strip() or not self.questions:
            raise ContractsError(f"Task {self.id!r} needs a prompt and at least one question.")
        refuse_repeats(f"question of task {self.id!r}", (each.key for each in self.questions))
        refuse_repeats(f"tool of task {self.id!r}", (tool.name for tool in self.tools))


@frozen(kw_only=True)
class Limits:
    """How far a conversation may go. The defaults are PolicyBench's.

    Attributes
    ----------
    calculation_turns
        The cap: turns in which tools run. All of a task's tools share it.
    calculations_per_turn
        Further calls in one reply are answered with ``not_run``.
    turns
        Replies in all, not counting those cut off and asked for again.
    repair_rounds
        Times that the model is asked for the outputs that its answer lacks.
    tries
        Times that one request is sent while the provider fails.
    backoff_seconds
        The wait before a second try if the provider names none; each later one is 4 times longer.
    """

    calculation_turns: int = 8
    calculations_per_turn: int = 4
    turns: int = 13
    repair_rounds: int = 2
    tries: int = 3
    backoff_seconds: float = 2.0

    def __attrs_post_init__(self) -> None:
        for name in ("calculation_turns", "calculations_per_turn", "turns", "tries"):
            if not getattr(self, name) >= 1:
                raise ContractsError(f"Limits.{name} must be at least 1.")
        for name in ("repair_rounds", "backoff_seconds"):
            if not 0 <= getattr(self, name) < math.inf:
                raise ContractsError(f"Limits.{name} must be 0 or more.")
