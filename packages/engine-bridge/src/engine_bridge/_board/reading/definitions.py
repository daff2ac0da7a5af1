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

import attrs

from engine_bridge._board.outputs import (
    KNOWN,
    PERSONAL,
    STANDARD,
    Definition,
    Output,
    parse_definition,
    possible_outputs,
)
from engine_bridge._board.storage.checking import Object, load
from engine_bridge._board.storage.files import quote
from engine_bridge._board.storage.tables import Row
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calculator import Calculator
from engine_bridge._calls.problems import suggest
from engine_bridge._calls.variables import Catalogue, VariableInfo
from engine_bridge._errors import BoardError, EngineError
from engine_bridge._legacy import type_was_guessed

_ASKED_AS_YES_OR_NO = {name for each in STANDARD.values() if each.binary for name in each.variables}


class Definitions:
    """The outputs of one board, as far as its references have been read."""

    def __init__(self, path: Path, *, cache: bool) -> None:
        self._path = path
        self._cache = cache
        self._entries = load(path, dict[str, Object])
        self._groups = dict(KNOWN)
        self._by_people: dict[tuple[str, ...], dict[str, Output]] = {}
        for group, entry in self._entries.items():
            self._groups[group] = parse_definition(group, entry, f"{path}: {quote(group)}")
            if group in STANDARD and self._groups[group].personal != STANDARD[group].personal:
                raise BoardError(f"{path}: {quote(group)} is asked of each person")

    def own(self, asked: Collection[str]) -> tuple[Definition, ...]:
        """The definitions of those groups in `asked` that are not PolicyBench's standard ones."""
        groups = sorted(self._groups.items())
        return tuple(each for name, each in groups if name in asked and each != STANDARD.get(name))

    def find(self, key: str, people: tuple[str, ...], row: Row) -> Output:
        if output := self.outputs(people).get(key.casefold()):
            return output
        unknown = (
            f"{row.where}: unknown output {quote(key)} for {row.cells[0]}, "
            f"whose people are {', '.join(people)}"
        )
        try:
            found = self._from_engine(key.casefold(), people, row.where)
        except EngineError as error:
            raise BoardError(f"{unknown}, and the engine cannot be asked: {error}") from error
        if found is None or found.group in self._groups:
            raise BoardError(unknown + suggest(key, {**self.outputs(people), **self._catalogue}))
        self._define(found)
        return self.outputs(people)[key.casefold()]

    def settle_types(self, references: Mapping[str, Collection[float]]) -> Iterator[str]:
        """Deal with each amount whose references, by group, read as yes or no. Yields warnings."""
        for group, values in sorted(references.items()):
            definition = self._groups[group]
            # Zeros alone are usual for an amount.
            is_telling = 1 in values or definition.variables[0] in _ASKED_AS_YES_OR_NO
            if definition.binary or not is_telling or not set(values) <= {0, 1}:
                continue
            if group not in self._entries:
                doubt = f"the engine gives {group} in dollars, but each of its references is 0 or 1"
                raise self._in_doubt(group, doubt)
            said = f"{self._path} makes {group} an amount, but it reads as yes or no"
            if type_was_guessed(self._entries[group]):
                self._define(attrs.evolve(definition, binary=True))
                yield f'{said}, and is scored so. If it is money, add "confirmed": true there'
            else:
                self._define(attrs.evolve(definition, confirmed=True))
                if 1 in values:
                    yield said

    def _define(self, definition: Definition) -> None:
        self._groups[definition.group] = definition
        self._by_people.clear()

    def _in_doubt(self, group: str, why: str) -> BoardError:
        entry = json.dumps({group: {"type": "yes_or_no"}})
        return BoardError(
            f"The type of an output is in doubt: {why}. Give it in {self._path}, as {entry}, or "
            'with "amount" if it is money, for which an answer within $1 is right'
        )

    def outputs(self, people: tuple[str, ...]) -> dict[str, Output]:
        """All that these people can be asked, by its key in lower case, in a prompt's order."""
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
        variable, personal = variables.get(key), key not in variables
        if personal:
            stems = (key.removeprefix(f"{person.casefold()}_") for person in people)
            candidates = (variables[stem] for stem in stems if stem in variables)
            variable = next((each for each in candidates if each.entity == "person"), None)
        if variable is None:
            return None
        if variable.value_type not in ("float", "int", "bool"):
            raise BoardError(
                f"{where}: {variable.name} is neither an amount nor yes or no in the engine, "
                "so it cannot be an output"
            )
        definition = definition_of(variable, personal=personal)
        if not definition.binary and not (variable.unit or "").startswith("currency"):
            why = f"the engine does not say that {variable.name} is money ({where})"
            raise self._in_doubt(definition.group, why)
        return definition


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


def definitions_bytes(definitions: Iterable[Definition]) -> bytes:
    return json_bytes(
        {
            each.group: {
                "variable": each.variables if len(each.variables) > 1 else each.variables[0],
                "type": "yes_or_no" if each.binary else "amount",
                "personal": each.personal,
                "description": each.description,
                **({"confirmed": True} if each.confirmed else {}),
            }
            for each in definitions
        }
    )
