"""Whether an explanation is about its own household.

Forced figures would carry any household's working to its result, and "income is too high" would
explain every zero. So words count as evidence only where something ties them to this household.
"""

from collections.abc import Iterator, Sequence

from diagnose._explanations.checker.admitting import Working
from diagnose._explanations.checker.lines import Line
from diagnose._explanations.path import is_money, listed_amounts
from diagnose._explanations.provisions import provision_of

# Where nothing else ties it, a wrong figure must be within this share of the engine's.
_NEAR = 0.2
_ALL_BUT_RIGHT = 0.01
# Small amounts, and round ones that are not large, are in any explanation.
_SMALL, _ROUND, _LARGE = 150, 50, 10_000
# Among more numbers than this, one meets any household's by chance.
_MANY_NUMBERS = 20


def doubts(parts: Sequence[Line], working: Working) -> Iterator[str]:
    """Why the parts, whatever they give, may not be what happened in this household."""
    stated = [line for line in parts if line.source != "hypothesis"]
    if stated and working.text.names_only_other_states(working.case.path.state):
        yield "The explanation is about another state."
    elif stated and not _has_its_amounts(working) and not _has_its_figures(working):
        for line in (line for line in stated if not _stands_alone(line, working)):
            yield (
                f"The explanation has none of this household's amounts, so its words on "
                f"{line.step} would fit any household."
            )


def _has_its_amounts(working: Working) -> bool:
    path, text = working.case.path, working.text
    listed = listed_amounts(working.case.household).values()
    amounts = [amount for own in listed for amount in (*own.values(), sum(own.values()))]
    steps = [step for step in path.deciding(path.result.variable) if is_money(step)]
    amounts += [
        path.value(step.variable) for step in steps if _is_an_income(step.variable, working)
    ]
    telling = {
        round(a) for a in map(abs, amounts) if a > _LARGE or (a > _SMALL and round(a) % _ROUND)
    }
    if sum(number.value > _SMALL for number in text.numbers) <= _MANY_NUMBERS:
        return any(map(text.has_amount, telling))
    found = {amount for amount in telling if amount > _LARGE / 10 and text.has(amount)}
    given = (round(abs(path.value(step.variable))) for step in steps if step.source == "given")
    return len(found) > 1 or max(given, default=0) in found


def _has_its_figures(working: Working) -> bool:
    """Whether an income is all but right, or a listed amount accounts for a figure."""
    for line in working.lines:
        if line.source == "hypothesis" and line.claim.fact and working.bears_out(line):
            return True
        if line.is_figure and isinstance(line.value, float) and _is_an_income(line.step, working):
            true = line.path.value(line.step)
            if abs(line.value - true) < _ALL_BUT_RIGHT * abs(true):
                return True
    return False


def _is_an_income(variable: str, working: Working) -> bool:
    is_named = "income" in variable or "agi" in variable
    return is_named and working.case.path.rests_on_amounts(variable)


def _stands_alone(line: Line, working: Working) -> bool:
    """Whether the line is evidence with nothing else to tie it to the household."""
    path, value = line.path, line.value
    if working.is_bare and line.claim.type == "test":
        # The engine confirms that this household fails the test, and need not pass it.
        return bool(line.forced) and line.engine is False
    if working.is_bare:
        return line.step.startswith(f"{path.state.lower()}_") and path.state in working.text.states
    if not (line.is_figure and isinstance(value, float) and isinstance(line.engine, float)):
        return True
    is_the_result = working.ends_at(value)
    if not is_the_result and (provision_of(line.step, path).fixed or not value):
        return True
    return abs(line.error) <= _NEAR * abs(line.engine) / (2 if is_the_result else 1)
