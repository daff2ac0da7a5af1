"""Hints and variable search over a calculator."""

import asyncio
import logging
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

from engine_bridge._calculator import Calculator
from engine_bridge._calls.tool import refusal
from engine_bridge._calls.variables import Situation
from engine_bridge._errors import ArgumentsError, EngineError
from engine_bridge._guide.finder import SEARCH_TOOL_DEFINITION, described, index, read_search
from engine_bridge._guide.overrides import Graph, find_overrides
from engine_bridge._guide.ranking import SearchIndex
from engine_bridge._misreadings.case import Case, Misreading, read_case
from engine_bridge._misreadings.review import Review, in_inputs, mended, review
from engine_bridge._vocabulary import STATE_INPUTS

_MOST_WAITING = 64
_TRACE = "engine_bridge._guide.graph:trace"
#: A call as it was meant, with a note of each change; or why it is refused; or None for a what-if,
#: which is someone's exact calculation, to be run as it was written.
_Mended = tuple[Case, list[Misreading]] | ArgumentsError | None

log = logging.getLogger("engine_bridge")


class Guide:
    """Helps a model to drive a calculator. Threads may share it."""

    #: `name`, `description` and JSON Schema `parameters` of the tool that `find_variables` serves.
    search_tool_definition: ClassVar[dict[str, Any]] = SEARCH_TOOL_DEFINITION

    def __init__(self, calculator: Calculator) -> None:
        self._calculator = calculator
        self._lock = threading.Lock()
        self._index: SearchIndex | None = None
        # Each waits for the engine, and only calls that wait together can share a Simulation.
        self._threads = ThreadPoolExecutor(_MOST_WAITING, thread_name_prefix="guide")

    def call(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """The tool's result for what the arguments evidently mean, with `hints` and `understood`.

        Unlike the calculator, it corrects an input that the engine would misread where the meaning
        is evident, and refuses the call where it is not.
        """
        return self.call_many([arguments])[0]

    def call_many(self, calls: Iterable[str | Mapping[str, Any]]) -> list[dict[str, Any]]:
        """`call` for each, in order, with the engine asked in batches."""
        given = list(calls)
        read = list(map(self._mended, given))
        as_written = [each for each, case in zip(given, read, strict=True) if case is None]
        plain = iter(self._calculator.call_many(as_written))
        reviews = iter(self._review([each[0] for each in read if isinstance(each, tuple)]))

        def result(each: _Mended) -> dict[str, Any]:
            if isinstance(each, tuple):
                (case, notes), seen = each, next(reviews)
                return self._annotated(seen.result, case, seen, notes)
            return next(plain) if each is None else refusal(each)

        return list(map(result, read))

    async def acall(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """`call` without blocking the event loop. Concurrent calls are gathered into batches."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, self.call, arguments)

    def hints(self, arguments: str | Mapping[str, Any]) -> list[dict[str, str]]:
        """`{"variable", "message"}` wherever the calculator probably reads the call otherwise
        than it was meant.

        Invalid arguments get none: the calculator's refusal says what is wrong with them.
        """
        hints: list[dict[str, str]] = self.annotate(arguments, {"results": {}}).get("hints", [])
        return hints

    def annotate(
        self, arguments: str | Mapping[str, Any], result: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The calculator's result for these arguments, with `hints` and `understood` if it is a
        success. Its values stay as they are: what `call` would correct or refuse gets a hint."""
        if "results" not in result:
            return dict(result)
        try:
            case = read_case(arguments, self._calculator.year, self._calculator.catalogue())
        except ArgumentsError:
            return {**result, "hints": []}
        return self._annotated(result, case, self._review([case])[0])

    def find_variables(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """The search tool's result for `{"query", "limit"}`: `{"variables": [...]}` or a refusal.

        The engine loads only if the cache has never seen it.
        """
        try:
            query, limit = read_search(arguments)
        except ArgumentsError as error:
            return refusal(error)
        catalogue = self._calculator.catalogue()
        with self._lock:
            self._index = self._index or self._calculator._cached("index", lambda: index(catalogue))
            found = self._index.search(query, limit)
        return {"variables": [described(catalogue[name]) for name in found]}

    def _mended(self, arguments: str | Mapping[str, Any]) -> _Mended:
        try:
            case = read_case(arguments, self._calculator.year, self._calculator.catalogue())
        except ArgumentsError as error:
            return error
        if case.call.what_if:
            return None
        case, notes = mended(case)
        problems = [each.problem for each in in_inputs(case) if each.problem]
        return ArgumentsError(problems) if problems else (case, notes)

    def _review(self, cases: Sequence[Case]) -> list[Review]:
        return review(cases, self._calculator.call_many, self._calculator._links)

    def _annotated(
        self, result: Mapping[str, Any], case: Case, seen: Review, notes: Sequence[Misreading] = ()
    ) -> dict[str, Any]:
        if "results" not in result:
            return dict(result)
        found = [*notes, *seen.found, *find_overrides(case, self._trace)]
        return {**result, "hints": _hints(found), "understood": seen.understanding.to_json()}

    def _trace(self, situation: Situation, asked: Sequence[tuple[str, str]]) -> Graph:
        try:
            return self._calculator._cached(
                ("graph", situation, asked),
                lambda: self._calculator._in_engine(_TRACE, situation, asked),
            )
        except EngineError as error:
            # The calculation itself succeeded, and the catalogue alone still gives a true hint.
            log.warning("A hint lacks the engine's dependency graph: %s", error)
            return {}


def _hints(found: Iterable[Misreading]) -> list[dict[str, str]]:
    """One hint a variable, with each thing said once. The ways to give a state count as one."""
    grouped: dict[str, list[Misreading]] = {}
    for each in found:
        variable = "state_code" if each.variable in STATE_INPUTS else each.variable
        grouped.setdefault(variable, []).append(each)
    hints = []
    for variable, own in grouped.items():
        parts = [*(each.what for each in own), *(each.advice for each in own if each.advice)]
        hints.append({"variable": variable, "message": " ".join(dict.fromkeys(parts))})
    return hints
