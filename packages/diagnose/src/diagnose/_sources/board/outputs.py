"""What each key of a board's references asks for, as far as that can be told without an engine.

An amount is right within 1, so a count, or a yes or no that is taken for an amount, would make
wrong answers hit. Where the type is in doubt, the board is refused until `outputs.json` gives it.
"""

import functools
import json
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import groupby, product
from pathlib import Path
from typing import Any

import attrs

from diagnose import _legacy
from diagnose._files import reading
from diagnose._records.record import RunError
from diagnose._sources.board.files import read_json

BRIDGE = "Install policybench-engine-bridge, and open the board with `engine_bridge.read_board`."
_PERSONAL = "person_"
# No count, share or yes comes near this.
_SURELY_MONEY = 100


class WithoutEngine:
    """Lets a call that needs more of a board than was read say what to install."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"`diagnose.read_board` does not read `{name}`. {BRIDGE}")


@attrs.frozen(kw_only=True)
class Output(WithoutEngine):
    key: str
    binary: bool
    group: str


@attrs.frozen(kw_only=True)
class Program:
    """A group of outputs: one for the household or, if `personal`, one for each person."""

    group: str
    engine_names: tuple[str, ...]
    binary: bool
    personal: bool

    def output(self, person: str | None) -> Output:
        key = self.group if person is None else f"{person}_{self.group.removeprefix(_PERSONAL)}"
        return Output(key=key, binary=self.binary, group=self.group)


class Programs:
    """The programs of one board: PolicyBench's, and those that its `outputs.json` defines.

    Another country's board may ask for others still, which are `guessed` to be money.
    """

    def __init__(self, path: Path, country: str) -> None:
        self._path, self._country, self._declared = path, country, read_json(path)
        known = tomllib.loads(files(__package__).joinpath("programs.toml").read_text("utf-8"))
        known = known.get(country, {})
        self.published = {name: own["weight"] for name, own in known.items() if "weight" in own}
        with reading(path):
            self._all = {
                name: _program(name, own) for name, own in (known | self._declared).items()
            }
        self.guessed: set[str] = set()
        self.outputs = functools.cache(self._outputs)

    def _outputs(self, people: tuple[str, ...]) -> Mapping[str, Output]:
        """All that these people can be asked, by its key in lower case, in a prompt's order."""
        found: list[Output] = []
        standard = (self._all[name] for name in self.published)
        others = (self._all[name] for name in sorted(self._all.keys() - self.published))
        runs = [list(run) for _, run in groupby(standard, lambda each: each.personal)]
        for run in [*runs, *([each] for each in others)]:
            names: Sequence[str | None] = people if run[0].personal else [None]
            found += (program.output(name) for name, program in product(names, run))
        if len(by_key := {each.key.casefold(): each for each in found}) < len(found):
            raise RunError(f"Two outputs of {', '.join(people)} would have the same key.")
        return by_key

    def guess(self, key: str, people: tuple[str, ...], where: str) -> Output:
        """Add the program of a key, in lower case, that is none of these people's `outputs`."""
        if self._country == "us":
            raise RunError(
                f"{where}: {key[:80]!r} is neither PolicyBench's output nor defined in "
                f"{self._path}, so only the engine knows its type. {BRIDGE}"
            )
        if not (key.isascii() and key.isidentifier()):
            raise RunError(f"{where}: {key[:80]!r} is not the name of an output.")
        whose = (f"{name.casefold()}_" for name in people)
        group = next((_PERSONAL + key[len(each) :] for each in whose if key.startswith(each)), key)
        self._all[group] = _program(group, {"type": "amount", "personal": group != key})
        self.guessed.add(group)
        self.outputs.cache_clear()
        return self.outputs(people)[key]

    def settle(self, references: Mapping[str, set[float]]) -> list[Program]:
        """Hold each program's type against its references, and refuse one that is in doubt.

        Returns those that are not standard, as they were declared.
        """
        names = (
            name for name in references if name in self._declared or name not in self.published
        )
        own = [self._all[name] for name in sorted(names)]
        for group, values in sorted(references.items()):
            program = self._all[group]
            if group in self._declared:
                if _legacy.was_mistyped(self._declared[group], program.engine_names[0], values):
                    self._all[group] = attrs.evolve(program, binary=True)
                    self.outputs.cache_clear()
                continue
            reads_as_yes = not program.binary and 1 in values and values <= {0, 1}
            if reads_as_yes or (group in self.guessed and max(map(abs, values)) < _SURELY_MONEY):
                raise RunError(
                    f"The type of {group} is in doubt. Give it in {self._path}, as "
                    f'{json.dumps({group: {"type": "yes_or_no"}})}, or with "amount" if it is '
                    "money, for which an answer within 1 is right."
                )
        return own


def _program(group: str, fields: Mapping[str, Any]) -> Program:
    kind = str(fields.get("type")).strip().casefold()
    if kind not in ("amount", "yes_or_no"):
        raise ValueError(f"the type of {group} must be 'amount' or 'yes_or_no'")
    personal = bool(fields.get("personal", True)) and group.startswith(_PERSONAL)
    names = fields.get("variable", group.removeprefix(_PERSONAL) if personal else group)
    return Program(
        group=group,
        engine_names=tuple(names) if isinstance(names, list) else (names,),
        binary=kind == "yes_or_no",
        personal=personal,
    )
