"""Reading a TOML file of settings into an attrs class."""

from collections.abc import Mapping
from typing import Annotated, Literal

import pytest
from attrs import field, frozen

from contracts import ContractsError, Rule, load_card, read_settings


@frozen(kw_only=True)
class Part:
    size: Annotated[int, Rule(lambda size: size > 0, "a whole number above 0")] = 1


@frozen(kw_only=True)
class Settings:
    title: str
    repeats: int = 1
    share: float | None = None
    is_on: bool = False
    colour: Literal["red", "blue"] = "red"
    names: tuple[str, ...] = ()
    parts: Mapping[str, Part] = field(factory=dict)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "settings.toml").write_text(text, encoding="utf-8")
        return read_settings(tmp_path / "settings.toml", Settings)

    return read


def test_settings_as_people_type_them(read):
    """Keys and choices match in any case, a lone item is a list, and a table's name is kept."""
    text = 'Title = "a"\nis-on = true\ncolour = "Blue"\nnames = "b"\nrepeats = 1e3\n'
    text += "[parts.A-1]\nSIZE = 2"
    assert read(text) == Settings(
        title="a",
        repeats=1000,
        is_on=True,
        colour="blue",
        names=("b",),
        parts={"A-1": Part(size=2)},
    )


def test_nothing_is_converted_and_every_problem_has_its_path(read):
    """cattrs by itself would take most of these."""
    with pytest.raises(ContractsError) as caught:
        read("""
            repeats = 2.7
            share = true
            is_on = "false"
            colour = "green"
            names = ["a", 2]
            repeets = 3
            [parts.a]
            size = 0
            Size = 0
            [parts.b]
            size = "2"
            share = 0.5
        """)
    problems = dict(line.strip().split(": ", 1) for line in str(caught.value).splitlines()[1:])
    assert sorted(problems) == [
        *("colour", "is_on", "names[1]", "parts.a.size", "parts.b.share", "parts.b.size"),
        *("repeats", "repeets", "share", "title"),
    ]
    assert (problems["title"], problems["parts.a.size"]) == ("missing", "given twice")
    assert "did you mean repeats" in problems["repeets"]
    assert "move it above" in problems["parts.b.share"]


@pytest.mark.parametrize(
    "text",
    [
        "a." * 100_000 + "a = 1",
        '"a" . ' * 100_000 + "a = 1",
        "[" + "'a'." * 100_000 + "a]",
        "a = " + "[" * 100_000,
        "a = " + "{a = " * 40 + "1" + "}" * 40,
    ],
    ids=["dotted", "quoted", "heading", "lists", "tables"],
)
def test_absurd_nesting_is_refused(read, text):
    """A long dotted key would cost the parser minutes and gigabytes."""
    with pytest.raises(ContractsError, match="limit of 32 levels"):
        read(text)


def test_a_message_is_short_and_printable(read):
    """However many keys are wrong, and whatever they hold."""
    with pytest.raises(ContractsError) as caught:
        read("".join(f'"\\u001b{number}" = 1\n' for number in range(20_000)))
    assert len(str(caught.value).splitlines()) == 51 and "\x1b" not in str(caught.value)


def test_a_cards_name_in_two_unicode_forms_is_one_model(tmp_path):
    """A Mac writes the accent apart from its letter."""
    for file, name in (("a.toml", "mod\u00e8le"), ("b.toml", "mode\u0300le")):
        (tmp_path / file).write_text(f'name = "{name}"\napi = "chat"', encoding="utf-8")
    assert load_card(tmp_path / "a.toml") == load_card(tmp_path / "b.toml")


def test_a_table_in_place_of_a_ruled_number_is_a_problem_like_any_other(tmp_path):
    """`resolve` gets the default, as for any wrong setting."""
    (tmp_path / "part.toml").write_text("[size.a]\nb = 1", encoding="utf-8")
    with pytest.raises(ContractsError, match=r"size: expected a whole number above 0.*\n  seen: 1"):
        read_settings(tmp_path / "part.toml", Part, resolve=lambda part: [f"seen: {part.size}"])
