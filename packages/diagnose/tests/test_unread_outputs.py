from types import SimpleNamespace

import pytest
from toy_world import Output, alone, call, household, record, taxing

from diagnose import classify_miss, resolve_unread_output

HOME = household(alone(wages=900), {"tax": 900.0, "snap": 0.0, "ssi": 0.0})


@pytest.fixture(params=["with a catalogue", "with evaluate alone"])
def settle(request):
    engine = taxing(lambda total: total("wages"))
    if request.param == "with evaluate alone":
        engine = SimpleNamespace(evaluate=engine.evaluate)

    def settled(answer, *calls, home=HOME, key="tax"):
        run = record({key: answer}, *calls)
        return resolve_unread_output(classify_miss(run, home, key), run, home, engine)

    return settled


def test_a_harmless_reading_leaves_the_situation_to_blame(settle):
    """Where the board's output is the number that was read, the inputs decide the miss."""
    miss = settle(640, call(alone(wages=640), {"ca_tax": 640, "snap": 0}))
    assert (miss.category, miss.calls.tool_value, miss.calls.answering_call) == (
        "wrong_input_mapping",
        640,
        0,
    )
    assert "ca_tax" in miss.detail


def test_a_wrong_reading_stands_and_says_why(settle):
    """Where the board's output is another number, the reading was at fault."""
    miss = settle(640, call(alone(wages=900), {"net_tax": 640, "snap": 0}))
    assert (miss.category, miss.calls.ambiguous) == ("wrong_variable_or_period", False)
    assert (miss.calls.board_output_on_situation, miss.calls.holding_board_values) == (900, [900])
    assert miss.detail.startswith("stands: the board's output is not the answer")
    assert miss.explanation.endswith("is $900 and hits.")


def test_a_chance_probe_on_another_entity_flips_nothing(settle):
    """A person's amount that happens to equal the answer does not make its call a holder."""
    main = call(alone(wages=640), {"snap": 0})
    probe = call(alone(wages=640, age=9), {"wages": {"head": 640}})
    miss = settle(640, main, probe)
    assert (miss.category, miss.calls.holding_board_values) == ("wrong_variable_or_period", [])
    assert miss.detail.startswith("stands: no call holds")


def test_a_lone_probe_does_not_outvote_the_main_situation(settle):
    """A summed answer stays a wrong reading when only a probe's situation gives it."""
    main = call(alone(wages=900), {"tax_a": 600, "tax_b": 40, "snap": 0})
    miss = settle(640, main, call(alone(wages=640), {"unrelated": 640}))
    assert (miss.category, miss.calls.ambiguous) == ("wrong_variable_or_period", True)
    assert miss.calls.holding_board_values == [640]


def test_a_disagreement_reports_the_main_situation(settle):
    """When holders split, the evidence is the main call, and each holder's value is listed."""
    main = call(alone(wages=900), {"net_tax": 640, "snap": 0})
    miss = settle(640, main, call(alone(wages=640), {"credit": 640}))
    assert (miss.calls.answering_call, miss.calls.board_output_on_situation) == (0, 900)
    assert miss.calls.situation["people"]["head"]["wages"] == {"2026": 900}
    assert miss.calls.holding_board_values == [900, 640]
    assert miss.detail.startswith("ambiguous")


def test_a_tie_at_zero_outputs_makes_no_main_call(settle):
    """A probe cannot vouch for itself where no call computed any output."""
    parts = call(alone(wages=900), {"tax_a": 600, "tax_b": 40})
    miss = settle(640, parts, call(alone(wages=640), {"unrelated": 640}))
    assert (miss.category, miss.calls.answering_call) == ("wrong_variable_or_period", None)
    assert "no main situation" in miss.detail


def test_agreeing_holders_are_attributed_on_the_fullest(settle):
    """The holder that computed the most outputs is chosen, and the later of two such."""
    full = call(alone(wages=640), {"ca_tax": 640, "snap": 0, "ssi": 0})
    probe = call(alone(wages=640, age=9), {"ca_tax": 640, "snap": 0})
    assert settle(640, full, probe).calls.answering_call == 0
    assert settle(640, full, full, probe).calls.answering_call == 1


def test_a_holder_may_be_at_any_period(settle):
    """A number returned for another year holds the answer too."""
    dated = alone(wages={"2026": 640})
    miss = settle(640, call(dated, {"snap": 0}), call(dated, {"tax": 640}, period="2025"))
    assert (miss.category, miss.calls.answering_call) == ("wrong_input_mapping", 1)


def test_a_binary_output_is_never_reclassified(settle):
    """Zeros are everywhere, so a binary gets neither a new verdict nor a note about holders."""
    home = household(alone(), {"owes": 1.0, "snap": 0.0}, outputs=[Output("owes", ("tax",), True)])
    miss = settle(0, call(alone(), {"snap": 0}), home=home, key="owes")
    assert (miss.category, miss.calls.holding_board_values) == ("wrong_variable_or_period", None)
    assert miss.detail == "stands: a binary output is never reclassified"


def test_other_verdicts_pass_through():
    """A miss that needs no settling comes back as it is, with no engine."""
    run = record({"tax": 640}, call(alone(wages=640), {"tax": 640}))
    miss = classify_miss(run, HOME, "tax")
    assert resolve_unread_output(miss, run, HOME, None) is miss
