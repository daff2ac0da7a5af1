"""An audit as plain tables and items, which `diagnose.report` makes a page of."""

from collections.abc import Mapping, Sequence

from diagnose.report import Item, Page, Section, Table, Tile, cells
from diagnose.report.wording import answer, listed, plural
from engine_bridge import Audit, Calculator, Doubt, Question, derive_references, render_facts
from pilot._audit.trial import other_value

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
    """A derivation takes about a second, so only those of likely questions are made."""
    board, wanted = audit.board, [each for question in audit.likely for each in _opened(question)]
    derived = derive_references(board, calculator, ((d.scenario_id, d.variable) for d in wanted))
    whys = {reference: derivation.text() for reference, derivation in derived.items()}
    asked = sum(len(each.outputs) for each in board.households)
    tiers = {tier: [q for q in audit.questions if q.tier == tier] for tier in _TIERS}
    likely = {(d.scenario_id, d.variable): d.scored for q in tiers["likely"] for d in q.doubts}
    sections = [
        Section(
            f"{tier.capitalize()} questions",
            text=f"{_TIERS[tier]} The weightiest come first.",
            items=[_question(each, audit, whys) for each in questions],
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
        basis=f"Board {board.identity[:12]}, {plural(len(board.households), 'household')}, on "
        f"policyengine-us {audit.engine_version}"
        + (f", with the answers of {listed(audit.models, 4)}." if audit.models else "."),
        tiles=[
            Tile("Likely questions", f"{len(tiers['likely']):,}"),
            Tile("Their references", f"{len(likely):,}", "", [f"{sum(likely.values()):,} scored"]),
            Tile("Possible questions", f"{len(tiers['possible']):,}"),
        ],
        notes=audit.warnings,
        sections=[*sections, Section("What an audit cannot see", text=" ".join(audit.blind_spots))],
    )


def _question(question: Question, audit: Audit, whys: Whys) -> Item:
    doubts, shown = question.doubts, _opened(question)
    scored = len({(each.scenario_id, each.variable) for each in doubts if each.scored})
    others = sum(len(each.matching_alternative) for each in doubts)
    more = f"These are {len(shown):,} of {len(doubts):,} doubts. All are in doubts.csv."
    return Item(
        name=f"question:{question.name}",
        title=question.text,
        aside=f"{plural(question.references, 'reference')}, {scored:,} scored"
        + (f"; the other value in {plural(others, 'answer')}" if audit.models else ""),
        sentence=f"To settle it, say: {question.settles}",
        paragraphs=[
            f"Its name is {question.name}, and its kind is {question.kind.replace('_', ' ')}.",
            *([more] if len(shown) < len(doubts) else []),
        ],
        items=[_doubt(each, audit, whys) for each in shown],
    )


def _doubt(doubt: Doubt, audit: Audit, whys: Whys) -> Item:
    why = whys.get((doubt.scenario_id, doubt.variable), "")
    command = f"pilot why {doubt.scenario_id} {doubt.variable} --board BOARD"
    values = (answer(each, doubt.binary) for each in (doubt.reference, doubt.alternative_value))
    return Item(
        title=f"{doubt.scenario_id} {doubt.variable}",
        aside="{} or {}".format(*values) + ("" if doubt.scored else ", not scored"),
        sentence=f"It rests on {doubt.input}."
        + (f" The stated fact is {doubt.because}." if doubt.because else ""),
        paragraphs=() if why else [f"To see how the engine reaches it, run: {command}"],
        tables=[_matching(doubt)] if audit.models else [],
        quotations={"The facts": render_facts(audit.board.household(doubt.scenario_id))},
        why=why,
    )


def _matching(doubt: Doubt) -> Table:
    def row(reading: str, value: float, models: Sequence[str]) -> list[cells.CellLike]:
        return [reading, other_value(value, doubt.binary), ", ".join(models) or "nobody"]

    rows = [
        row("The reference", doubt.reference, doubt.matching_reference),
        row("The other reading", doubt.alternative_value, doubt.matching_alternative),
    ]
    return Table(columns=("Reading", "Value", "Given by"), rows=rows)
