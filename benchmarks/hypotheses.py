"""Explain real wrong answers by hypotheses alone, beside a placebo.

    python benchmarks/hypotheses.py published [--draws 40]
    python benchmarks/hypotheses.py may [--draws 40] [--households 95]
    python benchmarks/hypotheses.py conventions

README.md gives the method and the figures.
"""

import argparse
import csv
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import attrs
from _shared import machine, real_board

from diagnose import hits
from diagnose._hypotheses.conventions import convention_effects
from diagnose._hypotheses.hypothesis import Answer, Hypothesis
from diagnose._hypotheses.matching import grain
from diagnose._hypotheses.search import try_hypotheses
from engine_bridge import Board, Calculator, Derivation, Household, Output, read_board

CASES = "cases"
# Any two notes about taxes have these in common.
COMMON_STEMS = {"taken", "incom", "state", "with", "gives", "model", "engin"}


@attrs.frozen
class Miss:
    household: Household
    answer: Answer
    #: A judge's note of the cause. The search never sees it.
    note: str


@attrs.frozen
class Searched:
    miss: Miss
    found: tuple[Hypothesis, ...]
    #: For each moved answer, whether the search reported a cause for it.
    placebos: list[bool]


def rows_of(file: Path) -> list[dict[str, str]]:
    with file.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def misses_in(file: Path, board: Board) -> Iterator[Miss]:
    for row in rows_of(file):
        household = board.household(row["scenario_id"])
        output = next((o for o in household.outputs if o.key == row["variable"]), None)
        if output and row["prediction"]:
            value = float(row["prediction"])
            if not hits(value, household.references[output.key], binary=output.binary):
                answer = Answer(output, value, row.get("explanation") or "")
                yield Miss(household, answer, row.get("cause", ""))


def moved(miss: Miss, draws: int) -> list[Answer]:
    """The answer moved by 3% to 30%, and written to the dollar if it was: that is harder."""
    answer, rng = miss.answer, random.Random(f"{miss.household.id} {miss.answer.value}")
    if answer.output.binary or not answer.value:
        return []
    places = 0 if grain(answer.value) >= 1 else 2
    factors = (1 + rng.choice((1, -1)) * rng.uniform(0.03, 0.30) for _ in range(draws))
    return [Answer(answer.output, round(answer.value * factor, places)) for factor in factors]


def derived(
    calculator: Calculator, household: Household, outputs: Iterable[Output]
) -> dict[str, Derivation]:
    outputs = list(dict.fromkeys(outputs))
    found = calculator.derive(household.situation, [(o.variables[0], o.person) for o in outputs])
    return {output.key: each for output, each in zip(outputs, found, strict=True) if each}


def search(board: Board, misses: list[Miss], draws: int) -> list[Searched]:
    by_household = defaultdict(list)
    for miss in misses:
        by_household[miss.household.id].append(miss)

    def search_one(own: list[Miss]) -> list[Searched]:
        household, placebos = own[0].household, [moved(miss, draws) for miss in own]
        answers = [*(miss.answer for miss in own), *(each for some in placebos for each in some)]
        derivations = derived(calculator, household, (answer.output for answer in answers))
        found = try_hypotheses(household, calculator, derivations, answers)
        rest = iter(found[len(own) :])
        return [
            Searched(miss, real, [bool(next(rest)) for _ in some])
            for miss, real, some in zip(own, found, placebos, strict=False)
        ]

    with Calculator.for_board(board) as calculator, ThreadPoolExecutor(2) as pool:
        return [each for some in pool.map(search_one, by_household.values()) for each in some]


def agrees(note: str, hypothesis: Hypothesis) -> bool:
    """Whether the judge's note and our first sentence share two words that say something."""

    def stems(text: str) -> set[str]:
        return {word[:5] for word in re.findall(r"[a-z]{4,}|[0-9.]+%", text.lower())}

    deed = hypothesis.sentence.partition(", the engine gives")[0]
    return len(stems(note) & stems(deed) - COMMON_STEMS) >= 2


def report(results: list[Searched]) -> None:
    for each in results:
        miss, answer = each.miss, each.miss.answer
        if each.found or miss.note:
            print(f"{miss.household.id} {answer.output.key} {answer.value:g}  {miss.note}")
        for hypothesis in each.found:
            print(f"    {hypothesis.sentence}")
    found = [each for each in results if each.found]
    print(f"\nReproduced: {len(found)} of {len(results)}")
    print(f"  by family: {dict(Counter(each.found[0].family for each in found))}")
    if any(each.miss.note for each in results):
        agreeing = sum(agrees(each.miss.note, each.found[0]) for each in found)
        print(f"  first cause agrees with the judge's note: {agreeing} of {len(results)}")
    placebos = [reported for each in results for reported in each.placebos]
    print(f"Placebo: {sum(placebos)} of {len(placebos)} ({sum(placebos) / len(placebos):.2%})")


def conventions(board: Board, cases: Path) -> None:
    """The references that the plain engine misses must be found to move, and to its values."""
    plain: dict[str, dict[str, float]] = defaultdict(dict)
    for row in rows_of(cases / "plain_engine_differences.csv"):
        plain[row["scenario_id"]][row["variable"]] = float(row["plain_engine"])

    def found_in(name: str) -> int:
        household = board.household(name)
        outputs = (output for output in household.outputs if output.key in plain[name])
        effects = convention_effects(household, calculator, derived(calculator, household, outputs))
        for key, value in plain[name].items():
            print(name, key, value, effects.get(key, "NOT FOUND"))
        return sum(abs(each.without - plain[name][key]) < 0.01 for key, each in effects.items())

    with Calculator.for_board(board) as calculator, ThreadPoolExecutor(2) as pool:
        found = sum(pool.map(found_in, plain))
    print(f"Found, with the plain engine's value: {found} of {sum(map(len, plain.values()))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("published", "may", "conventions"))
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--households", type=int)
    options = parser.parse_args()
    cases = real_board().parent / CASES
    print(machine())
    if options.what == "conventions":
        return conventions(read_board(real_board()), cases)
    board, file = read_board(real_board()), cases / "published_wrong_answers.csv"
    if options.what == "may":
        board, file = read_board(cases / "may/today"), cases / "may/today/predictions.csv"
    misses = list(misses_in(file, board))
    chosen = sorted({miss.household.id for miss in misses})[: options.households]
    return report(search(board, [m for m in misses if m.household.id in chosen], options.draws))


if __name__ == "__main__":
    main()
