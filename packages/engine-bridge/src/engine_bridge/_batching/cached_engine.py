"""One engine under one law, behind the cache: what a calculator's questions are put to."""

import json
import os
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self, TypeVar

from engine_bridge._batching.findings import Findings
from engine_bridge._batching.request import Request
from engine_bridge._batching.scheduler import Scheduler
from engine_bridge._cache import identity
from engine_bridge._cache.kept import Kept
from engine_bridge._cache.results import Results
from engine_bridge._cache.store import Store, cache_folder
from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.change_of_law import ChangeOfLaw
from engine_bridge._calls.variables import Catalogue, VariableInfo
from engine_bridge._engine import describe
from engine_bridge._engine.jobs import CAN_FORK, Setup
from engine_bridge._engine.loading import split_reform
from engine_bridge._engine.processes import Engine
from engine_bridge._errors import ArgumentsError

T = TypeVar("T")
_MOST_DEFAULT_WORKERS = 4


class CachedEngine:
    """The engine's processes and the cache. `Calculator` describes the options."""

    def __init__(
        self,
        *,
        conventions: Mapping[str, Any] | None = None,
        reform: str | None = None,
        law: ChangeOfLaw | None = None,
        year: int = 2026,
        cache: bool = True,
        workers: int | None = None,
        timeout: float = 60,
    ) -> None:
        if workers is None:
            workers = min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS) if CAN_FORK else 1
        if workers < 1 or not timeout > 0:
            raise ValueError("workers and timeout must be above zero")
        if law and law.year != year:
            raise ValueError(f"the change of law was read for {law.year}, not for {year}")
        self.year, self.law = year, law
        self._setup = Setup(
            conventions={path: dict(dated) for path, dated in (conventions or {}).items()},
            reform=None if reform is None else "{}:{}".format(*split_reform(reform)),
            law=law,
            year=year,
            workers=workers,
            cache=cache_folder() if cache else None,
        )
        self._store = Store(self._setup.cache)
        self._scheduler = Scheduler(Engine(self._setup), timeout=timeout)
        # Not the loop's own pool: waiting there for the engine to load would hold up name lookups.
        self._front = ThreadPoolExecutor(1, thread_name_prefix="calculator")
        self._finalizer = weakref.finalize(self, self._scheduler.close)
        self._lock = threading.RLock()
        self._fingerprint: str | None = None
        self._catalogue: Catalogue | None = None
        self._scope: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the calculator's processes. Calculations under way raise `EngineError`."""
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
        """A hash of the engine's versions, the conventions, the reform's effect and the law.

        With a reform this loads the engine: only running the code shows what it does.
        """
        with self._lock:
            if self._fingerprint is None:
                reform = self._setup.reform
                effect = self._in_engine(describe.law_digest, self.year) if reform else None
                conventions = json.dumps(self._setup.conventions, sort_keys=True)
                law = [[self.law.year, self.law.values]] if self.law else []
                engine = identity.engine_identity()
                self._fingerprint = identity.digest(engine, conventions, effect, *law)
            return self._fingerprint

    def catalogue(self) -> Mapping[str, VariableInfo]:
        """Every variable of the engine, by name."""
        with self._lock:
            if self._catalogue is None:
                described = self._cached(
                    f"catalogue {self.year}", lambda: self._in_engine(describe.catalogue, self.year)
                )
                self._catalogue = MappingProxyType(described)
            return self._catalogue

    def variable(self, name: str) -> VariableInfo | None:
        return self.catalogue().get(name)

    def _request(
        self, calls: Sequence[NormalCall | ArgumentsError], *, reads: bool = False
    ) -> Request:
        """Starts the valid calls on their way."""
        valid = [call for call in calls if isinstance(call, NormalCall)]
        results = Results(self._store, self._key("results"))
        return Request(valid, self.catalogue(), results, self._scheduler, reads=reads)

    def _in_engine(self, function: Callable[..., T] | str, *arguments: Any) -> T:
        """`function(system, *arguments)` in a worker, which it must leave as it found it.

        The function is a module's own, so that it can be pickled. Its failure is an `EngineError`.
        """
        result: T = self._scheduler.run(function, *arguments).result()
        return result

    def _cached(self, topic: object, make: Callable[[], T]) -> T:
        """A value that follows from the topic, the engine and its law alone, made once."""
        return self._kept().answers(topic, [None], lambda _: [make()])[0]

    def _kept(self) -> Kept:
        return Kept(self._store, self._key("kept"))

    @cached_property
    def _differences(self) -> set[str]:
        return set(Findings(self._store, self._setup.reform).differences().values())

    def _key(self, name: str) -> str:
        self._scope = self._scope or identity.digest(identity.installation(), self.fingerprint)
        # Results from before a difference was found may be wrong.
        differences = sorted(self._differences | self._scheduler.warnings)
        return f"{name} {self._scope}" + (identity.digest(differences) if differences else "")
