"""The checker, on readings that are written out here. No reader's skill is tested."""

import json
import random
from contextlib import suppress
from types import SimpleNamespace
from typing import get_args
from unittest.mock import patch

import attrs
import pytest
import toy_return
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_return import FEDERAL, MEDICAID, PAYROLL, STATE, ToyReturn, answered, family, missed
from toy_world import Engine, call, record

from diagnose import Claim, Reading, ReadingError, diagnose_record, read_claims, worksheet_lines
from diagnose._explanations import reader
from diagnose._explanations.readings import ClaimType
from diagnose._explanations.search.chance import chance

HOME = family(taxable_interest_income=700, employer_premiums=3_417)
PARENT = family(children=1, taxable_interest_income=700)
POOR = family(employment_income=12_000)


class Money(ToyReturn):
    def variable(self, name):
        return SimpleNamespace(unit=toy_return.UNITS.get(name, "currency-USD"))


@pytest.fixture
def read(monkeypatch):
    """Checks these claims alone. The explanation is their quotes, after any further `words`."""
    monkeypatch.setattr(reader, "propose", lambda case: [])

    def check(home, key, answer, *claims, words="Wages are $65,000."):
        text = " ".join([words, *(f"{claim.quote}." for claim in claims)])
        judge = SimpleNamespace(name="judge")
        judge.read = lambda cases: [
            None if c.earlier else c.reading("judge", claims) for c in cases
        ]
        given = answered(home, key, answer, text)
        (miss,) = diagnose_record(given, home, Money(), readers=[judge]).misses
        effects = sum(step.effect for step in miss.marking.steps)
        assert effects + miss.marking.remainder == pytest.approx(miss.gap)
        assert bool(miss.kind) == bool(miss.marking.steps) == (miss.finding != "unexplained")
        return miss

    return check


def tax(taxable):
    return round(0.1 * taxable + 0.02 * (taxable - 12_400), 2)


def figure(step, value, **more):
    quote = f"The {step.replace('_', ' ')} is ${value:,}"
    return Claim(type="value", step=step, value=value, quote=quote, **more)


def ends(value):
    return Claim(type="result", value=value, quote=f"In all ${value:,}")


def parts(miss):
    return [(step.kind, step.provision, step.effect) for step in miss.marking.steps]


def refusals(miss):
    return " ".join(miss.marking.readings[-1].refusals)


def witnessed(miss):
    witness = miss.marking.witness
    (found,) = ToyReturn().what_if(witness["situation"], [witness["what_if"]], witness["variables"])
    return sum(found.values[witness["variables"][0]].values())


AGI, STANDARD, TAXABLE = "adjusted_gross_income", "standard_deduction", "taxable_income"
BEFORE = "income_tax_before_credits"


def test_one_slip_is_named_and_what_carries_it_forward_is_right(read):
    figures = figure(AGI, 65_700), figure(STANDARD, 15_010), figure(TAXABLE, 50_690)
    miss = read(HOME, FEDERAL, tax(50_690), *figures)
    assert miss.explanation == (
        "The model used a standard deduction of $15,010 where the engine has $16,100. "
        "With that alone, the engine gives the model's $5,834.80."
    )
    assert (miss.finding, miss.reader, miss.follows) == ("reproduced", "judge", "yes")
    assert [(f.engine, f.wrong) for f in miss.marking.figures] == [
        (65_700, False),
        (16_100, True),
        (50_690, False),
    ]
    assert parts(miss) == [("law_value", "standard deduction", 130.8)]
    assert witnessed(miss) == pytest.approx(miss.answer) == miss.marking.result


def test_errors_that_cancel_are_both_found(read):
    figures = figure(AGI, 66_711), figure(STANDARD, 17_111), figure("ctc", 2_000)
    miss = read(PARENT, FEDERAL, tax(49_600) - 2_000, *figures)
    assert [step.effect for step in miss.marking.steps] == [121.32, -121.32, 200]
    assert (miss.finding, miss.provision) == ("reproduced", "child tax credit")


@pytest.mark.parametrize(
    ("claim", "answer", "part"),
    [
        (
            Claim(type="left_out", step=STANDARD, quote="No standard deduction applies"),
            tax(65_700),
            ("rule_missed", "standard deduction", 1_932),
        ),
        (
            Claim(type="parameter", path="standard", value=15_111, quote="The standard is 15,111"),
            tax(50_589),
            ("law_value", "standard deduction", 118.68),
        ),
        (
            Claim(
                type="schedule",
                step=BEFORE,
                of=TAXABLE,
                brackets=((0, 0.1), (11_925, 0.15)),
                quote="10% up to $11,925 and 15% above",
            ),
            6_843.75,
            ("law_value", "federal brackets", 1_139.75),
        ),
        (
            Claim(
                type="line", name="work credit", step=FEDERAL, value=-333, quote="Work credit 333"
            ),
            5_371,
            ("rule_added", "work credit", -333),
        ),
        (
            Claim(
                type="calculation",
                step=TAXABLE,
                expression="65700 - 16100",
                value=48_611,
                quote="Then $65,700 - $16,100 = $48,611",
            ),
            tax(48_611),
            ("arithmetic", "taxable income", -118.68),
        ),
        (
            Claim(
                type="value", step=STANDARD, expression="2 * 7777", quote="Twice a standard 7,777"
            ),
            tax(50_146),
            ("law_value", "standard deduction", 65.52),
        ),
    ],
)
def test_each_type_of_claim_has_its_kind_and_provision(read, claim, answer, part):
    miss = read(HOME, FEDERAL, answer, claim)
    assert (miss.finding, parts(miss)) == ("reproduced", [part])


def test_a_fact_and_a_schedule_are_worked_out_under_the_errors_before_them(read):
    fact = Claim(
        type="fact", fact="employer_premiums", step=AGI, value=-3_417, quote="Less premiums"
    )
    flat = Claim(type="schedule", step=BEFORE, of=TAXABLE, brackets=((0, 0.11),), quote="At 11%")
    miss = read(HOME, FEDERAL, 0.11 * 47_272, fact, figure(STANDARD, 15_011), flat)
    assert [part[:2] for part in parts(miss)] == [
        ("fact", "employer premiums"),
        ("law_value", "standard deduction"),
        ("law_value", "federal brackets"),
    ]
    assert witnessed(miss) == pytest.approx(miss.answer)


@pytest.mark.parametrize(
    ("home", "stated", "answer", "root"),
    [
        (HOME, figure(AGI, 62_283), tax(46_183), ("fact", "employer premiums")),
        (HOME, figure(TAXABLE, 51_100), tax(51_100), ("law_value", "standard deduction")),
        (family(age=70), figure(TAXABLE, 46_850), tax(46_850), ("rule_missed", "senior deduction")),
    ],
)
def test_the_root_is_named_and_not_its_echo(read, home, stated, answer, root):
    engine = Money()
    given = answered(home, FEDERAL, answer, stated.quote)
    reading = SimpleNamespace(
        name="j", read=lambda cases: [c.reading("j", [stated]) for c in cases]
    )
    blind = diagnose_record(given, home, engine, readers=[reading]).misses[0]
    assert (blind.kind, blind.provision, blind.reader) == (*root, "search")
    miss = read(home, FEDERAL, answer + 500, stated, ends(answer))
    (step, off) = miss.marking.steps
    assert (step.kind, step.provision) == root
    assert (step.claimed, step.quote) == (stated.value, stated.quote)
    assert (off.kind, off.effect, miss.follows) == ("answer_off_working", 500, "no")


def test_a_root_must_set_right_every_figure_that_it_moves(read):
    lower = figure("employee_social_security_tax", round(0.062 * 61_583, 2))
    for medicare, provision in ((892.95, "employer premiums"), (911.11, "Social Security tax")):
        stated = lower, figure("employee_medicare_tax", medicare)
        assert (
            parts(read(HOME, PAYROLL, 9, *stated, ends(round(lower.value + medicare, 2))))[0][1]
            == provision
        )


def test_a_wrong_filing_status_is_not_an_error_in_taxable_income(read, monkeypatch):
    monkeypatch.setitem(toy_return.FORMULAS, "filing_status", lambda s: "SINGLE")
    monkeypatch.setitem(toy_return.UNITS, "filing_status", None)
    double = lambda s: s.law("standard") * (1 + (s("filing_status") == "JOINT"))  # noqa: E731
    monkeypatch.setitem(toy_return.FORMULAS, "basic_standard_deduction", double)
    miss = read(HOME, FEDERAL, 9, figure(TAXABLE, 33_500), ends(tax(33_500)))
    assert parts(miss)[0] == ("fact", "filing status", -1_932)


def test_a_right_working_with_another_answer_is_off_its_working(read):
    miss = read(HOME, FEDERAL, 7_504.11, ends(5_704))
    assert parts(miss) == [("answer_off_working", "submitted answer", 1_800.11)]
    assert "ends at $5,704, which is right, but it submitted $7,504.11" in miss.explanation
    draft = attrs.evolve(ends(5_704), quote="At first $5,704")
    later = (
        figure(AGI, 65_700),
        attrs.evolve(figure(BEFORE, 7_504.11), quote="Tax is 5,704 + 1,800.11 = 7,504.11"),
    )
    assert read(HOME, FEDERAL, 7_504.11, draft, *later).follows == ""


def test_a_sum_that_is_followed_only_by_another_answer_is_no_false_calculation(read):
    quote = "So $4,030 + $942.50. value = 5100"
    claim = Claim(type="calculation", expression="4030 + 942.5", value=5_100, quote=quote)
    miss = read(HOME, PAYROLL, 5_100, claim)
    assert parts(miss) == [("answer_off_working", "submitted answer", 127.5)]


def test_omissions_that_no_words_show_count_only_if_they_close_exactly(read):
    home = family(age=70, children=1, taxable_interest_income=700)
    steps = ("additional_senior_deduction", "ctc")
    silent = [Claim(type="left_out", step=step, quote="Wages are") for step in steps]
    miss = read(home, FEDERAL, tax(47_550), *silent)
    assert [part[:2] for part in parts(miss)] == [
        ("rule_missed", "senior deduction"),
        ("rule_missed", "child tax credit"),
    ]
    assert miss.explanation.startswith("With the additional senior deduction of $6,000 left out")
    assert read(home, FEDERAL, tax(47_550) + 7.11, *silent).finding == "unexplained"


@pytest.mark.parametrize(("rest", "finding"), [(40.11, "located"), (56.11, "unexplained")])
def test_located_needs_a_remainder_under_a_quarter_of_the_gap(read, rest, finding):
    miss = read(HOME, FEDERAL, tax(50_690) + rest, figure(STANDARD, 15_010))
    assert miss.finding == finding
    assert ("15,010" in miss.explanation) == any(f.wrong for f in miss.marking.figures)
    assert ("15,010" in miss.explanation) == (finding == "located")
    assert "40" not in refusals(miss) and "56" not in refusals(miss)


def test_a_figure_that_a_later_one_undoes_is_not_charged(read):
    rejected = attrs.evolve(figure(STANDARD, 32_201), quote="A couple's standard is $32,201")
    miss = read(HOME, FEDERAL, tax(50_123), rejected, figure(TAXABLE, 50_123))
    assert (miss.finding, [step.variable for step in miss.marking.steps]) == ("located", [TAXABLE])
    assert "32,201" not in miss.explanation


def test_a_figure_that_disagrees_keeps_a_lucky_change_from_closing(read):
    lucky = figure(STANDARD, 15_010)
    assert read(HOME, FEDERAL, tax(50_690), lucky, figure(TAXABLE, 49_600)).finding == "unexplained"


def test_a_change_with_no_effect_is_dropped(read):
    miss = read(
        HOME, STATE, 2_690.55, figure(STANDARD, 15_010), figure("va_standard_deduction", 8_489)
    )
    assert parts(miss) == [("law_value", "state standard deduction", 13.05)]


def test_the_output_and_what_hands_it_on_cannot_be_forced_but_a_component_can(read):
    for step in (FEDERAL, BEFORE):
        miss = read(family(), FEDERAL, 6_012.34, figure(step, 6_012.34))
        assert miss.finding == "unexplained" and "cannot be forced" in refusals(miss)
    miss = read(HOME, PAYROLL, 4_030 + 911, figure("employee_medicare_tax", 911))
    assert parts(miss) == [("law_value", "Medicare tax", -31.5)]


def test_another_household_s_working_explains_nothing(read):
    theirs = figure(TAXABLE, 31_234)
    assert read(HOME, FEDERAL, tax(31_234), theirs).finding == "reproduced"
    for words in ("Wages are $47,334.", "Wages in Ohio are $65,000.", "NY wages are $65,000."):
        assert read(HOME, FEDERAL, tax(31_234), theirs, words=words).finding == "unexplained"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"quote": "Nothing of the kind"}, "is not in the explanation"),
        ({"step": "standard_deductions"}, "is no step"),
        ({"value": 15_011}, "is not in the quote"),
        ({"value": 15, "quote": "is $15"}, "ends within a number"),
        ({"value": "SINGLE"}, "takes a number"),
        ({"member": "uncle"}, "is none of"),
        ({"step": AGI, "quote": "standard deduction is $15,010"}, "is not about"),
        ({"value": None, "expression": "16100 - 1090"}, "is not in the explanation"),
        ({"value": None, "expression": "__import__('os')"}, "is not a calculation"),
    ],
)
def test_what_the_explanation_does_not_say_is_refused(read, change, cause):
    claim = attrs.evolve(figure(STANDARD, 15_010), **change)
    judge = SimpleNamespace(name="j", read=lambda cases: [c.reading("j", [claim]) for c in cases])
    given = answered(HOME, FEDERAL, tax(50_690), "The standard deduction is $15,010.")
    (miss,) = diagnose_record(given, HOME, ToyReturn(), readers=[judge]).misses
    assert miss.finding == "unexplained" and cause in refusals(miss)
    assert len(miss.marking.readings) == 2


@pytest.mark.parametrize(
    ("quote", "expression"),
    [
        ("So $65,700 - $16,100 - $989 = $48,611", "65700 - 16100"),
        ("Taxable income of $65,700 comes to $48,611", "65700 - 16100"),
        ("So $64,711 - $16,100 = $48,611", "64711 + 16100"),
    ],
)
def test_a_false_calculation_counts_only_as_it_is_written(read, quote, expression):
    claim = Claim(
        type="calculation", step=TAXABLE, expression=expression, value=48_611, quote=quote
    )
    assert read(HOME, FEDERAL, tax(48_611), claim).finding == "unexplained"


@pytest.fixture
def asset_test(monkeypatch):
    """SNAP with an asset test, which an income under $20,000 waives."""
    benefit = toy_return.FORMULAS["snap"]
    added = {
        "meets_snap_asset_test": lambda s: s("bank_assets") <= 3_000,
        "is_snap_eligible": lambda s: (
            s("meets_snap_asset_test") | (s("employment_income") < 20_000)
        ),
        "snap_allotment": benefit,
        "snap": lambda s: s("snap_allotment") * s("is_snap_eligible"),
    }
    for name, formula in added.items():
        monkeypatch.setitem(toy_return.FORMULAS, name, formula)
    for name in ("meets_snap_asset_test", "is_snap_eligible"):
        monkeypatch.setitem(toy_return.UNITS, name, None)


def test_a_zero_needs_its_stated_reason_to_be_the_deciding_one(read, asset_test):
    rich, poor = (family(employment_income=12_000, bank_assets=n) for n in (9_077, 77))
    fails = Claim(
        type="test", step="meets_snap_asset_test", value=False, quote="Assets are too high"
    )
    miss = read(rich, "snap", 0, fails, words="")
    assert [part[:2] for part in parts(miss)] == [("rule_added", "SNAP asset test")]
    assert 0 < miss.marking.chance < 1 and witnessed(miss) == 0
    assert read(poor, "snap", 0, fails, words="").finding == "unexplained"
    verdict = Claim(
        type="test", step="is_snap_eligible", value=False, quote="Not eligible for SNAP"
    )
    declined = Claim(
        type="left_out", step="snap_allotment", quote="I cannot work out the allotment"
    )
    for claim in (verdict, declined):
        assert read(rich, "snap", 0, claim, words="Wages are $12,000.").finding == "unexplained"


def test_a_figure_that_a_failed_test_makes_moot_is_not_charged(read, asset_test):
    rich = family(employment_income=12_000, bank_assets=9_077)
    fails = Claim(type="test", step="meets_snap_asset_test", value=False, quote="Assets too high")
    miss = read(rich, "snap", 0, figure("snap_max_allotment", 511, per="month"), fails)
    assert [part[1] for part in parts(miss)] == ["SNAP asset test"]


def test_a_yes_or_no_names_its_test(read):
    home = family(employment_income=24_000)
    miss = read(home, MEDICAID, 1, figure("medicaid_magi", 20_011), words="Wages are $24,000.")
    assert "Income is 150% of the poverty line, and the limit is 138%." in miss.explanation
    assert (miss.finding, miss.kind, witnessed(miss)) == ("reproduced", "fact", 1)
    assert read(home, MEDICAID, 1, figure("medicaid_magi", 20_011), words="").kind == ""


def test_a_monthly_figure_is_told_by_the_month(read):
    stated = figure("snap_standard_deduction", 198, per="month")
    miss = read(POOR, "snap", 12 * (546 - 0.3 * 552), stated)
    assert "deduction of $198 a month where the engine has $209 a month" in miss.explanation


def test_a_slip_that_no_words_show_is_a_hypothesis_with_its_chance():
    miss = missed(HOME, FEDERAL, tax(46_183), engine=Money())
    assert (miss.kind, miss.provision, miss.reader) == ("fact", "employer premiums", "search")
    assert miss.explanation.startswith("With the $3,417 of employer premiums taken off")
    assert 0 < miss.marking.chance < 0.05


def test_a_right_figure_vetoes_a_hypothesis(read):
    assert read(HOME, FEDERAL, 9, ends(tax(46_183))).provision == "submitted answer"
    assert read(HOME, FEDERAL, 9, figure(TAXABLE, 49_600), ends(tax(46_183))).marking.chance is None


def test_answers_that_nobody_gave_are_seldom_explained():
    rng = random.Random(0)
    moved = [round(5_704 * (1 + rng.choice((1, -1)) * rng.uniform(0.03, 0.3))) for _ in range(100)]
    assert sum(bool(missed(HOME, FEDERAL, each, engine=Money()).kind) for each in moved) < 2


def test_the_chance_is_the_share_of_nearby_amounts_that_the_search_covers():
    every_ten_dollars = range(0, 10_000, 10)
    assert chance(every_ten_dollars, 5_001, 5_000.5, start=0) == pytest.approx(0.1, abs=0.005)
    crowd_at_the_reference = [5_000 + n / 3 for n in range(100)]
    assert chance(crowd_at_the_reference, 5_011, 5_011, start=5_000) > 0.9


def test_an_answer_that_departs_from_the_calculator_is_marked_too():
    result = call(HOME.situation, {FEDERAL: HOME.references[FEDERAL]})
    given = record(
        {**HOME.references, FEDERAL: 5_836},
        result,
        explanations={FEDERAL: "Standard deduction $15,000"},
    )
    (miss,) = diagnose_record(given, HOME, ToyReturn()).misses
    assert (miss.category, miss.marking.finding) == ("answer_differs_from_tool", "reproduced")
    assert miss.explanation.startswith("The calculator returned $5,704, which is right")


def test_an_evaluator_that_cannot_derive_explains_less():
    miss = missed(HOME, FEDERAL, 5_836, "Standard deduction $15,000", engine=Engine({}))
    assert (miss.marking.finding, miss.marking.remainder) == ("unexplained", pytest.approx(132))


def test_an_engine_that_is_off_the_reference_marks_nothing():
    home = family()
    right = home.references[FEDERAL]
    home.references[FEDERAL] += 50
    assert missed(home, FEDERAL, right).blame == "engine"
    miss = missed(home, FEDERAL, right + 132, "Standard deduction $15,000")
    assert (miss.blame, miss.marking.steps) == ("model", ())


@pytest.mark.parametrize("kind", ["timeout", "crash", "machine"])
@pytest.mark.parametrize("tool", [True, False])
def test_engine_trouble_is_no_verdict(kind, tool):
    class Troubled(ToyReturn):
        def what_if(self, situation, what_ifs, variables):
            return [SimpleNamespace(values={}, kind=kind) for _ in what_ifs]

    given = answered(HOME, FEDERAL, 5_836, "Standard deduction $15,000")
    if tool:
        given = record(given.predictions, call(HOME.situation, {FEDERAL: 5_836}))
    found = diagnose_record(given, HOME, Troubled())
    (miss,) = found.misses
    assert miss.category == ("wrong_input_mapping" if tool else "answered_without_tool")
    assert miss.explanation == f"Not diagnosed: {found.undiagnosed}."
    assert ("timed out" in miss.explanation) == (kind == "timeout")


def test_worksheet_lines_are_the_same_for_all_and_find_the_state_s_own_step():
    output = next(each for each in HOME.outputs if each.key == STATE)
    assert {"state_agi", "state_taxable_income"} <= worksheet_lines(output).keys()
    lines = {"state_agi": 64_700, "state_taxable_income": 56_950, "state_non_refundable_credits": 5}
    miss = missed(HOME, STATE, 0.05 * 56_950 - 120, arm="worksheet", lines={STATE: lines})
    assert [(s.variable, s.source) for s in miss.marking.steps] == [
        ("va_taxable_income", "worksheet")
    ]
    assert miss.marking.finding == "reproduced"


def test_a_line_that_restates_the_answer_is_wrong_but_reproduces_nothing():
    lines = {"taxable_income": 49_600, "income_tax_before_credits": 6_012.34}
    marking = missed(HOME, FEDERAL, 6_012.34, arm="worksheet", lines={FEDERAL: lines}).marking
    assert [step.variable for step in marking.steps] == ["income_tax_before_credits"]
    assert (marking.finding, marking.remainder) == ("located", 0)


def test_a_household_s_total_is_shared_among_its_earners():
    home = family(spouse={"employment_income": 20_000})
    lines = {"employee_social_security_tax": 5_000, "employee_medicare_tax": 1_232.5}
    miss = missed(home, PAYROLL, 6_232.5, arm="worksheet", lines={PAYROLL: lines})
    assert [(s.engine, s.effect) for s in miss.marking.steps] == [(5_270, -270)]


_ERROR = st.one_of(st.just(0), st.integers(30, 900), st.integers(-900, -30))


@settings(max_examples=60, deadline=None)
@given(st.tuples(_ERROR, _ERROR, _ERROR, _ERROR), st.sets(st.integers(0, 3), max_size=2))
def test_exactly_the_planted_lines_are_wrong(errors, left_out):
    """A right line may be left out at no cost."""
    agi, standard = 65_700 + errors[0], 16_100 + errors[1]
    taxable = agi - standard + errors[2]
    before = round(tax(taxable) + errors[3], 2)
    names = (
        "adjusted_gross_income",
        "standard_deduction",
        "taxable_income",
        "income_tax_before_credits",
    )
    values = enumerate(zip(names, (agi, standard, taxable, before), strict=True))
    lines = {name: value for at, (name, value) in values if errors[at] or at not in left_out}
    given = answered(PARENT, FEDERAL, before - 2_200, arm="worksheet", lines={FEDERAL: lines})
    for miss in diagnose_record(given, PARENT, ToyReturn()).misses:
        marking = miss.marking
        assert [f.variable for f in marking.figures if f.wrong] == [
            n for n, e in zip(names, errors, strict=True) if e
        ]
        assert (marking.finding, marking.remainder) == ("reproduced", pytest.approx(0, abs=0.02))


@pytest.mark.parametrize("absurd", [1.7e308, -1.7e308, -5, 1e-300])
def test_absurd_numbers_leave_a_finding_that_can_be_stored(absurd):
    lines = {"snap_net_income": absurd, "snap_standard_deduction": 100}
    for answer in (absurd, 1_234.56):
        miss = missed(POOR, "snap", answer, arm="worksheet", lines={"snap": lines})
        assert miss.marking.finding != "reproduced"
        json.dumps(attrs.asdict(miss), allow_nan=False)


_NUMBERS = (0, 0.1, 2, 700, 3_417, 15_010, 16_100, 49_600, 65_700)
_WORDS = "Standard deduction, taxable income, tax, credit, premiums, filing, assets, 2024:"
_WORDS += " and ".join(f" {number:,}" for number in _NUMBERS)
_STEPS = st.sampled_from(
    ["", AGI, STANDARD, TAXABLE, BEFORE, FEDERAL, "ctc", "age", "filing_status"]
)
_CLAIMS = st.fixed_dictionaries(
    {
        "type": st.sampled_from(get_args(ClaimType)),
        "quote": st.just(_WORDS),
        "step": _STEPS,
        "of": st.sampled_from(["", TAXABLE]),
        "value": st.sampled_from([*_NUMBERS, -3_417, True, False, "JOINT", None]),
        "name": st.just("credit"),
    },
    optional={
        "per": st.just("month"),
        "member": st.sampled_from(["head", "unit"]),
        "expression": st.sampled_from(["65700 - 700", "700 / 0", "2 * 700"]),
        "fact": st.sampled_from(["employer_premiums", "employment_income", "age"]),
        "path": st.just("standard"),
        "year": st.just(2024),
        "brackets": st.just([[0, 0.1], [700, 2]]),
    },
)


@settings(max_examples=150, deadline=None)
@given(st.lists(_CLAIMS, max_size=6), st.sampled_from([0, 700, 5_834.8, 9_000]))
def test_whatever_a_reader_says_the_gap_splits_exactly(data, answer):
    claims = []
    for each in data:
        with suppress(ReadingError):
            claims += read_claims([each])
    readings = [
        Reading(model="m", scenario_id="s1", variable=FEDERAL, reader="r", claims=tuple(own))
        for own in (claims, *zip(claims))
    ]
    status = {"filing_status": lambda s: "SINGLE"}
    status["basic_standard_deduction"] = lambda s: s.law("standard") * len(s("filing_status")) / 6
    with patch.dict(toy_return.FORMULAS, status), patch.dict(toy_return.UNITS, filing_status=None):
        given = answered(PARENT, FEDERAL, answer, _WORDS, model="m")
        (miss,) = diagnose_record(given, PARENT, Money(), readings=readings).misses
        marking = miss.marking
        assert len(marking.readings) > len(readings)
        assert sum(s.effect for s in marking.steps) + marking.remainder == pytest.approx(miss.gap)
        if marking.finding != "unexplained":
            assert abs(marking.remainder) < abs(miss.gap) / 4
        if marking.witness:
            assert witnessed(miss) == pytest.approx(marking.result, abs=0.02)
