"""What each type of claim changes in the engine. Its words were checked before it came here."""

import itertools
import re
from collections.abc import Mapping

from diagnose._explanations.checker.lines import Line, setting
from diagnose._explanations.marking import Source
from diagnose._explanations.path import MONTHS, Path, is_money, kind_of, spoken, total
from diagnose._explanations.provisions import in_any_state, provision_of
from diagnose._explanations.readings import Case, Claim
from diagnose._protocols import Parameter, Values
from diagnose._wording import amount, joined

#: Every parameter of the engine is beneath this path.
ALL_LAW = "gov"
# As against a fact, such as who is a dependent, or the verdict on all tests together.
_TEST = re.compile(r"meets_|_test|(income|resources?|assets?|age|demographic)_eligib|_fc$")


def line_of(claim: Claim, case: Case, source: Source) -> Line:
    """A claim's `value` is already a number."""
    path = case.path
    line = Line(claim=claim, path=path, source=source, step=claim.step, member=claim.member)
    if claim.step and path.steps[claim.step].entity == "person":
        line.member = claim.member or path.steps[claim.step].about or case.output.person
    match claim.type:
        case "value" | "left_out":
            _value(line)
        case "test":
            _test(line)
        case "parameter":
            _parameter(line)
        case "schedule":
            _schedule(line)
        case "fact":
            _fact(line, case.listed[claim.fact])
        case _:
            _added(line)
    return line


def is_test(variable: str, path: Path) -> bool:
    step = path.steps[variable]
    has_limit = any(test.step == variable for test in path.derivation.tests)
    return kind_of(step) is bool and (has_limit or bool(_TEST.search(variable)))


def is_law(parameter: Parameter) -> bool:
    """As against the national totals by which the engine grows incomes."""
    return not parameter.path.startswith("calibration.")


def yearly(claim: Claim) -> float:
    return float(claim.value or 0) * (MONTHS if claim.per == "month" else 1)


def fact_name(variable: str) -> str:
    return variable.removesuffix("_desired").replace("_", " ")


def _value(line: Line) -> None:
    claim, step = line.claim, line.path.steps[line.step]
    label = line.path.label(line.step)
    line.share = step.unit == "/1"
    if isinstance(claim.value, str | bool):
        line.value = claim.value
        line.deed = f'the {label} taken as "{str(claim.value).replace("_", " ").lower()}"'
    elif is_money(step):
        line.value = round(yearly(claim), 2)
        engine = amount(line.path.value(line.step, line.member))
        line.deed = f"the {label} of {engine} left out"
    else:
        line.value, engine = float(claim.value or 0), f"{line.path.value(line.step):g}"
        line.deed = f"{line.value:g} in place of {engine} for the {label}"


def _test(line: Line) -> None:
    """A test that fails, or that decides nothing, under a verdict of yes is one that is waived."""
    path, passed = line.path, bool(line.claim.value)
    name, line.value = provision_of(line.step, path).name, passed
    line.label = (
        name if name.endswith(("test", "eligibility")) else f'test "{path.label(line.step)}"'
    )
    held = bool(line.read(path.values))
    verdicts = [
        step.variable
        for step in path.steps.values()
        if line.step in step.needs and kind_of(step) is bool and step is not path.result
        if any(step.values.values()) and not (held and line.step in step.bearing)
    ]
    if verdicts and not passed:
        line.forced, line.enters = [setting(verdicts[-1], False)], verdicts[-1:]
        line.kind, line.cause, line.sides = "rule_added", f"{name} applied", ("applied", "waived")
        line.deed = f"the {line.label} applied"
        line.did = f"applied the {line.label}, which the engine waives for this household"
    else:
        how = "passed" if passed else "failed"
        line.kind, line.cause = "rule_missed" if passed else "law_value", f"{name} taken as {how}"
        line.deed = f"the {line.label} taken as {how}"
        line.did = f"took the {line.label} as {'met or waived' if passed else 'failed'}, where "
        line.did += f"the engine has it {'failed' if passed else 'met'}"


def _parameter(line: Line) -> None:
    claim, path = line.claim, line.path
    if claim.path == ALL_LAW:
        read = [r for own in path.law.values() for r in own if claim.year in r[1].earlier]
        read = [r for r in read if r[0].key in path.bearing or r[0] is path.result]
        tables = dict.fromkeys(p.table for _, p in read if is_law(p))
        line.parameters = [{"path": table, "year": claim.year} for table in tables]
        line.label = line.cause = f"the law of {claim.year}"
        line.provision, line.sides = "an earlier year's law", (None, None)
        line.deed = f"every rate and limit at its {claim.year} value"
    else:
        read = path.law[claim.path]
        first = next((each for _, each in read if claim.year in each.earlier), read[0][1])
        line.share, name = first.unit == "/1", provision_of(read[0][0].variable, path).name
        if claim.year is None:
            value = claim.value if isinstance(claim.value, bool) else float(claim.value or 0)
            line.parameters = [{"path": claim.path, "value": value}]
            # What follows a comma in a label says which line of its table it is.
            table, _, row = spoken(first.label).partition(", ")
            line.label = f"{table} (line {row})" if row else table
            line.sides, line.cause = (value, first.value), name
            line.deed = f"the {line.label} at {_instead(float(value), first)}"
            line.did = f"put {line.deed}"
        else:
            is_one = len({each.path for _, each in read if each.bears}) == 1 and first.bears
            then = first.earlier.get(claim.year) if is_one else None
            line.parameters = [{"path": claim.path, "year": claim.year}]
            line.label, line.cause = spoken(first.label.split(", ")[0]), f"an earlier year's {name}"
            line.sides = (str(claim.year), None) if then is None else (then, first.value)
            values = "" if then is None else f" ({_instead(then, first)})"
            line.deed = f"the {claim.year} {line.label}{values}"
            line.did = f"used {line.deed}"
    line.kind, line.step = "law_value", read[0][0].variable
    line.enters = {step.variable for step, _ in read}


def _instead(value: float, parameter: Parameter) -> str:
    def written(number: float) -> str:
        if parameter.unit == "/1":
            return f"{number * 100:.4g}%"
        return amount(number) if (parameter.unit or "").startswith("currency") else f"{number:,.6g}"

    return f"{written(value)} in place of {written(parameter.value)}"


def _schedule(line: Line) -> None:
    claim, path = line.claim, line.path
    brackets = sorted(claim.brackets)

    def tax(values: Values) -> dict[str | None, float]:
        base = total(values[claim.of]) or 0.0
        spans = itertools.pairwise([*brackets, (base, 0.0)])
        taxes = (rate * max(0.0, min(base, end) - start) for (start, rate), (end, _) in spans)
        return {None: round(sum(taxes), 2)}

    line.rule, line.reads, line.member, line.kind = tax, [claim.of], None, "law_value"
    line.provision = provision_of(claim.step, path).name
    line.label = f"tax on {path.label(claim.of)}"
    rates = (
        f"{r * 100:.4g}%" + (f" from {amount(start)}" if start else "") for start, r in brackets
    )
    line.did = f"taxed {path.label(claim.of)} at {joined(list(rates))}"


def _fact(line: Line, held: Mapping[str, float]) -> None:
    claim, path, name = line.claim, line.path, fact_name(line.claim.fact)
    own = {claim.member: held[claim.member]} if claim.member else dict(held)
    whole = sum(own.values())
    line.kind, line.provision = "fact", name
    if not claim.step:
        # The engine hands some inputs on under a longer name.
        line.enters = [variable for variable in path.steps if variable.startswith(claim.fact)]
        line.step = claim.fact if claim.fact in path.steps else line.enters[0]
        line.forced = [setting(line.step, 0.0, claim.member)]
        line.label, line.sides, line.cause = name, (0.0, whole), f"{name} not counted"
        whose = f" ({claim.member})" if claim.member else ""
        line.deed = f"the {amount(whole)} of {name}{whose} not counted"
        line.did = f"did not count the {amount(whole)} of {name}{whose}"
        return
    step, sign = path.steps[claim.step], 1 if yearly(claim) * whole > 0 else -1
    shifts: Mapping[str | None, float] = {None: whole}
    if step.entity == "person" and own.keys() <= step.values.keys():
        # Each person's own, which can take off no more than that person has.
        shifts = dict(own.items())
    line.member = None
    line.rule = lambda values: {
        who: _shifted(total(values[claim.step], who) or 0.0, sign * shift)
        for who, shift in shifts.items()
    }
    what, where = f"the {amount(whole)} of {name}", path.label(claim.step)
    line.label = f"{where}, with {name}"
    if sign < 0:
        line.cause = f"{name} taken off income"
        line.deed, line.did = f"{what} taken off {where}", f"took {what} off {where}"
    else:
        # An input is only where the engine would have treated the amount as the model did.
        how = "as it would" if step.source == "assumed" else "in"
        line.cause, line.did = f"{name} counted", f"counted {what} {how} {where}"
        line.deed = f"{what} counted {'like' if step.source == 'assumed' else 'in'} {where}"


def _added(line: Line) -> None:
    """An invented line, or the error of a false calculation."""
    claim, shift = line.claim, yearly(line.claim)
    line.rule = lambda values: {
        line.member: _shifted(total(values[claim.step], line.member) or 0.0, shift)
    }
    if claim.type == "calculation":
        line.kind = "arithmetic"
        line.cause = f"arithmetic in {provision_of(claim.step, line.path).name}"
    else:
        line.kind, line.provision = "rule_added", in_any_state(claim.name)
        line.label, line.sides = claim.name, (abs(shift), 0.0)
        line.cause = f"{claim.name} added"
        what, where = f"{amount(abs(shift))} of {claim.name}", line.path.label(claim.step)
        line.did = f"took {what} off {where}" if shift < 0 else f"added {what} to {where}"
        line.did += ", a line that the engine does not have there"


def _shifted(value: float, shift: float) -> float:
    return round(max(value + shift, min(value, 0.0)), 2)
