"""Arms that a user defines: in a study's `[arm.NAME]` tables, or in a file of their own."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from contracts import Limits
from engine_bridge import Household, read_prompt_file
from pilot._errors import UsageError
from pilot._run.arms import ARMS, CALCULATOR, FINDER, Arm
from pilot._run.settings import Problems, Table, did_you_mean

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")
_MOST_TURNS = 100
# The turns that a conversation has beyond its calculations: for the answer, repairs and nudges.
_OTHER_TURNS = Limits().turns - Limits().calculation_turns


def load_arm(given: str, folder: Path = Path()) -> Arm:
    """The built-in arm of that name, or the arm in that TOML file."""
    if arm := ARMS.get(given.strip().lower()):
        return arm
    path = folder / os.path.expanduser(given)  # noqa: PTH111 (Path.expanduser raises on "~x")
    if path.suffix.lower() != ".toml" and not path.is_file():
        raise UsageError(
            f"Unknown arm {given!r}: {did_you_mean(given, ARMS)} "
            "(an arm of your own is the path of a TOML file)"
        )
    problems = Problems()
    table = Table.read(path, problems)
    if "arm" in table:
        arms = list(define_arms(table.tables("arm")).values())
        if len(arms) != 1:
            table.refuse("arm", "must be one table, headed [arm.NAME]")
        table.refuse_unknown_keys()
    else:
        arms = [_define(table.text("name") or path.stem, table, ARMS)]
    problems.refuse(f"The arm {path}")
    return arms[0]


def define_arms(tables: Mapping[str, Table]) -> dict[str, Arm]:
    """By name in lower case. An arm's base is built in, or is defined above it."""
    defined: dict[str, Arm] = {}
    for name, table in tables.items():
        if name.lower() in defined:
            table.problems.add(table.key, "given twice")
        defined[name.lower()] = _define(name, table, ARMS | defined)
    return defined


def require_prompts(arm: Arm, households: Sequence[Household]) -> None:
    if arm.prompts is not None and (
        absent := [h.id for h in households if h.id not in arm.prompts]
    ):
        others = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
        raise UsageError(f"The prompts of arm {arm.name} have none for {absent[0]}{others}.")


def _define(name: str, table: Table, known: Mapping[str, Arm]) -> Arm:
    _check_name(name, table)
    base_name = table.text("base") or "pe"
    if base_name.lower() not in known:
        table.refuse("base", f"unknown arm {base_name!r}; {did_you_mean(base_name, known)}")
    arm = attrs.evolve(known.get(base_name.lower(), ARMS["pe"]), name=name, label_ending=f"+{name}")
    if (tools := table.texts("tools")) is not None:
        arm = attrs.evolve(arm, tools=_tools(tools, table), hints=arm.hints and bool(tools))
    if (hints := table.switch("hints")) is not None:
        arm = attrs.evolve(arm, hints=hints)
    if (web_search := table.switch("web_search")) is not None:
        arm = attrs.evolve(arm, web_search=web_search)
    if turns := table.whole("turns", 1, _MOST_TURNS):
        in_all = max(arm.limits.turns, turns + _OTHER_TURNS)
        limits = attrs.evolve(arm.limits, calculation_turns=turns, turns=in_all)
        arm = attrs.evolve(arm, limits=limits)
    for setting, value in (("turns", turns), ("hints", hints)):
        if value and not arm.tools:
            table.refuse(setting, "would do nothing, since this arm has no calculator")
    if instructions := table.text("instructions"):
        # A line's end is the editor's choice, and must not make another arm.
        added = instructions.replace("\r\n", "\n")
        arm = attrs.evolve(arm, instructions=f"{arm.instructions} {added}".strip())
    if (prompts := table.text("prompts")) is not None:
        with table.problems.at(table.key_of("prompts")):
            arm = attrs.evolve(arm, prompts=read_prompt_file(table.path(prompts)))
    table.refuse_unknown_keys()
    return arm


def _check_name(name: str, table: Table) -> None:
    key = table.key or "name"
    taken = {*ARMS, *(arm.label_ending.removeprefix("+") for arm in ARMS.values())}
    if not _NAME.fullmatch(name):
        table.problems.add(key, f"{name!r} must be up to 64 letters, digits, '-', '_', '.' or '+'")
    elif name.lower() in taken:
        table.problems.add(key, f"{name!r} is a built-in arm's name or label; choose another")


def _tools(named: Sequence[str], table: Table) -> tuple[str, ...]:
    offered, wanted = (CALCULATOR, FINDER), [name.lower() for name in named]
    for name in wanted:
        if name not in offered:
            table.refuse("tools", f"unknown tool {name!r}; {did_you_mean(name, offered)}")
    if set(wanted) == {FINDER}:
        table.refuse("tools", f"{FINDER} finds inputs for {CALCULATOR}, so give both")
    return tuple(name for name in offered if name in wanted)
