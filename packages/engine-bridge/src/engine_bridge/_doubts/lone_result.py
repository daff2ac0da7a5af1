"""One result of one situation as a household with one output, to find its doubts."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import attrs

from engine_bridge._calls.call import NormalCall
from engine_bridge._calls.variables import Situation
from engine_bridge._doubts.setting import Values


@attrs.frozen
class LoneOutput:
    key: str
    person: str | None
    binary: bool

    @property
    def variables(self) -> Sequence[str]:
        return [self.key]

    def read(self, values: Values) -> float | None:
        own = [v for who, v in values.get(self.key, {}).items() if self.person in (None, who)]
        return sum(own) if own and all(isinstance(each, int | float) for each in own) else None


@attrs.frozen(kw_only=True)
class LoneResult:
    situation: Situation
    state: str
    year: int
    outputs: Sequence[LoneOutput]
    references: Mapping[str, float]
    statements: Sequence[str]
    own_prompt: str | None
    id: str = ""
    excluded: Collection[str] = ()
    ruled: Collection[str] = ()
    hidden_inputs: Collection[str] = ()

    @classmethod
    def of(
        cls,
        call: NormalCall,
        state: str,
        variable: str,
        person: str | None,
        values: Mapping[str, Any],
        asker: object,
    ) -> Self:
        """`asker` is the board's household, if the situation is one's: its prompt counts."""
        output = LoneOutput(variable, person, all(isinstance(v, bool) for v in values.values()))
        return cls(
            situation=call.situation,
            state=state,
            year=int(call.period),
            outputs=[output],
            references={variable: output.read({variable: values}) or 0.0},
            statements=getattr(asker, "statements", ()),
            own_prompt=getattr(asker, "own_prompt", None),
        )
