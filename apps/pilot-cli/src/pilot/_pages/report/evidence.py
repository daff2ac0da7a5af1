"""What a miss opens to: the model's working or household beside the engine's."""

from collections.abc import Iterator
from typing import Any

import attrs

from diagnose import ComparedFact, Figure
from pilot._pages import cells
from pilot._pages.cells import Cell
from pilot._pages.exhibits import Basis, Exhibit, Mark, Row
from pilot._screens.figures import NO_VALUE, dollars

_MONTHS = 12
_HALF_A_CENT = 0.005
_BLANK = Cell("", None)


@attrs.frozen
class Line:
    """One line of a marked answer. `kind` is right, wrong, first, hypothesis, rest or total."""

    kind: str
    step: str
    model: Cell = _BLANK
    engine: Cell = _BLANK
    effect: Cell = _BLANK
    verdict: str = ""
    quote: str = ""


@attrs.frozen
class Fact:
    """`repairs` has the numbers, from 1, of the repairs that set this fact right."""

    name: str
    model: str
    true: str
    repairs: list[int]
    is_hidden: bool
    differs: bool


@attrs.frozen
class Evidence:
    miss: Any
    basis: Basis

    def lines(self) -> list[Line]:
        """The figures and any hypothesis, with effects that sum to the last line's gap."""
        miss = self.miss
        hypotheses = [step for step in miss.steps or () if step.source == "hypothesis"]
        figures = [*(miss.figures or ()), *hypotheses]
        if not figures:
            return []
        first = next((figure for figure in miss.figures or () if figure.wrong), None)
        lines = [self._line(figure, figure is first) for figure in figures]
        carried = figures.index(first) if first else len(lines)
        lines[carried:] = [
            attrs.evolve(line, verdict="right, given the above") if line.kind == "right" else line
            for line in lines[carried:]
        ]
        if abs(miss.remainder or 0) >= _HALF_A_CENT and not miss.binary:
            where = miss.remainder_arises and f"arises {miss.remainder_arises}"
            where = "rounding" if miss.finding == "reproduced" else where
            rest = self._effect(miss.remainder)
            lines.append(Line("rest", "Remainder", effect=rest, verdict=where or ""))
        ends = (cells.answer(value, miss.binary) for value in (miss.answer, miss.reference))
        gap = _BLANK if miss.binary else self._effect((miss.answer or 0) - miss.reference)
        return [*lines, Line("total", "Answer and reference", next(ends), next(ends), gap)]

    def working(self, lines: list[Line]) -> Exhibit:
        rows = [
            [
                cells.text(n.step),
                n.model,
                n.engine,
                n.effect,
                *map(cells.text, (n.verdict, n.quote)),
            ]
            for n in lines
        ]
        columns = ("Step", "The model", "The engine", "Effect", "Verdict", "The model's words")
        return self._exhibit("working", "The working, marked", columns, [*map(Row, rows)])

    def facts(self) -> list[Fact]:
        """Those of a repair first."""
        return sorted(map(self._fact, self.miss.comparison), key=lambda fact: not fact.repairs)

    def household(self, facts: list[Fact]) -> Exhibit:
        rows = (
            (fact.name, fact.model, fact.true, " ".join(map(str, fact.repairs))) for fact in facts
        )
        return self._exhibit(
            "household",
            "The model's household beside the true one",
            ("Fact", "The model's", "True", "Repairs"),
            [Row([cells.text(each) for each in row]) for row in rows],
        )

    def shares(self) -> Exhibit | None:
        miss = self.miss
        rows = list(self._share_rows())
        title = "Shares of the flip" if miss.binary else "Dollar shares of the gap"
        title += " (sampled)" * bool(miss.shares_sampled)
        exhibit = self._exhibit("shares", title, ("Fact", "Share"), rows)
        unit = "Share of the flip" if miss.binary else "Dollars"
        return attrs.evolve(exhibit, axis_title=unit) if rows else None

    def _exhibit(self, name: str, title: str, columns: tuple[str, ...], rows: list[Row]) -> Exhibit:
        subject = f"{self.basis.subject}, {self.miss.scenario_id}, {self.miss.variable}"
        return Exhibit(
            name=f"{cells.token(self.miss.scenario_id)}-{cells.token(self.miss.variable)}-{name}",
            title=title,
            basis=Basis(subject, 1, self.basis.simulated),
            columns=columns,
            rows=rows,
        )

    def _line(self, figure: Figure, is_first: bool) -> Line:
        kind, verdict = ("wrong", "wrong") if figure.wrong else ("right", "right")
        if figure.source == "hypothesis":
            kind = verdict = "hypothesis"
        elif is_first:
            kind, verdict = "first", "first wrong line"
        step = figure.label + (f" for {figure.member}" if figure.member else "")
        # Where the board's conventions account for the gap, the figures take no part of it.
        counts = figure in (self.miss.steps or ())
        return Line(
            kind,
            step[:1].upper() + step[1:] + ", a month" * figure.monthly,
            _stated(figure.claimed, figure),
            _stated(figure.engine, figure),
            self._effect(figure.effect if counts else None),
            verdict,
            figure.quote,
        )

    def _effect(self, effect: float | None) -> Cell:
        if effect is None:
            return _BLANK
        if self.miss.binary:
            return Cell("flips it" if effect else "none", effect)
        return Cell("+" * (effect >= _HALF_A_CENT) + dollars(effect), round(effect, 2))

    def _fact(self, fact: ComparedFact) -> Fact:
        miss = self.miss
        repairs = [n for n, names in enumerate(miss.minimal_repairs or (), 1) if fact.name in names]
        # The engine may make nothing of the variable that an amount was put under, so that it is
        # no difference; yet it is the mistake itself.
        elsewhere = any(name.rpartition(".")[2] == fact.variable for name in miss.entered_as or ())
        return Fact(
            name=".".join(filter(None, (fact.who, fact.variable))),
            model=fact.model,
            true=fact.true,
            repairs=repairs,
            is_hidden=any(each.name == fact.name and each.hidden for each in miss.differences),
            differs=fact.differs or bool(repairs) or (elsewhere and fact.model != fact.true),
        )

    def _share_rows(self) -> Iterator[Row]:
        for name, share in (self.miss.dollar_shares or {}).items():
            if abs(share) >= _HALF_A_CENT:
                shown = Cell(f"{share:.2f}" if self.miss.binary else dollars(share), share)
                yield Row([cells.text(name), shown], [Mark("bar", share), Mark("zero", 0)])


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
