"""Made-up wrong answers on the real board: worksheets with planted errors, and a large file."""

import copy
import csv
import itertools
import random
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs
from calculator_baselines import plain_engine

from diagnose import hits
from diagnose._explanations.path import Path as Steps
from diagnose._explanations.worksheets import steps_of_lines
from engine_bridge import Board, Calculator, Household, Output, Step

_TABLES = {"person": "people", "tax_unit": "tax_units", "spm_unit": "spm_units"}
_AGI, _STANDARD, _TAXABLE = "adjusted_gross_income", "standard_deduction", "taxable_income"
_OUTPUTS = 40
_MISSES_A_HOUSEHOLD = 70


@attrs.frozen
class Worksheet:
    """`unlike_reference` names the lines that are over $1 from the reference's own."""

    seed: int
    scenario_id: str
    key: str
    kind: str
    planted: list[str]
    lines: dict[str, float]
    answer: float
    unlike_reference: list[str]


def plant_worksheets(board: Board, first_seed: int) -> Iterator[Worksheet]:
    """The errors are inputs of a plain Simulation, which carries them forward with no what-if."""
    rng = random.Random(0)
    asked = [
        (household, output)
        for household in board.households
        for output in household.outputs
        if not output.binary
        and output.key not in household.excluded
        and household.references[output.key] > 50
    ]
    chosen = rng.sample(asked, _OUTPUTS)
    with Calculator.for_board(board) as calculator:
        paths = [
            Steps(calculator.why(h.situation, output.variables[0]), h.state) for h, output in chosen
        ]
    plain_engine.load(board.conventions)
    for seed in itertools.count(first_seed):
        case = _plant(*chosen[seed % _OUTPUTS], paths[seed % _OUTPUTS], seed)
        yield from filter(None, [case])


def _plant(household: Household, output: Output, path: Steps, seed: int) -> Worksheet | None:
    lines = {n: (v, 12 if per == "month" else 1) for n, (v, per) in steps_of_lines(path).items()}
    steps = sorted((variable for variable, _ in lines.values()), key=path.order.get)
    if not steps:
        return None
    kind, planted = _errors(steps, path, random.Random(seed))
    situation = copy.deepcopy(dict(household.situation))
    for variable, value in planted.items():
        _enter(situation, path.steps[variable], value, household.year)
    values = plain_engine.simulate(situation, [*steps, output.variables[0]], str(household.year))
    totals = {variable: sum(own) for variable, own in values.items()}
    answer = round(totals[output.variables[0]], 2)
    if hits(answer, household.references[output.key]):
        return None
    return Worksheet(
        seed,
        household.id,
        output.key,
        kind,
        list(planted),
        {name: round(totals[variable] / times, 2) for name, (variable, times) in lines.items()},
        answer,
        [variable for variable in steps if not hits(totals[variable], path.value(variable))],
    )


def _errors(steps: list[str], path: Steps, rng: random.Random) -> tuple[str, dict[str, float]]:
    def slipped(variable: str) -> float:
        value, grain = path.value(variable), 12 if path.steps[variable].monthly else 1
        error = max(value * rng.uniform(0.02, 0.25), rng.uniform(40, 400))
        return grain * round(
            (value + error * (rng.choice((1, -1)) if error < value else 1)) / grain
        )

    if {_AGI, _STANDARD, _TAXABLE} <= {*steps} and path.value(_TAXABLE) and rng.random() < 0.5:
        # Two errors that leave taxable income as it should be, and a later one that makes a miss.
        more, later = rng.randint(300, 3_000), rng.choice(steps[steps.index(_TAXABLE) + 1 :])
        undone = rng.choice(
            [{_STANDARD: path.value(_STANDARD) + more}, {_TAXABLE: path.value(_TAXABLE)}]
        )
        return "cancelling", {_AGI: path.value(_AGI) + more, **undone, later: slipped(later)}
    wrong = rng.sample(steps, min(len(steps), rng.randint(1, 3)))
    return f"{len(wrong)} wrong", {variable: slipped(variable) for variable in wrong}


def _enter(situation: dict, step: Step, value: float, year: int) -> None:
    whole, first = sum(step.values.values()), next(iter(step.values))
    periods = [f"{year}-{month:02}" for month in range(1, 13)] if step.monthly else [str(year)]
    for member, own in step.values.items():
        part = value * (own / whole if whole else member == first) / len(periods)
        situation[_TABLES[step.entity]][member][step.variable] = dict.fromkeys(periods, part)


def write_predictions(path: Path, board: Board, models: int, households: int) -> int:
    """Misses that share as little as real ones could: each has figures and an answer of its own."""
    rng = random.Random(0)
    rows = [
        (model, household, output)
        for household in board.households[:households]
        for output in household.outputs
        for model in range(models)
        if output.key not in household.excluded
    ]
    keys = [rng.random() ** (1 / _odds(household, output)) for _, household, output in rows]
    wrong = set(sorted(range(len(rows)), key=keys.__getitem__)[-_MISSES_A_HOUSEHOLD * households :])
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["model", "scenario_id", "variable", "prediction", "explanation"])
        for index, (model, household, output) in enumerate(rows):
            value, words = household.references[output.key], ""
            if index in wrong:
                value = _wrong(value, output, rng)
                words = " ".join(_working(household, rng)) + f" value = {value}"
            writer.writerow([f"model-{model}", household.id, output.key, value, words])
    return len(wrong)


def _odds(household: Household, output: Output) -> int:
    """As among real misses: mostly amounts that are not zero, then Medicaid and Medicare."""
    if output.binary:
        return 20 if "_medica" in output.key else 1
    return 300 if household.references[output.key] else 1


def _wrong(reference: float, output: Output, rng: random.Random) -> float:
    if output.binary:
        return 1 - reference
    if reference > 1 and rng.random() < 0.15:
        return 0
    return round(reference * rng.uniform(1.03, 1.3) + rng.uniform(20, 300))


def _working(household: Household, rng: random.Random) -> Iterator[str]:
    people: Mapping[str, Mapping[str, Mapping[str, float]]] = household.situation["people"]

    def listed(*words: str) -> float:
        facts = (item for person in people.values() for item in person.items())
        return sum(sum(dated.values()) for name, dated in facts if name.endswith(words))

    wages = listed("employment_income")
    agi = max(0, round(listed("_income", "_distributions", "_gains") - rng.uniform(0, 900)))
    standard = rng.choice((14_600, 15_000, 15_750, 16_100)) * (1 + ("spouse" in people))
    yield f"Federal AGI = ${agi:,}. The federal standard deduction is ${standard:,}."
    yield f"Federal taxable income = ${agi:,} - ${standard:,} = ${max(0, agi - standard):,}."
    yield f"State taxable income is ${max(0, agi - rng.randint(2_000, 12_000)):,}."
    yield f"Total Social Security tax = ${wages * 0.062:,.2f}."
    yield f"Total Medicare = ${wages * 0.0145:,.2f}."
    yield f"SNAP net income is ${max(0, agi * 0.8 / 12 - rng.randint(200, 700)):,.0f} a month."
    yield "The rest follows from the usual rules for 2026, as far as they can be known now. " * 8
