"""What a miss opens to: the model's working or household beside the engine's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import attrs

from diagnose._differences.side_by_side import ComparedFact
from diagnose._explanations.marking import Figure, Marking
from diagnose._misses.miss import Miss
from diagnose._records.record import Record
from diagnose._scores.scoring import ScoredRow
from diagnose.report import cells
from diagnose.report._addresses import miss_anchor
from diagnose.report._charts.chart import Chart
from diagnose.report._charts.rows import bar_chart
from diagnose.report._tables.table import Table
from diagnose.report.cells import Cell, CellLike
from diagnose.report.wording import NO_VALUE, capitalized, dollars

_MONTHS = 12
_YEARS = range(1900, 2101)
_HALF_A_CENT = 0.005
_Row = Sequence[CellLike]


@attrs.frozen
class Evidence:
    """A miss, with its household's record and the baseline's answer to the same output."""

    miss: Miss
    record: Record
    baseline: ScoredRow | None

    @property
    def anchor(self) -> str:
        return miss_anchor(self.miss.scenario_id, self.miss.variable)

    def explanation(self) -> list[tuple[str, str]]:
        """All that the model wrote, in pieces. Each is `wrong`, `right`, or no figure's quote."""
        text = self.record.explanations.get(self.miss.variable) or ""
        verdicts, marking = [""] * len(text), self.miss.marking
        figures = (*marking.figures, *marking.steps) if marking else ()
        for figure in sorted(figures, key=lambda each: each.wrong):
            words = r"\s+".join(map(re.escape, figure.quote.split()))
            if figure.source == "explanation" and (found := re.search(words, text, re.IGNORECASE)):
                verdict = "wrong" if figure.wrong else "right"
                verdicts[found.start() : found.end()] = [verdict] * len(found[0])
        pieces = groupby(zip(text, verdicts, strict=True), key=lambda pair: pair[1])
        return [("".join(letter for letter, _ in piece), verdict) for verdict, piece in pieces]

    def working(self) -> Table:
        """The figures and any hypothesis, with effects that sum to the last row's gap."""
        columns = ("Step", "The model", "The engine", "Effect", "Verdict", "The model's words")
        rows = self._marked(self.miss.marking) if self.miss.marking else ()
        return self._table("working", "The working, marked", columns, rows)

    def household(self, *, differing: bool | None = None) -> Table:
        """Every fact, or only those that do or do not differ. Those of a repair come first."""
        facts = sorted(self.miss.calls.comparison, key=lambda fact: not self._repairs(fact))
        rows = [self._fact(fact) for fact in facts if differing in (None, self._differs(fact))]
        title = "The model's household beside the true one"
        return self._table("household", title, ("Fact", "The model's", "True", "Note"), rows)

    def shares(self) -> tuple[Table, Chart] | None:
        """What each wrong fact added to the answer."""
        if not (attribution := self.miss.attribution):
            return None
        rows = [
            (name, Cell(f"{share:+.2f}", share) if self.miss.binary else cells.gap(share))
            for name, share in (attribution.dollar_shares or {}).items()
            if abs(share) >= _HALF_A_CENT
        ]
        mark = " (sampled)" if attribution.shares_sampled else ""
        title = f"Each fact's effect on the answer{mark}"
        table = self._table("shares", title, ("Fact", "Effect"), rows)
        chart = attrs.evolve(bar_chart(table, "Effect"), x_lines={"": 0})
        return (table, chart) if rows else None

    def _table(self, name: str, title: str, columns: Sequence[str], rows: Iterable[_Row]) -> Table:
        note = f"Output {self.miss.variable} of household {self.miss.scenario_id}."
        name = f"{self.anchor}-{name}"
        return Table(name=name, title=title, columns=columns, rows=rows, notes=[note])

    def _marked(self, marking: Marking) -> Iterator[_Row]:
        miss, after_an_error = self.miss, False
        figures = [*marking.figures, *(s for s in marking.steps if s not in marking.figures)]
        if not figures:
            return
        for figure in figures:
            step = f"{figure.label} for {figure.member}" if figure.member else figure.label
            # Where the board's conventions account for the gap, the figures take no part of it.
            effect = cells.gap(figure.effect if figure in marking.steps else None)
            if miss.binary and effect.value is not None:
                effect = Cell("flips it" if effect.value else "none", effect.value)
            yield (
                capitalized(f"{step}, a month" if figure.monthly else step),
                _stated(figure.claimed, figure),
                _stated(figure.engine, figure),
                effect,
                "differs"
                if figure.wrong and miss.blame == "board"
                else _verdict(figure, after_an_error),
                figure.quote,
            )
            after_an_error |= figure.wrong
        if marking.steps and abs(marking.remainder) >= _HALF_A_CENT and not miss.binary:
            where = f"arises {marking.remainder_arises}" if marking.remainder_arises else ""
            verdict = "rounding" if marking.finding == "reproduced" else where
            yield "Remainder", None, None, cells.gap(marking.remainder), verdict, ""
        answer, reference = (cells.answer(v, miss.binary) for v in (miss.answer, miss.reference))
        gap = None if miss.binary else cells.gap(miss.gap)
        yield "Answer and reference", answer, reference, gap, "", ""

    def _fact(self, fact: ComparedFact) -> _Row:
        notes = [f"repair {number}" for number in self._repairs(fact)]
        if any(each.name == fact.name and each.hidden for each in self.miss.calls.differences):
            notes.append("not in the prompt")
        name = ".".join(filter(None, (fact.who, fact.variable)))
        return name, fact.model, fact.true, ", ".join(notes)

    def _repairs(self, fact: ComparedFact) -> list[int]:
        """The numbers, from 1, of the repairs that set this fact right."""
        repairs = self.miss.attribution.minimal_repairs if self.miss.attribution else ()
        return [number for number, names in enumerate(repairs, 1) if fact.name in names]

    def _differs(self, fact: ComparedFact) -> bool:
        # The engine may make nothing of the variable that an amount was put under, so that it is
        # no difference; yet it is the mistake itself.
        entered_as = self.miss.attribution.entered_as if self.miss.attribution else ()
        elsewhere = any(name.rpartition(".")[2] == fact.variable for name in entered_as)
        return fact.differs or bool(self._repairs(fact)) or (elsewhere and fact.model != fact.true)


def _verdict(figure: Figure, after_an_error: bool) -> str:
    if figure.source == "hypothesis":
        return "hypothesis"
    if figure.wrong:
        return "wrong" if after_an_error else "first wrong line"
    return "right, given the above" if after_an_error else "right"


def _stated(value: float | str | None, figure: Figure) -> Cell:
    if value is None or isinstance(value, str):
        return Cell(value or NO_VALUE, value)
    if figure.share:
        return Cell(f"{100 * value:,.5g}%", value)
    # A parameter, which has a dotted path, may be a rate or an age as well as an amount.
    if "." in figure.variable:
        is_a_year = value in _YEARS and "year" in figure.variable
        return Cell(f"{value:.0f}" if is_a_year else f"{value:,.10g}", value)
    value = round(value / _MONTHS if figure.monthly else value, 2)
    return Cell(dollars(value), value)
