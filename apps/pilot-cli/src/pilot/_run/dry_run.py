"""What a run would send and cost."""

import json

from contracts import preview
from engine_bridge import Calculator
from pilot._run.plan import Plan
from pilot._screens.figures import plural, spend
from pilot._screens.terminal import print_json, say


def show_dry_run(plan: Plan, calculator: Calculator, *, as_json: bool) -> None:
    ahead = preview(plan.card, plan.cell(calculator).tasks, limits=plan.arm.limits)
    requests = {name: json.loads(body) for name, body in ahead.bodies.items()}
    reserve = ahead.reserve_usd if plan.reserve_usd is None else plan.reserve_usd
    if as_json:
        print_json(
            {
                "label": plan.label,
                "households": len(requests),
                "likely_usd": ahead.likely_usd,
                "worst_usd": ahead.worst_usd,
                "reserve_usd": reserve,
                "budget_usd": plan.budget_usd,
                "assumption": ahead.assumption,
                "first_requests": requests,
            }
        )
        return
    first = plan.households[0].id
    say(f"The first request for {first} (--json gives every household's):")
    print_json(requests[first])
    say(f"\n{plan.title}: {plural(len(requests), 'household')}, {plan.prompt_source} prompts.")
    say(f"Likely cost: {spend(ahead.likely_usd)}. Worst cost: {spend(ahead.worst_usd)}.")
    say(ahead.assumption)
    if plan.budget_usd is None:
        say("The budget is switched off.")
    elif reserve is None:
        say("This model has no price: add prices to its card, or give --no-budget.")
    else:
        say(
            f"Whatever happens, the run stops within its budget of {spend(plan.budget_usd)}. "
            f"A household starts only while {spend(reserve)} of that is free."
        )
    if plan.directory.has_journal:
        say(f"These figures count every household, including any that {plan.directory.path} holds.")
    say("Nothing was sent.")
