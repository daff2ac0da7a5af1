"""Whether an explanation is about its own household.

Forced figures would carry any household's working to its result, and "income is too high" would
explain every zero. So words count as evidence only where something ties them to this household.
"""

from collections.abc import Iterator

from diagnose._explanations.checker.lines import Line
from diagnose._explanations.checker.quotes import has_amount, has_number, states_in
from diagnose._explanations.checker.working import Working
from diagnose._explanations.data import STATES
from diagnose._explanations.path import Path, is_money
from diagnose._explanations.provisions import provision_of
from diagnose._explanations.readings import Case
from diagnose._explanations.tokens import numbers_in

# Where nothing else ties it, a wrong figure must be within this share of the engine's.
_NEAR = 0.2
_ALL_BUT_RIGHT = 0.01
# Small amounts, and round ones that are not large, are in any explanation.
_SMALL, _ROUND, _LARGE = 150, 50, 10_000
# Among more numbers than this, one meets any household's by chance.
_MANY_NUMBERS = 20
_ALSO_WORDS = frozenset({"HI", "ID", "IN", "OK", "OR", "VA"})


def misgivings(working: Working) -> Iterator[str]:
    """Why its parts, whatever they give, may not be what happened in this household."""
    case, stated = working.case, [line for line in working.parts if not line.is_guess]
    if stated and _is_of_another_state(case):
        yield "The explanation is about another state."
    elif stated and not _has_its_amounts(case) and not _has_its_figures(working):
        for line in (line for line in stated if not _stands_alone(line, working)):
            yield (
                f"The explanation has none of this household's amounts, so its words on "
                f"{line.step} would fit any household."
            )


def _is_of_another_state(case: Case) -> bool:
    own, named = case.path.state, states_in(case.explanation)
    return own in STATES and own not in named and bool(named - _ALSO_WORDS)


def _has_its_amounts(case: Case) -> bool:
    path, text = case.path, case.explanation
    amounts = [a for own in case.listed.values() for a in (*own.values(), sum(own.values()))]
    steps = [step for step in path.deciding(path.result.variable) if is_money(step)]
    amounts += [path.value(step.variable) for step in steps if _is_an_income(step.variable, path)]
    telling = {
        round(a) for a in map(abs, amounts) if a > _LARGE or (a > _SMALL and round(a) % _ROUND)
    }
    if sum(number.value > _SMALL for number in numbers_in(text)) <= _MANY_NUMBERS:
        return any(has_amount(text, amount) for amount in telling)
    found = {amount for amount in telling if amount > _LARGE / 10 and has_number(text, amount)}
    given = (round(abs(path.value(step.variable))) for step in steps if step.source == "given")
    return len(found) > 1 or max(given, default=0) in found


def _has_its_figures(working: Working) -> bool:
    """Whether an income is all but right, or a listed amount accounts for a figure."""
    for line in working.lines:
        if line.is_guess and line.claim.fact and working.bears_out(line):
            return True
        if line.is_figure and isinstance(line.value, float) and _is_an_income(line.step, line.path):
            true = line.path.value(line.step)
            if abs(line.value - true) < _ALL_BUT_RIGHT * abs(true):
                return True
    return False


def _is_an_income(variable: str, path: Path) -> bool:
    is_named = "income" in variable or "agi" in variable
    return is_named and path.rests_on_amounts(variable)


def _stands_alone(line: Line, working: Working) -> bool:
    """Whether the line is evidence with nothing else to tie it to the household."""
    path, value = line.path, line.value
    if working.is_bare and line.claim.type == "test":
        # The engine confirms that this household fails the test, and need not pass it.
        return bool(line.forced) and line.engine is False
    if working.is_bare:
        is_named = path.state in states_in(working.case.explanation)
        return is_named and line.step.startswith(f"{path.state.lower()}_")
    if not (line.is_figure and isinstance(value, float) and isinstance(line.engine, float)):
        return True
    is_the_result = working.ends_at(value)
    if not is_the_result and (provision_of(line.step, path).fixed or not value):
        return True
    return abs(line.error) <= _NEAR * abs(line.engine) / (2 if is_the_result else 1)
