"""What the checks of sharing have found on this installation, kept between commands."""

import json
from collections.abc import Iterable, Mapping
from typing import Self

from engine_bridge._cache.identity import digest, installation, version
from engine_bridge._cache.store import Store
from engine_bridge._engine.jobs import Setup

#: Stands in the place of a suspect, for a difference that stops all sharing.
EVERYTHING = "everything"
_ANY = "anything"


class Findings:
    """A cache that keeps nothing only makes every batch be checked."""

    def __init__(self, store: Store, reform: str | None) -> None:
        self._store = store
        self._scope = digest("findings", installation(), reform)

    @classmethod
    def of(cls, setup: Setup) -> Self:
        return cls(Store(setup.findings), setup.reform)

    def unchecked(self, names: Iterable[str]) -> list[str]:
        keys = {f"{self._scope} {name}": name for name in names}
        checked = self._store.get(keys)
        return [name for key, name in keys.items() if key not in checked]

    def are_none(self) -> bool:
        return bool(self.unchecked([_ANY]))

    def add_checked(self, names: Iterable[str]) -> None:
        self._store.put({f"{self._scope} {name}": b"" for name in (*names, _ANY)})

    def differences(self) -> dict[str, str]:
        """A warning for each suspect that is not to be shared, or for `EVERYTHING`."""
        found: dict[str, str] = json.loads(self._store.get([self._scope]).get(self._scope, "{}"))
        return found

    def add_differences(self, variables: Mapping[str, str]) -> tuple[str, ...]:
        """Records the variable by which each suspect differed, and returns the warnings."""
        warnings = {
            suspect: (
                f"On policyengine-us {version('policyengine-us')}, {variable} came out otherwise "
                "in a shared Simulation than in a plain one. "
                + ("Every household" if suspect == EVERYTHING else "A household that needs it")
                + " is calculated alone, which is slower, and results cached before this was "
                "found are not used."
            )
            for suspect, variable in variables.items()
        }
        if warnings:
            self._store.put({self._scope: json.dumps(self.differences() | warnings).encode()})
        return tuple(warnings.values())
