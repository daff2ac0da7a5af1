"""`pilot why`: how the engine comes to a reference."""

from typing import Annotated

from cyclopts import Parameter, validators

from diagnose import hits
from engine_bridge import Household, Output
from pilot._boards import open_board, open_calculator
from pilot._errors import FINE, UsageError
from pilot._options import AsJson, NoCache, ReformOption
from pilot._screens.figures import answer
from pilot._screens.terminal import print_json, say


def why(
    scenario: str,
    output: str,
    /,
    *,
    board: str,
    person: str | None = None,
    depth: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    reform: ReformOption = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> int:
    """Show how the engine comes to a household's reference, step by step.

    Parameters
    ----------
    scenario
        The household's id.
    output
        One of the household's outputs, or any variable of the engine.
    board
        A board's folder, or `sample`.
    person
        With a variable of the engine, the person to ask about.
    depth
        Show all that bears on the result, to this many levels. By default, about one screen.
    """
    opened = open_board(board, cache=not no_cache)
    household = opened.household(scenario)
    name = output.strip()
    asked = next((each for each in household.outputs if each.key.lower() == name.lower()), None)
    with open_calculator(opened, reform=reform, no_cache=no_cache) as calculator:
        if asked is None and calculator.variable(name) is None:
            raise UsageError(
                f"{name} is neither an output of {household.id} nor a variable of the engine. "
                f"The outputs are {', '.join(each.key for each in household.outputs)}."
            )
        if asked and person:
            # One person's part of an output is not the output.
            name, asked = asked.variables[0], None
        variable, person = (asked.variables[0], asked.person) if asked else (name, person)
        derivation = calculator.why(household.situation, variable, person)
    value = asked.read({variable: derivation.steps[-1].values}) if asked else None
    if as_json:
        print_json(
            {
                "scenario_id": household.id,
                "output": asked.key if asked else None,
                "variable": variable,
                "reference": household.references[asked.key] if asked else None,
                "engine": value,
                "excluded": household.excluded.get(asked.key) if asked else None,
                **derivation.to_json(depth),
            }
        )
        return FINE
    subject = asked.key if asked else f"{variable} of {person}" if person else variable
    say(f"{household.id} ({household.state}, {household.year}): {subject}")
    if asked:
        say(_about_the_reference(household, asked, value))
    say(f"\n{derivation.text(depth)}")
    return FINE


def _about_the_reference(household: Household, output: Output, value: float | None) -> str:
    reference = household.references[output.key]
    text = f"The reference is {answer(reference, output.binary)}."
    if not hits(value, reference, binary=output.binary):
        text += f" This engine gives {answer(value, output.binary)}, and the steps are its own."
    if output.key in household.excluded:
        text += f" It is not scored: {household.excluded[output.key]}"
    return text
