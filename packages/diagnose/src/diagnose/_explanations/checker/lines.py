"""A claim as a line of the model's working: where it enters the engine, and what it does there."""

import functools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import attrs

from diagnose._explanations.marking import Figure, Kind, Source
from diagnose._explanations.path import MONTHS, Path, is_money, total
from diagnose._explanations.provisions import in_any_state, provision_of
from diagnose._explanations.readings import Claim
from diagnose._protocols import Values, WhatIf
from diagnose._scores.hits import FLOAT_SLACK

Value = float | str | bool
Setting = Mapping[str, Any]


@attrs.define(kw_only=True, eq=False)
class Line:
    """One thing that a model did, which is judged at `step` under the lines before it.

    A stated figure has its `value` from the start. Any other line works it out from the engine's
    values of `step` and `reads`, by `rule`, which gives a value for each member or one for None.
    A line on the output itself is never forced: it is added to what the engine gives.
    """

    claim: Claim
    path: Path = attrs.field(repr=False)
    source: Source
    step: str
    member: str | None = None
    quote: str = ""
    sentence: str = ""
    value: Value | None = None
    rounding: float = 0.0
    rule: Callable[[Values], Mapping[str | None, float]] | None = None
    reads: Collection[str] = ()
    #: What it sets beside or in place of its own step, and the steps at which that enters.
    forced: Sequence[Setting] = ()
    parameters: Sequence[Setting] = ()
    enters: Collection[str] = ()

    #: Empty for a stated figure, whose kind depends on how it is wrong.
    kind: Kind = ""
    provision: str = ""
    cause: str = ""
    label: str = ""
    #: What was done, as it reads after "with", and as it reads after "the model".
    deed: str = ""
    did: str = ""
    #: Its two sides, where they are not those of `step`.
    sides: tuple[Value | None, Value | None] | None = None
    share: bool = False
    #: It is the working's result under another name. To force it would give any answer.
    restates: bool = False

    engine: Value | None = None
    wrong: bool = False
    effect: float | None = None
    #: For a slip of the search, the wrong figure of which it is the root.
    shown_by: "Line | None" = None

    @property
    def is_guess(self) -> bool:
        """Whether it is a hypothesis, which no words of the model show."""
        return self.source == "hypothesis"

    @property
    def is_figure(self) -> bool:
        return self.claim.type in ("value", "left_out") and not self.is_guess

    @property
    def is_outside(self) -> bool:
        return self.step == self.path.result.variable and not self.parameters

    @property
    def is_set(self) -> bool:
        return self.rule is None or self.engine is not None

    @property
    def error(self) -> float:
        if isinstance(self.value, float) and isinstance(self.engine, float):
            return self.value - self.engine
        return 0.0

    @property
    def leeway(self) -> float:
        step = self.path.steps[self.step]
        if self.is_guess or not is_money(step):
            return self.rounding + FLOAT_SLACK
        # The engine rounds some monthly amounts to the dollar, and a model need not.
        is_rounded = step.monthly and not provision_of(self.step, self.path).rounding
        is_rounded = is_rounded and not self.path.value(self.step) % MONTHS
        rounded = MONTHS / 2 if is_rounded else 0
        return max(self.rounding, self.path.slack(self.step), rounded) + FLOAT_SLACK

    @property
    def is_true(self) -> bool:
        """Whether it is right on the true household, and not only with errors carried forward."""
        true = self.read(self.path.values)
        if isinstance(true, float) and isinstance(self.value, float):
            return abs(true - self.value) <= self.leeway
        return true == self.value

    @property
    def place(self) -> tuple[int, bool, bool]:
        """Its order. At one step, what is done to it comes before the figure that it gives."""
        first = min(self.path.order[step] for step in (self.step, *self.enters))
        return first, self.is_figure, not self.member

    def comes_before(self, other: "Line") -> bool:
        """Whether it may change what the engine gives for the other's step."""
        own = {self.step, *self.enters}
        if other.step in own and not self.is_outside:
            return self.member is None or other.member in (None, self.member)
        return not own.isdisjoint(self.path.beneath(other.step))

    def builds_on(self, other: "Line") -> bool:
        """Whether it is a figure that the other may go into, and so hides the other if forced."""
        return self.is_figure and isinstance(self.value, float) and other.comes_before(self)

    def read(self, values: Values) -> Value | None:
        own = values.get(self.step) or {}
        if isinstance(self.value, str | bool):
            held = [own.get(self.member)] if self.member else list(own.values())
            return next((each for each in held if each != self.value), self.value) if own else None
        return total(own, self.member)

    def judge(self, values: Values) -> None:
        """`engine` stays None if the engine could not calculate the step."""
        if any(total(values.get(name)) is None for name in self.reads):
            return
        self.engine = self.read(values)
        if self.rule and isinstance(self.engine, float):
            own, made = values[self.step], self.rule(values)
            self.forced = [setting(self.step, value, who) for who, value in made.items()]
            self.value = self.engine + sum(v - (total(own, who) or 0) for who, v in made.items())
        if self.parameters or (self.forced and not self.rule):
            self.wrong = True
        elif isinstance(self.value, float):
            self.wrong = abs(self.error) > self.leeway
        else:
            self.wrong = self.engine is not None and self.value != self.engine

    @property
    def settings(self) -> Sequence[Setting]:
        if self.is_outside:
            return ()
        if self.forced or self.parameters:
            return self.forced
        return [setting(self.step, self.value, self.member)]

    @functools.cached_property
    def alone(self) -> WhatIf:
        return what_if([self])

    @property
    def figure(self) -> Figure:
        claimed, engine = self.sides or (self.value, self.engine)
        kind, provision, cause = self._named() if self.wrong else ("", "", "")
        if (stated := self.shown_by) and abs((stated.effect or 0) - (self.effect or 0)) <= 1:
            figure = attrs.evolve(stated.figure, effect=self.effect, cause=in_any_state(cause))
            return attrs.evolve(figure, kind=kind, provision=provision)
        return Figure(
            variable=self.claim.path or self.step,
            label=self.label or self.path.label(self.step),
            claimed=_plain(claimed, self.share),
            engine=_plain(engine, self.share),
            wrong=self.wrong,
            source=self.source,
            quote=stated.quote if stated else self.quote,
            member=self.member,
            monthly=self.claim.per == "month" and not self.sides,
            effect=self.effect,
            cause=in_any_state(cause),
            share=self.share,
            kind=kind,
            provision=provision,
        )

    def _named(self) -> tuple[Kind, str, str]:
        entry, step = provision_of(self.step, self.path), self.path.steps[self.step]
        name, error = self.provision or entry.name, self.error
        if self.kind:
            return self.kind, name, self.cause or name
        is_fact = step.source != "computed" or entry.kind == "fact"
        if not error:
            return "fact", name, f"another {name}"
        if not self.value:
            return "fact" if is_fact else "rule_missed", name, f"{name} left out"
        if not self.engine:
            return "fact" if is_fact else "rule_added", name, f"{name} added"
        if entry.rounding and abs(error) <= MONTHS + FLOAT_SLACK:
            return "rule_missed", entry.rounding, entry.rounding
        is_count = not (step.unit or "").startswith(("currency", "/1"))
        kind = (entry.high if error > 0 else entry.low) or entry.kind
        how = "too high" if error > 0 else "too low"
        return "fact" if is_fact or is_count else kind, name, f"{name} {how}"


def setting(variable: str, value: object, member: str | None = None) -> Setting:
    return {"variable": variable, "value": value, **({"member": member} if member else {})}


def what_if(lines: Iterable[Line]) -> WhatIf:
    """Of two lines that set one thing, the later holds."""
    steps: dict[tuple[str, str | None], Setting] = {}
    parameters: dict[str, Setting] = {}
    for line in lines:
        for each in line.settings:
            if "member" not in each:
                steps = {key: kept for key, kept in steps.items() if key[0] != each["variable"]}
            steps[each["variable"], each.get("member")] = each
        parameters |= {each["path"]: each for each in line.parameters}
    parts = {"steps": list(steps.values()), "parameters": list(parameters.values())}
    return {name: part for name, part in parts.items() if part}


def _plain(value: Value | None, is_rate: bool) -> float | str | None:
    """Money to the cent. A rate keeps its places."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value.replace("_", " ").lower()
    return value and round(value, 2 if abs(value) >= 1 and not is_rate else 6)
