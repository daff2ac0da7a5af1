"""The readings that a stated fact leads to: `suggested`, `unread` and `two_readings`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from engine_bridge._calls.facts import stated
from engine_bridge._calls.variables import is_money
from engine_bridge._doubts.links import Link
from engine_bridge._doubts.meanings import in_words, restates, shown, spellings, topic
from engine_bridge._doubts.reading import Reading, Subject
from engine_bridge._doubts.setting import Setting
from engine_bridge._vocabulary import vocabulary

_TABLES = vocabulary("doubts")
_ADULT = 18
# What is tried of an amount that nothing gives the size of.
_SOME_DOLLARS = 5000


def suggested_or_unread(subject: Subject) -> Iterator[Reading]:
    """One reading for each input: that of the fact which is tied to it most closely."""
    found = [
        reading
        for fact in subject.facts
        for link in (*_listed_links(subject, fact), *subject.links.of(fact))
        if (reading := _linked(subject, fact, link))
    ]
    for result in sorted(subject.results):
        feeding = (name for name in subject.links.feeding(result) if _nobody_has(subject, name))
        found += [_asked_about(subject, result, name) for name in feeding]
    found += _of_dependents(subject)
    best: dict[str, Reading] = {}
    for each in sorted(
        found, key=lambda r: (not r.likely, -len(topic(r.because) & topic(r.input)))
    ):
        best.setdefault(each.input, each)
    return iter(best.values())


def _listed_links(subject: Subject, fact: str) -> Iterator[Link]:
    values = subject.facts[fact].values()
    for row in (row for row in _TABLES["goes_with"] if row["fact"] in spellings(fact)):
        holds = any(_counts(value, row) for value in values)
        in_engine = row["set"].keys() <= subject.links.catalogue.keys()
        if holds and in_engine and row.get("with", fact) in subject.facts:
            unset = {n: v for n, v in row["set"].items() if any(subject.lacking(n, fact))}
            yield Link(unset, row.get("likely", True))


def _counts(value: Any, row: Mapping[str, Any]) -> bool:
    return bool(value in row["among"] if "among" in row else value > row.get("above", 0))


def _linked(subject: Subject, fact: str, link: Link) -> Reading | None:
    inputs = {name: value for name, value in link.set.items() if name in subject.behind}
    name = next(iter(inputs), "")
    if not name or subject.is_settled(name) or not (people := list(subject.lacking(name, fact))):
        return None
    setting = Setting(set=inputs, where=fact, people=people)
    own, other = in_words(fact), in_words(name)
    if link.relation == "qualifies":
        return _suggested(subject, fact, setting, likely=link.likely)
    if _is_reviewed(fact, name):
        return None
    is_read = fact in subject.behind
    # Where the amount is read already, the input must be a part of it, or it would count twice.
    if is_read and link.relation == "same" and not name.startswith(f"{fact}_on_"):
        return None
    is_whole = link.relation == "holds"
    return Reading(
        kind="suggested" if is_read and not is_whole else "unread",
        likely=link.likely and (is_whole or not (is_read or _is_restated(subject, fact))),
        question=name,
        text=f"Does the {own} count as {other}?",
        settles=f"The {own} does not count as {other}.",
        input=name,
        because=fact,
        setting=setting,
    )


def _is_reviewed(fact: str, name: str) -> bool:
    """Whether `two_readings` moves the amount there, so that a copy of it would count twice."""
    rows = (row for row in _TABLES["two_readings"] if row["fact"] in spellings(fact))
    return any(row.get("to") in spellings(name) for row in rows)


def _is_restated(subject: Subject, fact: str) -> bool:
    """Whether the engine is given the same amount under a name that it does read."""
    catalogue = subject.links.catalogue
    read = (catalogue[name] for name in subject.facts if name in subject.behind)
    return any(is_money(each) and restates(each, catalogue[fact]) for each in read)


def _suggested(subject: Subject, fact: str, setting: Setting, *, likely: bool) -> Reading:
    variable = subject.links.catalogue[next(iter(setting.set))]
    other, *more = (f'"{in_words(name)}"' for name in setting.set)
    asks = f"is {other} true" if variable.value_type == "bool" else f"what is {other}"
    return Reading(
        kind="assumed" if variable.default else "suggested",
        likely=likely,
        question=variable.name,
        text=f'Where "{in_words(fact)}" is stated, {asks}?',
        settles=f"Unless it is listed, {other} is {shown(variable.default)}"
        + (f", and the same goes for {' and '.join(more)}." if more else "."),
        input=variable.name,
        because=fact,
        setting=setting,
    )


def _of_dependents(subject: Subject) -> Iterator[Reading]:
    """Someone with dependents is likely to have children, and a dependent may be a student."""
    heads, spouses = (
        stated(subject.situation, f"is_tax_unit_{role}") for role in ("head", "spouse")
    )
    dependents = [
        name
        for name, age in stated(subject.situation, "age").items()
        if age < _ADULT or (name in heads and not heads[name] and not spouses.get(name))
    ]
    for name in sorted(subject.links.inputs.keys() & subject.behind) if dependents else ():
        variable, lacking = subject.links.inputs[name], list(subject.lacking(name))
        is_open = not (variable.computed or variable.default or subject.is_settled(name))
        if (
            is_open
            and variable.entity == "person"
            and re.search(_TABLES["words"]["dependents"], name)
        ):
            if variable.value_type == "bool":
                people = [each for each in lacking if each in dependents]
                yield _suggested(
                    subject, "age", Setting(set={name: True}, people=people), likely=False
                )
            elif variable.value_type == "int" and (people := [p for p in lacking if heads.get(p)]):
                counted = Setting(
                    set={name: len(dependents)}, where="is_tax_unit_head", people=people
                )
                yield _suggested(subject, "tax_unit_dependents", counted, likely=True)


def _nobody_has(subject: Subject, name: str) -> bool:
    return name not in subject.facts and any(subject.lacking(name))


def _asked_about(subject: Subject, result: str, name: str) -> Reading:
    """Whoever asks for a deduction presumably has what it is a deduction of."""
    first = next(subject.lacking(name))
    return Reading(
        kind="suggested",
        likely=is_money(subject.links.catalogue[result]),
        question=name,
        text=f'Where "{in_words(result)}" is asked, what is "{in_words(name)}"?',
        settles=f'Unless it is listed, "{in_words(name)}" is 0.',
        input=name,
        setting=Setting(set={name: _SOME_DOLLARS}, people=[first]),
    )


def two_readings(subject: Subject) -> Iterator[Reading]:
    for row in (row for row in _TABLES["two_readings"] if row["fact"] in subject.facts):
        fact, catalogue = row["fact"], subject.links.catalogue
        dropped = {name: 0 for name in row.get("drops", [fact]) if name in catalogue}
        moved = {row["to"]: [row["to"], fact]} if "to" in row else {}
        read = [name for name in (*dropped, *moved) if name in subject.behind]
        if read and moved.keys() <= catalogue.keys():
            yield Reading(
                kind="two_readings",
                likely=row.get("likely", True),
                question=row.get("name", fact),
                text=row["text"],
                settles=row["settles"],
                input=read[0] if "drops" in row else fact,
                because=fact,
                setting=Setting(set={**moved, **dropped}, where=fact),
            )
