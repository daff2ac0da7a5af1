"""PolicyEngine as a calculator."""

import asyncio
import json
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, ClassVar, Protocol, Self, TypeVar

from engine_bridge._batching.findings import Findings
from engine_bridge._batching.request import Request
from engine_bridge._batching.scheduler import Scheduler
from engine_bridge._cache import identity
from engine_bridge._cache.kept import Kept
from engine_bridge._cache.results import Results
from engine_bridge._cache.store import Store, cache_folder
from engine_bridge._calls.arguments import normal_call, read_period, what_if_in
from engine_bridge._calls.call import Evaluation, NormalCall
from engine_bridge._calls.problems import Problems, clip
from engine_bridge._calls.situations import normal_situation
from engine_bridge._calls.tool import TOOL_DEFINITION, refusal, tool_result
from engine_bridge._calls.variables import Catalogue, VariableInfo
from engine_bridge._derivations.asking import derivations
from engine_bridge._derivations.derivation import Derivation
from engine_bridge._engine import describe
from engine_bridge._engine.jobs import Setup
from engine_bridge._engine.loading import split_reform
from engine_bridge._engine.processes import CAN_FORK, Engine
from engine_bridge._errors import ArgumentsError, EngineError
from engine_bridge._misreadings.case import read_case
from engine_bridge._misreadings.review import concerning
from engine_bridge._what_ifs.batches import evaluate_what_ifs
from engine_bridge._what_ifs.calls import tool_results

T = TypeVar("T")
_MOST_DEFAULT_WORKERS = 4
# A derivation, or thousands of what-ifs, is the work of several Simulations.
_ERRAND_TIMEOUTS = 5
_RESULTS_FORMAT = 2


class _HasLaw(Protocol):
    @property
    def year(self) -> int: ...
    @property
    def conventions(self) -> Mapping[str, Any] | None: ...


class Calculator:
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

    def __init__(
        self,
        *,
        conventions: Mapping[str, Any] | None = None,
        reform: str | None = None,
        year: int = 2026,
        cache: bool = True,
        workers: int | None = None,
        timeout: float = 60,
    ) -> None:
        if workers is None:
            workers = min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS) if CAN_FORK else 1
        if workers < 1 or not timeout > 0:
            raise ValueError("workers and timeout must be above zero")
        self.year = year
        self._timeout = timeout
        self._setup = Setup(
            conventions={path: dict(dated) for path, dated in (conventions or {}).items()},
            reform=None if reform is None else "{}:{}".format(*split_reform(reform)),
            year=year,
            cache=cache_folder() if cache else None,
        )
        self._store = Store(self._setup.cache)
        self._scheduler = Scheduler(Engine(self._setup), workers=workers, timeout=timeout)
        # Not the loop's own pool: waiting there for the engine to load would hold up name lookups.
        self._front = ThreadPoolExecutor(1, thread_name_prefix="calculator")
        self._finalizer = weakref.finalize(self, self._scheduler.close)
        self._lock = threading.RLock()
        self._fingerprint: str | None = None
        self._catalogue: Catalogue | None = None
        self._scope: str | None = None

    @classmethod
    def for_board(cls, board: _HasLaw, **options: Any) -> Self:
        """A calculator with the board's year and conventions."""
        return cls(**{"conventions": board.conventions, "year": board.year, **options})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the engine's processes. Calculations under way raise `EngineError`."""
        self._finalizer()

    def warm(self) -> None:
        """Starts loading the engine, and returns at once."""
        self._scheduler.run(bool)

    @property
    def engine_version(self) -> str:
        return identity.version("policyengine-us")

    @property
    def core_version(self) -> str:
        return identity.version("policyengine-core")

    @property
    def fingerprint(self) -> str:
        """A hash of the engine's versions, the conventions and the reform's effect.

        With a reform this loads the engine: only running the code shows what it does.
        """
        with self._lock:
            if self._fingerprint is None:
                reform = self._setup.reform
                effect = self._in_engine(describe.law_digest, self.year) if reform else None
                conventions = json.dumps(self._setup.conventions, sort_keys=True)
                self._fingerprint = identity.digest(identity.engine_identity(), conventions, effect)
            return self._fingerprint

    def catalogue(self) -> Mapping[str, VariableInfo]:
        """Every variable of the engine, by name."""
        with self._lock:
            if self._catalogue is None:
                described = self._cached(
                    f"catalogue {self.year}",
                    lambda: self._in_engine(describe.catalogue, self.year),
                )
                self._catalogue = MappingProxyType(
                    {fields["name"]: VariableInfo(**fields) for fields in json.loads(described)}
                )
            return self._catalogue

    def variable(self, name: str) -> VariableInfo | None:
        return self.catalogue().get(name)

    def evaluate(
        self,
        situations: Iterable[Mapping[str, Any]],
        variables: Iterable[str],
        period: str | int | None = None,
    ) -> list[Evaluation]:
        """The variables for each situation, in order. The tool's limits on size do not apply."""
        names = _names(variables)
        unknown = {n: f"unknown variable '{clip(n)}'" for n in names if not self.variable(n)}
        calls = self._calls(situations, names, period)
        evaluations = iter(self._request(calls).evaluations())
        results = []
        for call in calls:
            if isinstance(call, ArgumentsError):
                results.append(Evaluation(error=f"Invalid situation: {call}", kind="invalid"))
            else:
                results.append(next(evaluations))
                results[-1].errors.update(unknown)
        return results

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
        `year`, or with `"conventions": False` the engine's own. The what-ifs share a Simulation,
        and each gives what it would give alone.
        """
        names, what_ifs = _names(variables), list(what_ifs)
        (call,) = self._calls([situation], names, period)
        if isinstance(call, ArgumentsError):
            return [
                Evaluation(error=f"Invalid situation: {call}", kind="invalid") for _ in what_ifs
            ]
        unknown = {n: f"unknown variable '{clip(n)}'" for n in names if not self.variable(n)}
        results = self._what_ifs(call, what_ifs)
        for result in results:
            result.errors.update({} if result.error else unknown)
        return results

    def why(
        self,
        situation: Mapping[str, Any],
        variable: str,
        person: str | None = None,
        *,
        year: int | None = None,
    ) -> Derivation:
        """How the engine comes to the variable's value for the year, or to one person's.

        Raises `ArgumentsError` for an invalid situation, variable or person, and `EngineError`
        if the variable cannot be calculated.
        """
        (found,) = self._derive(situation, [(variable, person)], year)
        if isinstance(found, str):
            raise EngineError(f"{variable} could not be calculated: {found}")
        return found

    def derive(
        self, situation: Mapping[str, Any], results: Iterable[tuple[str, str | None]]
    ) -> list[Derivation | None]:
        """`why` for each variable and person from one trace, with None where the engine fails."""
        return [None if isinstance(d, str) else d for d in self._derive(situation, list(results))]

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
        return concerning(case, _names(variables), self.call_many, self.year)

    def call(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """The tool's result for a model's arguments, whatever they hold."""
        return self.call_many([arguments])[0]

    def call_many(self, calls: Iterable[str | Mapping[str, Any]]) -> list[dict[str, Any]]:
        """The tool's result for each call, in order. A call may also hold a `what_if`."""
        marked = [(call, what_if_in(call) is not None) for call in calls]
        plain = iter(self._tool_results(*self._start(c for c, forced in marked if not forced)))
        asked = [call for call, forced in marked if forced]
        others = iter(tool_results(asked, self.year, self.catalogue(), self._what_ifs))
        return [next(others if forced else plain) for _, forced in marked]

    async def acall(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        """`call` without blocking the event loop. Concurrent calls are gathered into batches."""
        if what_if_in(arguments) is not None:
            return await asyncio.to_thread(self.call, arguments)
        loop = asyncio.get_running_loop()
        calls, request = await loop.run_in_executor(self._front, self._start, [arguments])
        for future in request.futures:
            await asyncio.wrap_future(future)
        return (await loop.run_in_executor(self._front, self._tool_results, calls, request))[0]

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

    def _what_ifs(self, call: NormalCall, what_ifs: Sequence[object]) -> list[Evaluation]:
        start = self._errands("Calculating what-ifs")
        return evaluate_what_ifs(call, what_ifs, self.catalogue(), start, self._kept())

    def _derive(
        self,
        situation: Mapping[str, Any],
        results: Sequence[tuple[str, str | None]],
        year: int | None = None,
    ) -> list[Derivation | str]:
        (call,) = self._calls([situation], (), year)
        if isinstance(call, ArgumentsError):
            raise call
        return derivations(call, results, self.catalogue(), self._errands("Deriving"), self._kept())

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

    def _request(
        self, calls: Sequence[NormalCall | ArgumentsError], *, reads: bool = False
    ) -> Request:
        valid = [call for call in calls if isinstance(call, NormalCall)]
        results = Results(self._store, self._key("results"))
        return Request(valid, self.catalogue(), results, self._scheduler, reads=reads)

    @cached_property
    def _differences(self) -> set[str]:
        return set(Findings(self._store, self._setup.reform).differences().values())

    def _key(self, name: str) -> str:
        self._scope = self._scope or identity.digest(
            _RESULTS_FORMAT, identity.installation(), self.fingerprint
        )
        # Results from before a difference was found may be wrong.
        differences = sorted(self._differences | self._scheduler.warnings)
        return f"{name} {self._scope}" + (identity.digest(differences) if differences else "")

    def _kept(self) -> Kept:
        return Kept(self._store, self._key("kept"))

    def _errands(self, doing: str) -> Callable[..., Future[Any]]:
        return partial(self._scheduler.run, timeout=self._timeout * _ERRAND_TIMEOUTS, doing=doing)

    def _in_engine(
        self, function: Callable[..., T] | str, *arguments: Any, timeout: float | None = None
    ) -> T:
        """`function(system, *arguments)` in a worker, which it must leave as it found it.

        The function is a module's own, so that it can be pickled. Its failure is an `EngineError`.
        """
        result: T = self._scheduler.run(function, *arguments, timeout=timeout).result()
        return result

    def _cached(self, name: str, make: Callable[[], bytes]) -> bytes:
        """Bytes that follow from the engine and its law alone, made once."""
        key = self._key(name)
        content = self._store.get([key]).get(key)
        if content is None:
            content = make()
            self._store.put({key: content})
        return content


def _names(variables: Iterable[str]) -> tuple[str, ...]:
    return (variables,) if isinstance(variables, str) else tuple(dict.fromkeys(variables))
