"""Hints and variable search over a calculator."""

import json
import logging
import threading
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs

from engine_bridge._cache.identity import digest
from engine_bridge._calculator import Calculator
from engine_bridge._errors import ArgumentsError, EngineError
from engine_bridge._guide import graph
from engine_bridge._guide.finder import SEARCH_TOOL_DEFINITION, Finder, read_search
from engine_bridge._guide.hints import find_hints
from engine_bridge._tool.definition import refusal
from engine_bridge._variables import Situation

# Raise this when a change alters what the index or a graph holds, since both are cached.
_CACHE_FORMAT = 1

log = logging.getLogger("engine_bridge")


class Guide:
    """Helps a model to drive a calculator. Its methods block, and threads may share it."""

    #: `name`, `description` and JSON Schema `parameters` of the tool that `find_variables` serves.
    search_tool_definition: ClassVar[dict[str, Any]] = SEARCH_TOOL_DEFINITION

    def __init__(self, calculator: Calculator) -> None:
        self._calculator = calculator
        self._lock = threading.Lock()
        self._finder: Finder | None = None

    def hints(self, arguments: str | Mapping[str, Any]) -> list[dict[str, str]]:
        """`{"variable", "message"}` wherever the call probably means something else.

        Invalid arguments get none: the calculator's refusal says what is wrong with them.
        """
        try:
            call = self._calculator.normalize(arguments)
        except ArgumentsError:
            return []
        found = find_hints(call, self._calculator.catalogue(), self._trace)
        return [attrs.asdict(hint) for hint in found]

    def annotate(
        self, arguments: str | Mapping[str, Any], result: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The calculator's result for these arguments, with `hints` if it is a success."""
        if "results" not in result:
            return dict(result)
        return {**result, "hints": self.hints(arguments)}

    def find_variables(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """The search tool's result for `{"query", "limit"}`: `{"variables": [...]}` or a refusal.

        The engine loads only if the cache has never seen it.
        """
        try:
            query, limit = read_search(arguments)
        except ArgumentsError as error:
            return refusal(error)
        with self._lock:
            if self._finder is None:
                stored = self._calculator._cached(
                    f"search {_CACHE_FORMAT}",
                    lambda: Finder.of(self._calculator.catalogue()).to_bytes(),
                )
                self._finder = Finder.from_bytes(stored)
        return {"variables": self._finder.find(query, limit)}

    def _trace(self, situation: Situation, asked: Sequence[tuple[str, str]]) -> graph.Graph:
        try:
            stored = self._calculator._cached(
                f"graph {digest(_CACHE_FORMAT, situation, asked)}",
                lambda: self._calculator._in_engine(graph.trace, situation, asked),
            )
        except EngineError as error:
            # The calculation itself succeeded, and the catalogue alone still gives a true hint.
            log.warning("A hint lacks the engine's dependency graph: %s", error)
            return {}
        traced: graph.Graph = json.loads(stored)
        return traced
