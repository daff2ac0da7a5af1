"""Promise 1: whatever a release offered to a program is still offered, on the same terms."""

import json
from pathlib import Path

import pytest
from surface import flags, parameters, resolve

RELEASES = sorted(Path(__file__).parent.glob("*/surface.json"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.fixture(params=RELEASES, ids=lambda path: path.parent.name)
def released(request):
    return json.loads(request.param.read_text(encoding="utf-8"))


def broken_calls(old, new):
    """How a call that fitted the old parameters could fail, or mean something else, now."""
    old, new = ([text.split(" ", 2) for text in side] for side in (old, new))
    now = {name: (kind, default) for name, kind, default in new}
    in_order = [name for name, kind, _ in old if kind in POSITIONAL]
    if [name for name, kind, _ in new if kind in POSITIONAL][: len(in_order)] != in_order:
        yield f"the positional parameters are no longer {in_order}"
    for name, kind, default in old:
        new_kind, new_default = now.pop(name, (None, None))
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD"):
            yield f"{name} was {kind} and is {new_kind}"
        elif default != "required" and new_default != default:
            yield f"the default of {name} was {default} and is {new_default}"
    for name, (kind, default) in now.items():
        if default == "required" and not kind.startswith("VAR_"):
            yield f"{name} is new and required"


def test_every_name_and_signature_is_still_offered(released):
    broken = []
    for path, old in released["names"].items():
        try:
            new = parameters(resolve(path))
        except LookupError as error:
            broken.append(str(error))
            continue
        if old is not None:
            broken += [f"{path}: {problem}" for problem in broken_calls(old, new or [])]
    assert broken == []


def test_every_exception_is_still_caught_by_its_old_bases(released):
    for path, bases in released["exceptions"].items():
        assert set(bases) <= {base.__name__ for base in resolve(path).__mro__}, path


def test_every_command_takes_its_old_flags_and_requires_no_new_one(released):
    today = flags()
    for command, old in released["commands"].items():
        new = today[command]
        in_order = old.pop("positional")
        assert new.pop("positional")[: len(in_order)] == in_order, command
        assert set(old) <= set(new), command
        assert [flag for flag in new if new[flag] and not old.get(flag)] == [], command


@pytest.mark.parametrize(
    "new",
    [
        ["b KEYWORD_ONLY 1"],
        ["a KEYWORD_ONLY required", "b KEYWORD_ONLY 1"],
        ["a POSITIONAL_OR_KEYWORD required", "b KEYWORD_ONLY 2"],
        ["a POSITIONAL_OR_KEYWORD required", "b KEYWORD_ONLY 1", "c KEYWORD_ONLY required"],
    ],
)
def test_a_breaking_change_is_noticed(new):
    """A lost parameter, a changed kind or default, and a new required one each break a caller."""
    old = ["a POSITIONAL_OR_KEYWORD required", "b KEYWORD_ONLY 1"]
    assert list(broken_calls(old, new))
    assert not list(broken_calls(old, [*old, "c KEYWORD_ONLY None"]))
