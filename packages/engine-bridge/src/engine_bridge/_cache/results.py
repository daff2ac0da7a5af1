"""Results in the cache: one entry for a situation, period and what-if, with its known values."""

import json
import threading
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import attrs

from engine_bridge._cache.identity import digest
from engine_bridge._cache.store import Store
from engine_bridge._calls.call import Evaluation, FailureKind, NormalCall, Outcome

_WRITING = threading.Lock()


@attrs.define
class Entry:
    """What is known of one call's situation. It grows as outcomes are added."""

    key: str
    values: dict[str, Any] = attrs.field(factory=dict)
    errors: dict[str, str] = attrs.field(factory=dict)
    error: str | None = None
    #: For each set of variables calculated together, the key of the names that were read. Those
    #: run to thousands and are the same for a whole batch, so they are an entry of their own.
    reads: dict[str, str] = attrs.field(factory=dict)
    kind: FailureKind | None = None

    def lacks(self, variables: Sequence[str]) -> tuple[str, ...]:
        if self.error is not None:
            return ()
        return tuple(v for v in variables if v not in self.values and v not in self.errors)

    def evaluation(self, variables: Sequence[str]) -> Evaluation:
        return Evaluation(
            values={name: dict(self.values[name]) for name in variables if name in self.values},
            errors={name: self.errors[name] for name in variables if name in self.errors},
            error=self.error,
            kind=self.kind,
        )


class Results:
    def __init__(self, store: Store, scope: str) -> None:
        self._store = store
        self._scope = scope

    def entries(self, calls: Sequence[NormalCall]) -> list[Entry]:
        """An entry for each call; calls on the same situation, period and what-if share one."""
        situations = {id(call.situation): call.situation for call in calls}
        digests = {place: digest(self._scope, each) for place, each in situations.items()}
        keys = [digest(digests[id(c.situation)], c.period, repr(c.what_if)) for c in calls]
        entries = self._stored(set(keys))
        return [entries[key] for key in keys]

    def _stored(self, keys: Collection[str]) -> dict[str, Entry]:
        stored = self._store.get(keys)
        return {key: Entry(key, *json.loads(stored.get(key, "[]"))) for key in keys}

    def reads(
        self, entries: Sequence[Entry], variables: tuple[str, ...]
    ) -> list[frozenset[str] | None]:
        keys = [entry.reads.get(_together(variables), "") for entry in entries]
        stored = self._store.get(set(keys))
        names = {key: frozenset(json.loads(content)) for key, content in stored.items()}
        return [names.get(key) for key in keys]

    def add(self, finished: Sequence[tuple[Entry, tuple[str, ...], Outcome]]) -> None:
        """Adds to each entry the outcome for those variables, unless it was a hang or a crash."""
        read_keys: dict[frozenset[str], str] = {}
        changed = {}
        for entry, variables, outcome in finished:
            if outcome.reads is None:
                continue
            if outcome.reads not in read_keys:
                read_keys[outcome.reads] = digest(sorted(outcome.reads))
            entry.values |= outcome.evaluation.values
            entry.errors |= outcome.evaluation.errors
            entry.error, entry.kind = outcome.evaluation.error, outcome.evaluation.kind
            entry.reads[_together(variables)] = read_keys[outcome.reads]
            changed[entry.key] = entry
        if not changed:
            return
        contents: dict[str, object] = {key: sorted(names) for names, key in read_keys.items()}
        with _WRITING:
            # Other calls may have added to the same entries while these were being calculated.
            for key, stored in self._stored(changed).items():
                entry = changed[key]
                values, errors = stored.values | entry.values, stored.errors | entry.errors
                contents[key] = values, errors, entry.error, stored.reads | entry.reads, entry.kind
            self._store.put({key: json.dumps(each).encode() for key, each in contents.items()})


@lru_cache
def _together(variables: tuple[str, ...]) -> str:
    return digest(sorted(variables))[:16]
