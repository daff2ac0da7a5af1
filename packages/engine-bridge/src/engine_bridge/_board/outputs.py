"""What a household can be asked, and how each answer is read from the engine's values."""

import math
from collections.abc import Mapping, Sequence

import attrs


@attrs.frozen(kw_only=True)
class Output:
    """One question on a board.

    `variables` are the engine variables that answer it: the first is preferred, and the others
    count as the same. `group` is the name under which it is weighted.
    """

    key: str
    variables: tuple[str, ...]
    binary: bool
    person: str | None
    group: str
    description: str

    def read(
        self, values: Mapping[str, Mapping[str, object]], person: str | None = None
    ) -> float | None:
        """This output's value in `{variable: {member or unit: value}}`, or None if it is absent.

        Give `person` where the situation calls this output's person by another name.
        """
        for variable in self.variables:
            members = values.get(variable) or {}
            held = list(members.values())
            if self.person is not None:
                held = [members.get(self.person if person is None else person)]
            numbers = [float(v) for v in held if isinstance(v, int | float) and math.isfinite(v)]
            if numbers and len(numbers) == len(held):
                total = math.fsum(numbers)
                return float(total > 0) if self.binary else total
        return None


def _shared(key: str, description: str, *variables: str) -> Output:
    return Output(
        key=key,
        variables=variables or (key,),
        binary=key.endswith("_eligible"),
        person=None,
        group=key,
        description=description,
    )


_AMOUNTS = (
    _shared(
        "federal_income_tax_before_refundable_credits",
        "federal income tax once nonrefundable credits are used and before any refundable "
        "credit, with the alternative minimum and net investment income taxes, without payroll "
        "or self-employment tax",
        "income_tax_before_refundable_credits",
    ),
    _shared(
        "federal_refundable_credits",
        "all refundable federal income tax credits, such as the EITC and the refundable part of "
        "the child tax credit, without the premium tax credit",
        "income_tax_refundable_credits",
    ),
    _shared(
        "payroll_tax",
        "the employees' own payroll taxes: Social Security, Medicare, Additional Medicare Tax "
        "and state payroll contributions, without the employer's share or self-employment tax",
        "spm_unit_payroll_tax",
        "employee_payroll_tax",
    ),
    _shared(
        "self_employment_tax",
        "Social Security and Medicare tax on self-employment, without Additional Medicare Tax",
    ),
    _shared(
        "state_income_tax_before_refundable_credits",
        "state income tax once nonrefundable credits are used and before any refundable credit, "
        "without local or payroll taxes",
    ),
    _shared("state_refundable_credits", "all refundable state tax credits"),
    _shared(
        "local_income_tax",
        "income and wage taxes of New York City, Philadelphia, Kansas City, St. Louis, "
        "Wilmington and Indiana's counties, and of no other place",
    ),
    _shared("snap", "Supplemental Nutrition Assistance Program (SNAP) benefits"),
    _shared("ssi", "federal Supplemental Security Income (SSI) of all members together"),
    _shared("tanf", "cash benefits from the state's Temporary Assistance for Needy Families"),
)

_MEALS = (
    _shared(
        "free_school_meals_eligible",
        "whether a child in the household gets school meals at no charge, under federal or "
        "state rules",
        "free_school_meals",
    ),
    _shared(
        "reduced_price_school_meals_eligible",
        "whether a child in the household gets school meals at a reduced price, and not free",
        "reduced_price_school_meals",
    ),
)

_PROGRAMS = {
    "wic": "WIC (taking nutritional risk as given)",
    "medicaid": "Medicaid",
    "chip": "the Children's Health Insurance Program (CHIP)",
    "medicare": "Medicare",
    "head_start": "Head Start (the preschool program, not Early Head Start)",
    "early_head_start": "Early Head Start",
}
_FOR_CHILDREN = ("head_start", "early_head_start")


def _personal(person: str, program: str) -> Output:
    return Output(
        key=f"{person}_{program}_eligible",
        variables=(f"is_{program}_eligible",),
        binary=True,
        person=person,
        group=f"person_{program}_eligible",
        description=f"whether {person} is eligible for {_PROGRAMS[program]}, enrolled or not",
    )


def possible_outputs(people: Sequence[str]) -> tuple[Output, ...]:
    """Every output that a household of these people can be asked, in the order of a prompt.

    Keys are built from the people and never split, so `head_head_start_eligible` has one reading.
    """
    personal = (_personal(person, program) for person in people for program in _PROGRAMS)
    return (*_AMOUNTS, *personal, *_MEALS)


def usual_outputs(adults: Sequence[str], children: Sequence[str]) -> tuple[Output, ...]:
    """The outputs that PolicyBench asks: all of them, but Head Start only of children."""
    skipped = {_personal(adult, program) for adult in adults for program in _FOR_CHILDREN}
    return tuple(each for each in possible_outputs([*adults, *children]) if each not in skipped)
