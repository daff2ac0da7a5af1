"""An audit as plain tables and items, which `diagnose.report` makes a page of."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from diagnose.report import Item, Page, Section, Table, Tile, cells
from diagnose.report.wording import answer, listed, plural
from engine_bridge import (
    Audit,
    Calculator,
    Doubt,
    Question,
    derive_references,
    question_rows,
    render_facts,
)

_MOST_OPENED = 40
_TIERS = {
    "likely": "A careful reader could take the other reading. rulings.toml has a draft for each.",
    "possible": "Another reading moves a reference, but few readers would take it.",
}

Whys = Mapping[tuple[str, str], str]


def _opened(question: Question) -> list[Doubt]:
    """The doubts that the page shows in full. All of them are in doubts.csv."""
    return sorted(question.doubts, key=lambda each: not each.scored)[:_MOST_OPENED]


def audit_page(audit: Audit, calculator: Calculator) -> Page:
    """The page. Only the likely questions get derivations, since each takes about a second."""
    board, wanted = audit.board, [each for question in audit.likely for each in _opened(question)]
    derived = derive_references(board, calculator, ((d.scenario_id, d.variable) for d in wanted))
    whys = {reference: derivation.text() for reference, derivation in derived.items()}
    asked = sum(len(each.outputs) for each in board.households)
    tiers = {tier: [q for q in audit.questions if q.tier == tier] for tier in _TIERS}
    likely = {(d.scenario_id, d.variable): d.scored for q in tiers["likely"] for d in q.doubts}
    rows = {row["question"]: row for row in question_rows(audit)}
    sections = [
        Section(
            f"{tier.capitalize()} questions",
            text=f"{_TIERS[tier]} The weightiest come first.",
            items=[_question(each, rows[each.name], audit, whys) for each in questions],
            tables=[_table(tier, [rows[each.name] for each in questions])],
            shown=30,
        )
        for tier, questions in tiers.items()
        if questions
    ]
    return Page(
        title=f"Audit of {board.path.name}",
        headline=f"The prompts leave {plural(len(tiers['likely']), 'likely question')} open, "
        f"bearing on {len(likely):,} of {asked:,} references."
        if likely
        else f"The audit found no likely question about the {asked:,} references.",
        text="A miss means something only if the prompt determines the answer. Each question is "
        "one thing that the prompt does not say, where another reading moves a reference.",
        basis=f"Board {board.identity[:12]}, on policyengine-us {audit.engine_version}"
        + (f", with the answers of {listed(audit.models, 4)}." if audit.models else ".")
        + f" The likely questions concern {len({id for id, _ in likely}):,} of "
        f"{len(board.households):,} households.",
        tiles=[
            Tile("Likely questions", f"{len(tiers['likely']):,}"),
            Tile("Their references", f"{len(likely):,}", "", [f"{sum(likely.values()):,} scored"]),
            Tile("Possible questions", f"{len(tiers['possible']):,}"),
        ],
        notes=audit.warnings,
        sections=[*sections, Section("What an audit cannot see", text=" ".join(audit.blind_spots))],
    )


def _table(tier: str, rows: Sequence[Mapping[str, Any]]) -> Table:
    columns = {"Question": "text", "References": "references", "Scored": "scored"}
    return Table.of(
        rows,
        {heading: itemgetter(key) for heading, key in columns.items()},
        name=f"{tier}-questions",
        title=f"{tier.capitalize()} questions",
    )


def _question(question: Question, row: Mapping[str, Any], audit: Audit, whys: Whys) -> Item:
    doubts, shown = question.doubts, _opened(question)
    about = [f"Its name is {question.name}, and its kind is {question.kind.replace('_', ' ')}."]
    if audit.models:
        about.append(
            f"The reference is given by {plural(row['matching_reference'], 'answer')}, and the "
            f"other value by {row['matching_alternative']:,}."
        )
    if len(shown) < len(doubts):
        about.append(f"These are {len(shown):,} of {len(doubts):,} doubts; doubts.csv has all.")
    return Item(
        name=f"question:{question.name}",
        title=question.text,
        aside=f"{plural(question.references, 'reference')}, {row['scored']:,} scored",
        sentence=f"To settle it: {question.settles}",
        paragraphs=[" ".join(about)],
        items=[_doubt(each, audit, whys) for each in shown],
    )


def _doubt(doubt: Doubt, audit: Audit, whys: Whys) -> Item:
    why = whys.get((doubt.scenario_id, doubt.variable), "")
    paragraphs = [_matching(doubt)] if audit.models else []
    if not why:
        command = f"pilot why {doubt.scenario_id} {doubt.variable} --board BOARD"
        paragraphs.append(f"To see how the engine reaches it, run: {command}")
    values = (answer(each, doubt.binary) for each in (doubt.reference, doubt.alternative_value))
    # The assumptions before the place are a rendered prompt's, and the board may have its own.
    _, *facts = render_facts(audit.board.household(doubt.scenario_id)).rpartition("State: ")
    return Item(
        title=f"{doubt.scenario_id} {doubt.variable}",
        aside="from {} to {}".format(*values) + ("" if doubt.scored else ", not scored"),
        sentence=_reading(doubt)
        + (f" The prompt states {doubt.because}." if doubt.because else ""),
        paragraphs=paragraphs,
        quotations={"The facts": "".join(facts)},
        why=why,
    )


def _reading(doubt: Doubt) -> str:
    steps = doubt.witness.get("what_if", {}).get("steps", ())
    values = dict.fromkeys(f"{each['variable']} to {_shown(each['value'])}" for each in steps)
    if not values:
        return f"The other reading changes {doubt.input}."
    return f"The other reading sets {listed(list(values), 3)}."


def _shown(value: str | float) -> str:
    return cells.cell(round(value, 2) if isinstance(value, float) else value).text


def _matching(doubt: Doubt) -> str:
    sides = (doubt.matching_reference, doubt.matching_alternative)
    reference, other = (", ".join(models) or "no model" for models in sides)
    return f"The reference is given by {reference}. The other value is given by {other}."
