"""What publishing takes out of a text, and what it leaves."""

import json
import random

import pytest

from contracts import Concealer


def concealer(errors="", public=""):
    return Concealer(variables=[], places=[], errors=errors, public=public)


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("at https://me:hunter2@proxy.example/v1", "at https://[key 1]@proxy.example/v1"),
        ("at https://me:p@ss@proxy.example", "at https://[key 1]@proxy.example"),
        ("GET /v1?api_key=abc123&x=1", "GET /v1?api_key=[key 1]&x=1"),
        ("xai-" + "aB3" * 20, "[key 1]"),
        ("no file /home/other/x.py.", "no file [path 1]."),
        ("in /Users/José García/models/x", "in [path 1]"),
        (r"in C:\Users\other\new\x.gguf", "in [path 1]"),
        ("xai-grok-4-fast-reasoning", "xai-grok-4-fast-reasoning"),
        ("sk-telecom-a-x-4-0-light-instruct", "sk-telecom-a-x-4-0-light-instruct"),
        ("https://irs.gov/home/forms, $5 /month/person",) * 2,
    ],
)
def test_what_is_private_becomes_a_mark(text, published):
    assert concealer().value(text) == published


def test_a_variable_that_holds_a_public_word_is_no_secret(monkeypatch):
    monkeypatch.setenv("PROJECT_ID", "policyengine")
    monkeypatch.setenv("LOCAL_API_KEY", "my-model")
    monkeypatch.setenv("OTHER_API_KEY", "12345678")
    value = {"text": "policyengine my-model 12345678", "count": 12345678}
    assert concealer(public="my-model").value(value) == {
        "text": "policyengine my-model [key 1]",
        "count": 12345678,
    }


def test_a_path_in_an_error_is_concealed_wherever_it_stands():
    hidden = concealer(errors=json.dumps({"message": "cannot open /srv/lab/x.bin"}))
    assert hidden.value(["/srv/lab/x.bin", json.dumps("a\n/srv/lab/x.bin")]) == [
        "[path 1]",
        '"a\\n[path 1]"',
    ]


@pytest.mark.parametrize("seed", range(20))
def test_concealing_keeps_different_texts_different(seed):
    dice = random.Random(seed)
    starts = ["/home/a", "/home/b", "/Users/a", "http://a:b@h", "http://a:c@h", "m"]
    texts = {
        dice.choice(starts) + "".join(dice.choices(["/x", "/y", " ", ".g"], k=3)) for _ in "x" * 30
    }
    assert len(set(concealer().value(sorted(texts)))) == len(texts)


def test_a_home_folder_that_an_error_names_by_a_tilde_is_concealed():
    hidden = concealer(errors="cannot open ~other/x.pem, after ~5/10 tries")
    assert hidden.value("~other/x.pem and ~5/10") == "[path 1] and ~5/10"


def test_a_copy_keeps_the_bytes_of_what_is_public_and_drops_a_torn_line(tmp_path):
    source, copy = tmp_path / "journal.jsonl", tmp_path / "copy.jsonl"
    source.write_text('{"a":  1.50}\n\n{"b": "/home/other/x"}\n{"c": "/home/ot')
    concealer().copy(source, copy)
    assert copy.read_text() == '{"a":  1.50}\n{"b":"[path 1]"}\n'
