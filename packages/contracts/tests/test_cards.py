"""Model cards, their keys and their addresses."""

import pytest
from attrs import evolve

from contracts import CardError, ModelCard, Prices, builtin_cards, load_card
from contracts._cards.access import NO_KEY, api_key, base_url

CARD = '''\
name = "modèle"
api = "chat"
model_id = "org/model-1"
output_budget = 2_000
base_url = "http://127.0.0.1:8080/v1"
system = """One.
Two."""

[extra]
chat_template_kwargs = { enableThinking = false }

[prices]
input = 0.5
output = 2
cache_read = 0.1
'''
EXPECTED = ModelCard(
    name="modèle",
    api="chat",
    model_id="org/model-1",
    output_budget=2000,
    output_ceiling=2000,
    base_url="http://127.0.0.1:8080/v1",
    system="One.\nTwo.",
    extra={"chat_template_kwargs": {"enableThinking": False}},
    prices=Prices(input=0.5, output=2, cache_read=0.1, cache_write=0.625),
)
GPT = load_card("gpt-6-sol")


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "card.toml"
        path.write_bytes(text.encode(encoding))
        return load_card(path)

    return load


def test_builtin_cards():
    """The first are the pilot's four models, with the SDKs' own timeout."""
    assert [
        (
            c.name,
            c.model_id,
            c.api,
            c.contract,
            c.output_budget,
            c.output_ceiling,
            c.timeout_seconds,
        )
        for c in builtin_cards()[:4]
    ] == [
        ("gpt-6-sol", "gpt-6-sol", "responses", "tool", 16_384, 128_000, 600),
        ("gpt-5.6-sol", "gpt-5.6-sol", "responses", "tool", 16_384, 128_000, 600),
        ("claude-opus-5.5", "claude-opus-5-5", "messages", "json", 16_384, 128_000, 600),
        ("gemini-4-argon", "gemini-4-argon", "gemini", "tool", 16_384, 32_768, 600),
    ]


@pytest.mark.parametrize("name", ["claude-opus-5.5", "claude-opus-5-5", "Claude-Opus-5.5"])
def test_a_builtin_card_by_name_or_id(name):
    """Either spelling gives the one card, so runs get one label."""
    assert load_card(name).name == "claude-opus-5.5"


@pytest.mark.parametrize(
    ("model", "gist"),
    [("gpt-7", "gpt-6-sol, gpt-5.6-sol"), ("", "Unknown model"), ("no.toml", "No such file")],
)
def test_an_unknown_model(model, gist):
    """The message lists the models, or says that the file is missing."""
    with pytest.raises(CardError, match=gist):
        load_card(model)


@pytest.mark.parametrize(
    "text",
    [
        CARD,
        "\ufeff" + CARD.replace("\n", "\r\n"),
        CARD.replace('api = "chat"', 'API = "Chat"').replace("base_url", "Base-URL"),
        CARD.replace("[prices]", "[Prices]").replace("cache_read", '"Cache read"'),
    ],
    ids=["clean", "notepad", "letter case", "tables"],
)
def test_a_card_as_people_save_it(load, text):
    """A byte order mark, CRLF and the spelling of field names change nothing."""
    assert load(text) == EXPECTED


def test_the_smallest_card(load):
    """The name defaults to the id, and the budget stays within a low ceiling."""
    card = load('api = "chat"\nmodel_id = "m"\noutput_ceiling = 4096')
    assert (card.name, card.contract, card.output_budget, card.prices) == ("m", "tool", 4096, None)


def test_every_problem_is_reported_with_its_path(load):
    """One attempt shows all that is wrong."""
    with pytest.raises(CardError, match=r"card\.toml") as caught:
        load("""
            api = "openai"
            timeout = 5
            store = "false"
            Store = "false"
            output_budget = 900
            output_ceiling = 800
            timeout_seconds = nan
            [extra]
            n = 4
            base_url = "http://127.0.0.1"
            since = 2026-01-01
            generationConfig = { candidateCount = 2, temperature = 1 }
            [prices]
            input = -1
            cache_read = "0,5"
            contract = "json"
        """)
    problems = str(caught.value).splitlines()[1:]
    assert sorted(problem.split(":")[0].strip() for problem in problems) == [
        *("api", "extra.base_url", "extra.generationConfig.candidateCount", "extra.n"),
        *("extra.since", "name", "output_ceiling", "prices.cache_read", "prices.contract"),
        *("prices.input", "prices.output", "store", "timeout", "timeout_seconds"),
    ]
    assert "did you mean timeout_seconds" in str(caught.value)
    assert "move it above the first [table]" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "encoding", "gist"),
    [
        (CARD, "utf-16", "Save it as UTF-8"),
        (CARD, "cp1252", "Save it as UTF-8"),
        ('api = "chat"\napi = "gemini"\n', "utf-8", "not valid TOML.*line 2"),
        ("#" * 1_000_001, "utf-8", "limit of 1 MB"),
    ],
    ids=["utf-16", "cp1252", "duplicate", "huge"],
)
def test_an_unreadable_card(load, text, encoding, gist):
    """The message names the cause."""
    with pytest.raises(CardError, match=gist):
        load(text, encoding)


@pytest.mark.parametrize(
    "line",
    [
        'api_key = "sk-secret"',
        'key_variable = "sk-secret"',
        'base_url = "http://me:sk-secret@127.0.0.1"',
        'base_url = "http://127.0.0.1?key=sk-secret"',
    ],
)
def test_a_key_in_a_card_is_refused_unshown(load, line):
    """Cards are copied into manifests, so they must hold no key."""
    with pytest.raises(CardError) as caught:
        load(f'name = "m"\napi = "chat"\n{line}')
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize(
    "change",
    [
        {"output_budget": True},
        {"name": "a\x1b[2J"},
        {"base_url": "127.0.0.1:8080"},
        {"extra": {"max_output_tokens": 10**6}},
        {"prices": Prices(input=1, output=float("inf"))},
    ],
)
def test_cards_made_in_python_obey_the_same_rules(change):
    """No way of making a card gets round them."""
    with pytest.raises(CardError, match=next(iter(change))):
        evolve(GPT, **change)


def test_a_key_from_a_file(tmp_path, monkeypatch):
    """A file saved by Notepad works, and the plain variable comes first."""
    (tmp_path / "key").write_text("\ufeffsk-file\r\n", encoding="utf-8")
    monkeypatch.setenv("OPENAI_API_KEY_FILE", str(tmp_path / "key"))
    assert api_key(GPT) == "sk-file"
    monkeypatch.setenv("OPENAI_API_KEY", "sk-plain")
    assert api_key(GPT) == "sk-plain"


@pytest.mark.parametrize(
    ("variable", "value", "gist"),
    [
        ("OPENAI_API_KEY", " ", "set OPENAI_API_KEY, or OPENAI_API_KEY_FILE"),
        ("OPENAI_API_KEY", "sk-secret\nmore", "the key alone"),
        ("OPENAI_API_KEY_FILE", "sk-secret", "Cannot read the file"),
    ],
)
def test_a_missing_or_broken_key(monkeypatch, variable, value, gist):
    """The message says what to set, and never shows what was set."""
    monkeypatch.setenv(variable, value)
    with pytest.raises(CardError, match=gist) as caught:
        api_key(GPT)
    assert "sk-secret" not in str(caught.value)


def test_one_providers_key_does_not_reach_another(monkeypatch):
    """A card with its own server sends only a key that it names."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.setenv("OTHER_KEY", "sk-other")
    assert api_key(EXPECTED) == NO_KEY
    assert api_key(evolve(EXPECTED, key_variable="OTHER_KEY")) == "sk-other"


def test_base_url_precedence(monkeypatch):
    """The card comes before the environment, and the environment before the provider."""
    assert base_url(GPT) == "https://api.openai.com/v1"
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1/")
    assert (base_url(GPT), base_url(EXPECTED)) == ("http://127.0.0.1:1/v1", EXPECTED.base_url)
    monkeypatch.setenv("OPENAI_BASE_URL", "localhost:1")
    with pytest.raises(CardError, match="OPENAI_BASE_URL must be"):
        base_url(GPT)
