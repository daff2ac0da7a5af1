"""Arms that a user defines: in a study's `[arm.NAME]` tables, or in a file of their own."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import attrs

from contracts import Limits, Problems, Rule, did_you_mean, read_settings
from engine_bridge import BridgeError, read_prompt_file
from pilot._errors import UsageError
from pilot._run.arms import ARMS, CALCULATOR, FINDER, PARAMETER_FINDER, Arm

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")
# The turns that a conversation has beyond its calculations: for the answer, repairs and nudges.
_OTHER_TURNS = Limits().turns - Limits().calculation_turns


def no_problems() -> Problems:
    return Problems(UsageError, BridgeError)


def between(least: int, most: int) -> Rule:
    return Rule(lambda n: least <= n <= most, f"a whole number from {least:,} to {most:,}")


@attrs.frozen(kw_only=True)
class ArmSettings:
    """An `[arm.NAME]` table. What it leaves out is as in the base."""

    base: str = "pe"
    tools: tuple[str, ...] | None = None
    hints: bool | None = None
    web_search: bool | None = None
    turns: Annotated[int, between(1, 100)] | None = None
    instructions: str = ""
    prompts: str | None = None


@attrs.frozen(kw_only=True)
class _ArmFile(ArmSettings):
    """The same settings in a file of their own, with or without the table's heading."""

    name: str = ""
    arm: Mapping[str, ArmSettings] | None = None


def load_arm(given: str, folder: Path = Path()) -> Arm:
    """The built-in arm of that name, or the arm in that TOML file."""
    if arm := ARMS.get(given.strip().lower()):
        return arm
    path = path_from(folder, given)
    if path.suffix.lower() != ".toml" and not path.is_file():
        raise UsageError(
            f"Unknown arm {given!r}: {did_you_mean(given, ARMS)} "
            "(an arm of your own is the path of a TOML file)"
        )
    arms: list[Arm] = []

    def resolve(file: _ArmFile) -> list[str]:
        problems = no_problems()
        if file.arm is None:
            arms.append(_define(file.name.strip() or path.stem, file, "", path.parent, problems))
        elif len(file.arm) == 1 and file == _ArmFile(arm=file.arm):
            arms.extend(define_arms(file.arm, path.parent, problems).values())
        else:
            problems.add("arm", "must be one table, headed [arm.NAME], with nothing above it")
        return problems.found

    read_settings(path, _ArmFile, subject="The arm", error=UsageError, resolve=resolve)
    return arms[0]


def define_arms(
    tables: Mapping[str, ArmSettings], folder: Path, problems: Problems
) -> dict[str, Arm]:
    """The arms by name, in lower case. An arm's base is built in, or is defined above it."""
    defined: dict[str, Arm] = {}
    for name, settings in tables.items():
        if name.lower() in defined:
            problems.add(f"arm.{name}", "given twice")
        defined[name.lower()] = _define(name, settings, f"arm.{name}.", folder, problems, defined)
    return defined


def path_from(folder: Path, written: str) -> Path:
    """A path as a file in that folder gives it."""
    return folder / os.path.expanduser(written.strip())  # noqa: PTH111 (Path's raises on "~x")


def _define(
    name: str,
    settings: ArmSettings,
    prefix: str,
    folder: Path,
    problems: Problems,
    above: Mapping[str, Arm] | None = None,
) -> Arm:
    _check_name(name, prefix.rstrip(".") or "name", problems)
    known, base = {**ARMS, **(above or {})}, settings.base.strip().lower()
    if base not in known:
        problems.add(f"{prefix}base", f"unknown arm {base!r}; {did_you_mean(base, known)}")
    arm = attrs.evolve(known.get(base, ARMS["pe"]), name=name, label_ending=f"+{name}")
    if settings.tools is not None:
        tools = _tools(settings.tools, f"{prefix}tools", problems)
        arm = attrs.evolve(arm, tools=tools, hints=arm.hints and bool(tools))
    if settings.hints is not None:
        arm = attrs.evolve(arm, hints=settings.hints)
    if settings.web_search is not None:
        arm = attrs.evolve(arm, web_search=settings.web_search)
    if turns := settings.turns:
        in_all = max(arm.limits.turns, turns + _OTHER_TURNS)
        limits = attrs.evolve(arm.limits, calculation_turns=turns, turns=in_all)
        arm = attrs.evolve(arm, limits=limits)
    for key, value in (("turns", turns), ("hints", settings.hints)):
        if value and not arm.tools:
            problems.add(prefix + key, "would do nothing, since this arm has no calculator")
    if arm.hints and arm.lags:
        problems.add(f"{prefix}hints", "the calculator under the old law gives none")
    # A line's end is the editor's choice, and must not make another arm.
    added = settings.instructions.strip().replace("\r\n", "\n")
    arm = attrs.evolve(arm, instructions=f"{arm.instructions} {added}".strip())
    if settings.prompts is not None:
        with problems.at(f"{prefix}prompts"):
            arm = attrs.evolve(arm, prompts=read_prompt_file(path_from(folder, settings.prompts)))
    return arm


def _check_name(name: str, key: str, problems: Problems) -> None:
    taken = {*ARMS, *(arm.label_ending.removeprefix("+") for arm in ARMS.values())}
    if not _NAME.fullmatch(name):
        problems.add(key, f"{name!r} must be up to 64 letters, digits, '-', '_', '.' or '+'")
    elif name.lower() in taken:
        problems.add(key, f"{name!r} is a built-in arm's name or label; choose another")


def _tools(named: Sequence[str], key: str, problems: Problems) -> tuple[str, ...]:
    offered = (CALCULATOR, FINDER, PARAMETER_FINDER)
    wanted = [name.strip().lower() for name in named]
    for name in wanted:
        if name not in offered:
            problems.add(key, f"unknown tool {name!r}; {did_you_mean(name, offered)}")
    if CALCULATOR not in wanted and (finders := [name for name in offered if name in wanted]):
        problems.add(key, f"{finders[0]} finds inputs for {CALCULATOR}, so give both")
    return tuple(name for name in offered if name in wanted)
