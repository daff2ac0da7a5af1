"""The slips that models commonly make, as claims about whatever steps an output has."""

from collections import Counter
from collections.abc import Iterator, Mapping

from diagnose._explanations.checker.changes import is_law, is_test, line_of
from diagnose._explanations.checker.lines import Line
from diagnose._explanations.path import Path, is_money, kind_of
from diagnose._explanations.readings import Case, Claim
from diagnose._protocols import Describing, Evaluator, Step

_FILING_STATUSES = ("SINGLE", "JOINT", "HEAD_OF_HOUSEHOLD", "SEPARATE", "SURVIVING_SPOUSE")
_LARGEST_COUNT = 12
# A parameter that does not bear leaves its step as it is when it moves by this share.
_NUDGE = 0.1
# Every slip that is tried lets luck in. Nobody counts what a household owns or owes as a year's
# income, and nobody adds an outlay to it.
_HOLDINGS = frozenset({"assets", "balance", "basis", "debt", "hourly", "value", "wealth"})
_OUTLAYS = frozenset(
    {"contributions", "donations", "expense", "expenses", "loan", "mortgage", "premiums", "taxes"}
)
_TELL_NOTHING = frozenset({"desired", "non", "other"})
_LEAST_WORDS_SHARED = 2
_MOST_ALIKE = 2
_MAIN_INCOMES = 2
# Below this share of an income, a step that follows from it is a tax or a credit, not an income.
_LEAST_SHARE = 0.3
_Listed = Mapping[str, Mapping[str, float]]


def usual_slips(case: Case, evaluator: Evaluator) -> list[Line]:
    """From the likeliest to the least likely, which decides where several fit."""
    describe = evaluator.variable if isinstance(evaluator, Describing) else case.path.steps.get
    units = {name: found.unit or "" for name in case.listed if (found := describe(name))}
    money = {name: case.listed[name] for name in units if units[name].startswith("currency")}
    claims = _claims(case.path, money, case.household.year)
    lines = [line_of(claim, case, "hypothesis") for claim in claims]
    for line in lines:
        line.judge(case.path.values)
    return [line for line in lines if line.wrong and not line.is_outside]


def _claims(path: Path, listed: _Listed, year: int) -> list[Claim]:
    live = path.live[:-1]
    amounts = _amounts(path, live)
    return [
        *_earlier_years(path, year),
        *_listed_amounts(path, live, amounts, listed),
        # Latest first: a tax that is left out says more than the wages that it is levied on.
        *(Claim(type="left_out", step=step.variable) for step in reversed(amounts)),
        *_people(path, live),
        *(
            Claim(type="test", step=step.variable, value=not any(step.values.values()))
            for step in live
            if step.source == "computed" and is_test(step.variable, path)
        ),
    ]


def _amounts(path: Path, live: list[Step]) -> list[Step]:
    """The computed amounts, without those that only hand on another's."""
    readers = Counter(key for step in path.steps.values() for key in step.bearing)
    computed = (step for step in live if step.source == "computed" and is_money(step))
    # Where another step reads the same amount, as a cap does, the two do different work.
    return [
        step
        for step in computed
        if path.value(step.variable) and all(readers[key] > 1 for key in _repeated(step, path))
    ]


def _repeated(step: Step, path: Path) -> list[str]:
    """The steps just before it that have the same amount."""
    below = (key for key in step.bearing if key in path.steps and is_money(path.steps[key]))
    return [key for key in below if abs(path.value(key) - path.value(step.variable)) < 0.005]


def _earlier_years(path: Path, year: int) -> Iterator[Claim]:
    """Each table of the law at its values of the last two years, or else at its last other ones."""
    dated: dict[tuple[int, str], bool] = {}
    for each in (each for step in path.live for each in step.parameters):
        for past, then in each.earlier.items():
            is_recent = past >= year - 2 or past == max(each.earlier)
            may_bear = each.bears or abs(then - each.value) > _NUDGE * abs(each.value)
            if is_recent and may_bear and is_law(each):
                # A provision that did not exist then is better said to be left out.
                existed = bool(then) or not each.bears
                dated[past, each.table] = dated.get((past, each.table), True) and existed
    for past, table in sorted(filter(dated.get, dated), key=lambda pair: -pair[0]):
        yield Claim(type="parameter", path=table, year=past)


def _people(path: Path, live: list[Step]) -> Iterator[Claim]:
    """Another filing status, and one person more or fewer in a count."""
    if step := path.steps.get("filing_status"):
        others = (each for each in _FILING_STATUSES if each not in step.values.values())
        yield from (Claim(type="value", step=step.variable, value=each) for each in others)
    for step in live:
        is_count = step.source == "computed" and kind_of(step) is int and not is_money(step)
        if is_count and step.entity != "person" and len(step.values) == 1:
            # The engine's tables have no line for a household of nobody.
            count, least = path.value(step.variable), int("size" in step.variable)
            others_ = (each for each in (count + 1, count - 1) if least <= each <= _LARGEST_COUNT)
            yield from (Claim(type="value", step=step.variable, value=each) for each in others_)


def _listed_amounts(
    path: Path, live: list[Step], amounts: list[Step], listed: _Listed
) -> Iterator[Claim]:
    """An amount not counted where it counts, or counted where it does not."""
    counted = [s for s in live if s.source == "given" and is_money(s) and path.value(s.variable)]
    incomes = _incomes(path, counted, amounts)
    for fact, held in listed.items():
        words = set(_words(fact))
        members = [None, *held] if len(held) > 1 else [None]
        # The engine hands some inputs on under a longer name.
        if any(step.variable.startswith(fact) for step in counted):
            yield from (Claim(type="fact", fact=fact, member=member) for member in members)
        elif words.isdisjoint(_HOLDINGS):
            yield from (_counted(fact, held, 1, step, None) for step in _alike(fact, path))
            for sign in (-1, 1) if words.isdisjoint(_OUTLAYS) else (-1,):
                for income in incomes:
                    own = members if income.entity == "person" else [None]
                    yield from (_counted(fact, held, sign, income, member) for member in own)


def _counted(
    fact: str, held: Mapping[str, float], sign: int, step: Step, member: str | None
) -> Claim:
    value = sign * (held[member] if member else sum(held.values()))
    return Claim(type="fact", fact=fact, member=member, step=step.variable, value=value)


def _alike(fact: str, path: Path) -> list[Step]:
    """Inputs for which it may be taken: tax-exempt interest for taxable, say."""
    own = _words(fact)

    def likeness(step: Step) -> float:
        words = _words(step.variable)
        shared = set(words).intersection(own) - _TELL_NOTHING
        is_alike = words[-1] == own[-1] and words != own and len(shared) >= _LEAST_WORDS_SHARED
        return len(shared) / len({*words, *own}) if is_alike else 0

    inputs = [step for step in path.steps.values() if step.source != "computed" and is_money(step)]
    return sorted(filter(likeness, inputs), key=likeness, reverse=True)[:_MOST_ALIKE]


def _incomes(path: Path, counted: list[Step], amounts: list[Step]) -> list[Step]:
    """The household's main incomes, and the measures of income that are worked out from them."""
    earned = [s for s in counted if (_HOLDINGS | _OUTLAYS).isdisjoint(_words(s.variable))]
    main = sorted(earned, key=lambda step: -path.value(step.variable))[:_MAIN_INCOMES]
    if not main:
        return []
    sources, least = {step.key for step in main}, _LEAST_SHARE * path.value(main[0].variable)
    later = [s for s in amounts if sources & path.beneath(s.variable) and not _repeated(s, path)]
    return [step for step in (*main, *later) if path.value(step.variable) >= least]


def _words(variable: str) -> list[str]:
    return variable.lower().split("_")
