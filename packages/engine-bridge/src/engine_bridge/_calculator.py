"""PolicyEngine as a calculator: the questions that it answers."""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any, ClassVar, Protocol, Self

import attrs

from engine_bridge._batching.cached_engine import CachedEngine
from engine_bridge._batching.request import Request
from engine_bridge._calls.arguments import normal_call, read_period
from engine_bridge._calls.call import Evaluation, NormalCall
from engine_bridge._calls.problems import Problems, clip
from engine_bridge._calls.situations import normal_situation
from engine_bridge._calls.tool import TOOL_DEFINITION, refusal, tool_result
from engine_bridge._calls.variables import Catalogue
from engine_bridge._calls.what_ifs import read_what_if
from engine_bridge._derivations.asking import derivations, output_names
from engine_bridge._derivations.derivation import Derivation
from engine_bridge._derivations.lone_result import LoneResult
from engine_bridge._doubts.finding import Doubt, sweep
from engine_bridge._doubts.links import Links
from engine_bridge._doubts.questioned import Questioned
from engine_bridge._doubts.wiring import Wiring
from engine_bridge._errors import ArgumentsError, EngineError
from engine_bridge._misreadings.case import read_case
from engine_bridge._misreadings.review import concerning

#: A situation, a what-if or a call's arguments, as the caller wrote it.
_Given = Mapping[str, Any]
_WIRING = "engine_bridge._doubts.reading_rules:read_wiring"


class _HasLaw(Protocol):
    @property
    def year(self) -> int: ...
    @property
    def conventions(self) -> Mapping[str, Any] | None: ...


class Calculator(CachedEngine):
    """policyengine-us in processes of its own, asked in batches, behind a cache.

    Every value is the one that its situation gives in a Simulation of its own. The engine loads
    when the cache first falls short. Any number of threads may share a calculator. Close it, or
    use it in a `with` block. `EngineError` means that the engine could not start: trouble with
    one situation is reported in that situation's result.

    Parameters
    ----------
    conventions
        Parameter values to apply, as `{path: {"start.end": value}}`.
    reform
        A Python reform to apply after them, as `FILE.py:NAME`. The file is run.
    law
        A change of law from `read_law`, to apply last.
    year
        The period of a call that names none.
    cache
        Whether to use the cache in `PILOT_CACHE_DIR`, or else the user's cache folder.
    workers
        How many Simulations may run at once. By default one a core, up to four; or one, where
        each would need an engine of its own.
    timeout
        The seconds that one Simulation may take.
    """

    #: `name`, `description` and JSON Schema `parameters` of the tool that `call` serves.
    tool_definition: ClassVar[dict[str, Any]] = TOOL_DEFINITION

    @classmethod
    def for_board(cls, board: _HasLaw, **options: Any) -> Self:
        """A calculator with the board's year, conventions and change of law."""
        own = {"conventions": board.conventions, "law": getattr(board, "law", None)}
        return cls(**{**own, "year": board.year, **options})

    def evaluate(
        self,
        situations: Iterable[Mapping[str, Any]],
        variables: Iterable[str],
        period: str | int | None = None,
    ) -> list[Evaluation]:
        """The variables for each situation, in order. The tool's limits on size do not apply."""
        names = _names(variables)
        calls = self._calls(situations, names, period)
        return self._evaluate([(_or_refusal(call, "situation"), names) for call in calls])

    def reads(
        self,
        situations: Iterable[Mapping[str, Any]],
        variables: Iterable[str],
        period: str | int | None = None,
    ) -> list[frozenset[str]]:
        """For each situation, names that include every input on which the variables depend there.

        It may hold more: what its batch read, or every variable if the situation is invalid or
        the engine hung or crashed.
        """
        calls = self._calls(situations, _names(variables), period)
        found = iter(self._request(calls, reads=True).reads())
        everything = frozenset(self.catalogue())
        reads = (None if isinstance(call, ArgumentsError) else next(found) for call in calls)
        return [everything if names is None else names for names in reads]

    def what_if(
        self,
        situation: Mapping[str, Any],
        what_ifs: Iterable[Mapping[str, Any]],
        variables: Iterable[str],
        period: str | int | None = None,
    ) -> list[Evaluation]:
        """The variables for one situation under each what-if, in order.

        A what-if forces steps, changes parameters, or both:

            {"steps": [{"variable": "standard_deduction", "value": 15000}],
             "parameters": [{"path": "gov.irs.credits.eitc", "year": 2025}]}

        A step may name a `member` and a `period`. A parameter takes a `value`, its values of a
        `year`, or with `"conventions": False` the engine's own, or with `"law": False` those from
        before the change of law. The what-ifs share a Simulation, and each gives what it would
        give alone.
        """
        return self.what_if_many([(situation, what_ifs, variables)], period)[0]

    def what_if_many(
        self,
        questions: Iterable[tuple[_Given, Iterable[_Given], Iterable[str]]],
        period: str | int | None = None,
    ) -> list[list[Evaluation]]:
        """`what_if` for each situation, what-ifs and variables. They all share Simulations."""
        asked, catalogue = [], self.catalogue()
        read: dict[int, NormalCall] = {}
        for situation, what_ifs, variables in list(questions):
            names = _names(variables)
            (call,) = self._calls([situation], names, period)
            if isinstance(call, NormalCall):
                # A Simulation reads a situation once, however many questions hold that object.
                call = attrs.evolve(call, situation=read.setdefault(id(situation), call).situation)
            asked.append([(_with_what_if(call, each, catalogue), names) for each in what_ifs])
        found = iter(self._evaluate([each for own in asked for each in own]))
        return [list(islice(found, len(own))) for own in asked]

    def why(
        self,
        situation: Mapping[str, Any] | Questioned,
        variable: str,
        person: str | None = None,
        *,
        year: int | None = None,
    ) -> Derivation:
        """How the engine comes to the variable's value for the year, or to one person's,
        with the likely doubts that would move it.

        The situation may be a board's `Household`, and the variable one of a board's outputs.
        Raises `ArgumentsError` for an invalid situation, variable or person, and `EngineError`
        if the variable cannot be calculated.
        """
        is_ruled = variable in getattr(situation, "ruled", ())
        variable, whose = output_names(situation).get(variable, (variable, None))
        facts = situation if isinstance(situation, Mapping) else situation.situation
        (found,) = self._derive(facts, [(variable, person or whose)], year)
        if isinstance(found, str):
            raise EngineError(f"{variable} could not be calculated: {found}")
        (call,) = self._calls([facts], (), year)
        if is_ruled or isinstance(call, ArgumentsError) or int(call.period) != self.year:
            return found
        said = getattr(situation, "statements", ()), getattr(situation, "own_prompt", None)
        lone = LoneResult(call.situation, found.state, found.steps[-1], found.member, *said)
        return attrs.evolve(found, doubts=tuple(self.doubts([lone])))

    def derive(
        self, situation: Mapping[str, Any], results: Iterable[tuple[str, str | None]]
    ) -> list[Derivation | None]:
        """`why` for each variable and person from one trace, with None where the engine fails."""
        return [None if isinstance(d, str) else d for d in self._derive(situation, list(results))]

    def doubts(
        self, households: Iterable[Questioned], outputs: Mapping[str, Collection[str]] | None = None
    ) -> list[Doubt]:
        """The likely doubts of some of a board's households, or of the `outputs` of each id.

        `audit_board` finds the possible ones too.
        """
        return sweep(self, list(households), likely_only=True, outputs=outputs).doubts

    def normalize(self, arguments: str | Mapping[str, Any]) -> NormalCall:
        """The tool's arguments in normal form. Raises `ArgumentsError` if they are invalid."""
        return normal_call(arguments, self.year, self.catalogue())

    def misreadings(
        self, arguments: str | Mapping[str, Any], variables: Iterable[str]
    ) -> list[str]:
        """A sentence for each way in which the engine misreads these inputs or groups of a call.

        Raises `ArgumentsError` if the arguments are invalid.
        """
        case = read_case(arguments, self.year, self.catalogue())
        return concerning(case, _names(variables), self.call_many, self._links)

    def call(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """The tool's result for a model's arguments, whatever they hold."""
        return self.call_many([arguments])[0]

    def call_many(self, calls: Iterable[str | Mapping[str, Any]]) -> list[dict[str, Any]]:
        """The tool's result for each call, in order. A call may also hold a `what_if`."""
        return self._tool_results(*self._start(calls))

    async def acall(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """`call` without blocking the event loop. Concurrent calls are gathered into batches."""
        loop = asyncio.get_running_loop()
        calls, request = await loop.run_in_executor(self._front, self._start, [arguments])
        for future in request.futures:
            await asyncio.wrap_future(future)
        return (await loop.run_in_executor(self._front, self._tool_results, calls, request))[0]

    @cached_property
    def _links(self) -> Links:
        read = partial(self._in_engine, _WIRING, self.year)
        wiring: Wiring = self._cached(f"wiring {self.year}", read)
        return Links(self.catalogue(), wiring, self.law.values if self.law else ())

    def _start(
        self, arguments: Iterable[str | Mapping[str, Any]]
    ) -> tuple[list[NormalCall | ArgumentsError], Request]:
        calls: list[NormalCall | ArgumentsError] = []
        for given in arguments:
            try:
                calls.append(self.normalize(given))
            except ArgumentsError as error:
                calls.append(error)
        return calls, self._request(calls)

    def _tool_results(
        self, calls: Sequence[NormalCall | ArgumentsError], request: Request
    ) -> list[dict[str, Any]]:
        evaluations = iter(request.evaluations())
        return [
            refusal(call)
            if isinstance(call, ArgumentsError)
            else tool_result(call, next(evaluations), self.catalogue())
            for call in calls
        ]

    def _evaluate(
        self, asked: Sequence[tuple[NormalCall | Evaluation, Sequence[str]]]
    ) -> list[Evaluation]:
        """Each is a call or its refusal, with the names that were asked for, known or not."""
        valid = [call for call, _ in asked if isinstance(call, NormalCall)]
        found, catalogue = iter(self._request(valid).evaluations()), self.catalogue()
        results = [next(found) if isinstance(call, NormalCall) else call for call, _ in asked]
        for result, (_, names) in zip(results, asked, strict=True):
            unknown = () if result.error else (name for name in names if name not in catalogue)
            result.errors.update({name: f"unknown variable '{clip(name)}'" for name in unknown})
        return results

    def _derive(
        self,
        situation: Mapping[str, Any],
        results: Sequence[tuple[str, str | None]],
        year: int | None = None,
    ) -> list[Derivation | str]:
        (call,) = self._calls([situation], (), year)
        if isinstance(call, ArgumentsError):
            raise call
        return derivations(call, results, self.catalogue(), self._scheduler, self._kept())

    def _calls(
        self, situations: Iterable[Mapping[str, Any]], names: Sequence[str], period: object
    ) -> list[NormalCall | ArgumentsError]:
        problems = Problems()
        when = read_period(period, self.year, problems)
        if problems.found:
            raise ArgumentsError(problems.found)
        catalogue = self.catalogue()
        known = tuple(name for name in names if name in catalogue)
        calls: list[NormalCall | ArgumentsError] = []
        for situation in situations:
            problems = Problems()
            call = NormalCall(normal_situation(situation, when, catalogue, problems), known, when)
            calls.append(ArgumentsError(problems.found) if problems.found else call)
        return calls


def _with_what_if(
    call: NormalCall | ArgumentsError, given: object, catalogue: Catalogue
) -> NormalCall | Evaluation:
    if isinstance(call, ArgumentsError):
        return _or_refusal(call, "situation")
    problems = Problems()
    what_if = read_what_if(given, call.situation, call.period, catalogue, problems)
    if problems.found:
        return _or_refusal(ArgumentsError(problems.found), "what-if")
    return attrs.evolve(call, what_if=what_if)


def _or_refusal(call: NormalCall | ArgumentsError, part: str) -> NormalCall | Evaluation:
    if isinstance(call, ArgumentsError):
        return Evaluation(error=f"Invalid {part}: {call}", kind="invalid")
    return call


def _names(variables: Iterable[str]) -> tuple[str, ...]:
    return (variables,) if isinstance(variables, str) else tuple(dict.fromkeys(variables))
