"""The general families of slips, each applied to whatever steps an output has."""

from collections import defaultdict
from collections.abc import Iterator

import attrs

from diagnose._hypotheses.slips import Slip, Working, figure, kind_of, spoken, words_of
from diagnose._protocols import Parameter, Step
from diagnose._wording import amount as dollars

_FILING_STATUSES = ("SINGLE", "JOINT", "HEAD_OF_HOUSEHOLD", "SEPARATE")
_TESTS = frozenset({"eligible", "eligibility", "exempt", "fc", "meets", "test"})
_LARGEST_COUNT = 12


def earlier_years(working: Working, year: int) -> Iterator[Slip]:
    """Each table of the law at an earlier year's values, and then all of them together."""
    dated: dict[int, dict[str, list[tuple[Step, Parameter]]]] = defaultdict(dict)
    for step in (*working.live, working.result):
        for parameter in step.parameters:
            for past in parameter.earlier:
                dated[past].setdefault(parameter.table, []).append((step, parameter))
    for past, tables in sorted(dated.items(), reverse=True):
        when = "last year's" if past == year - 1 else f"the {past}"
        for table, read in tables.items():
            first = next((each for _, each in read if each.bears), read[0][1])
            name, then = spoken(first.label.split(", ")[0]), first.earlier[past]
            is_one = len({each.path for _, each in read if each.bears}) == 1
            values = f" ({figure(then, first)} in place of {figure(first.value, first)})"
            yield Slip(
                family="earlier_year",
                cause=f"{when} {name}",
                deed=f"the {past} {name}{values if is_one else ''}",
                variable=table,
                label=first.label,
                claimed=then,
                engine=first.value,
                parameters=({"path": table, "year": past},),
                enters=frozenset(step.key for step, _ in read),
                shown_by="amount",
            )
    for past, tables in sorted(dated.items(), reverse=True):
        if len(tables) > 1 and past >= year - 2:
            readers = frozenset(step.key for read in tables.values() for step, _ in read)
            yield Slip(
                family="earlier_year",
                cause=f"the amounts of {past} throughout",
                deed=f"every rate and limit at its {past} value",
                variable="gov",
                label=f"the law of {past}",
                claimed=None,
                engine=None,
                parameters=tuple({"path": table, "year": past} for table in tables),
                enters=readers,
                said_better_at=readers,
            )


def amounts_left_out(working: Working) -> Iterator[Slip]:
    """Latest first: a tax that is left out says more than the wages that it is levied on."""
    whole = working.total(working.result)
    for step in reversed(working.amounts):
        name, value = spoken(step.label), working.total(step)
        yield Slip(
            family="step_left_out",
            cause=f"{name} left out",
            deed=f"the {name} of {dollars(value)} left out",
            variable=step.variable,
            label=step.label,
            claimed=0.0,
            engine=value,
            steps=(working.forcing(step, 0),),
            enters=frozenset({step.key}),
            said_better_at=working.following(step),
            shown_by="out" if abs(value - whole) < 1 else None,
        )


def tests_turned(working: Working) -> Iterator[Slip]:
    """A test passed or failed against the facts, and one applied that the engine waives."""
    for step in filter(_is_verdict, working.live):
        held = bool(working.total(step))
        was, taken = ("yes", "no") if held else ("no", "yes")
        slip = Slip(
            family="step_left_out",
            cause=f'"{step.label}" taken as {taken}',
            deed=f'"{step.label}" taken as {taken}',
            variable=step.variable,
            label=step.label,
            claimed=taken,
            engine=was,
            steps=(working.forcing(step, not held),),
            enters=frozenset({step.key}),
            said_better_at=frozenset(step.bearing),
            shown_by=("out" if held else "in") if _is_test(step) else None,
        )
        yield slip
        read = filter(_is_verdict, (working.by_key[key] for key in step.needs if held))
        for test in (each for each in read if "test" in words_of(each.variable)):
            how = "taken as no, and applied" if any(test.values.values()) else "applied"
            yield attrs.evolve(
                slip,
                cause=f'"{test.label}" applied where it is waived',
                deed=f'"{test.label}" {how} although the household need not pass it',
                named_as=test.variable,
                said_better_at=frozenset({test.key}),
                shown_by="out",
            )


def other_filing_statuses(working: Working) -> Iterator[Slip]:
    step = working.by_key.get("filing_status")
    if step is None:
        return
    for status in (each for each in _FILING_STATUSES if each not in step.values.values()):
        name = status.replace("_", " ").lower()
        yield Slip(
            family="filing_status",
            cause="another filing status",
            deed=f'the filing status "{name}"',
            variable=step.variable,
            label="filing status",
            claimed=name,
            engine=str(next(iter(step.values.values()))).replace("_", " ").lower(),
            steps=(working.forcing(step, status),),
            enters=frozenset({step.key}),
            shown_by="name",
        )


def miscounts(working: Working) -> Iterator[Slip]:
    """One person more or fewer in a count, such as the children who qualify."""
    for step in working.live:
        if step.source != "computed" or kind_of(step) is not int or step.entity == "person":
            continue
        count, name = int(working.total(step)), spoken(step.label)
        for other in (count + 1, count - 1):
            if 0 <= other <= _LARGEST_COUNT and len(step.values) == 1:
                yield Slip(
                    family="miscount",
                    cause=f"{name} miscounted",
                    deed=f"{other} in place of {count} for the {name}",
                    variable=step.variable,
                    label=step.label,
                    claimed=str(other),
                    engine=str(count),
                    steps=(working.forcing(step, other),),
                    enters=frozenset({step.key}),
                )


def without_conventions(working: Working) -> Iterator[Slip]:
    steps = (*working.live, working.result)
    readers = {step.key for step in steps if any(each.convention for each in step.parameters)}
    if readers:
        yield Slip(
            family="conventions",
            cause="a convention of the board that its prompt does not state",
            deed="none of the board's conventions",
            variable="gov",
            label="the board's conventions",
            claimed=None,
            engine=None,
            parameters=({"path": "gov", "conventions": False},),
            enters=frozenset(readers),
        )


def _is_verdict(step: Step) -> bool:
    """The flags in capitals only say which state this is."""
    return step.source == "computed" and kind_of(step) is bool and not step.variable.isupper()


def _is_test(step: Step) -> bool:
    """As against a fact, such as who is a dependent, which a verdict in words is not about."""
    return not _TESTS.isdisjoint(words_of(step.variable))
