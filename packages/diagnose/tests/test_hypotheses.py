"""Hypotheses, on a small tax return whose every slip can be worked out by hand."""

import random
from types import SimpleNamespace

import pytest

from diagnose._hypotheses.conventions import convention_effects
from diagnose._hypotheses.hypothesis import Answer
from diagnose._hypotheses.matching import chance, gives
from diagnose._hypotheses.search import try_hypotheses

USD = "currency-USD"
FACTS = {"wages": 61_234, "tips": 1_810, "health_premiums": 4_321, "bank_assets": 9_077}
FACTS |= {"auto_loan_interest": 2_468}
#: The board's value, the engine's own, and last year's.
LAW = {"gov.deduction": (16_100, 16_400, 15_000), "gov.rate": (0.12, 0.12, 0.12)}
LAW |= {"gov.limit": (10_000, 10_000, 10_000), "gov.credit": (733, 733.4, 733)}
FORMULAS = {
    "gross_income": (("wages", "tips"), lambda wages, tips: wages + tips),
    "standard_deduction": (
        ("filing_status", "gov.deduction"),
        lambda status, amount: amount * {"JOINT": 2, "HEAD_OF_HOUSEHOLD": 1.5}.get(status, 1),
    ),
    "taxable_income": (
        ("gross_income", "standard_deduction", "student_loan_interest"),
        lambda income, deduction, interest: max(0, income - deduction - min(interest, 2_000)),
    ),
    "meets_asset_test": (("bank_assets", "gov.limit"), lambda assets, most: assets <= most),
    "children": ((), lambda: 1),
    "grocery_credit": (("meets_asset_test", "children", "gov.credit"), lambda a, b, c: a * b * c),
    "refund": (("grocery_credit",), lambda credit: credit + 0.0),
    "tax": (("taxable_income", "gov.rate", "grocery_credit"), lambda a, b, c: a * b - c),
}
TAX = 4_900.28


class ToyReturn:
    def __init__(self):
        self.asked = []

    def variable(self, name):
        return SimpleNamespace(unit=USD, entity="person", computed=False)

    def calculate(self, what_if):
        law = {path: values[0] for path, values in LAW.items()}
        for change in what_if.get("parameters", ()):
            for path in (path for path in LAW if path.startswith(change["path"])):
                law[path] = change.get("value", LAW[path][2 if "year" in change else 1])
        forced = {step["variable"]: step["value"] for step in what_if.get("steps", ())}
        values = {**law, **FACTS, "filing_status": "SINGLE", "student_loan_interest": 0, **forced}
        for name, (needs, formula) in FORMULAS.items():
            values.setdefault(name, formula(*(values[need] for need in needs)))
        return values

    def what_if(self, situation, what_ifs, variables):
        self.asked.append(what_ifs)
        found = map(self.calculate, what_ifs)
        return [SimpleNamespace(values={v: {"you": each[v]} for v in variables}) for each in found]

    def derivation(self, result):
        values, steps = self.calculate({}), {}

        def visit(name):
            read = FORMULAS[name][0] if name in FORMULAS else ()
            needs = [each for each in read if each not in LAW]
            for need in needs:
                visit(need)
            is_money = name not in ("filing_status", "meets_asset_test", "is_eligible", "children")
            steps[name] = SimpleNamespace(
                **dict.fromkeys(("key", "variable"), name),
                **dict.fromkeys(("needs", "bearing"), needs),
                label=name.replace("_", " "),
                entity="tax_unit",
                monthly=False,
                about=None,
                unit=USD if is_money else None,
                values={"you": float(values[name]) if is_money else values[name]},
                source="computed" if name in FORMULAS else "given",
                parameters=[parameter(path) for path in read if path in LAW],
            )

        visit(result)
        return SimpleNamespace(steps=list(steps.values()))


def parameter(path):
    value, own, last = LAW[path]
    return SimpleNamespace(
        **dict.fromkeys(("path", "table"), path),
        label=path.removeprefix("gov."),
        value=value,
        unit=USD if value > 1 else "/1",
        bears=True,
        convention=own != value,
        earlier={2025: last} if last != value else {},
    )


def output(key):
    def read(values, person=None):
        return values[key]["you"]

    return SimpleNamespace(key=key, variables=[key], binary=False, person=None, read=read)


HOUSEHOLD = SimpleNamespace(
    year=2026,
    situation={"people": {"you": {name: {"2026": value} for name, value in FACTS.items()}}},
    outputs=[output("tax"), output("refund")],
    references={"tax": TAX, "refund": 733},
    hidden_inputs=(),
)


def search(*answers, engine=None):
    engine = engine or ToyReturn()
    derivations = {key: engine.derivation(key) for key in ("tax", "refund")}
    return try_hypotheses(HOUSEHOLD, engine, derivations, answers)


def causes(value, explanation="", key="tax", **more):
    (found,) = search(Answer(output(key), value, explanation, **more))
    return [hypothesis.cause for hypothesis in found]


@pytest.mark.parametrize(
    ("gap", "cause"),
    [
        (-0.12 * 4_321, "health premiums taken off income"),
        (-0.12 * 1_810, "tips not counted"),
        (0.12 * 1_100, "last year's deduction"),
        (-0.12 * 8_050, "another filing status"),
        (-0.12 * 300, "a convention of the board that its prompt does not state"),
        (-0.12 * 2_000, "auto loan interest taken for student loan interest"),
        (-733, "children miscounted"),
    ],
)
def test_each_family_finds_its_slip_and_its_what_if_gives_the_answer(gap, cause):
    gap -= 0.4 if "convention" in cause else 0
    ((found,),) = search(Answer(output("tax"), round(TAX + gap, 2)))
    assert found.cause == cause
    assert found.effect == pytest.approx(gap)
    assert ToyReturn().calculate(found.what_if)["tax"] == pytest.approx(TAX + gap)
    assert 0 < found.chance < 0.05


def test_where_several_slips_fit_all_are_listed():
    assert set(causes(TAX + 733)) == {
        "grocery credit left out",
        '"meets asset test" taken as no',
        "children miscounted",
    }


def test_what_a_household_owns_is_never_tried_as_income():
    assert causes(round(TAX + 0.12 * 9_077, 2)) == []


def test_a_number_from_the_explanation_is_tried_as_a_step():
    answer = round(TAX + 0.12 * 1_550, 2)
    assert causes(answer) == []
    assert causes(answer, "I knock off $14,550 first.") == ["another standard deduction"]


def test_a_percentage_from_the_explanation_is_tried_as_a_rate():
    answer = round(46_944 * 0.105 - 733, 2)
    assert causes(answer, "It is taxed at 15%.") == []
    assert causes(answer, "It is taxed at 10.5%.") == ["another rate"]


def test_a_slip_is_tried_on_top_of_wrong_figures_and_never_beneath_a_stated_one():
    forced = ({"variable": "gross_income", "value": 70_001},)
    answer = round((70_001 - 15_000) * 0.12 - 733, 2)
    ((found,),) = search(Answer(output("tax"), answer, forced=forced))
    assert (found.cause, found.effect) == ("last year's deduction", pytest.approx(132))
    assert causes(answer, forced=forced, settled=frozenset({"standard_deduction"})) == []


@pytest.mark.parametrize(
    ("explanation", "expected"),
    [
        ("", []),
        ("No refund is due.", []),
        ("There is no grocery credit at this income.", ["grocery credit left out"]),
        ("Their assets exceed the limit.", ['"meets asset test" taken as no']),
        ("Assets do not exceed the limit, but wages are too high.", []),
        ("This state has no asset test.", []),
        ("The car is under the limit and is not an asset.", []),
        ("The grocery credit is small, and after all that is considered there is not any.", []),
    ],
)
def test_a_zero_needs_support_in_the_explanation(explanation, expected):
    assert causes(0, explanation, key="refund") == expected


def test_a_test_that_the_engine_waives_is_found_where_the_explanation_applies_it(monkeypatch):
    eligible = (("meets_asset_test", "children"), lambda assets, children: assets or children > 0)
    credit = (("is_eligible", "gov.credit"), lambda eligible, amount: eligible * amount)
    later = {"is_eligible": eligible, "grocery_credit": credit, "refund": FORMULAS["refund"]}
    earlier = {name: FORMULAS[name] for name in ("meets_asset_test", "children")}
    monkeypatch.setitem(globals(), "FORMULAS", earlier | later)
    engine = ToyReturn()
    answer = Answer(output("refund"), 0, "They do not meet the asset limit.")
    ((found,),) = try_hypotheses(
        HOUSEHOLD, engine, {"refund": engine.derivation("refund")}, [answer]
    )
    assert found.cause == '"meets asset test" applied where it is waived'
    assert found.quote == "They do not meet the asset limit."


def test_answers_that_nobody_gave_are_seldom_explained():
    """Although the search comes within a dollar of some of them."""
    rng = random.Random(0)
    moved = [round(TAX * (1 + rng.choice((1, -1)) * rng.uniform(0.03, 0.3))) for _ in range(3000)]
    found = search(*(Answer(output("tax"), value) for value in moved))
    assert 0 < sum(map(bool, found)) / len(moved) < 0.02


def test_the_chance_is_the_share_of_nearby_amounts_that_the_search_covers():
    every_ten_dollars = range(0, 10_000, 10)
    assert chance(every_ten_dollars, 5_001, 5_000.5, start=0) == pytest.approx(0.1, abs=0.005)
    crowd_at_the_reference = [5_000 + n / 3 for n in range(100)]
    assert chance(crowd_at_the_reference, 5_011, 5_011, start=5_000) > 0.9


def test_a_round_answer_stands_for_its_rounding_but_not_for_much_more():
    assert [gives(result, 3_400) for result in (3_412, 3_440)] == [True, False]
    assert [gives(result, 3_401.5) for result in (3_402.4, 3_403)] == [True, False]


def test_models_share_one_call_and_its_what_ifs():
    one, thirty = ToyReturn(), ToyReturn()
    search(Answer(output("tax"), 1.0), engine=one)
    search(*(Answer(output("tax"), 1.0 + n) for n in range(30)), engine=thirty)
    assert len(thirty.asked) == 1
    assert thirty.asked == one.asked


def test_a_huge_explanation_adds_few_what_ifs():
    plain, wordy = ToyReturn(), ToyReturn()
    search(Answer(output("tax"), 1.0), engine=plain)
    text = " ".join(f"${number:,}" for number in range(14_000, 400_000))
    search(Answer(output("tax"), 1.0, text), engine=wordy)
    assert 0 < len(wordy.asked[0]) - len(plain.asked[0]) <= 24


def test_only_conventions_that_move_a_reference_by_over_a_dollar_are_named():
    engine = ToyReturn()
    derivations = {key: engine.derivation(key) for key in ("tax", "refund")}
    effects = convention_effects(HOUSEHOLD, engine, derivations)
    assert list(effects) == ["tax"]
    assert effects["tax"].paths == {"gov.deduction": "deduction"}
    assert effects["tax"].without == pytest.approx(TAX - 36.4)
