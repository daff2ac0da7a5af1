"""No shortcut changes a value. test_snapshot.py holds the parameters to a plain import."""

import pytest
from in_the_engine import alike_after_reform, alone, counties, shortcuts_taken, tables_by_month

from engine_bridge._engine.shortcuts import was_read


def test_the_release_that_was_read_takes_every_shortcut(calculator):
    if (calculator.engine_version, calculator.core_version) != ("2.41.0", "3.49.22"):
        pytest.skip("another release may go without")
    assert set(calculator._in_engine(shortcuts_taken).values()) == {True}


def test_a_function_that_has_changed_or_gone_takes_none():
    def uprate_parameter():
        pass

    uprate_parameter.__qualname__ = "uprate_parameter"
    assert not was_read(uprate_parameter)
    assert not was_read(None)


@pytest.mark.parametrize(
    ("folder", "changes_in_october"),
    [("gov.usda.snap.income.deductions", True), ("gov.states.nc.ncdhhs.scca", False)],
)
def test_a_table_has_each_months_own_values(calculator, folder, changes_in_october):
    as_read, as_they_stand = calculator._in_engine(tables_by_month, folder)
    assert as_read == as_they_stand
    assert any(months[8] != months[9] for months in as_read) == changes_in_october


def test_each_state_keeps_its_first_county(calculator):
    by_label = sorted(calculator._in_engine(counties), key=lambda each: each[1], reverse=True)
    first = {label[-2:]: name for name, label in by_label if ", " in label}
    states = sorted(first.keys() & set(calculator.variable("state_code").allowed_values))
    homes = [
        {"people": {"a": {}}, "households": {"home": {"members": ["a"], "state_code": state}}}
        for state in states
    ]
    found = calculator.evaluate(homes, "first_county_in_state")
    assert len(states) > 50
    assert [each.values["first_county_in_state"]["home"] for each in found] == [
        first[state] for state in states
    ]


@pytest.mark.parametrize("given", [{}, {"az_tanf": {"2026-03": 120}}], ids=["bare", "an input"])
def test_another_states_program_is_what_the_plain_engine_makes_of_it(calculator, given):
    people = {"a": {"age": 30}, "b": {"age": 3}}
    situation = {
        "people": people,
        "spm_units": {"unit": {"members": [*people], **given}},
        "households": {"home": {"members": [*people], "state_code": "CO"}},
    }
    call = calculator.normalize({"situation": situation, "variables": ["az_tanf", "tanf"]})
    (found,) = calculator.evaluate([situation], call.variables)
    plain = calculator._in_engine(alone, call.situation, call.variables, "2026")
    assert {name: [*each.values()] for name, each in found.values.items()} == plain
    assert plain["az_tanf"] == [120 if given else 0]


def test_a_branch_that_sets_another_states_program_calculates_anew(troubled):
    home = {"people": {"a": {}}, "households": {"home": {"members": ["a"], "state_code": "TX"}}}
    call = troubled.normalize({"situation": home, "variables": ["credits_if_arizona_paid"]})
    (found,) = troubled.evaluate([home], call.variables)
    assert found.values == {"credits_if_arizona_paid": {"tax_unit": 120}}
    plain = troubled._in_engine(alone, call.situation, call.variables, "2026")
    assert plain == {"credits_if_arizona_paid": [120]}


def test_a_reform_that_edits_values_in_place_leaves_alike_amounts_alone(calculator, tmp_path):
    (tmp_path / "edit.py").write_text(
        "class edit:\n"
        "    def apply(system):\n"
        "        for name in 'ab':\n"
        "            for dated in system.parameters.children[name].values_list:\n"
        "                dated.value *= 10\n"
    )
    found = calculator._in_engine(alike_after_reform, f"{tmp_path / 'edit.py'}:edit")
    assert found == {"a": 2000, "b": 2000, "c": 200}
