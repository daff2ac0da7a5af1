"""Hints on defaults: the likely other readings of a call, as an audit finds them for a board."""

from collections import defaultdict
from collections.abc import Iterator

from engine_bridge._calls.variables import Value
from engine_bridge._doubts.finding import of_inputs
from engine_bridge._doubts.links import Links
from engine_bridge._doubts.meanings import spellings
from engine_bridge._doubts.reading import Reading, Subject
from engine_bridge._misreadings.case import Case, Misreading, listed, shown
from engine_bridge._misreadings.understanding import Understanding
from engine_bridge._vocabulary import vocabulary

_IN_ANY_CALL = vocabulary("doubts")["hinted_in_any_call"]


def left_unset(
    case: Case, seen: Understanding, links: Links, *, narrow: bool
) -> Iterator[Misreading]:
    """Most inputs that default to zero or false are tried only in a `narrow` call."""
    states = [*seen.state.values(), *(case.given(h, "state_code") for h in case.units("household"))]
    subject = Subject(
        situation=case.call.situation,
        results=frozenset(case.call.variables),
        state=states[0],
        year=int(case.year),
        links=links,
    )
    for reading in of_inputs(subject):
        if reading.likely and (
            narrow or reading.kind == "assumed" or reading.input in _IN_ANY_CALL
        ):
            yield _misreading(case, reading)


def _misreading(case: Case, reading: Reading) -> Misreading:
    written = {each.name for each in case.inputs()}
    # The engine moves some inputs to others for everyone or for nobody, so the call's name stays.
    names = {name: min(spellings(name) & written, default=name) for name in reading.setting.set}
    values: dict[str, dict[str, Value]] = defaultdict(dict)
    for name, owner, value in reading.setting.steps(case.call.situation, case.catalogue, {}):
        values[owner][names[name]] = value
    first, *others = names.values()
    tried = dict.fromkeys(shown(value) for own in values.values() for value in own.values())
    whom = listed(list(reading.setting.people or case.people))
    default = shown(case.catalogue[reading.input].default)
    if reading.kind == "unread":
        what = f"The engine does not count {reading.because} as {first}, which is not set."
    elif reading.because:
        what = f"The call has {reading.because} for {whom} but no {first}, which the engine "
        what += f"takes to be {default}" + (f", nor {listed(others)}." if others else ".")
    else:
        what = f"The engine assumes that {first} is {default} for {whom}."
    return Misreading(
        reading.because if reading.kind == "unread" else reading.input,
        what,
        f"Set {'them' if others else first}.",
        trial=case.trial(f"With {' and '.join(tried)}", values),
        about=tuple(names),
    )
