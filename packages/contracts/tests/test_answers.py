"""Answers as models write them: each gives the number meant, or none."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contracts._conversation import answers
from contracts._conversation.answers import parse_answer

KEYS = ("tax", "snap", "eligible")
TAX = '"tax": {"value": 1200.5, "explanation": "Rates. value = 1200.5"}'
SNAP = '"snap": {"value": 30, "explanation": "Rules. value = 30"}'
CLEAN = f'{{"outputs": {{{TAX}, {SNAP}}}}}'
BOTH = {"tax": 1200.5, "snap": 30}


def parse(text):
    return parse_answer(text, KEYS, ["eligible"])


def with_explanation(explanation, **fields):
    return parse(json.dumps({"outputs": {"tax": {**fields, "explanation": explanation}}}))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        f"{{{TAX}, {SNAP}}}",
        json.dumps(json.loads(CLEAN), indent=2).replace("\n", "\r\n"),
        f"```json\n{CLEAN}\n```",
        f'Using {{braces}} and a 5" rule, "here" it is:\n{CLEAN}\nHope that helps {{.',
        json.dumps(CLEAN),
        json.dumps(f"```json\n{CLEAN}\n```"),
        f"```json\n{json.dumps(json.dumps(json.loads(CLEAN), indent=2))}\n```",
        json.dumps({"outputs": f"{{{TAX}, {SNAP}}}"}),
        json.dumps({"outputs": CLEAN}),
        json.dumps({k: json.dumps(v) for k, v in json.loads(CLEAN)["outputs"].items()}),
        f'{{"name": "submit_outputs", "arguments": {CLEAN}}}',
        f'{{"notes": [1, "]", {{"tax": 9}}], "outputs": {{{TAX}, {SNAP}}}}}',
        f"[{CLEAN}]",
        CLEAN + "}",
        "{" + CLEAN,
        CLEAN[:-1],
        CLEAN[:-2],
        f'{{"outputs": {{{TAX}}}, {SNAP}}}}}',
        f'{{"outputs": {{{TAX}}}}}, {SNAP}}}}}',
        f'{{"outputs": {{{TAX}, {SNAP},}},}}',
        f'{{"outputs": {{{TAX}\n{SNAP}}}}}',
        f'{{"outputs": {{{TAX}, // food next\n{SNAP}}}}}',
        f'{{"outputs": {{{TAX}}}}} and {{"outputs": {{{SNAP}}}}}',
        f'"outputs": {{{TAX}, {SNAP}}}',
        f"{TAX}, {SNAP}",
    ],
)
def test_every_wrapping_gives_the_same_answer(text):
    """Fences, prose, strings and misplaced braces change neither values nor explanations."""
    answer = parse(text)
    assert answer.values == BOTH
    assert answer.explanations == {"tax": "Rates. value = 1200.5", "snap": "Rules. value = 30"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("12", 12),
        ("-0.5", -0.5),
        ("1e3", 1000),
        ("1,200", 1200),
        ("$1,200.50", 1200.5),
        ('"12"', 12),
        ('" 12 "', 12),
        ('"$1,200.50"', 1200.5),
        ('"1,234,567"', 1234567),
        ('"-$5"', -5),
        ('"$-5"', -5),
        ('"\N{MINUS SIGN}5"', -5),
        ('"+5"', 5),
        ('".5"', 0.5),
    ],
)
@pytest.mark.parametrize("form", ['{"tax": %s}', '{"outputs": {"tax": {"value": %s, "x": 1}}}'])
def test_amounts(form, written, meant):
    """Numbers are read bare or in an entry, with dollar signs and thousands separators."""
    assert parse(form % written).values == {"tax": meant}


@pytest.mark.parametrize(
    "written",
    [
        *("NaN", "Infinity", "-Infinity", "1e999", "9" * 5000, "true", "false", "null", "[5]"),
        *("12 * 100", "100 + 20", "100\n+ 20", "1,20", "1, 200", "1_000", "1.2k", "0x10", "1.2.3"),
        *('"nan"', '"inf"', '"twelve"', '""', '"$"', '"5%"', '"(500)"', '"--5"', '"-$-5"'),
        *('"1.200,50"', '"1,5"', '"0,500"', '"1 200"', '"100-200"', '"about 5"', '"5 a month"'),
        *('"1"200', '{"head": 5}', '"\N{ARABIC-INDIC DIGIT FIVE}"'),
    ],
    ids=lambda written: written[:20],
)
@pytest.mark.parametrize("form", ['{"tax": %s}', '{"outputs": {"tax": {"value": %s, "x": 1}}}'])
def test_what_is_not_plainly_a_number_is_no_value(form, written):
    """No part of a sum, a range, a word or another country's notation becomes an answer."""
    assert parse(form % written).values == {}


@pytest.mark.parametrize(
    ("written", "meant"),
    [("1", 1), ("0.0", 0), ('"1"', 1), ("0.5", None), ("2", None), ("-1", None), ("true", None)],
)
def test_a_binary_value_is_0_or_1(written, meant):
    """A probability or a boolean is not rounded into a verdict."""
    assert parse(f'{{"eligible": {written}}}').values.get("eligible") == meant


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ('{"tax": 1, "tax": 2}', {"tax": 2}),
        ('{"tax": {"value": 1, "value": 2}}', {"tax": 2}),
        ('{"outputs": {"tax": 1}} or rather {"outputs": {"tax": 2}}', {"tax": 2}),
        (f'{CLEAN} My first try was off. Corrected final answer:\n{{"tax": 2}}', BOTH | {"tax": 2}),
        (f'{CLEAN}\n```json\n{{"tax": {{"value": 2}}}}\n```', BOTH | {"tax": 2}),
        (f'{CLEAN} The monthly figure is {{"snap": 2.5}}.', BOTH),
        (f"{CLEAN} If you want it again: {CLEAN}", BOTH),
        (f'{CLEAN} If they file jointly:\n```json\n{{"outputs": {{"tax": 2}}}}', {"snap": 30}),
        (f'{CLEAN} {{"outputs": {{"tax": "unknown"}}}}', {"snap": 30}),
        (f"{CLEAN}\nWait, the tax is 900.", {}),
        (f'{CLEAN} Correction: {{"outputs": {{"tax": 2, "snap": {{"val', {"tax": 2}),
    ],
)
def test_the_last_word_is_the_answer(text, meant):
    """A value that was taken back is never scored, and one in doubt is asked for again."""
    assert parse(text).values == meant


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (f'The tool gave {{"snap": 2.5, "eligible": 1}}, so: {CLEAN}', BOTH),
        (f'{{"monthly": {{"snap": 2.5}}, "outputs": {{{TAX}, {SNAP}}}}}', BOTH),
        ('{"results": {"snap": {"value": 2.5}}}', {}),
        ('{"tax": {"value": 1, "parts": {"snap": 2}}}', {"tax": 1}),
        ('{"tax": {"value": 1, "explanation": "It gave {\\"snap\\": 2}"}}', {"tax": 1}),
        ('{"tax": {"value": 1, "explanation": "It gave {"snap": 2}"}}', {}),
        ('{"tax": {"value": 1, oops, "parts": {"snap": 2}}}', {}),
        ('{"tax": {"explanation": "a 5" rule"}, ' + SNAP + "}", {"snap": 30}),
        ('{"tax": {"explanation": "no brace", ' + SNAP + "}", {}),
        ('{"state_tax": 1, "taxes": 2}', {}),
        ("tax: 5. The tax is $5. value = 5", {}),
    ],
)
def test_numbers_that_are_not_the_answer_are_left_alone(text, meant):
    """Quoted results, workings and a neighbour's value are never taken for an output's."""
    assert parse(text).values == meant


@pytest.mark.parametrize(
    "ending",
    [
        *("value = 1200.5", "value = 1200.5.", "VALUE=1200.50", "Value = $1,200.50. \n"),
        *("**value = 1200.5**", "`value = 1200.5`.", "value = 3, so value = 1200.5"),
    ],
)
def test_an_ending_fills_a_missing_value(ending):
    """In any letter case, with or without a full stop."""
    assert with_explanation(f"Rates. {ending}").values == {"tax": 1200.5}
    assert with_explanation(f"Rates. {ending}", value=None).values == {"tax": 1200.5}
    assert parse(json.dumps({"tax": f"Rates. {ending}"})).values == {"tax": 1200.5}


@pytest.mark.parametrize(("value", "meant"), [(7, {"tax": 7}), (0, {"tax": 0}), (True, {})])
def test_an_ending_never_overrides_a_value(value, meant):
    """Not a zero, and not a value that cannot be read: that one is asked for again."""
    answer = with_explanation("Rates. value = 1", value=value)
    assert answer.values == meant
    assert answer.explanations == {"tax": "Rates. value = 1"}


@pytest.mark.parametrize(
    "explanation",
    [
        *("", "Rates.", "value = ", "value = X", "value = 5 a month", "value = 12 * 5 = 60"),
        *("value = 5. Then more.", "home_value = 5", "value = 1 200", "value = 5...", 5, None),
    ],
)
def test_an_explanation_without_the_ending_is_outstanding(explanation):
    """It is not kept and fills nothing, while a value beside it stands."""
    assert with_explanation(explanation).values == {}
    answer = with_explanation(explanation, value=7)
    assert (answer.values, answer.explanations) == ({"tax": 7}, {})


def test_sloppy_strings_are_read():
    """A raw line break or a needless backslash costs no reminder."""
    answer = parse('{"tax": {"value": 5, "explanation": "\\$5\nin all \\u00e9. value = 5"}}')
    assert answer.explanations == {"tax": "$5\nin all \u00e9. value = 5"}


def test_minus_zero_is_zero():
    """So that no table shows -0.0."""
    assert str(parse('{"tax": -0.0}').values["tax"]) == "0.0"


@pytest.mark.parametrize("unit", ['{"a":', '{"a":[', '"tax": {', '"{\\"', "value = ", "\\", '{" '])
def test_a_model_stuck_in_a_loop(unit):
    """A long run of one fragment is no answer, and no crash."""
    assert parse(unit * 20_000).values == {}


AMOUNTS = st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.fixed_dictionaries({"tax": AMOUNTS, "snap": AMOUNTS}),
    st.text('"{}[],:\\ tax1', max_size=12),
    st.sampled_from(["entry", "bare", "thousands", "in a string"]),
)
def test_a_cut_anywhere_keeps_only_whole_entries(truth, words, form):
    """However an answer is cut off, each value found is the one written, and none is lost again."""
    entries = {k: {"explanation": f"So {words} value = {v}", "value": v} for k, v in truth.items()}
    text = {
        "entry": json.dumps({"outputs": entries}),
        "bare": json.dumps(truth),
        "thousands": "{" + ", ".join(f'"{k}": {v:,}' for k, v in truth.items()) + "}",
        "in a string": json.dumps({"outputs": json.dumps(entries)}),
    }[form]
    found = {}
    for length in range(len(text) + 1):
        earlier, found = found, parse(text[:length]).values
        assert earlier.items() <= found.items() <= truth.items()
    assert found == truth


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.data())
def test_damaged_punctuation_never_changes_a_number(data):
    """With braces, quotes or commas lost or added, each output is right or absent."""
    text = CLEAN
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.sampled_from([n for n, c in enumerate(text) if c in '{}[]",:']))
        edit = data.draw(st.sampled_from(["", *(text[at] + extra for extra in '{}[]",:\\')]))
        text = text[:at] + edit + text[at + 1 :]
    assert parse(text).values.items() <= BOTH.items()


def test_a_model_in_a_loop_is_read_in_one_pass(monkeypatch):
    """Each object used to search all the text since the answer, which took minutes."""
    searched, pattern = [], answers._CORRECTION
    spy = SimpleNamespace(search=lambda text: searched.append(text) or pattern.search(text))
    monkeypatch.setattr(answers, "_CORRECTION", spy)
    text = '{"outputs": {"tax": {"value": 1}}} ' + '{"tax": 2} ' * 500
    assert parse_answer(text, ["tax"]).values == {"tax": 1}
    assert sum(map(len, searched)) <= 2 * len(text)
    assert parse_answer(f'{text}Corrected: {{"a": 0}} {{"tax": 3}}', ["tax"]).values == {"tax": 3}
