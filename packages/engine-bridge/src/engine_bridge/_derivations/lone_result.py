"""A derivation's result as a household with that one question, to find its doubts."""

from collections.abc import Sequence

import attrs

from engine_bridge._calls.variables import Situation
from engine_bridge._derivations.steps import Step
from engine_bridge._doubts.setting import Values


@attrs.frozen
class _LoneOutput:
    key: str
    variables: tuple[str]
    person: str | None
    binary: bool

    def read(self, values: Values) -> float | None:
        held = values.get(self.variables[0], {})
        own = [value for who, value in held.items() if self.person in (None, who)]
        return sum(own) if own and all(isinstance(each, int | float) for each in own) else None


@attrs.frozen
class LoneResult:
    """A household that is asked only for a derivation's result."""

    situation: Situation
    state: str
    _result: Step
    #: The person whom the result is about, if it is about one.
    _member: str | None
    #: These two are of the board's household, if the situation is one's.
    statements: Sequence[str] = ()
    own_prompt: str | None = None
    id = ""
    excluded = ruled = hidden_inputs = ()

    @property
    def year(self) -> int:
        return int(self._result.period)

    @property
    def outputs(self) -> list[_LoneOutput]:
        name, values = self._result.variable, self._result.values
        binary = all(isinstance(each, bool) for each in values.values())
        if binary and len(values) > 1 and not self._member:
            # Several people's answers do not add up to a yes or a no.
            return [_LoneOutput(f"{name} for {who}", (name,), who, binary) for who in values]
        return [_LoneOutput(name, (name,), self._member, binary)]

    @property
    def references(self) -> dict[str, float]:
        values = {self._result.variable: self._result.values}
        return {each.key: each.read(values) or 0.0 for each in self.outputs}
