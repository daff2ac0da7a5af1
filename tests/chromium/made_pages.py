"""The runs behind the pages, written by hand and diagnosed on toy engines."""

import contextlib
import json
from types import SimpleNamespace

import pytest
from made_runs import (
    HOSTILE,
    REFERENCES,
    WEIGHTS,
    ToyCalculator,
    calculation,
    make_board,
    make_record,
    make_run,
    snap_result,
    write_csv,
)
from toy_return import ToyReturn

from engine_bridge import Audit, Doubt, Question, read_board
from pilot._audit.page import audit_page

IDS = ("h1", "h2", "h3", "h4", "h5", "h6")
FEDERAL = "federal_income_tax_before_refundable_credits"
# What the toy return gives for a head who earns $20,000.
BY_HAND = {FEDERAL: 390.0, "payroll_tax": 1530.0, "snap": 2684.4, "head_medicaid_eligible": 1.0}
OLD_DEDUCTION = "AGI = $20,000. Standard deduction = $14,600. Taxable income = $5,400."
LEVEL = "With $20,000, the income level is 142.5% of the FPL."
# With these a board has about as many programs as the real one, and its tables are as wide.
OTHER_PROGRAMS = (
    *(FEDERAL, "federal_refundable_credits", "state_income_tax_before_refundable_credits"),
    *("state_refundable_credits", "local_income_tax", "self_employment_tax", "ssi"),
    *("free_school_meals_eligible", "reduced_price_school_meals_eligible"),
    *(f"head_{name}_eligible" for name in ("wic", "chip", "medicare", "head_start")),
    "head_early_head_start_eligible",
)
DERIVATION = """\
Federal income tax before refundable credits $123,622.47
  Net investment income that is the base of
      the tax (NIIT)                          $33,688.19  head; given
  § Rate                                             10%  26 U.S. Code § 1
Also assumed: Business is qualified (yes)."""
UNKNOWN = {"error": "validation", "problems": [f"unknown variable 'wages' {HOSTILE}"]}


class ToyTaxes(ToyReturn, contextlib.AbstractContextManager):
    def derive(self, situation, results):
        derivations = super().derive(situation, results)
        for each in derivations:
            each.text = lambda: DERIVATION
        return derivations

    def doubts(self, households, outputs):
        asked = {"question": "heating", "text": "Who pays for heating?", "input": "heating"}
        other = {"variable": "snap", "binary": False, "alternative_value": 2504.4}
        return [SimpleNamespace(scenario_id="h4", **asked, **other)] * ("h4" in outputs)

    def __exit__(self, *_):
        return None


def run_on(engine, pilot, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pilot._results.diagnosing.open_calculator", lambda *_, **__: engine)
        result = pilot(*arguments)
    assert result.code == 0, result.err


def with_the_tool(folder, pilot):
    """Five misses of four kinds, with hostile text wherever a model or provider has a say."""
    frozen = {id: {"payroll_tax": 0} for id in IDS}
    board = make_board(folder / "board", ids=IDS, frozen=frozen)
    two_faults = calculation(snap_result(2500), employment_income=2000, gifts=5000)
    one_fault = calculation(snap_result(3000), employment_income=2000, **{HOSTILE: HOSTILE})
    failures = [UNKNOWN, {"error": HOSTILE, "message": "<!--<script>" + "x" * 500}]
    hostile = make_record(
        "h5",
        {"snap": 1},
        calls=[calculation(failure) for failure in failures],
        explanations={"snap": HOSTILE},
        error=HOSTILE,
        messages=[{"role": "user", "content": HOSTILE}],
    )
    records = [
        make_record("h1", {"snap": 2500}, calls=[calculation(UNKNOWN), two_faults]),
        make_record("h2", {"snap": 3000}, calls=[one_fault]),
        make_record("h3", {"payroll_tax": None}, status="truncated"),
        make_record("h4", {"snap": 5}, calls=[one_fault]),
        hostile,
        make_record("h6", messages=[{"role": "user", "content": "The sixth household."}]),
    ]
    run = make_run(folder / "run", records, board=board, simulated=True)
    run_on(ToyCalculator(), pilot, "report", run)
    repeat = make_run(
        folder / "repeat", [*records[:3], *map(make_record, IDS[3:])], board=board, simulated=True
    )
    faultless = [make_record(id, cost=0.01) for id in IDS]
    other = make_run(folder / "other", faultless, board=board, model=HOSTILE + "\uffff")
    assert pilot("compare", run, repeat, other).code == 0
    return run


def from_predictions(folder, pilot):
    """Two makers' models, which work by hand. The first has 150 misses that say nothing."""
    ids = [f"h{number}" for number in range(1, 156)]
    references, weights = BY_HAND | {"tanf": 0}, WEIGHTS | {FEDERAL: 0.5}
    board = make_board(folder / "board", ids=ids, references=references, weights=weights)
    both = {("h1", FEDERAL): (540, OLD_DEDUCTION), ("h2", "payroll_tax"): (1240, "")}
    given = {
        "gpt-x": both
        | {("h3", FEDERAL): (580, f"{HOSTILE}. {OLD_DEDUCTION} Tax = 10% x $5,400 = $540.")}
        | {("h4", "snap"): (2576.4, "The SNAP standard deduction is $179 a month.")}
        | {("h5", "head_medicaid_eligible"): (0, LEVEL)}
        | {(id, "payroll_tax"): (1777.77, "") for id in ids[5:]},
        "claude-y": both,
    }
    rows = [
        (model, id, key, *own.get((id, key), (reference, "")))
        for model, own in given.items()
        for id in ids
        for key, reference in BY_HAND.items()
    ]
    file, out = folder / "predictions.csv", folder / "published"
    write_csv(file, [("model", "scenario_id", "variable", "prediction", "explanation"), *rows])
    assert pilot("score", "--board", board, "--predictions", file, "--out-dir", out).code == 0
    claim = {"type": "value", "step": "medicaid_income_level", "value": 1.425, "quote": LEVEL}
    miss = {"model": "gpt-x", "scenario_id": "h5", "variable": "head_medicaid_eligible"}
    reading = miss | {"reader": "a judge", "claims": [claim]}
    (out / "models/gpt-x/readings.jsonl").write_text(json.dumps(reading))
    run_on(ToyTaxes(), pilot, "report", out)
    return out


def fifty_labels(folder, pilot):
    """25 models in two arms. With the tool the first five are faultless, and the rest no better."""
    ids = [f"h{number}" for number in range(12)]
    weightless = dict.fromkeys(OTHER_PROGRAMS, 0)
    groups = {name.replace("head_", "person_", 1): 0 for name in weightless}
    references, runs = REFERENCES | weightless, []
    board = make_board(folder / "board", ids=ids, references=references, weights=WEIGHTS | groups)
    for number in range(25):
        for arm, cost in (("none", 0.001), ("pe", 0.02)):
            wrong = () if arm == "pe" and number < 5 else ids[: 12 - number // 3]
            answers = {id: weightless | ({"snap": 0} if id in wrong else {}) for id in ids}
            records = [make_record(id, answers[id], cost=cost * (number + 1)) for id in ids]
            model = "gpt≥5 β 通义" if number == 5 else f"model-with-a-long-name-{number:02}"
            fields = {"model": model, "arm": arm, "variables": list(references)}
            runs.append(make_run(folder / f"{number}-{arm}", records, **fields))
    chosen = {"forward": runs, "backward": runs[::-1], "seven": runs[5:12], "pair": runs[:2]}
    for name, order in chosen.items():
        result = pilot("compare", *order, "--board", board, "--output", folder / f"{name}.html")
        assert result.code == 0, result.err
    return folder


def audit(folder):
    """Thirty-two likely questions and a possible one, on a made board with no engine."""
    board = read_board(make_board(folder / "board"))

    def question(number, tier):
        names = {"tier": tier, "kind": "unread", "text": f"Does gift {number} count? {HOSTILE}"}
        names["settles"] = f"It does not. {'x' * 500}"
        doubts = tuple(
            Doubt(
                **names,
                question=f"gift-{number}",
                scenario_id=id,
                variable="snap",
                binary=False,
                input="gifts",
                because="employment_income",
                reference=1200.0,
                alternative_value=900.0,
                scored=True,
                witness={"what_if": {"steps": [{"variable": "gifts", "value": 3000.0}]}},
                setting=None,
                matching_alternative=(HOSTILE,),
            )
            for id in (("h1", "h2") if tier == "likely" else ("h3",))
        )
        return Question(name=f"gift-{number}", doubts=doubts, draft={}, **names)

    questions = [question(number, "likely") for number in range(32)] + [question(32, "possible")]
    found = Audit(
        board=board, engine_version="1.0", questions=questions, models=(HOSTILE,), warnings=()
    )
    why = SimpleNamespace(text=lambda: "SNAP allotment  $1,200\n  Maximum allotment  $3,200")
    audit_page(found, SimpleNamespace(derive=lambda *_: [why])).write(folder / "report.html")
    return folder / "report.html"
