"""What a reader is given, and what it proposes. Nothing here is believed until it is checked."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol

import attrs

from diagnose._differences.situations import inputs_of, is_amount
from diagnose._explanations.path import Path
from diagnose._protocols import Household, Output, Situation, Values
from diagnose._text import one_line

ClaimType = Literal[
    "value",
    "left_out",
    "test",
    "parameter",
    "schedule",
    "fact",
    "line",
    "calculation",
    "result",
    "no_working",
]
#: Our own readers, whose readings are made anew for nothing.
OWN_READERS = BUILT_IN, WORKSHEET, SEARCH = "built-in", "worksheet", "search"
#: No working leads to a larger amount, and sums of such amounts overflow.
LARGEST = 1e12
_MOST_CLAIMS = 60
_LONGEST_SHOWN = 60
# The fields that each type needs. Of two that are joined by "or", one will do.
_NEEDS: Mapping[str, tuple[str, ...]] = {
    "value": ("quote", "step", "value or expression"),
    "left_out": ("quote", "step"),
    "test": ("quote", "step", "value"),
    "parameter": ("quote", "path", "value or year"),
    "schedule": ("quote", "step", "of", "brackets"),
    "fact": ("quote", "fact"),
    "line": ("quote", "name", "step", "value or expression"),
    "calculation": ("quote", "expression", "value"),
    "result": ("quote", "value"),
    "no_working": (),
}


class ReadingError(ValueError):
    """A reading cannot be checked. The message gives every cause, and may be told to its reader."""


@attrs.frozen(kw_only=True)
class Claim:
    """One thing that a model did, with the verbatim `quote` that shows it.

    Numbers are as the model wrote them: `per` says whether for a month, and a rate is a share of 1.
    An amount is the total of all people unless there is a `member`. By `type`:

    - `value`: `step` has this `value`, or that of `expression` where the total is not written.
    - `left_out`: the model has none of `step`.
    - `test`: the model took `step` as passed or waived (true), or as failed (false).
    - `parameter`: the law at `path` has this `value`, or its values of `year`.
    - `schedule`: `step` is the tax on the step `of`, at `brackets` of (from, rate).
    - `fact`: the listed `fact` was not counted; or it was added to `step`, as the signed `value`.
    - `line`: a line called `name`, which the law lacks, adds the signed `value` to `step`.
    - `calculation`: `expression` is said to give `value`, which is that of `step` if there is one.
    - `result`: the working ends at `value`.
    - `no_working`: there is no working to read.
    """

    type: ClaimType
    quote: str = ""
    step: str = ""
    value: float | str | bool | None = None
    per: Literal["year", "month"] = "year"
    member: str | None = None
    expression: str = ""
    name: str = ""
    fact: str = ""
    path: str = ""
    year: int | None = None
    of: str = ""
    brackets: tuple[tuple[float, float], ...] = ()


@attrs.frozen(kw_only=True)
class Reading:
    """What `reader` says that the run labelled `model` did for one output of one household.

    One that is `tentative` counts only if it closes.

    The checker fills in `finding`, which is `refused` where the reading could not be checked, and
    `refusals`, which say why it does not close. They never give away the gap that remains.
    """

    model: str
    scenario_id: str
    variable: str
    reader: str
    claims: tuple[Claim, ...]
    tentative: bool = False
    finding: str = ""
    refusals: tuple[str, ...] = ()

    @property
    def miss(self) -> tuple[str, str, str]:
        return self.model, self.scenario_id, self.variable

    def as_json(self) -> dict[str, Any]:
        """A line of readings.jsonl, which holds only the fields that are set."""
        return attrs.asdict(self, filter=lambda field, value: value != field.default)


@attrs.frozen(kw_only=True, eq=False)
class Case:
    """A miss to be read. `path` holds the reference's derivation, and is shared by all models.

    `situation` is the household's, in normal form. `worksheet` has the lines that arm `worksheet`
    asks for. On a second try, `earlier` is the reader's first reading, with its `refusals`.
    """

    model: str
    scenario_id: str
    output: Output
    answer: float
    explanation: str
    household: Household = attrs.field(repr=False)
    situation: Situation = attrs.field(repr=False)
    path: Path = attrs.field(repr=False)
    worksheet: Mapping[str, float] = attrs.Factory(dict)
    earlier: Reading | None = None

    @property
    def reference(self) -> float:
        return self.household.references[self.output.key]

    @property
    def start(self) -> float:
        """The engine's output on the true household."""
        return self.result(self.path.values) or 0.0

    def result(self, values: Values) -> float | None:
        return self.output.read(values, self.output.person)

    @functools.cached_property
    def listed(self) -> Mapping[str, Mapping[str, float]]:
        """The numbers that the prompt lists, by variable and then by person or unit."""
        found: dict[str, dict[str, float]] = {}
        for member, facts in (row for rows in self.situation.values() for row in rows.items()):
            for name, periods in inputs_of(facts).items():
                value = periods.get(str(self.household.year))
                if is_amount(value) and value and name not in self.household.hidden_inputs:
                    found.setdefault(name, {})[member] = value
        return found

    def reading(self, reader: str, claims: Iterable[Claim]) -> Reading:
        return Reading(
            model=self.model,
            scenario_id=self.scenario_id,
            variable=self.output.key,
            reader=reader,
            claims=tuple(claims),
        )


class Reader(Protocol):
    """Proposes readings. Whatever it says, the worst outcome is a reading that is refused."""

    @property
    def name(self) -> str: ...

    def read(self, cases: Sequence[Case], /) -> Sequence[Reading | None]:
        """A reading of each case, or None. It gets all open misses at once, and then once more
        those whose reading did not close."""


def read_claims(data: object) -> tuple[Claim, ...]:
    """The claims of a JSON list. Raises `ReadingError`."""
    if not isinstance(data, list | tuple) or len(data) > _MOST_CLAIMS:
        raise ReadingError(f"claims must be a list of at most {_MOST_CLAIMS} objects")
    claims, problems = [], []
    for number, given in enumerate(data, 1):
        if not isinstance(given, Mapping):
            problems.append(f"claim {number} is not an object")
            continue
        # Some APIs make a model fill in every field.
        fields = {name: value for name, value in given.items() if value not in (None, "", [], ())}
        fields |= {n: str(fields[n]).strip().lower() for n in ("type", "per") if n in fields}
        if own := [f"claim {number} {problem}" for problem in _problems(fields)]:
            problems += own
        else:
            fields["brackets"] = tuple(map(tuple, fields.get("brackets", ())))
            claims.append(Claim(**fields))
    if problems:
        raise ReadingError("; ".join(problems))
    return tuple(claims)


def shown(value: object) -> str:
    """A reader's own words, fit for a message."""
    text = one_line(value)
    return f'"{text[:_LONGEST_SHOWN]}{"…" if text[_LONGEST_SHOWN:] else ""}"'


def _is_number(value: object) -> bool:
    return is_amount(value) and abs(value) < LARGEST


def _problems(fields: Mapping[str, Any]) -> Iterator[str]:
    kind = fields.get("type", "")
    if kind not in _NEEDS:
        yield f"has the type {shown(kind)}, which is none of {', '.join(_NEEDS)}"
        return
    for need in _NEEDS[kind]:
        if fields.keys().isdisjoint(need.split(" or ")):
            yield f"({kind}) lacks {need}"
    for name, value in fields.items():
        if name not in attrs.fields_dict(Claim):
            yield f"has the unknown field {shown(name)}"
        elif wanted := _wanted(kind, name, value):
            yield f"has {shown(value)} as its {name}, which must be {wanted}"


def _wanted(kind: str, name: str, value: Any) -> str:
    """What the field must be, if this value is not that."""
    if name == "value" and kind == "test":
        return "" if isinstance(value, bool) else "true or false"
    if name == "value":
        others = {"value": (str, bool), "result": (bool,), "parameter": (bool,)}.get(kind, ())
        return "" if _is_number(value) or isinstance(value, others) else "a number"
    if name == "per":
        return "" if value in ("year", "month") else "year or month"
    if name == "year":
        return "" if type(value) is int else "a year"
    if name == "brackets":
        rows = value if isinstance(value, list | tuple) else [None]
        fit = (
            isinstance(r, list | tuple) and len(r) == 2 and all(map(_is_number, r)) for r in rows
        )
        return "" if all(fit) else "a list of [from, rate]"
    return "" if isinstance(value, str) else "text"
