import pytest
from toy_world import Engine, Output, alone, household, taxing

from diagnose import attribute_miss


def names(found):
    return [difference.name for difference in found.differences]


def is_oldest(simulation, name):
    return name == max(simulation.people, key=lambda person: simulation.get("age", person))


def head_wages(simulation, _):
    return sum(simulation.get("wages", p) for p in simulation.people if simulation.get("head", p))


HEADS = Engine({"head": is_oldest, "tax": head_wages})
BY_UNIT = taxing(lambda total: max(0, total("wages") - 100) + total("age"))
FAMILY = {
    "head": {"age": 40, "wages": 300},
    "child1": {"age": 9, "wages": 200},
    "child2": {"age": 3},
}
HOME = household({"people": FAMILY}, {"tax": 452.0})


def test_a_missing_person_is_one_difference():
    """The person is named as on the board, and the witness has them back in every unit."""
    entered = {"people": {"kid": FAMILY["child2"], "mum": FAMILY["head"]}}
    found = attribute_miss(entered, HOME, "tax", BY_UNIT)
    assert (names(found), found.minimal_repairs) == (["child1"], [["child1"]])
    assert found.witness["situation"]["tax_units"]["tax_unit"]["members"] == [
        "kid",
        "mum",
        "child1",
    ]


def test_a_missing_person_does_not_take_anothers_name():
    """Where the model used the missing person's name for someone else, both are kept."""
    entered = {"people": {"head": FAMILY["head"], "child1": FAMILY["child2"]}}
    found = attribute_miss(entered, HOME, "tax", BY_UNIT)
    assert found.minimal_repairs == [["child1"]]
    assert len(found.witness["situation"]["people"]) == 3


def test_an_output_about_a_missing_person_is_repaired():
    """Having no value for the person is a miss like any other, and the search is complete."""
    output = Output("young", ("young",), binary=True, person="child2")
    home = household({"people": FAMILY}, {"young": 1.0}, outputs=[output])
    engine = Engine({"young": lambda simulation, name: simulation.get("age", name) < 5})
    entered = {"people": {"a": FAMILY["head"], "b": FAMILY["child1"]}}
    found = attribute_miss(entered, home, "young", engine)
    assert (found.value, found.minimal_repairs, found.search_complete) == (None, [["child2"]], True)


def test_an_extra_person_is_one_difference():
    """Someone who is not in the household is one difference, even in a unit of their own."""
    units = {"a": {"members": list(FAMILY)}, "b": {"members": ["lodger"]}}
    entered = {"people": {"lodger": {"age": 70}, **FAMILY}, "tax_units": units}
    found = attribute_miss(entered, HOME, "tax", BY_UNIT)
    assert (names(found), found.minimal_repairs) == (["extra1"], [["extra1"]])
    assert list(found.witness["situation"]["tax_units"]) == ["a"]


def test_a_group_divided_otherwise_is_one_difference():
    """The difference is the group's, and the repair puts everyone back in one unit."""
    units = {"a": {"members": ["child1"]}, "b": {"members": ["head", "child2"]}}
    found = attribute_miss({"people": FAMILY, "tax_units": units}, HOME, "tax", BY_UNIT)
    assert (names(found), found.minimal_repairs) == (["tax_units"], [["tax_units"]])
    assert "[child1 | child2, head]" in found.explanation


def test_an_amount_on_the_wrong_person_is_two_differences():
    """Ages, not amounts, decide who is who."""
    true = {"people": {"head": {"age": 45, "wages": 500}, "spouse": {"age": 43}}}
    entered = {"people": {"x": {"age": 43, "wages": 500}, "y": {"age": 45}}}
    found = attribute_miss(entered, household(true, {"tax": 500.0}), "tax", HEADS)
    assert names(found) == ["head.wages", "spouse.wages"]
    assert found.minimal_repairs == [["head.wages"]]


@pytest.mark.parametrize(
    ("wages", "kinds"),
    [
        ({"2025": 1200}, ["other_period"]),
        ({"2026-01": 100}, ["other_period"]),
        ({"2026": 1200, "2025": 7}, ["other_period"]),
        ({f"2026-{month:02}": 100 for month in range(1, 13)}, []),
        (1200, []),
    ],
)
def test_inputs_at_other_periods(wages, kinds):
    """Another period is a difference, unless its months add up to the true year."""
    home = household(alone(wages=1200), {"tax": 1100.0})
    found = attribute_miss(alone(wages=wages), home, "tax", BY_UNIT)
    assert [difference.kind for difference in found.differences] == kinds


GROSS = Engine(
    {
        "gross": lambda simulation, name: simulation.get("wages", name),
        "tax": lambda simulation, _: simulation.total("gross"),
    }
)


def test_an_override_is_repaired_by_removing_it():
    """An overridden computed variable also masks the input under it, so both are needed."""
    found = attribute_miss(
        alone(gross=70), household(alone(wages=500), {"tax": 500.0}), "tax", GROSS
    )
    assert found.minimal_repairs == [["head.gross", "head.wages"]]
    assert found.differences[0].kind == "overridden"
    assert found.witness["situation"]["people"]["head"] == {"wages": {"2026": 500}}


@pytest.mark.parametrize(
    ("head", "child", "repairs"),
    [
        ({"gross": 300}, {}, [["child1.gross"]]),
        ({"gross": 300}, {"gross": 9}, [["child1.gross"]]),
        ({"gross": 9}, {}, [["head.gross"]]),
    ],
)
def test_an_override_turns_the_formula_off_for_everyone(head, child, repairs):
    """A true override on one person still costs the others their computed value."""
    people = FAMILY | {"head": FAMILY["head"] | head, "child1": FAMILY["child1"] | child}
    home = household({"people": FAMILY}, {"tax": 500.0})
    assert attribute_miss({"people": people}, home, "tax", GROSS).minimal_repairs == repairs


def place(**inputs):
    return alone(wages=10) | {"households": {"home": {"members": ["head"], **inputs}}}


STATES = Engine(
    {
        "state_name": lambda simulation, _: {4: "AZ", 6: "CA"}[simulation.get("state_fips")],
        "state_code": lambda simulation, _: simulation.get("state_name"),
        "tax": lambda simulation, _: {"AZ": 25, "CA": 90}[simulation.get("state_code")],
    },
    entities=dict.fromkeys(["state_name", "state_code", "state_fips"], "household"),
    defaults={"state_fips": 6},
)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({}, ["household.state_code"]),
        ({"state_name": "AZ"}, []),
        ({"state_fips": 4}, []),
        ({"state_name": "AZ", "state_code": "AZ"}, []),
    ],
)
def test_a_state_given_another_way_is_no_difference(inputs, expected):
    """An omitted state is a difference, and one that the engine arrives at is not."""
    home = household(place(state_code="AZ"), {"tax": 25.0})
    assert names(attribute_miss(place(**inputs), home, "tax", STATES)) == expected


def test_defaults_and_an_inferred_head_are_no_differences():
    """Only the wages differ where the engine supplies everything else."""
    engine = Engine(HEADS.formulas, defaults={"takes_up": True})
    true = alone(age=40, wages=500, head=True, takes_up=True, rent=0)
    found = attribute_miss(alone(age=40, tips=0), household(true, {"tax": 500.0}), "tax", engine)
    assert names(found) == ["head.wages"]


def test_a_value_that_was_right_by_way_of_a_wrong_one_is_searched():
    """The head is inferred rightly from a wrong age, and wrongly once that age is set right."""
    engine = Engine({"head": is_oldest, "tax": lambda s, u: head_wages(s, u) + s.total("age")})
    head, spouse = {"age": 40, "wages": 500, "rent": 1}, {"age": 50, "tips": 1}
    true = {"people": {"head": head | {"head": True}, "spouse": spouse | {"head": False}}}
    entered = {"people": {"a": head, "b": spouse | {"age": 35}}}
    found = attribute_miss(entered, household(true, {"tax": 590.0}, hidden={"head"}), "tax", engine)
    assert found.minimal_repairs == [["head.head", "spouse.age"]]
    assert (found.search_complete, found.blame) == (True, "both")


def test_a_missing_person_comes_back_without_flags_that_nobody_was_given():
    """Bringing a child back does not switch off the inference of the head."""
    flagged = {name: facts | {"head": name == "head"} for name, facts in FAMILY.items()}
    engine = Engine({"head": is_oldest, "tax": lambda s, u: head_wages(s, u) + s.total("age")})
    home = household({"people": flagged}, {"tax": 352.0}, hidden={"head"})
    entered = {"people": {"a": FAMILY["head"], "b": FAMILY["child1"]}}
    found = attribute_miss(entered, home, "tax", engine)
    assert (found.minimal_repairs, found.blame) == ([["child2"]], "model")


def test_rounding_is_no_difference_while_something_else_explains_the_miss():
    """Whole dollars in place of cents are not listed."""
    home = household(alone(wages=100.4, tips=50), {"tax": 150.4})
    engine = taxing(lambda total: total("wages") + total("tips"))
    assert names(attribute_miss(alone(wages=100), home, "tax", engine)) == ["head.tips"]


def test_rounding_over_a_cliff_is_one_difference_and_the_boards_doing():
    """Where only cents explain the miss, all of them together are the repair."""
    home = household(alone(wages=100.4, tips=50.4), {"tax": 700.0})
    engine = taxing(lambda total: 700 * (total("wages") + total("tips") > 150.5))
    found = attribute_miss(alone(wages=100, tips=50), home, "tax", engine)
    assert (found.minimal_repairs, found.blame) == ([["rounding"]], "board")
    assert found.dollar_shares == {"rounding": -700}


def test_only_money_is_rounded_by_the_prompt():
    """Hours that the model rounded are its own difference."""
    engine = taxing(lambda total: 100 * total("hours"), units={"hours": "hour"})
    found = attribute_miss(
        alone(hours=20), household(alone(hours=19.6), {"tax": 1960.0}), "tax", engine
    )
    assert (found.minimal_repairs, found.blame) == ([["head.hours"]], "model")


def test_an_input_that_matters_by_being_set_is_found():
    """Where the engine treats a stated zero otherwise than an unset one, that is the repair."""
    engine = Engine({"tax": lambda s, _: 40 * ("tips" in s.situation["people"]["head"])})
    found = attribute_miss(alone(tips=0), household(alone(), {"tax": 0.0}), "tax", engine)
    assert found.minimal_repairs == [["head.tips"]]
