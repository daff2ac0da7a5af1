"""The search for slips: the roots of wrong figures, hypotheses and their chance."""

import random
from types import SimpleNamespace

import pytest
import toy_return
from toy_readings import AGI, HOME, TAXABLE, Money, ends, figure, judged, parts, read, tax
from toy_return import FEDERAL, PAYROLL, answered, family, missed

from diagnose._explanations.search.chance import chance


@pytest.mark.parametrize(
    ("home", "stated", "answer", "root"),
    [
        (HOME, figure(AGI, 62_283), tax(46_183), ("fact", "employer premiums")),
        (HOME, figure(TAXABLE, 51_100), tax(51_100), ("law_value", "standard deduction")),
        (family(age=70), figure(TAXABLE, 46_850), tax(46_850), ("rule_missed", "senior deduction")),
    ],
)
def test_the_root_is_named_and_not_its_echo(home, stated, answer, root):
    given = answered(home, FEDERAL, answer, stated.quote)
    reading = SimpleNamespace(
        name="j", read=lambda cases: [c.reading("j", [stated]) for c in cases]
    )
    blind = judged(given, home, reading)
    assert (blind.kind, blind.provision, blind.reader) == (*root, "search")
    miss = read(home, FEDERAL, answer + 500, stated, ends(answer))
    (step, off) = miss.marking.steps
    assert (step.kind, step.provision) == root
    assert (step.claimed, step.quote) == (stated.value, stated.quote)
    assert (off.kind, off.effect, miss.follows) == ("answer_off_working", 500, "no")


def test_a_root_must_set_right_every_figure_that_it_moves():
    lower = figure("employee_social_security_tax", round(0.062 * 61_583, 2))
    for medicare, provision in ((892.95, "employer premiums"), (911.11, "Social Security tax")):
        stated = lower, figure("employee_medicare_tax", medicare)
        assert (
            parts(read(HOME, PAYROLL, 9, *stated, ends(round(lower.value + medicare, 2))))[0][1]
            == provision
        )


def test_a_wrong_filing_status_is_not_an_error_in_taxable_income(monkeypatch):
    monkeypatch.setitem(toy_return.FORMULAS, "filing_status", lambda s: "SINGLE")
    monkeypatch.setitem(toy_return.UNITS, "filing_status", None)
    double = lambda s: s.law("standard") * (1 + (s("filing_status") == "JOINT"))  # noqa: E731
    monkeypatch.setitem(toy_return.FORMULAS, "basic_standard_deduction", double)
    miss = read(HOME, FEDERAL, 9, figure(TAXABLE, 33_500), ends(tax(33_500)))
    assert parts(miss)[0] == ("fact", "filing status", -1_932)


def test_a_slip_that_no_words_show_is_a_hypothesis_with_its_chance():
    miss = missed(HOME, FEDERAL, tax(46_183), engine=Money())
    assert (miss.kind, miss.provision, miss.reader) == ("fact", "employer premiums", "search")
    assert miss.explanation.startswith("With the $3,417 of employer premiums taken off")
    assert 0 < miss.marking.chance < 0.05


def test_a_right_figure_vetoes_a_hypothesis():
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
