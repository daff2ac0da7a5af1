"""A small tax and benefit engine that derives and takes what-ifs, with the real one's names."""

import functools
import operator
from types import SimpleNamespace

from toy_world import Output, household, record

from diagnose import diagnose_record

FEDERAL = "income_tax_before_refundable_credits"
STATE = "state_income_tax_before_refundable_credits"
PAYROLL = "spm_unit_payroll_tax"
MEDICAID = "is_medicaid_eligible"
# Each parameter's value, its earlier values, and the value that a convention replaces.
LAW = {
    "standard": (16_100, {2024: 14_600}, None),
    "snap_maximum": (546, {2024: 536}, 550),
    "snap_standard": (209, {}, None),
}
DEFAULTS = {"pays_for_heating": True}


def _tax(income):
    return 0.1 * income + 0.02 * max(0, income - 12_400)


FORMULAS = {
    "irs_gross_income": lambda s: s("employment_income") + s("taxable_interest_income"),
    "adjusted_gross_income": lambda s: s("irs_gross_income") - s("student_loan_interest"),
    "basic_standard_deduction": lambda s: s.law("standard"),
    "additional_standard_deduction": lambda s: 2_050 * (s("age", "head") >= 65),
    "standard_deduction": lambda s: (
        s("basic_standard_deduction") + s("additional_standard_deduction")
    ),
    "additional_senior_deduction": lambda s: 6_000 * (s("age", "head") >= 65),
    "taxable_income": lambda s: max(
        0, s("adjusted_gross_income") - s("standard_deduction") - s("additional_senior_deduction")
    ),
    "income_tax_before_credits": lambda s: _tax(s("taxable_income")),
    "ctc": lambda s: 2_200 * s("children"),
    "income_tax_non_refundable_credits": lambda s: s("ctc"),
    FEDERAL: lambda s: max(
        0, s("income_tax_before_credits") - s("income_tax_non_refundable_credits")
    ),
    "va_agi": lambda s: s("adjusted_gross_income") - 1_000,
    "va_standard_deduction": lambda s: 8_750 + 0 * s("standard_deduction"),
    "va_taxable_income": lambda s: s("va_agi") - s("va_standard_deduction"),
    "va_renters_credit": lambda s: 120,
    STATE: lambda s: 0.05 * s("va_taxable_income") - s("va_renters_credit"),
    PAYROLL: lambda s: s("employee_social_security_tax") + s("employee_medicare_tax"),
    "snap_gross_income": lambda s: s("employment_income"),
    "snap_standard_deduction": lambda s: 12 * s.law("snap_standard"),
    "snap_utility_allowance": lambda s: 12 * 50 * s("pays_for_heating"),
    "snap_net_income": lambda s: max(
        0, 0.8 * s("snap_gross_income") - s("snap_standard_deduction") - s("snap_utility_allowance")
    ),
    "snap_max_allotment": lambda s: 12 * s.law("snap_maximum"),
    "snap": lambda s: max(0, s("snap_max_allotment") - 0.3 * s("snap_net_income")),
    "medicaid_magi": lambda s: s("adjusted_gross_income"),
}
PERSONAL = {
    "employee_social_security_tax": lambda s, who: 0.062 * s("employment_income", who),
    "employee_medicare_tax": lambda s, who: 0.0145 * s("employment_income", who),
    "medicaid_household_income": lambda s, _: s("medicaid_magi"),
    "medicaid_income_level": lambda s, who: s("medicaid_household_income", who) / 16_000,
    MEDICAID: lambda s, who: s("medicaid_income_level", who) <= 1.38,
}
UNITS = {"age": "year", "children": None, "pays_for_heating": None, MEDICAID: None}
UNITS["medicaid_income_level"] = "/1"


class _Run:
    def __init__(self, situation, what_if):
        self.people, self.what_if = situation["people"], what_if
        self.values, self.needs, self.laws, self.stack = {}, {}, {}, []

    def __call__(self, variable, who=None):
        if self.stack:
            self.needs[self.stack[-1]][variable] = None
        values = self.values.get(variable) or self._calculate(variable)
        return values[who] if who else functools.reduce(operator.add, values.values())

    def law(self, path):
        self.laws[self.stack[-1]].append(path)
        value, earlier, plain = LAW[path]
        for change in self.what_if.get("parameters", ()):
            if change["path"] in (path, "gov"):
                value = change.get("value", earlier.get(change.get("year"), value))
                value = plain or value if change.get("conventions") is False else value
        return value

    def _calculate(self, variable):
        self.stack.append(variable)
        self.needs[variable], self.laws[variable] = {}, []
        if variable in FORMULAS:
            values = {"unit": FORMULAS[variable](self)}
        elif variable in PERSONAL:
            values = {who: PERSONAL[variable](self, who) for who in self.people}
        elif variable in DEFAULTS:
            values = {"unit": DEFAULTS[variable]}
        else:
            values = {who: sum(f.get(variable, {}).values()) for who, f in self.people.items()}
        self.stack.pop()
        for step in self.what_if.get("steps", ()):
            if step["variable"] == variable and "member" in step:
                values[step["member"]] = step["value"]
            elif step["variable"] == variable and isinstance(step["value"], str | bool):
                values = dict.fromkeys(values, step["value"])
            elif step["variable"] == variable:
                whole, first = sum(values.values()), next(iter(values))
                shares = {who: v / whole if whole else who == first for who, v in values.items()}
                values = {who: step["value"] * share for who, share in shares.items()}
        self.values[variable] = values
        return values


class ToyReturn:
    """`calls` counts the questions, each of which is a Simulation in the real engine."""

    def __init__(self):
        self.calls = 0

    def evaluate(self, situations, variables):
        return [self.what_if(situation, [{}], variables)[0] for situation in situations]

    def what_if(self, situation, what_ifs, variables):
        self.calls += 1
        runs = [_Run(situation, what_if) for what_if in what_ifs]
        for run in runs:
            for variable in variables:
                run(variable)
        return [SimpleNamespace(values={v: run.values[v] for v in variables}) for run in runs]

    def derive(self, situation, results):
        self.calls += 1
        return [self._derive(situation, variable, person) for variable, person in results]

    def _derive(self, situation, result, person):
        run = _Run(situation, {})
        run(result)
        tests = []
        if result == MEDICAID:
            level = run("medicaid_income_level", person)
            tests.append(
                SimpleNamespace(
                    step=MEDICAID,
                    compared="medicaid_income_level",
                    member=person,
                    value=level,
                    limit=1.38,
                    against=None,
                    monthly=False,
                    passed=level <= 1.38,
                    sentence=f"Income is {level:.0%} of the poverty line, and the limit is 138%.",
                )
            )
        steps = [_step(run, variable) for variable in run.values]
        return SimpleNamespace(steps=steps, tests=tests, text=lambda: f"why {result}")


def _step(run, variable):
    computed = variable in FORMULAS or variable in PERSONAL
    given = any(variable in facts for facts in run.people.values())
    return SimpleNamespace(
        key=variable,
        variable=variable,
        label=variable.replace("va_", "Virginia ").replace("snap", "SNAP").replace("_", " "),
        entity="tax_unit" if "unit" in run.values[variable] else "person",
        period="2026",
        monthly=variable.startswith("snap"),
        unit=UNITS.get(variable, "currency-USD"),
        values=run.values[variable],
        months={},
        source="computed" if computed else "given" if given else "assumed",
        needs=list(run.needs[variable]),
        bearing=list(run.needs[variable]),
        about=None,
        lowering=[],
        lacking=False,
        parameters=[
            SimpleNamespace(
                path=path,
                table=path,
                label=path.replace("_", " "),
                value=LAW[path][0],
                unit="currency-USD",
                convention=LAW[path][2] is not None,
                bears=True,
                earlier=LAW[path][1],
            )
            for path in run.laws[variable]
        ],
    )


def family(id="s1", spouse=None, **facts):
    """A Virginian household whose references are this engine's. The head earns $65,000."""
    people = {"head": {"age": 40, "employment_income": 65_000, **facts}}
    people |= {"spouse": {"age": 40, **spouse}} if spouse else {}
    situation = {
        "people": {who: {v: {"2026": x} for v, x in own.items()} for who, own in people.items()},
        "households": {"home": {"members": list(people), "state_code": {"2026": "VA"}}},
    }
    outputs = [Output(key, (key,)) for key in (FEDERAL, STATE, PAYROLL, "snap")]
    outputs.append(Output(MEDICAID, (MEDICAID,), binary=True, person="head"))
    values = ToyReturn().evaluate([situation], [output.key for output in outputs])[0].values
    found = household(situation, {o.key: o.read(values) for o in outputs}, outputs=outputs)
    found.id = id
    return found


def answered(home, key, answer, explanation="", **fields):
    """A record without tools that is right in all but one output."""
    given = {"predictions": {**home.references, key: answer}, "explanations": {key: explanation}}
    fields = {"arm": "none", "scenario_id": home.id, **fields}
    return record(given.pop("predictions"), **given, **fields)


def missed(home, key, answer, explanation="", engine=None, **fields):
    found = diagnose_record(
        answered(home, key, answer, explanation, **fields), home, engine or ToyReturn()
    )
    (miss,) = found.misses
    return miss
