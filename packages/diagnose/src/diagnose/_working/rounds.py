"""What-ifs that are gathered, asked at once, and then looked up.

A question to the engine costs about the same for one what-if as for hundreds, so a household is
asked as few as can be.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, cast

from diagnose._protocols import Deriving, Evaluation, Situation, Values, WhatIf

Forced = Sequence[Mapping[str, Any]]


class Round:
    def __init__(self, evaluator: Deriving, situation: Situation) -> None:
        self._evaluator, self._situation = evaluator, situation
        self._wanted: dict[str, Forced] = {}
        self._variables: set[str] = set()
        self._values: dict[str, Values] = {}

    def want(self, forced: Forced, variables: Iterable[str]) -> None:
        self._wanted[json.dumps(forced)] = forced
        self._variables.update(variables)

    def __getitem__(self, forced: Forced) -> Values:
        if self._wanted:
            self._ask(self._situation, [], [])
        return self._values[json.dumps(forced)]

    @property
    def evaluator(self) -> Deriving:
        """The evaluator, for another's question on this household, which carries this round."""
        names = [name for name in ("derive", "variable") if hasattr(self._evaluator, name)]
        methods = {name: getattr(self._evaluator, name) for name in names}
        return cast(Deriving, SimpleNamespace(what_if=self._ask, **methods))

    def _ask(
        self, situation: Situation, what_ifs: Sequence[WhatIf], variables: Sequence[str]
    ) -> Sequence[Evaluation]:
        wanted, self._wanted = self._wanted, {}
        own = [{"steps": list(forced)} for forced in wanted.values()]
        names = sorted(self._variables.union(variables))
        found = self._evaluator.what_if(situation, [*own, *what_ifs], names)
        self._values |= {key: each.values for key, each in zip(wanted, found, strict=False)}
        return found[len(own) :]
