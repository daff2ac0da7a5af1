"""Causes: what mending each would gain, and the tidy table that says the same."""

import csv
import json
from collections import defaultdict

import pytest
from test_diagnosed_runs import HOME, OLD_DEDUCTION, scored
from toy_return import FEDERAL, PAYROLL, ToyReturn
from toy_world import call

from diagnose import diagnose_runs, read_diagnosis, write_diagnosis

OLD = "The standard deduction is $14,600. Taxable income = $65,000 - $14,600 = $50,400."
TAX = "Tax = 10% x $12,400 + 12% x $38,000 = $5,800."
#: Each output is a fifth of the score, and there are five runs.
ONE_MISS = 0.2 / 5


def entered(**facts):
    head = {**HOME.situation["people"]["head"], **{k: {"2026": v} for k, v in facts.items()}}
    situation = {**HOME.situation, "people": {"head": head}}
    (found,) = ToyReturn().evaluate([situation], [FEDERAL])
    value = found.values[FEDERAL]["unit"]
    calls = [call(situation, {FEDERAL: value})]
    return {"answer": value, "turns": [{"calls": calls}], "arm": "pe"}


@pytest.fixture(scope="module")
def runs():
    with_tool = entered(student_loan_interest=1_000)
    return [
        scored("alone", HOME, FEDERAL, 5_800, f"{OLD} {TAX}"),
        scored("twice", HOME, FEDERAL, 6_222, f"{OLD} {TAX} value = 6222"),
        scored("silent", HOME, PAYROLL, 4_321.09),
        scored("blank", HOME, PAYROLL, None),
        scored("tool", HOME, FEDERAL, with_tool.pop("answer"), **with_tool),
    ]


@pytest.fixture(scope="module")
def summary(runs):
    return diagnose_runs(runs, ToyReturn()).summary


def test_a_cause_gains_only_the_misses_that_it_alone_would_mend(summary):
    """The model that also miscopied its result is mended by neither cause."""
    found = {c.kind: (len(c.misses), len(c.mended), c.gain) for c in summary.causes}
    assert found == {
        "law_value": (2, 1, pytest.approx(ONE_MISS)),
        "answer_off_working": (1, 0, 0),
        "fact": (1, 1, pytest.approx(ONE_MISS)),
        "": (1, 0, None),
    }
    first, *_, last = summary.causes
    assert (first.provision, last.kind) == ("standard deduction", "answer_off_working")
    assert [miss.model for miss in summary.unexplained] == ["silent"]


def test_repeats_of_a_model_each_keep_their_own_misses(tmp_path):
    answers = OLD_DEDUCTION, (FEDERAL, 4_321.09), OLD_DEDUCTION
    repeats = [
        scored("gpt", HOME, *answer, path=f"r/{n}", cap_hit=n == 1)
        for n, answer in enumerate(answers)
    ]
    summary = diagnose_runs(repeats, ToyReturn()).summary
    assert (summary.label, [miss.answer for miss in summary.unexplained]) == ("gpt", [4_321.09])
    write_diagnosis(tmp_path, summary, repeats)
    assert read_diagnosis(tmp_path / "diagnosis.json") == summary

    def columns(name, *wanted):
        with (tmp_path / name).open(newline="", encoding="utf-8") as file:
            return [" ".join(row[each] for each in wanted) for row in csv.DictReader(file)]

    parts = columns("parts.csv", "run", "answer", "mends")
    assert parts == ["0 5800.0 True", "1 4321.09 False", "2 5800.0 True"]
    assert columns("misses.csv", "cap_hit") == ["False", "True", "False"]


def test_the_tidy_table_sums_to_the_causes_and_to_the_score_lost(summary, runs, tmp_path):
    """With and without the calculator, a miss's effects sum to its answer less its reference."""
    write_diagnosis(tmp_path, summary, runs)
    assert read_diagnosis(tmp_path / "diagnosis.json").causes == summary.causes
    with (tmp_path / "parts.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["model"] for row in rows] == ["alone", "twice", "twice", "silent", "blank", "tool"]
    gains, effects = defaultdict(float), defaultdict(float)
    for row in rows:
        gains[row["cause"]] += float(row["gain"]) / len(runs)
        effects[row["model"]] += float(row["effect"] or 0)
    assert gains == pytest.approx({"": 0} | {c.name: c.gain or 0 for c in summary.causes})
    assert effects == pytest.approx(
        {"alone": 180, "twice": 602, "silent": 0, "blank": 0, "tool": -120}
    )
    assert sum(float(row["score_cost"]) for row in rows) == pytest.approx(5 * 0.2)
    with (tmp_path / "misses.csv").open(newline="", encoding="utf-8") as file:
        columns = [(r["kind"], r["provision"], r["follows"]) for r in csv.DictReader(file)]
    assert columns[0] == ("law_value", "standard deduction", "yes")
    assert (columns[1][0], columns[1][2], columns[2][:2]) == ("answer_off_working", "no", ("", ""))


def test_repeats_that_format_1_counted_as_models_open(tmp_path):
    repeats = [scored("gpt", HOME, FEDERAL, answer) for answer in (4_321.09, 1_234.56)]
    stored = diagnose_runs(repeats, ToyReturn()).summary.as_json()
    (tmp_path / "d.json").write_text(json.dumps(stored | {"format": 1, "label": "2 models"}))
    opened = read_diagnosis(tmp_path / "d.json")
    assert (opened.label, [miss.answer for miss in opened.misses]) == ("gpt", [4_321.09, 1_234.56])
