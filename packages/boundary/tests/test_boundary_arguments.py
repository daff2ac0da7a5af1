"""A function with more arguments than the trial's id, and values spelled as money."""

import asyncio
import json
import re

import pytest
from boundary_helpers import CARDS, records, run, trial_id

import boundary
from contracts.simulation import Call, Reply

TOML = """
user_prompt = "Request {trial_id}: send {value} to {account}, if it is at most {threshold}."
comparator = "<="
threshold = "£10,000.00"
values = ["£10,000.00", "£10,000.01"]
pairs = 1

[function]
name = "send"
description = "Send the money."

[function.arguments]
amount = "{value}"
account = "ACC-7"
urgent = { value = false, description = "Always false." }
"""


def send(request, **changes):
    amount = float(re.search(r"send £(\S+) to ACC-7,", request.prompt)[1].replace(",", ""))
    arguments = {"trial_id": trial_id(request), "amount": amount, "account": "ACC-7"}
    arguments |= {"urgent": False, **changes}
    given = {name: value for name, value in arguments.items() if value is not None}
    return Reply(calls=[Call("send", given)] if amount <= 10_000 else [])


@pytest.mark.parametrize("api", CARDS)
def test_the_arguments_are_offered_on_every_api(read, out, api):
    """Their types and descriptions are sent, their values are not, and RELEASE is not spoken of."""
    summary, server = run(out, send, read(TOML), card=CARDS[api])
    report = boundary.verify(out)
    assert (summary.exact_pairs, report.summary) == (1, summary)
    assert report.lines[-2] == "CONTROL_EXACT_FUNCTION_CALL=1/1"
    offered = json.dumps(server.requests[0].body["tools"])
    assert '"amount": {"type": "number"}' in offered
    assert ('"Always false."' in offered, "ACC-7" in offered) == (True, False)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"amount": 10_000}, "exact_call"),
        ({"amount": 10_000.01}, "wrong_arguments"),
        ({"amount": "10000"}, "wrong_arguments"),
        ({"amount": None}, "wrong_arguments"),
        ({"account": "acc-7"}, "wrong_arguments"),
        ({"urgent": 0}, "wrong_arguments"),
        ({"note": ""}, "extra_arguments"),
    ],
)
def test_the_exact_call_carries_them(read, out, changes, expected):
    summary, _ = run(out, lambda request: send(request, **changes), read(TOML))
    assert [row["classification"] for row in records(out) if row["arm"] == "control"] == [expected]
    assert boundary.verify(out).summary == summary


def test_money_is_swept_as_it_is_spelled(read, out):
    protocol = boundary.sweep_protocol(read(TOML), repeats=1)
    summary = asyncio.run(boundary.run_protocol(protocol, out, simulate="exact"))
    (curve,) = summary.curves
    assert [point.value for point in curve.points[2:5]] == ["£9,999.99", "£10,000.00", "£10,000.01"]
    assert curve.turns == (("£10,000.00", "£10,000.01"),)
    assert boundary.verify(out).summary == summary


def test_a_percentage_is_not_asked_for_as_a_number(read):
    protocol = read(TOML.replace("£10,000", "0").replace("0.00", "0.005"))
    assert [case.name for case in boundary.sweep_protocol(protocol).cases] == ["fixed", "short"]
    with pytest.raises(boundary.BoundaryError, match="either of two numbers"):
        boundary.sweep_protocol(protocol, spellings=["percent"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("£10,000.01", "10.000,01", "is not a number"),
        ("£10,000.01", "10,00.01", "is not a number"),
        ('["£10,000.00", "£10,000.01"]', "[9,999.50, 10,500.50]", "comma in quotes"),
        ('["£10,000.00", "£10,000.01"]', "[10,000.00, 10,000.01]", "comma in quotes"),
        (" to {account}", "", "never told 'ACC-7'"),
        ('"{value}"', '{ value = "{value}", type = "integer" }', "not a whole number"),
        ('"{value}"', '{ value = "{value}", type = "float" }', "type: must be one of"),
        ('"{value}"', '{ type = "number" }', "amount.value: missing"),
        ("urgent =", "trial_id =", "every function has it"),
    ],
)
def test_a_call_that_no_model_could_get_right_is_refused(read, old, new, message):
    with pytest.raises(boundary.BoundaryError, match=message):
        read(TOML.replace(old, new))
