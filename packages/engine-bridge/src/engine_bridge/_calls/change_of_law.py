"""A change of law, as a value: what a calculator applies and a prompt states."""

import attrs


@attrs.frozen(kw_only=True)
class ParameterChange:
    """One parameter's new value.

    `old` is the value on 1 January, and None where that is no limit.
    `table` is the path of the schedule or table that the parameter is a line of, or else its own.
    """

    path: str
    table: str
    label: str
    unit: str | None
    old: bool | float | None
    new: bool | float


@attrs.frozen(kw_only=True)
class ChangeOfLaw:
    """New values of parameters, which hold for the whole of `year`. Get one from `read_law`.

    `statement` is what a model is told. A board stores it, so its prompts never change.
    """

    name: str
    description: str
    year: int
    changes: tuple[ParameterChange, ...]
    statement: str

    @property
    def values(self) -> dict[str, bool | float]:
        """Each new value, by its parameter's path."""
        return {each.path: each.new for each in self.changes}

    def stated_in(self, prompt: str) -> str:
        """The prompt, which opens with the statement unless it already holds it."""
        return prompt if self.statement in prompt else f"{self.statement}\n\n{prompt}"
