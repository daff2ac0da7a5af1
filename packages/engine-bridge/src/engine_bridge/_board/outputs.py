"""What a household can be asked, and how each answer is read from the engine's values."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import attrs

PERSONAL = "person_"


@attrs.frozen(kw_only=True)
class Output:
    """One question on a board.

    `variables` are the engine variables that answer it: the first is preferred, and the others
    count as the same. `binary` says that the answer is yes or no, and not an amount. `group` is
    the name under which it is weighted.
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


@attrs.frozen(kw_only=True)
class Definition:
    """A group of outputs: one for the household or, if `personal`, one for each person.

    A personal group is named `person_...`. Each person's name takes the place of `person` in the
    key, and of `{person}` in the description.
    """

    group: str
    variables: tuple[str, ...]
    binary: bool
    personal: bool = False
    description: str

    def outputs(self, people: Sequence[str]) -> tuple[Output, ...]:
        return tuple(map(self.output, people if self.personal else [None]))

    def output(self, person: str | None) -> Output:
        return Output(
            key=self.group if person is None else f"{person}_{self.group.removeprefix(PERSONAL)}",
            variables=self.variables,
            binary=self.binary,
            person=person,
            group=self.group,
            description=self.description.replace("{person}", person or "anyone"),
        )


def _shared(group: str, description: str, *variables: str, binary: bool = False) -> Definition:
    return Definition(
        group=group, variables=variables or (group,), binary=binary, description=description
    )


def _eligibility(program: str, name: str) -> Definition:
    return Definition(
        group=f"{PERSONAL}{program}_eligible",
        variables=(f"is_{program}_eligible",),
        binary=True,
        personal=True,
        description=f"whether {{person}} is eligible for {name}, enrolled or not",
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
        binary=True,
    ),
    _shared(
        "reduced_price_school_meals_eligible",
        "whether a child in the household gets school meals at a reduced price, and not free",
        "reduced_price_school_meals",
        binary=True,
    ),
)

_FOR_EVERYONE = (
    _eligibility("wic", "WIC (taking nutritional risk as given)"),
    _eligibility("medicaid", "Medicaid"),
    _eligibility("chip", "the Children's Health Insurance Program (CHIP)"),
    _eligibility("medicare", "Medicare"),
)
_FOR_CHILDREN = (
    _eligibility("head_start", "Head Start (the preschool program, not Early Head Start)"),
    _eligibility("early_head_start", "Early Head Start"),
)

#: The 18 groups that PolicyBench asks and weights.
STANDARD = {each.group: each for each in (*_AMOUNTS, *_FOR_EVERYONE, *_FOR_CHILDREN, *_MEALS)}
#: Groups that PolicyBench's earlier boards asked, so that those too open without the engine.
FORMER = (_shared("premium_tax_credit", "the premium tax credit for Marketplace health insurance"),)


def possible_outputs(people: Sequence[str], own: Iterable[Definition] = ()) -> tuple[Output, ...]:
    """Every output that a household of these people can be asked, in the order of a prompt.

    `own` are a board's own groups, which replace standard ones of the same name. Keys are built
    from the people and never split, so `head_head_start_eligible` has one reading.
    """
    groups = STANDARD | {each.group: each for each in own}
    order = [
        *((each.group, None) for each in _AMOUNTS),
        *((each.group, name) for name in people for each in (*_FOR_EVERYONE, *_FOR_CHILDREN)),
        *((each.group, None) for each in _MEALS),
    ]
    others = (groups[group].outputs(people) for group in sorted(groups.keys() - STANDARD.keys()))
    return (*(groups[group].output(name) for group, name in order), *chain.from_iterable(others))


def usual_outputs(adults: Sequence[str], children: Sequence[str]) -> tuple[Output, ...]:
    """The outputs that PolicyBench asks: the standard ones, but Head Start only of children."""
    skipped = {output for each in _FOR_CHILDREN for output in each.outputs(adults)}
    return tuple(each for each in possible_outputs([*adults, *children]) if each not in skipped)
