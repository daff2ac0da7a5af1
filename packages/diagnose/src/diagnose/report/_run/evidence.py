"""What a miss opens to: the model's working or household beside the engine's."""

import attrs

from diagnose._differences.side_by_side import ComparedFact
from diagnose._misses.miss import Miss
from diagnose._records.record import Record
from diagnose._scores.scoring import ScoredRow
from diagnose._working import Figure, Marking
from diagnose.report import cells
from diagnose.report._charts.chart import Chart
from diagnose.report._common import bar_chart, capitalized, household_anchor, miss_anchor
from diagnose.report._tables.table import Table
from diagnose.report.cells import Cell
from diagnose.report.wording import NO_VALUE, dollars

_MONTHS = 12
_HALF_A_CENT = 0.005
_BLANK = Cell("", None)


@attrs.frozen
class _Line:
    """One line of a marked answer. `kind` is right, wrong, first, hypothesis, rest or total."""

    kind: str
    step: str
    model: Cell = _BLANK
    engine: Cell = _BLANK
    effect: Cell = _BLANK
    verdict: str = ""
    quote: str = ""


@attrs.frozen
class _Fact:
    """`repairs` has the numbers, from 1, of the repairs that set this fact right."""

    name: str
    model: str
    true: str
    repairs: list[int]
    is_hidden: bool
    differs: bool


@attrs.frozen
class Evidence:
    """A miss, with its household's record and the baseline's answer to the same output."""

    miss: Miss
    record: Record
    baseline: ScoredRow | None

    @property
    def anchor(self) -> str:
        return miss_anchor(self.miss.scenario_id, self.miss.variable)

    @property
    def household_anchor(self) -> str:
        return household_anchor(self.miss.scenario_id)

    def lines(self) -> list[_Line]:
        """The figures and any hypothesis, with effects that sum to the last line's gap."""
        miss, marking = self.miss, self.miss.marking
        if marking is None:
            return []
        hypotheses = [step for step in marking.steps if step.source == "hypothesis"]
        lines: list[_Line] = []
        for figure in (*marking.figures, *hypotheses):
            lines.append(self._line(marking, figure, any(line.kind == "first" for line in lines)))
        if not lines:
            return []
        if abs(marking.remainder) >= _HALF_A_CENT and not miss.binary:
            where = f"arises {marking.remainder_arises}" if marking.remainder_arises else ""
            verdict = "rounding" if marking.finding == "reproduced" else where
            effect = cells.gap(marking.remainder)
            lines.append(_Line("rest", "Remainder", effect=effect, verdict=verdict))
        answer, reference = (cells.answer(v, miss.binary) for v in (miss.answer, miss.reference))
        gap = _BLANK if miss.binary else cells.gap(miss.gap)
        return [*lines, _Line("total", "Answer and reference", answer, reference, gap)]

    def working(self, lines: list[_Line]) -> Table:
        return self._table(
            "working",
            "The working, marked",
            ("Step", "The model", "The engine", "Effect", "Verdict", "The model's words"),
            [[n.step, n.model, n.engine, n.effect, n.verdict, n.quote] for n in lines],
        )

    def facts(self) -> list[_Fact]:
        """The model's household beside the true one, with the facts of a repair first."""
        facts = map(self._fact, self.miss.calls.comparison)
        return sorted(facts, key=lambda fact: not fact.repairs)

    def household(self, facts: list[_Fact]) -> Table:
        return self._table(
            "household",
            "The model's household beside the true one",
            ("Fact", "The model's", "True", "Repairs"),
            [[f.name, f.model, f.true, " ".join(map(str, f.repairs))] for f in facts],
        )

    def shares(self) -> tuple[Table, Chart] | None:
        """What each wrong fact added to the answer."""
        attribution, binary = self.miss.attribution, self.miss.binary
        if attribution is None:
            return None
        rows: list[list[cells.CellLike]] = [
            [name, Cell(f"{share:+.2f}", share) if binary else cells.gap(share)]
            for name, share in (attribution.dollar_shares or {}).items()
            if abs(share) >= _HALF_A_CENT
        ]
        title = "Each fact's effect on the answer"
        if attribution.shares_sampled:
            title += " (sampled)"
        table = self._table("shares", title, ("Fact", "Effect"), rows)
        chart = attrs.evolve(bar_chart(table, "Effect", "Effect"), x_lines={"": 0})
        return (table, chart) if rows else None

    def _table(
        self, name: str, title: str, columns: tuple[str, ...], rows: list[list[cells.CellLike]]
    ) -> Table:
        note = f"Output {self.miss.variable} of household {self.miss.scenario_id}."
        name = f"{self.anchor}-{name}"
        return Table(name=name, title=title, columns=columns, rows=rows, notes=[note])

    def _line(self, marking: Marking, figure: Figure, after_an_error: bool) -> _Line:
        if figure.source == "hypothesis":
            kind = verdict = "hypothesis"
        elif figure.wrong:
            kind, verdict = ("wrong", "wrong") if after_an_error else ("first", "first wrong line")
        else:
            kind, verdict = "right", "right, given the above" if after_an_error else "right"
        step = f"{figure.label} for {figure.member}" if figure.member else figure.label
        # Where the board's conventions account for the gap, the figures take no part of it.
        effect = cells.gap(figure.effect if figure in marking.steps else None)
        if self.miss.binary and effect.value is not None:
            effect = Cell("flips it" if effect.value else "none", effect.value)
        return _Line(
            kind,
            capitalized(f"{step}, a month" if figure.monthly else step),
            _stated(figure.claimed, figure),
            _stated(figure.engine, figure),
            effect,
            verdict,
            figure.quote,
        )

    def _fact(self, fact: ComparedFact) -> _Fact:
        attribution, differences = self.miss.attribution, self.miss.calls.differences or ()
        found = attribution.minimal_repairs if attribution else ()
        repairs = [number for number, names in enumerate(found, 1) if fact.name in names]
        # The engine may make nothing of the variable that an amount was put under, so that it is
        # no difference; yet it is the mistake itself.
        entered_as = attribution.entered_as if attribution else ()
        elsewhere = any(name.rpartition(".")[2] == fact.variable for name in entered_as)
        return _Fact(
            name=".".join(filter(None, (fact.who, fact.variable))),
            model=fact.model,
            true=fact.true,
            repairs=repairs,
            is_hidden=any(each.name == fact.name and each.hidden for each in differences),
            differs=fact.differs or bool(repairs) or (elsewhere and fact.model != fact.true),
        )


def _stated(value: float | str | None, figure: Figure) -> Cell:
    if value is None or isinstance(value, str):
        return Cell(value or NO_VALUE, value)
    if figure.share:
        return Cell(f"{value:.0%}", value)
    # A parameter, which has a dotted path, may be a rate or an age as well as an amount.
    if "." in figure.variable:
        return Cell(f"{value:,.10g}", value)
    value = round(value / _MONTHS if figure.monthly else value, 2)
    return Cell(dollars(value), value)
