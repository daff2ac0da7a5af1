"""How the engine comes to a household's reference."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household
from engine_bridge._board.oracle import agree
from engine_bridge._board.outputs import Output
from engine_bridge._calculator import Calculator
from engine_bridge._derivations.asking import output_names
from engine_bridge._derivations.derivation import Derivation
from engine_bridge._errors import BridgeError

_AT_ONCE = 64


@attrs.frozen
class DerivedReference:
    """A derivation for a board's household, beside the reference if it is of an output."""

    household: Household
    output: Output | None
    derivation: Derivation

    @property
    def value(self) -> float | None:
        """The output's value on this engine."""
        result = self.derivation.steps[-1]
        return self.output.read({result.variable: result.values}) if self.output else None

    def text(self, depth: int | None = None) -> str:
        household, person = self.household, self.derivation.member
        variable = self.derivation.steps[-1].variable
        subject = f"{variable} of {person}" if person else variable
        if self.output:
            subject = f"{self.output.key}\n{self._about_the_reference(self.output)}"
        heading = f"{household.id} ({household.state}, {household.year}): {subject}"
        return f"{heading}\n\n{self.derivation.text(depth)}"

    def to_json(self, depth: int | None = None) -> dict[str, Any]:
        key = self.output.key if self.output else ""
        return {
            "scenario_id": self.household.id,
            "output": key or None,
            "variable": self.derivation.steps[-1].variable,
            "reference": self.household.references.get(key),
            "engine": self.value,
            "excluded": self.household.excluded.get(key),
            **({"ruled": attrs.asdict(ruled)} if (ruled := self.household.ruled.get(key)) else {}),
            **self.derivation.to_json(depth),
        }

    def _about_the_reference(self, output: Output) -> str:
        reference = self.household.references[output.key]
        text = f"The reference is {_answer(reference, output)}."
        if ruled := self.household.ruled.get(output.key):
            done = {
                "replace": f"put it in the place of {_answer(ruled.stated, output)}",
                "either": f"accepts {_answer(ruled.value, output)} too",
                "exclude": "excludes it",
            }
            text += f" The ruling {ruled.ruling} {done.get(ruled.decision, 'keeps it')}: "
            text += f"{ruled.reason.rstrip('.')}."
        if self.household.reading_of(output.key):
            text += f" The steps are without the ruling, and give {_answer(self.value, output)}."
        elif self.value is None or not agree(self.value, reference, binary=output.binary):
            text += f" This engine gives {_answer(self.value, output)}, and the steps are its own."
        if output.key in self.household.excluded:
            text += f" It is not scored: {self.household.excluded[output.key]}"
        return text


def derive_reference(
    household: Household, calculator: Calculator, name: str, person: str | None = None
) -> DerivedReference:
    """`name` is one of the household's outputs, or any variable of the engine."""
    name = name.strip()
    output = next((each for each in household.outputs if each.key.lower() == name.lower()), None)
    if output is None and calculator.variable(name) is None:
        raise BridgeError(
            f"{name} is neither an output of {household.id} nor a variable of the engine. "
            f"The outputs are {', '.join(each.key for each in household.outputs)}."
        )
    derivation = calculator.why(household, output.key if output else name, person)
    # One person's part of an output is not the output.
    return DerivedReference(household, None if person else output, derivation)


def derive_references(
    board: Board, calculator: Calculator, wanted: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], Derivation]:
    """Each household and output's derivation, where the engine has one. Households run at once."""
    keys: dict[str, list[str]] = defaultdict(list)
    for scenario_id, key in dict.fromkeys(wanted):
        keys[scenario_id].append(key)

    def derive(household: Household) -> list[Derivation | None]:
        names = output_names(household)
        return calculator.derive(household.situation, [names[key] for key in keys[household.id]])

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        found = list(pool.map(derive, map(board.household, keys)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return {
        (scenario_id, key): derivation
        for scenario_id, own in zip(keys, found, strict=True)
        for key, derivation in zip(keys[scenario_id], own, strict=True)
        if derivation
    }


def _answer(value: float | None, output: Output) -> str:
    if value is None:
        return "no answer"
    if output.binary:
        return "yes" if value else "no"
    return f"-${-value:,.2f}" if value <= -0.005 else f"${abs(value):,.2f}"
