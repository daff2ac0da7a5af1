"""What each key of a board's references asks for.

A key is one of PolicyBench's outputs, one that the board's `outputs.json` defines, or else an
engine variable, whose type says whether it is an amount. Only the last needs the engine, so every
board that we write defines its own outputs, and opens anywhere.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from engine_bridge._board.outputs import (
    FORMER,
    PERSONAL,
    STANDARD,
    Definition,
    Output,
    possible_outputs,
)
from engine_bridge._board.storage.files import expect_object, expect_text, quote, read_json
from engine_bridge._board.storage.writing import json_bytes
from engine_bridge._calculator import Calculator
from engine_bridge._calls.problems import suggest
from engine_bridge._calls.variables import Catalogue, VariableInfo
from engine_bridge._errors import BoardError, EngineError

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,199}")
_TYPES = {"amount": False, "yes_or_no": True}


class Definitions:
    """The outputs of one board, as far as its references have been read."""

    def __init__(self, path: Path, *, cache: bool) -> None:
        self._path = path
        self._cache = cache
        self._groups = {each.group: each for each in (*FORMER, *_read(path))}
        self._by_people: dict[tuple[str, ...], dict[str, Output]] = {}
        self.warnings: list[str] = []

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
            if found is None or found.group in STANDARD.keys() | self._groups.keys():
                known = [*self._by_key(people), *self._catalogue]
                raise BoardError(unknown + suggest(key, dict.fromkeys(known)))
            self._groups[found.group] = found
            self._by_people.clear()
        return self._by_key(people)[key.casefold()]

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
        if not binary and not (variable.unit or "").startswith("currency"):
            self.warnings.append(
                f"the engine does not say that {variable.name} is money, and it is scored as an "
                "amount: an answer within 1 of the reference is right"
            )
        whose = ", for {person}" if personal else ""
        if variable.entity == "person" and not personal:
            whose = ", for any member" if binary else ", of all members together"
        return Definition(
            group=PERSONAL * personal + variable.name,
            variables=(variable.name,),
            binary=binary,
            personal=personal,
            description=variable.label + whose,
        )


def _read(path: Path) -> Iterator[Definition]:
    for group, given in (
        expect_object(read_json(path), str(path)) if path.exists() else {}
    ).items():
        where = f"{path}: {quote(group)}"
        fields = expect_object(given, where)
        personal = fields.get("personal", group.startswith(PERSONAL))
        if personal not in (False, group.startswith(PERSONAL)):
            raise BoardError(f"{where}: only an output named {PERSONAL}... can be personal")
        names = fields.get("variable", group.removeprefix(PERSONAL * personal))
        variables = tuple(names) if isinstance(names, list) and names else (names,)
        for name in (group, *variables):
            if not isinstance(name, str) or not _NAME.fullmatch(name):
                raise BoardError(f"{where}: {quote(name)} is not the name of a variable")
        if (kind := str(fields.get("type")).strip().casefold()) not in _TYPES:
            given = quote(fields.get("type"))
            raise BoardError(f"{where}: type must be 'amount' or 'yes_or_no', not {given}")
        if group in STANDARD and personal != STANDARD[group].personal:
            raise BoardError(f"{where} is asked of each person")
        words = group.removeprefix(PERSONAL * personal).replace("_", " ")
        description = fields.get("description", words + ", for {person}" * personal)
        yield Definition(
            group=group,
            variables=variables,
            binary=_TYPES[kind],
            personal=bool(personal),
            description=expect_text(description, f"{where}: description"),
        )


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
