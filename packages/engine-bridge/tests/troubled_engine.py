"""A reform whose formulas hang, crash, fail or leak between households, as an engine's might."""

HANGS, CRASHES, RAISES, EXHAUSTS = 91, 92, 93, 94
REFORM = f"""
import os, time
from policyengine_us.model_api import *

class twice_the_age(Variable):
    value_type, entity, definition_period, label = float, Person, YEAR, "twice the age"

    def formula(person, period):
        age = person("age", period)
        if {HANGS} in age:
            time.sleep(600)
        if {CRASHES} in age:
            os._exit(1)
        if {RAISES} in age:
            raise ValueError("too old")
        if {EXHAUSTS} in age:
            raise MemoryError
        return 2 * age

class younger_by(Variable):
    value_type, entity, definition_period, label = float, Person, YEAR, "an unmarked leak"

    def formula(person, period):
        return max(person("age", period)) - person("age", period)

class namesakes(Variable):
    value_type, entity, definition_period, label = float, Person, YEAR, "a leak among equals"

    def formula(person, period):
        age = person("age", period).astype(int)
        return np.bincount(age)[age]

class age_by_its_row(Variable):
    value_type, entity, definition_period, label = float, Person, YEAR, "a harmless suspect"

    def formula(person, period):
        return person("age", period)[np.arange(person.count)]

class has_rent_input(Variable):
    value_type, entity, definition_period, label = bool, Person, YEAR, "a question about inputs"

    def formula(person, period):
        return np.full(person.count, "pre_subsidy_rent" in person.simulation.input_variables)

class credits_if_arizona_paid(Variable):
    value_type, entity, definition_period, label = float, TaxUnit, YEAR, "set in a branch"

    def formula(tax_unit, period):
        usual = tax_unit("state_refundable_credits", period)
        branch = tax_unit.simulation.get_branch("paid")
        branch.set_input("az_refundable_credits", period, np.full(tax_unit.count, 120.0))
        return branch.calculate("state_refundable_credits", period) - usual

class Troubled(Reform):
    def apply(self):
        print("a reform may print")
        for variable in (twice_the_age, younger_by, namesakes, age_by_its_row, has_rent_input):
            self.update_variable(variable)
        self.update_variable(credits_if_arizona_paid)

reform = (Troubled, {{"gov.irs.payroll.medicare.rate.employee": {{"2026-01-01.2026-12-31": 0.5}}}})
"""


def aged(age, variables=("twice_the_age",)):
    person = {"age": age, "employment_income": 1_000}
    return {"situation": {"people": {"a": person}}, "variables": variables}


def value(result, variable="twice_the_age"):
    return result["results"][variable]["values"]["a"]
