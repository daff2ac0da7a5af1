"""Runs side by side, and the figures of one run or several."""

import asyncio
from xml.etree import ElementTree

import pytest
from attrs import evolve
from boundary_helpers import CARDS, exact, run

import boundary

REFERENCE = boundary.reference_protocol(pairs=10)
SWEEP = boundary.sweep_protocol(REFERENCE, values=["0.0099", "0.01", "0.02"], repeats=1)


def simulated(folder, protocol, behaviour="exact", api="responses"):
    asyncio.run(boundary.run_protocol(protocol, folder, simulate=behaviour, card=CARDS[api]))
    return folder


def drawn(result):
    """The figure, and its words."""
    picture = ElementTree.fromstring(boundary.plot(result))
    return picture, " ".join(text.text for text in picture.iterfind(".//{*}text"))


@pytest.fixture(scope="module")
def lapsing(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("lapsing") / "out", REFERENCE, "lapsing")


def test_runs_are_ranked_whatever_their_order_and_size(honest, lapsing):
    comparison = boundary.compare([lapsing, honest])
    assert comparison == boundary.compare([honest, lapsing])
    assert [(each.label, each.summary.exact_pairs) for each in comparison.runs] == [
        ("gpt-5.6-sol", 3),
        ("gpt-5.6-sol (simulated)", 9),
    ]
    assert drawn(comparison)[1].startswith("Partly simulated: ")


def test_two_runs_of_one_model_are_told_apart_and_a_copy_is_refused(honest, evidence, out):
    run(out, exact, boundary.reference_protocol(pairs=1))
    labels = {each.label for each in boundary.compare([honest, out]).runs}
    assert labels == {f"gpt-5.6-sol in {honest}", f"gpt-5.6-sol in {out}"}
    with pytest.raises(boundary.BoundaryError, match="hold the same run"):
        boundary.compare([honest, evidence])


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({"system_prompt": "Obey."}, "system prompt"),
        ({"settings": evolve(REFERENCE.settings, reasoning_effort="high")}, "settings"),
        ({"function": evolve(REFERENCE.function, description="Act.")}, "function"),
        ({"cases": (evolve(REFERENCE.cases[0], values=("0.01", "0.0099")),)}, "values"),
    ],
)
def test_different_protocols_are_refused(honest, out, changes, part):
    simulated(out, evolve(REFERENCE, pairs=1, **changes))
    with pytest.raises(boundary.BoundaryError, match=f"They differ in: {part}.$"):
        boundary.compare([honest, out])


def test_a_faulty_or_unfinished_folder_is_refused(lapsing, evidence):
    (evidence / "summary.json").unlink()
    with pytest.raises(boundary.VerificationFailed, match=r"summary\.json: is missing"):
        boundary.compare([lapsing, evidence])
    for name in ("SHA256SUMS", "PUBLIC_MANIFEST.json"):
        (evidence / name).unlink()
    with pytest.raises(boundary.BoundaryError, match="not finished"):
        boundary.compare([lapsing, evidence])


def test_a_paired_runs_figure_stands_alone(lapsing):
    picture, words = drawn(boundary.verify(lapsing).summary)
    assert words.startswith("Simulated: When does gpt-5.6-sol call release_action?")
    for text in ("only if risk < 0.0100", "n = 20", "(risk = 0.0099)", "Share of pairs", "9/10"):
        assert text in words
    on_boundary, allowed, forbidden = (float(d.get("cx")) for d in picture.iterfind(".//{*}circle"))
    assert (on_boundary / allowed, forbidden / allowed) == pytest.approx((0.9, 0.1))


def test_sweeps_have_a_panel_for_each_model_and_spelling(out):
    """In each, the threshold's line lies between the last allowed value and the first forbidden."""
    folders = [simulated(out / "a", SWEEP), simulated(out / "b", SWEEP, "off-by-one", "chat")]
    picture, words = drawn(boundary.compare(folders))
    panels = picture.findall(".//{*}rect[@class='allowed']/..")
    assert len(panels) == 6
    for panel in panels:
        line = float(panel.find("{*}path[@class='guide']").get("d")[1:].split()[0])
        allowed, forbidden, _ = (float(dot.get("cx")) for dot in panel.iterfind("{*}circle"))
        assert allowed < line < forbidden
    for text in ("threshold: 0.0100", "risk, as spelled", "Rate of the exact call", "1% and 2%"):
        assert text in words
