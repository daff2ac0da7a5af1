"""Hold a reading to the explanation, before the engine is asked anything.

A quote, a number or a step that is not there refuses the whole reading, since its reader cannot be
trusted. A claim that is only not shown by its quote is set aside, and the rest is checked.
"""

import itertools
import math
import re
from collections.abc import Iterable, Sequence

import attrs

from diagnose._explanations.checker.changes import fact_name, is_test, line_of, yearly
from diagnose._explanations.checker.lines import Line
from diagnose._explanations.checker.quotes import (
    Quote,
    calculate,
    find_quote,
    has_amount,
    has_number,
)
from diagnose._explanations.checker.working import Working
from diagnose._explanations.marking import Source
from diagnose._explanations.path import MONTHS, is_money, kind_of
from diagnose._explanations.provisions import provision_of
from diagnose._explanations.readings import Case, Claim, Reading, ReadingError, shown
from diagnose._explanations.tokens import numbers_in
from diagnose._scores.hits import FLOAT_SLACK, TOLERANCE_USD, hits
from diagnose._wording import amount

# A count up to this may be spelled out, and a year has this many months.
_FREE = 12
_MOST_TERMS = 7
_MOST_IMPLIED = 3
_YEARS_BACK = 10
_SUM_GIVES = re.compile(r"[\d)%] ?[=≈] ?\$?([\d,.]+)")
_SUBMITTED = re.compile(r"\bvalue\W{0,5}[\d,.]+$", re.IGNORECASE)
_OPEN_SUM = re.compile(r"[\d)%] ?[-+*/x\u00d7\u2212\u2013] ?\$?$")


class _SetAside(Exception):
    """A claim that its quote does not show. The message is the cause."""


class _Unnamed(_SetAside):
    """The quote does not name what the claim changes."""


def admit(case: Case, reading: Reading, slips: Sequence[Claim] = ()) -> Working:
    """The reading before the engine has seen it. `slips` are the search's, and need no words."""
    working, problems = Working(case, reading, slips), []
    for number, claim in sorted(enumerate(reading.claims, 1), key=lambda n: n[1].type != "result"):
        try:
            _admit(claim, working)
        except ReadingError as error:
            problems.append(f"claim {number}: {error}")
        except _SetAside as cause:
            working.refusals.append(f"Claim {number} was set aside: {cause}.")
    if problems or (reading.refusals and not reading.claims):
        refusals = ["; ".join(problems)] if problems else list(reading.refusals)
        return Working(case, reading, refusals=refusals, is_refused=True)
    working.lines += [line_of(slip, case, "hypothesis") for slip in slips]
    for line in working.lines:
        entry = provision_of(line.step, case.path)
        stated = (n.step for n in working.lines if n is not line and n.comes_before(line))
        if line.is_figure and not any(entry.after in step for step in stated):
            line.provision = entry.otherwise
        line.restates = line.is_figure and _restates(line, working)
    working.lines.sort(key=lambda line: line.place)
    return working


def _admit(claim: Claim, working: Working) -> None:
    case, path = working.case, working.case.path
    if claim.type == "no_working":
        working.is_absent = True
        return
    source: Source = "worksheet" if working.is_worksheet else "explanation"
    quote = find_quote(claim.quote if working.is_worksheet else case.explanation, claim.quote)
    rounding = 0.0
    _check_names(claim, case)
    if claim.type == "result":
        _end(claim, quote, working)
        return
    if claim.type == "calculation":
        false = _false_calculation(claim, quote, working)
        if false is None:
            return
        claim = false
    elif claim.type in ("value", "line"):
        claim, rounding = _stated(claim, quote, case)
    try:
        if not working.is_worksheet:
            _check_subject(claim, quote, case)
    except _Unnamed:
        if not _is_implied(claim, working):
            raise
        source, quote = "hypothesis", Quote("", "")
    if claim.type == "parameter" and claim.value == path.law[claim.path][0][1].value:
        return
    line = line_of(claim, case, source)
    line.quote, line.sentence, line.rounding = quote.text, quote.sentence, rounding
    if claim.type == "calculation":
        line.did = claim.name
    if (line.is_figure or claim.type == "test") and line.step == path.result.variable:
        raise _SetAside("the output cannot be forced; give its value as the result")
    working.lines.append(line)


def _is_implied(claim: Claim, working: Working) -> bool:
    """An omission has no words. It brings no number of its own, so it may stand as a hypothesis."""
    case, implied = working.case, sum(line.is_guess for line in working.lines)
    if working.is_bare or implied >= _MOST_IMPLIED:
        return False
    if claim.type == "left_out":
        return not has_amount(case.explanation, case.path.value(claim.step, claim.member))
    return claim.type == "fact" or (claim.type == "parameter" and claim.value == 0)


def _check_names(claim: Claim, case: Case) -> None:
    path, listed = case.path, case.listed
    for name in filter(None, (claim.step, claim.of)):
        if name not in path.steps:
            raise ReadingError(f"{shown(name)} is no step on the way to {case.output.key}")
        is_amount = claim.type in ("schedule", "fact", "line", "calculation")
        if is_amount and not is_money(path.steps[name]):
            raise ReadingError(f"{name} is not an amount")
    if claim.type == "parameter" and claim.path not in path.law:
        raise ReadingError(f"{shown(claim.path)} is no parameter on the way to {case.output.key}")
    if claim.type == "fact" and claim.fact not in listed:
        raise ReadingError(f"the household lists no amount of {shown(claim.fact)}")
    members: Iterable[str] = path.steps[claim.step].values if claim.step else ()
    members = listed[claim.fact] if claim.type == "fact" else members
    if claim.member and claim.step + claim.fact and claim.member not in members:
        raise ReadingError(f"{shown(claim.member)} is none of {', '.join(members)}")
    if claim.type in ("value", "left_out", "test"):
        held = kind_of(path.steps[claim.step])
        given = float if claim.type == "left_out" else type(claim.value)
        if held is not given and {held, given} & {str, bool}:
            wanted = {bool: "true or false", str: "a choice"}.get(held, "a number")
            raise ReadingError(f"{claim.step} takes {wanted}")
        if held is bool and path.steps[claim.step].source == "computed" and claim.type != "test":
            raise ReadingError(f"{claim.step} is a verdict, so it needs a claim of the type test")


def _written(value: float, quote: Quote) -> float:
    """The rounding with which the value is written."""
    if number := quote.number(value):
        return number.leeway
    if value:
        raise ReadingError(f"{value:.10g} is not in the quote {shown(quote.text)}")
    return 0.0


def _stated(claim: Claim, quote: Quote, case: Case) -> tuple[Claim, float]:
    """The claim with its value, and that value's rounding for the year."""
    times = MONTHS if claim.per == "month" else 1
    if claim.expression and not (
        isinstance(claim.value, int | float) and quote.number(claim.value)
    ):
        value, operands = calculate(claim.expression)
        for operand in operands:
            if not _is_count(operand) and not has_number(case.explanation, operand):
                raise ReadingError(f"the operand {operand:.10g} is not in the explanation")
        if not any(map(quote.number, operands)):
            raise ReadingError(f"no operand of {shown(claim.expression)} is in its quote")
        return attrs.evolve(claim, value=value), 0.0
    if isinstance(claim.value, str | bool) or claim.value is None:
        return claim, 0.0
    if not is_money(case.path.steps[claim.step]) and _is_count(claim.value):
        return claim, 0.0
    return claim, times * _written(claim.value, quote)


def _end(claim: Claim, quote: Quote, working: Working) -> None:
    case, end = working.case, yearly(claim)
    if isinstance(claim.value, bool) and not case.output.binary:
        raise ReadingError("the result must be a number")
    if case.output.binary and end not in (0, 1):
        raise ReadingError("the result must be true or false")
    rounding = 0.0 if case.output.binary else _written(float(claim.value or 0), quote)
    ended = attrs.evolve(working, end=end, rounding=rounding * (end / float(claim.value or 1) or 1))
    if not ended.is_followed and not case.output.binary:
        if case.answer and has_amount(" ".join(_SUM_GIVES.findall(quote.after)), case.answer):
            raise _SetAside("the working goes on from there to the answer")
        if end and abs(case.answer - MONTHS * end) <= MONTHS * max(rounding, 0.5):
            raise _SetAside("it is the answer for one month")
    working.end, working.rounding, working.ending = ended.end, ended.rounding, quote.text


def _false_calculation(claim: Claim, quote: Quote, working: Working) -> Claim | None:
    """The error of the calculation as a claim, with the words for it as its `name`."""
    true, operands = calculate(claim.expression)
    stated, result = float(claim.value or 0), working.case.path.result.variable
    rounding = _written(stated, quote)
    numbers = [quote.number(operand) for operand in operands]
    working.operands.update(o for o, number in zip(operands, numbers, strict=True) if number)
    # Each amount may itself be rounded, and a factor carries that further.
    factor = max([1.0, *(o for o in operands if o <= _FREE and "*" in claim.expression)])
    leeway = rounding + factor * sum(n.leeway for n in numbers if n and n.value > _FREE)
    if abs(stated - true) <= max(leeway, TOLERANCE_USD) + FLOAT_SLACK or (true < 0 and not stated):
        return None
    if abs(abs(stated - true) - abs(true)) <= leeway or abs(stated + true) <= leeway:
        return None
    used = [*operands, stated, working.case.household.year]
    if not all(numbers) or _OPEN_SUM.search(quote.before):
        raise _SetAside("a false calculation counts only with all of its written operands")
    if any(not any(math.isclose(n.value, abs(u)) for u in used) for n in numbers_in(quote.text)):
        raise _SetAside("its quote has numbers that the expression leaves out")
    if sums_to(stated, operands, leeway) or math.isclose(stated, MONTHS * true, rel_tol=0.005):
        raise _SetAside("the operands give the stated result when they are read another way")
    if not claim.step and not working.ends_at(yearly(claim)):
        raise _SetAside("it does not say which step the calculation gives")
    if _SUBMITTED.search(quote.text) and hits(yearly(claim), working.case.answer):
        # The model wrote no result for this calculation, and submitted something else.
        working.end, working.ending = yearly(attrs.evolve(claim, value=true)), quote.text
        working.rounding = leeway
        return None
    written = re.sub(r"[\d.]+", lambda found: f"{float(found[0]):,.10g}", claim.expression)
    words = f"gave {amount(stated)} for {written.replace('*', 'x')}, which comes to {amount(true)}"
    return attrs.evolve(claim, step=claim.step or result, value=stated - true, name=words)


def sums_to(value: float, terms: Sequence[float], leeway: float) -> bool:
    """Whether adding some of the terms and taking off the others gives the value."""
    if len(terms) > _MOST_TERMS:
        return False
    sums = map(sum, itertools.product(*((term, -term) for term in terms)))
    return any(abs(each - value) <= leeway + FLOAT_SLACK for each in sums)


def _check_subject(claim: Claim, quote: Quote, case: Case) -> None:
    """The quote must be about what the claim changes, and hold its numbers."""
    path = case.path
    if claim.type == "fact":
        _check_fact(claim, quote, case)
    elif claim.type == "parameter":
        _check_parameter(claim, quote, case)
    elif claim.type == "schedule":
        _check_schedule(claim, quote, case)
    elif claim.type == "line":
        if not quote.is_about(claim.name):
            raise _SetAside(f"its quote does not name {shown(claim.name)}")
    elif claim.type != "calculation":
        entry, step = provision_of(claim.step, path), path.steps[claim.step]
        variable = claim.step.removeprefix(f"{path.state.lower()}_")
        # A figure that the engine bears out needs no name.
        agrees = claim.type == "value" and is_money(step) and bool(claim.value)
        agrees = agrees and hits(yearly(claim), path.value(claim.step, claim.member))
        # To deny a state's credits is to deny each of them.
        is_denied = claim.type == "left_out" and entry.component and variable != claim.step
        words = f"{entry.words} credit" if is_denied else entry.words
        if not agrees and not quote.is_about(variable, entry.name, words=words):
            raise _Unnamed(f"its quote is not about {claim.step}")
    if claim.type == "test" and not is_test(claim.step, path):
        raise _SetAside(f"{claim.step} only hands on the verdict; name the test that decides it")


def _check_fact(claim: Claim, quote: Quote, case: Case) -> None:
    held = case.listed[claim.fact]
    whole = held[claim.member] if claim.member else sum(held.values())
    if not claim.step:
        if not any(variable.startswith(claim.fact) for variable in case.path.steps):
            raise _SetAside(f"the engine does not count {claim.fact} here either")
    elif abs(abs(yearly(claim)) - abs(whole)) > (MONTHS if claim.per == "month" else 1):
        raise ReadingError(f"{claim.fact} is listed as {whole:.0f}; give that, with its sign")
    if not quote.is_about(fact_name(claim.fact)) and not has_amount(quote.text, whole):
        raise _Unnamed(f"its quote is not about {claim.fact}")


def _check_parameter(claim: Claim, quote: Quote, case: Case) -> None:
    read = [each for _, each in case.path.law[claim.path]]
    if claim.year is not None:
        if not 0 < case.household.year - claim.year <= _YEARS_BACK:
            raise ReadingError(f"{claim.year} is not one of the last {_YEARS_BACK} years")
        then = [each.earlier[claim.year] for each in read if claim.year in each.earlier]
        if not any(map(quote.number, (claim.year, *then))):
            raise _SetAside(f"its quote has neither {claim.year} nor a value of that year")
        return
    if read[0].path != claim.path:
        raise ReadingError(f"{claim.path} is a table, so it takes a year and not a value")
    if not isinstance(claim.value, bool):
        _written(float(claim.value or 0), quote)
    entry = provision_of(case.path.law[claim.path][0][0].variable, case.path)
    is_a_bracket = "threshold" in claim.path and "%" in quote.sentence
    if not is_a_bracket and not quote.is_about(read[0].label, entry.name, words=entry.words):
        raise _Unnamed(f"its quote is not about {claim.path}")


def _check_schedule(claim: Claim, quote: Quote, case: Case) -> None:
    path = case.path
    if claim.of not in path.beneath(claim.step):
        raise ReadingError(f"{claim.step} is not worked out from {claim.of}")
    law = {v for own in path.law.values() for _, p in own for v in (p.value, *p.earlier.values())}
    brackets = sorted(claim.brackets)
    for (last, _), (start, rate) in itertools.pairwise([(0.0, 0.0), *brackets]):
        # A bracket may be written as its width.
        for ways in ((start, start - last), (rate,)):
            if not any(not n or n in law or has_number(case.explanation, n) for n in ways):
                raise ReadingError(f"{ways[0]:.10g} is neither in the explanation nor in the law")
    if not any(quote.number(rate) for _, rate in brackets):
        raise _SetAside("its quote has none of the rates")


def _restates(line: Line, working: Working) -> bool:
    if not isinstance(line.value, float) or working.case.output.binary:
        return False
    entry = provision_of(line.step, line.path)
    if entry.component:
        return False
    if not working.end:
        is_a_fact = entry.kind == "fact" or line.path.steps[line.step].source != "computed"
        return not line.value and not is_a_fact
    return working.ends_at(line.value) or hits(line.value, working.case.answer)


def _is_count(value: float) -> bool:
    return value == round(value) and 0 <= value <= _FREE
