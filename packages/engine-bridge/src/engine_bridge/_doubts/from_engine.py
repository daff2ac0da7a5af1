"""The readings in place of what the engine supplies: `assumed`, and `projected`."""

import re
from collections.abc import Collection, Iterator

import attrs

from engine_bridge._calls.facts import stated
from engine_bridge._calls.variables import Value, VariableInfo
from engine_bridge._doubts.links import Links, is_always_stated, other_value
from engine_bridge._doubts.meanings import in_words, is_named_after, shown
from engine_bridge._doubts.reading import Reading, Subject
from engine_bridge._doubts.setting import Setting, Source
from engine_bridge._doubts.wiring import Table
from engine_bridge._vocabulary import COUNTY_INPUTS, POPULOUS_COUNTIES, STATE_NAMES

_MOST_CHOICES = 3
_PROGRAM = re.compile(r"gov\.(?:(?:states|local)\.(\w\w)|(irs)|\w+\.(\w+))")


def wanted(links: Links, behind: Collection[str]) -> list[str]:
    """The variables whose true values the readings here take, of those behind the results."""
    names = [name for name in (*links.estimates, "county", "filing_status") if name in behind]
    return [*names, *filter(None, (_twin(links, name) for name in names))]


def defaults(subject: Subject) -> Iterator[Reading]:
    """Defaults that are not zero or false, which nobody who is not told could know."""
    links = subject.links
    for name in sorted(links.inputs.keys() & subject.behind):
        variable = links.inputs[name]
        if variable.computed or not variable.default or variable.value_type == "str":
            continue
        if subject.is_settled(name) or not (people := list(subject.lacking(name))):
            continue
        others: list[Value] = [each for each in variable.allowed_values if each != variable.default]
        for value in others[:_MOST_CHOICES] or [other_value(variable)]:
            reading = _assumed(
                variable, variable.default, Setting(set={name: value}, people=people)
            )
            yield attrs.evolve(reading, likely=_is_likely(subject, variable))


def _is_likely(subject: Subject, variable: VariableInfo) -> bool:
    """A choice, a state's own detail or an obscure number is left at its default by any reader."""
    if variable.allowed_values or variable.name in subject.links.wiring.states:
        return False
    if variable.value_type != "bool":
        return is_always_stated(variable.name) or subject.is_excepted(variable.name)
    facts = (subject.links.catalogue[name] for name in subject.facts)
    return not any(is_named_after(variable, fact) for fact in facts)


def estimates(subject: Subject) -> Iterator[Reading]:
    """A payment that the prompt does not list is zero, or else the amount that it stands for."""
    for name in subject.links.estimates:
        amount = sum(subject.known.get(name, {}).values())
        if amount and name in subject.behind and not stated(subject.situation, name):
            twin = _twin(subject.links, name)
            sources: list[Source] = [twin, 0] if twin in subject.known else [0]
            for source in sources:
                setting = Setting(set={name: source})
                yield _assumed(subject.links.catalogue[name], round(amount, 2), setting)


def _twin(links: Links, name: str) -> str:
    """The tax of which this is the amount withheld, if it is one."""
    twin = name.replace("withheld_", "")
    return twin if twin != name and twin in links.catalogue else ""


def county(subject: Subject) -> Iterator[Reading]:
    """Someone who is told of no county takes none, or else the one where most people live."""
    given = (stated(subject.situation, name) for name in COUNTY_INPUTS)
    if "county" in subject.known and not any(given):
        variable = subject.links.catalogue["county"]
        assumed = next(iter(subject.known["county"].values()))
        reading = _assumed(variable, assumed, Setting(set={"county": variable.default}))
        yield reading
        if code := POPULOUS_COUNTIES.get(subject.state):
            yield attrs.evolve(reading, setting=Setting(set={"county_fips": code}))


def _assumed(variable: VariableInfo, value: object, setting: Setting) -> Reading:
    name = f'"{in_words(variable.name)}"'
    asks = f"Is {name} true" if variable.value_type == "bool" else f"What is {name}"
    supplies = "works out" if variable.computed else f"takes to be {shown(value)}"
    return Reading(
        kind="assumed",
        likely=True,
        question=variable.name,
        text=f"{asks}, which the engine {supplies} when it is not told?",
        settles=f"Take {name} to be {shown(value)}.",
        input=variable.name,
        setting=setting,
    )


def projected(subject: Subject) -> Iterator[Reading]:
    """A value that the engine indexed may be read as the last one published. One that the board
    set may be read as the engine's own, but whoever set it has looked at it."""
    wiring, stated_law = subject.links.wiring, subject.links.stated_law
    own = {subject.state, *subject.known.get("filing_status", {}).values()}
    # The lines of a table that are another state's, or another filing status's, do not apply.
    others = {*STATE_NAMES, *subject.links.catalogue["filing_status"].allowed_values} - own
    for path in sorted({path for name in subject.behind for path in wiring.law[name]}):
        table = wiring.tables[path]
        lines = [
            line
            for line in table.indexed
            if line not in stated_law and others.isdisjoint(line.removeprefix(path).split("."))
        ]
        if lines:
            last = [{"path": line, "value": table.indexed[line][1]} for line in lines]
            amounts = ", ".join(_line(table, line, path) for line in lines)
            settles = f'For {subject.year}, take "{table.label}" to be {amounts}.'
            yield _projected(subject, path, Setting(parameters=last), settles, likely=True)
        if table.convention and not any(line.startswith(path) for line in stated_law):
            setting = Setting(parameters=[{"path": path, "conventions": False}])
            settles = f'"{table.label}" is as in the board\'s conventions, which are attached.'
            yield _projected(subject, path, setting, settles, likely=False)


def _line(table: Table, line: str, path: str) -> str:
    place = re.sub(r"\[(\d+)\]", lambda at: f" bracket {int(at[1]) + 1}", line.removeprefix(path))
    words = " ".join(re.findall("[a-z0-9]+", place.lower()))
    return shown(table.indexed[line][0]) + (f" ({words})" if words else "")


def _projected(
    subject: Subject, path: str, setting: Setting, settles: str, *, likely: bool
) -> Reading:
    found = _PROGRAM.match(path)
    code = (found[found.lastindex or 0] if found else path).upper()
    whose = STATE_NAMES.get(code, code.replace("_", " "))
    source = "the engine has only an index" if likely else "the board sets its own"
    return Reading(
        kind="projected",
        likely=likely,
        question=f"{code}_{'indexed' if likely else 'conventions'}".lower(),
        text=f"What are the {whose} amounts for {subject.year}, for which {source}?",
        settles=settles,
        input=path,
        setting=setting,
    )
