"""What each key of a board's references asks for.

A key is one of PolicyBench's outputs, one that the board's `outputs.json` defines, or else an
engine variable, whose type says whether it is an amount. Only the last needs the engine, so every
board that we write defines its own outputs, and opens anywhere.

An amount is right within $1, so a count, or a yes or no that is taken for an amount, would make
wrong answers hit. Where the type is in doubt, the board is refused until `outputs.json` gives it.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from engine_bridge._board.outputs import (
    KNOWN,
    PERSONAL,
    STANDARD,
    Definition,
    Output,
    parse_definition,
    possible_outputs,
)
from engine_bridge._board.storage.files import expect_object, quote, read_json
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calculator import Calculator
from engine_bridge._calls.problems import suggest
from engine_bridge._calls.variables import Catalogue, VariableInfo
from engine_bridge._errors import BoardError, EngineError


class Definitions:
    """The outputs of one board, as far as its references have been read."""

    def __init__(self, path: Path, *, cache: bool) -> None:
        self._path = path
        self._cache = cache
        self._declared = {each.group: each for each in _read(path)}
        self._groups = KNOWN | self._declared
        self._by_people: dict[tuple[str, ...], dict[str, Output]] = {}

    def outputs(self, people: tuple[str, ...]) -> Iterable[Output]:
        return self._by_key(people).values()

    def own(self, asked: Collection[str]) -> tuple[Definition, ...]:
        """The definitions of those groups in `asked` that are not PolicyBench's standard ones."""
        groups = sorted(self._groups.items())
        return tuple(each for name, each in groups if name in asked and each != STANDARD.get(name))

    def find(self, key: str, scenario_id: str, people: tuple[str, ...], where: str) -> Output:
        if key.casefold() not in self._by_key(people):
            unknown = (
                f"{where}: unknown output {quote(key)} for {scenario_id}, "
                f"whose people are {', '.join(people)}"
            )
            try:
                found = self._from_engine(key.casefold(), people, where)
            except EngineError as error:
                raise BoardError(f"{unknown}, and the engine cannot be asked: {error}") from error
            if found is None or found.group in self._groups:
                known = [*self._by_key(people), *self._catalogue]
                raise BoardError(unknown + suggest(key, dict.fromkeys(known)))
            self._groups[found.group] = found
            self._by_people.clear()
        return self._by_key(people)[key.casefold()]

    def require_clear_types(self, references: Mapping[str, Collection[float]]) -> list[str]:
        """Refuse an amount whose references, by group, read as yes or no. Return any warnings."""
        asked_as_yes_or_no = {name for d in STANDARD.values() if d.binary for name in d.variables}
        warnings = []
        for group, values in sorted(references.items()):
            definition = self._groups[group]
            if definition.binary or not set(values) <= {0, 1}:
                continue
            # Zeros alone are usual for an amount.
            if 1 not in values and definition.variables[0] not in asked_as_yes_or_no:
                continue
            doubt = f"the engine gives {group} in dollars, but each of its references is 0 or 1"
            if group not in self._declared:
                raise BoardError(self._in_doubt(group, doubt))
            if 1 in values:
                warnings.append(f"{self._path} makes {group} an amount, but it reads as yes or no")
        return warnings

    def _in_doubt(self, group: str, why: str) -> str:
        entry = json.dumps({group: {"type": "yes_or_no"}})
        return (
            f"The type of an output is in doubt: {why}. Give it in {self._path}, as {entry}, or "
            'with "amount" if it is money, for which an answer within $1 is right'
        )

    def _by_key(self, people: tuple[str, ...]) -> dict[str, Output]:
        if people not in self._by_people:
            found: dict[str, Output] = {}
            for output in possible_outputs(people, self._groups.values()):
                if (first := found.setdefault(output.key.casefold(), output)) is not output:
                    raise BoardError(
                        f"{self._path}: {output.key} could be {first.group} or {output.group}"
                    )
            self._by_people[people] = found
        return self._by_people[people]

    @cached_property
    def _catalogue(self) -> Catalogue:
        with Calculator(cache=self._cache, workers=1) as calculator:
            return calculator.catalogue()

    def _from_engine(self, key: str, people: tuple[str, ...], where: str) -> Definition | None:
        """The variable of that name, or else the person's variable in `<person>_<variable>`."""
        variables = {name.casefold(): each for name, each in self._catalogue.items()}
        if key in variables:
            return self._define(variables[key], where, personal=False)
        for person in people:
            variable = variables.get(key.removeprefix(f"{person.casefold()}_"))
            if variable and variable.entity == "person":
                return self._define(variable, where, personal=True)
        return None

    def _define(self, variable: VariableInfo, where: str, *, personal: bool) -> Definition:
        if variable.value_type not in ("float", "int", "bool"):
            raise BoardError(
                f"{where}: {variable.name} is neither an amount nor yes or no in the engine, "
                "so it cannot be an output"
            )
        binary = variable.value_type == "bool"
        group = PERSONAL + variable.name if personal else variable.name
        if not binary and not (variable.unit or "").startswith("currency"):
            why = f"the engine does not say that {variable.name} is money ({where})"
            raise BoardError(self._in_doubt(group, why))
        return definition_of(variable, personal=personal)


def definition_of(variable: VariableInfo, *, personal: bool) -> Definition:
    """The output that asks for a variable which is money, or yes or no."""
    binary = variable.value_type == "bool"
    whose = ", for {person}" if personal else ""
    if variable.entity == "person" and not personal:
        whose = ", for any member" if binary else ", of all members together"
    return Definition(
        group=PERSONAL + variable.name if personal else variable.name,
        variables=(variable.name,),
        binary=binary,
        personal=personal,
        description=variable.label + whose,
    )


def _read(path: Path) -> Iterator[Definition]:
    entries = expect_object(read_json(path), str(path)) if path.exists() else {}
    for group, given in entries.items():
        definition = parse_definition(group, given, f"{path}: {quote(group)}")
        if group in STANDARD and definition.personal != STANDARD[group].personal:
            raise BoardError(f"{path}: {quote(group)} is asked of each person")
        yield definition


def definitions_bytes(definitions: Iterable[Definition]) -> bytes:
    return json_bytes(
        {
            each.group: {
                "variable": each.variables if len(each.variables) > 1 else each.variables[0],
                "type": "yes_or_no" if each.binary else "amount",
                "personal": each.personal,
                "description": each.description,
            }
            for each in definitions
        }
    )
