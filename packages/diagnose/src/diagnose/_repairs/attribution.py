"""Why a situation gives the wrong value: repairs, shares, PolicyBench's columns, a witness."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs

from diagnose._differences.contrast import Contrast, contrast
from diagnose._differences.differences import Blame, Difference, Fix
from diagnose._differences.matching import exchanges, match_people
from diagnose._differences.situations import PEOPLE, inputs_of, is_amount, normal_form
from diagnose._protocols import Evaluator, Household, Output
from diagnose._repairs.counterfactuals import Counterfactuals
from diagnose._repairs.search import EXHAUSTIVE_LIMIT, Findings, search
from diagnose._repairs.sentences import explain_repairs
from diagnose._scores.hits import hits
from diagnose._wording import joined

MappingKind = Literal["entered_differently", "left_out"]
# The true variable, then one that models put its amount under, as reviewed by PolicyBench.
REENTRY_PAIRS: frozenset[tuple[str, str]] = frozenset(
    {
        ("taxable_interest_income", "interest_income"),
        ("home_mortgage_interest", "mortgage_interest"),
    }
)


@attrs.frozen(kw_only=True)
class Attribution:
    """What must be set right for one output to hit.

    `value` is the output on the model's situation, and `gap` is that less the output with every
    difference set right. `dollar_shares` sum to the gap. `witness` holds tool arguments: the
    situation with the first of `causes` set right. `reentries` takes each difference whose amount
    is under a reviewed counterpart to that variable. `interchangeable` names the people whom the
    facts do not tell apart, where that matters. The last six fields are PolicyBench's columns.
    """

    value: float | None = None
    gap: float
    differences: tuple[Difference, ...]
    minimal_repairs: list[list[str]]
    search_complete: bool
    dollar_shares: Mapping[str, float] | None
    shares_sampled: bool
    explanation: str = attrs.field(eq=False)
    witness: Mapping[str, Any] | None = attrs.field(repr=False)
    reentries: Mapping[str, str] = attrs.Factory(dict)
    interchangeable: tuple[str, ...] = ()

    single_causes: list[str]
    all_differences_fix_it: bool | None
    necessary_inputs: list[str] | None
    mapping_kind: MappingKind | None
    entered_as: list[str]
    entered_as_candidates: list[str]

    @property
    def causes(self) -> list[list[str]]:
        """The minimal repairs that need the fewest of the facts that the prompt hides."""
        return _causes(self.minimal_repairs, self.differences)[0]

    @property
    def blame(self) -> Blame:
        return _causes(self.minimal_repairs, self.differences)[1]


def attribute_miss(
    situation: Mapping[str, Any],
    household: Household,
    key: str,
    evaluator: Evaluator,
    *,
    people: Mapping[str, str] | None = None,
    reentry_pairs: Iterable[tuple[str, str]] = (),
    exhaustive_limit: int = EXHAUSTIVE_LIMIT,
) -> Attribution:
    """Find why the output `key` misses on the situation that a model entered.

    People are matched by their facts, unless `people` takes the board's names to the situation's.
    Of twins, the one asked about is taken to be one whose output misses; where that does not
    settle who is who, `interchangeable` and the explanation name them.
    `reentry_pairs` adds to `REENTRY_PAIRS`. The search is exhaustive up to `exhaustive_limit`
    differences that the engine reads.
    """
    output = output_of(household, key)
    entered = normal_form(situation, household.year)
    reference, pairs = household.references[key], list(reentry_pairs)

    def given(matching: Mapping[str, str]) -> Attribution:
        compared = contrast(entered, household, evaluator, matching)
        space = Counterfactuals(compared, [output], evaluator)
        return attribute(space, output, reference, pairs, exhaustive_limit)

    if people is not None:
        return given(people)
    true = normal_form(household.situation, household.year)
    matched = match_people(entered, true)
    found = given(matched)
    named = {name.partition(".")[0] for repair in found.minimal_repairs for name in repair}
    readings: list[tuple[tuple[str, ...], Attribution]] = [((), found)]
    readings += [
        ((person, other), given(matching))
        for person in true[PEOPLE]
        if person in named or person == output.person
        for other, matching in exchanges(entered, true, matched, person).items()
    ]
    return _settled(readings)


def _settled(readings: Sequence[tuple[tuple[str, ...], Attribution]]) -> Attribution:
    """One of the attributions that exchanging people gives, which says so if others differ."""
    missing = [reading for reading in readings if reading[1].minimal_repairs != [[]]] or readings
    (exchanged, chosen), *others = missing
    rivals = [pair for pair, other in others if other.minimal_repairs != chosen.minimal_repairs]
    if not rivals:
        return chosen
    people = sorted(set(exchanged).union(*rivals))
    doubt = f"The facts do not tell {joined(people)} apart, so which of them is meant is ambiguous."
    return attrs.evolve(
        chosen, interchangeable=tuple(people), explanation=f"{chosen.explanation} {doubt}"
    )


def output_of(household: Household, key: str) -> Output:
    for output in household.outputs:
        if output.key == key:
            return output
    raise ValueError(f"The household is not asked for {key!r}.")


def attribute(
    space: Counterfactuals,
    output: Output,
    reference: float,
    reentry_pairs: Iterable[tuple[str, str]],
    limit: int,
) -> Attribution:
    found, compared = search(space, output, reference, limit), space.contrast
    shown = _worth_showing(found, compared)
    fixes = {name: compared.fixes[name] for name in sorted(shown)}
    repairs = [sorted(repair) for repair in found.repairs]
    differences = tuple(fix.difference for fix in fixes.values())
    causes, _ = _causes(repairs, differences)

    singles = {repair[0] for repair in repairs if len(repair) == 1}
    all_fix = None if singles else hits(found.after, reference, binary=output.binary)
    necessary = found.necessary if all_fix else None
    named = [fixes[name] for name in singles or necessary or {n for r in repairs for n in r}]
    pairs = REENTRY_PAIRS | {(true, entered) for true, entered in reentry_pairs}
    elsewhere = {n: _entered_elsewhere(fix, compared, pairs) for n, fix in fixes.items()}
    others = [item for fix in named for item in elsewhere[fix.difference.name].items()]
    entered_as = sorted({other for other, reviewed in others if reviewed})
    reentries = {
        name: other.rpartition(".")[2]
        for name in fixes
        for other, reviewed in elsewhere[name].items()
        if reviewed
    }
    was_set = any(fix.difference.kind not in ("left_out", "missing_person") for fix in named)
    kind: MappingKind = "entered_differently" if was_set or entered_as else "left_out"

    def inputs(names: Iterable[str]) -> list[str]:
        return sorted({fixes[name].difference.input for name in names})

    return Attribution(
        value=found.before,
        gap=(found.before or 0.0) - (found.after or 0.0),
        differences=differences,
        minimal_repairs=repairs,
        search_complete=found.complete,
        dollar_shares=None if found.shares is None else {n: 0 - found.shares[n] for n in fixes},
        shares_sampled=found.sampled,
        explanation=explain_repairs(
            [[fixes[name].difference for name in repair] for repair in causes],
            entered_as=reentries,
            findings=found,
            reference=reference,
            binary=output.binary,
        ),
        witness=_witness(compared, output, causes[0]) if causes else None,
        single_causes=inputs(singles),
        all_differences_fix_it=all_fix,
        necessary_inputs=None if necessary is None else inputs(necessary),
        mapping_kind=kind if named else None,
        entered_as=entered_as,
        entered_as_candidates=sorted({other for other, reviewed in others if not reviewed}),
        reentries=reentries,
    )


def _worth_showing(found: Findings, compared: Contrast) -> frozenset[str]:
    """The differences, with whatever else the search admitted and found to matter."""
    moving = (name for name, share in (found.shares or {}).items() if share)
    return compared.differing.union(*found.repairs, found.necessary, moving)


def _causes(
    repairs: list[list[str]], differences: Sequence[Difference]
) -> tuple[list[list[str]], Blame]:
    """A miss that the model could have avoided is its own, whatever hidden fact also repairs it."""
    unseen = {difference.name for difference in differences if difference.hidden}

    def blame(repair: list[str]) -> Blame:
        hidden = {name in unseen for name in repair}
        return "model" if True not in hidden else "both" if False in hidden else "board"

    for whose in ("model", "board", "both"):
        if causes := [repair for repair in repairs if blame(repair) == whose]:
            return causes, whose
    return [], "model"


def _entered_elsewhere(
    fix: Fix, compared: Contrast, pairs: frozenset[tuple[str, str]]
) -> dict[str, bool]:
    """Inputs of the same member that hold this one's true amount, and whether each is reviewed."""
    alignment, found = compared.alignment, {}
    prefix = fix.difference.input.rpartition(".")[0]
    for edit in fix.edits if fix.difference.kind != "rounding" else ():
        place, amount = edit.place, edit.value
        if not (is_amount(amount) and amount):
            continue
        true = alignment.true[place.table][place.true_member]
        entered = inputs_of(alignment.entered[place.table].get(place.member, {}))
        for variable, periods in entered.items():
            # An input that truly has this amount is where it belongs.
            if _holds(periods, amount) and not _holds(true.get(variable, {}), amount):
                found[f"{prefix}.{variable}"] = (place.variable, variable) in pairs
    return found


def _holds(periods: Mapping[str, Any], amount: float) -> bool:
    return any(is_amount(value) and hits(value, amount) for value in periods.values())


def _witness(compared: Contrast, output: Output, repair: list[str]) -> dict[str, Any]:
    return {
        "situation": copy.deepcopy(compared.situation(repair)),
        "variables": [output.variables[0]],
        "period": str(compared.alignment.year),
    }
