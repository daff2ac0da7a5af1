"""What the built-in reader finds in an explanation, and above all what it does not charge."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_return import FEDERAL, PAYROLL, STATE, family, missed

from diagnose._explanations.path import Path
from diagnose._explanations.reader import propose
from diagnose._explanations.reader.chain import Arithmetic
from diagnose._explanations.readings import Case
from diagnose._explanations.tokens import Text

STANDARD = "standard_deduction"
SINGLE = family(taxable_interest_income=730)
PARENT = family(taxable_interest_income=730, children=1)
COUPLE = family(spouse={"employment_income": 21_300})
POOR = family(employment_income=12_480)
# The toy law takes 10% of taxable income, and 2% more of what is over $12,400.
TAX = "Tax = 10% x $12,400 + 12% x $38,030 = $5,803.60."
WORKING = f"Taxable income = $65,730 - $15,300 standard deduction = $50,430. {TAX}"


def chain(text):
    working = Arithmetic(Text(text))
    return {link.sign * link.number.value for link in working.chain(working.text.amounts[-1])[1:]}


def charged(text, answer=5_803.6, key=FEDERAL, home=SINGLE):
    steps = missed(home, key, answer, text).marking.steps
    return {step.variable: step.claimed for step in steps}


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("9137-412-188=8537", {9_137, -412, -188}),
        ("Wages ($9,137) \u2212 the allowance ($412) \u2248 $8,725", {9_137, -412}),
        ("$9,137 of wages less a $412 allowance leaves $8,725", {9_137, -412}),
        ("From $9,137, two $206 exemptions leave $8,725", {9_137, -206}),
        ("That is $8,725 ($9,137 - $412). So it is $8,725", {9_137, -412}),
        ("Wages $9,137 + farm -$412 = $8,725", {9_137, -412}),
        ("6.2% on wages of $9,137 comes to $566.49", {9_137}),
        ("12% on $1,100\u2013$9,137 = $964.44", {9_137, -1_100}),
        ("12 \u00d7 [298 - 0.3 \u00d7 (713 - 209)]; value = 1761.6", {298, -713, 209}),
        ("$298 less 30% of $504 is $146.80 a month, or $1,761.60", {146.8, 298, -504}),
        ("Head: 2% x $9,150 = $183\nSpouse: 2% x $4,350 = $87\nIn all $271", set()),
        ("A = 2% x $9,150 = $183\nB = 2% x $4,400 = $88\nIn all $271", {183, 88, 9_150, 4_400}),
    ],
)
def test_a_calculation_is_followed_back_however_it_is_written(text, figures):
    assert chain(text) == figures


def test_a_draft_that_comes_near_the_result_is_not_on_the_chain():
    assert chain("9138 - 412 = 8726. Or rather 9137 - 412 = 8725. So 8725") == {9_137, -412}


def test_what_feeds_nothing_is_not_on_the_chain():
    text = "First try: 9137 - 305 = 8832. Now 9137 - 412 = 8725. Check: 26% x 8725 = 2268.50. 8725"
    assert chain(text) == {9_137, -412}


@pytest.mark.parametrize(
    "words",
    [
        "Standard deduction = $15,300.",
        "The standard deduction for a single filer in 2026 is approximately $15,300.",
        "Subtract the $15,300 standard deduction.",
        "- **Standard deduction**: $15,300\n- Next",
        "Less std ded: 15300.",
        "The standard deduction ($15,300) is the larger.",
        "Standard deduction (single, 2026): $15,000 x 1.02 = $15,300.",
        "standard_deduction=15300.",
        "| Standard deduction | $15,300 |\n",
        "Standard deduction: -$15,300.",
        "Standard deduction:\n$15,300\n",
    ],
)
def test_words_say_which_step_a_used_figure_is(words):
    assert charged(f"{words} $65,730 - $15,300 = $50,430. {TAX}") == {STANDARD: 15_300}


@pytest.mark.parametrize(
    "aside",
    [
        "For married couples the standard deduction is $32,200, but she is single.",
        "Standard deduction = $14,600. Taxable income = $65,730 - $14,600 = $51,130. Scrap that.",
        "The standard deduction is $30,000 for each spouse.",
        "As a check, AGI = $65,730 - $3,000 = $62,730.",
        "Her neighbour's taxable income is $48,210.",
        "The senior deduction is $4,000.",
        "Child tax credit: $2,000.",
    ],
)
@pytest.mark.parametrize("order", ["{aside} {working}", "{working} {aside} value = 5803.60"])
def test_a_figure_that_was_not_used_is_not_charged(aside, order):
    assert charged(order.format(aside=aside, working=WORKING)) == {STANDARD: 15_300}


def test_a_part_of_a_step_is_not_taken_for_the_whole():
    senior = family(taxable_interest_income=730, age=70)
    text = (
        "The standard deduction is $16,100. With age: $16,100 + $1,750 = $17,850. "
        "Taxable income = $65,730 - $17,850 - $6,000 = $41,880. "
        "Tax = 10% x $12,400 + 12% x $29,480 = $4,777.60."
    )
    found = charged(text, 4_777.6, home=senior)
    assert found
    assert 16_100 not in found.values()


def test_prose_counts_only_if_the_engine_reaches_the_answer_from_it():
    text = "Wages of $65,000 and the standard deduction of $15,300 give a tax of about ${}."
    assert charged(text.format("5,804"), 5_804) == {STANDARD: 15_300}
    assert charged(text.format("5,821"), 5_821) == {}


def test_a_sign_is_kept():
    text = "Wages are $65,000. AGI: -$65,730. Taxable income is $0, so the tax is $0."
    figures = missed(SINGLE, FEDERAL, 0, text).marking.figures
    assert 65_730 not in [figure.claimed for figure in figures]


def test_a_state_s_names_are_told_from_the_federal_ones():
    text = (
        "Federal AGI is $65,730, and the federal standard deduction is $15,000. VA AGI = $64,730. "
        "Taxable income = $64,730 - $8,000 standard deduction = $56,730. "
        "5% x $56,730 = $2,836.50, less the $120 renters credit = $2,716.50."
    )
    assert charged(text, 2_716.5, STATE) == {"va_standard_deduction": 8_000}


def test_a_line_that_the_law_lacks_is_a_rule_added():
    text = (
        "Taxable income = $64,730 - $8,750 standard deduction - $1,860 personal exemptions = "
        "$54,120. 5% x $54,120 = $2,706, less the $120 renters credit = $2,586."
    )
    miss = missed(SINGLE, STATE, 2_586, text)
    assert (miss.kind, miss.provision) == ("rule_added", "state exemptions")


def test_each_person_s_piece_is_added_up():
    text = (
        "Head: Social Security $4,030, Medicare $942.50. Spouse: Social Security $1,320.60, "
        "Medicare $408.85. Total = $4,030 + $942.50 + $1,320.60 + $408.85 = $6,701.95."
    )
    assert charged(text, 6_701.95, PAYROLL, COUPLE) == {"employee_medicare_tax": 1_351.35}


@pytest.mark.parametrize(
    "words",
    ["The maximum allotment is $530/month.", "Max allotment $530.", "Monthly maximum: 530."],
)
def test_a_monthly_figure_is_told_from_a_yearly_one(words):
    text = f"Wages are $1,040. {words} Net income is $573. 530 - 0.3 x 573 = 358.10, or $4,297.20."
    assert charged(text, 4_297.2, "snap", POOR) == {"snap_max_allotment": 6_360}


def test_a_false_calculation_is_named_with_its_operands():
    text = (
        "Taxable income = $65,730 - $16,100 = $48,630. "
        "Tax = 10% x $12,400 + 12% x $36,230 = $5,587.60."
    )
    miss = missed(SINGLE, FEDERAL, 5_587.6, text)
    assert (miss.finding, miss.kind) == ("reproduced", "arithmetic")
    assert "65730 - 16100" in miss.explanation.replace(",", "").replace("$", "")


def test_a_step_that_is_denied_is_left_out():
    text = "Wages are $65,000. No child tax credit applies, so the tax is $5,707.60."
    assert charged(text, 5_707.6, home=PARENT) == {"ctc": 0}


@pytest.mark.parametrize(
    ("text", "answer", "follows"),
    [
        (f"{WORKING} value = 5803.60", 5_803.6, "yes"),
        (f"{WORKING} value = 5800", 5_800, "yes"),
        (f"{WORKING} Or perhaps 10% x $50,430 = $5,043. value = 5803.60", 5_803.6, "yes"),
        (f"{WORKING} value = 6412", 6_412, "no"),
        (f"{WORKING} The exact tables give $6,412. value = 6412", 6_412, "no"),
        (f"{WORKING} value = 5803.60", 0, "no"),
        (f"{WORKING} Then come about $410 of other items. value = 6412", 6_412, ""),
        ("Taxable income = $65,730 - $15,300 = $50,430. value = 6412", 6_412, ""),
        ("An estimate from the usual brackets. value = 6412", 6_412, "none"),
    ],
)
def test_whether_the_answer_is_the_result_of_its_working(text, answer, follows):
    assert missed(SINGLE, FEDERAL, answer, text).follows == follows


@pytest.mark.parametrize(
    "filler",
    ["(", ")", "AGI = ", "1,", "9", "$", "standard deduction of ", "= 101 + ", "\u202e\x00\ud800"],
)
def test_of_a_huge_text_only_the_end_is_read(filler):
    """Each filler would take a careless reader hours."""
    assert charged(f"AGI = $60,000. {filler * 30_000}.\n{WORKING}") == {STANDARD: 15_300}


_PIECES = (
    "AGI|standard deduction|taxable income|tax|CTC|no|head|VA|federal|of|for|is|=|:|(|)|-|+|x|/|"
    ".|,|$15,000|$65,730|-$730|777.77|0|12%|2025|a month|value =|1e999|99999999999999999999|\u0663"
)


@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(_PIECES.split("|")), max_size=30))
def test_any_jumble_is_read_and_its_quotes_are_its_own(words):
    text = " ".join(words)
    marking = missed(SINGLE, FEDERAL, 777.77, text).marking
    assert all(figure.quote in text for figure in marking.figures)
    assert all(reading.finding != "refused" for reading in marking.readings)


def proposed(text, answer, *steps):
    """All claims, on a path of (variable, value, parameters) where each step feeds the next."""
    made = [
        SimpleNamespace(
            key=variable,
            variable=variable,
            label=variable.replace("_", " "),
            entity="tax_unit",
            monthly=False,
            unit=None if isinstance(value, bool) else "currency-USD",
            values={"unit": value},
            source="computed",
            needs=(needs := [steps[at - 1][0]] if at else []),
            bearing=needs,
            parameters=[
                SimpleNamespace(path=path, value=x, unit="/1" if x < 1 else "currency", bears=True)
                for path, x in law.items()
            ],
        )
        for at, (variable, value, law) in enumerate(steps)
    ]
    path = Path(SimpleNamespace(steps=made, tests=[]), "VA")
    fields = {"model": "m", "scenario_id": "s1", "output": SINGLE.outputs[0], "household": SINGLE}
    case = Case(**fields, answer=answer, explanation=text, situation=SINGLE.situation, path=path)
    claims = (claim for reading in propose(case) for claim in reading.claims)
    return {(c.type, c.path or c.step, c.brackets or c.value) for c in claims}


RATES = {"rates[0].rate": 0.02, "rates[1].threshold": 3_000, "rates[1].rate": 0.05}
RETURN = (
    ("va_taxable_income", 20_410, {}),
    ("va_income_tax_main", 930.5, RATES),
    (STATE, 930.5, {}),
)


@pytest.mark.parametrize(
    ("tax", "answer", "claim"),
    [
        ("2% x $2,800 + 5% x $17,610", 936.5, ("parameter", "rates[1].threshold", 2_800)),
        (
            "2% x $3,000 + 6% x $17,410",
            1_104.6,
            ("schedule", "va_income_tax_main", ((0, 0.02), (3_000, 0.06))),
        ),
        ("4% x $20,410", 816.4, ("schedule", "va_income_tax_main", ((0, 0.04),))),
    ],
)
def test_the_brackets_that_were_used_are_read(tax, answer, claim):
    text = f"Taxable income is $20,410. Tax = {tax} = ${answer:.2f}."
    assert claim in proposed(text, answer, *RETURN)


def test_one_credit_may_be_the_whole_of_a_sum_but_two_share_no_value():
    steps = (("eitc", 4_120, {}), ("refundable_ctc", 1_700, {}), ("refundable_credits", 5_820, {}))
    whole = ("value", "refundable_ctc", 2_150)
    assert whole in proposed("The refundable CTC is $2,150.", 2_150, *steps)
    assert whole not in proposed("The EITC and refundable CTC total $2,150.", 2_150, *steps)


def test_a_rate_stands_for_the_law_s_and_its_base_for_the_step_that_it_multiplies():
    steps = (("eitc", 4_120, {}), ("va_eitc", 824, {"match": 0.2}), ("state_credits", 824, {}))
    assert ("parameter", "match", 0.15) in proposed("15% x $4,120 = $618", 618, *steps)
    assert ("value", "eitc", 3_905) in proposed("20% x $3,905 = $781", 781, *steps)


@pytest.mark.parametrize(
    ("text", "failed"),
    [
        ("Their savings are resources above the limit, so there is none.", True),
        ("Assets do not meet the limit.", True),
        ("Assets do not exceed the limit, but they get nothing.", False),
        ("The asset test is met. Nothing is due.", False),
    ],
)
def test_the_stated_reason_of_a_zero_is_a_test_that_is_failed(text, failed):
    found = proposed(text, 0, ("meets_snap_asset_test", True, {}), ("snap", 2_400, {}))
    assert (("test", "meets_snap_asset_test", False) in found) == failed
