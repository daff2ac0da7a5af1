"""What a comparison found, in words that claim no more than its tests show.

A conclusion draws on one family of tests, so that it holds a false finding 5% of the time at most.
Where a test does not pass, it says how large a difference the data still allow.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from diagnose._comparisons.effects import ArmEffect
from diagnose._comparisons.entrants import Entrant
from diagnose._statistics.differences import ScoreDifference
from diagnose._statistics.significance import SAME, fewest_households
from diagnose._wording import gain, listed, plural, points


def conclude_on_arms(effects: Sequence[ArmEffect], basis: str) -> list[str]:
    """The sentences on each arm against the control. `basis` names the households."""
    arms = dict.fromkeys(effect.arm for effect in effects)
    found = [_of_an_arm([each for each in effects if each.arm == arm]) for arm in arms]
    sentences = []
    for number, (finding, *limits) in enumerate(found):
        sentences += [f"On {basis}, {finding}" if number == 0 else f"Also, {finding}", *limits]
    # An interval is quoted only for an arm of one model, and where a test does not pass.
    alone = Counter(effect.arm for effect in effects)
    quoted = [each for each in effects if alone[each.arm] == 1 or not each.significant]
    return sentences + _disagreements(quoted)


def with_a_direction(effects: Sequence[ArmEffect]) -> list[ArmEffect]:
    """The effects of which `conclude_on_arms` says which way they go."""
    alone = Counter(effect.arm for effect in effects)
    return [each for each in effects if alone[each.arm] == 1 or each.significant]


def conclude_on_ranking(
    entrants: Sequence[Entrant], differences: Sequence[ScoreDifference], basis: str
) -> list[str]:
    """The sentences on the leader. `differences` are its own, against each of the others."""
    best = entrants[0]
    leads = f"On {basis}, {best.label} scores {points(best.score)}"
    if len(entrants) == 1:
        return [f"{leads} (95% interval {points(best.interval[0])} to {points(best.interval[1])})."]
    lead = best.score - entrants[1].score
    level = [each for each in differences if not each.significant]
    ahead = [each for each in differences if each.significant and each.difference < 0]
    if not level and not ahead and lead > SAME:
        return [
            f"{leads} and ranks first alone, {points(lead)} points ahead of {entrants[1].label}."
        ]
    leads += ", the highest" if lead > SAME else ", as high as any"
    if level:
        leads += f", but cannot be told apart from {listed([each.against for each in level])}"
    sentences = [f"{leads}."]
    if level:
        sentences.append(f"The data allow a lead of {_allowed(level)}.")
    return [*sentences, *_disagreements(level), *map(_of_a_pair, ahead)]


def conclude_unranked(differences: Sequence[ScoreDifference], basis: str | None) -> list[str]:
    """The sentences where too few households are shared. Some pairs may still have enough."""
    sentences = [
        f"Nothing is ranked on {basis}, which is all that these runs share."
        if basis
        else "Nothing is ranked, since no household is in all of these runs."
    ]
    found = sorted((each for each in differences if each.significant), key=lambda each: each.p)
    sentences += map(_of_a_pair, found[:2])
    if len(found) > 2:
        sentences.append(f"The tests tell {plural(len(found) - 2, 'other pair')} apart too.")
    return sentences


def against_the_floor(entrants: Sequence[Entrant], floor: float) -> str:
    """What answering zero scores, on the households that the entrants are all scored on."""
    is_uneven = any(each.own_households != each.households for each in entrants)
    where = (
        f" on the {plural(entrants[0].households, 'household')} that all have" if is_uneven else ""
    )
    beaten = [each.label for each in entrants if each.score < floor - SAME]
    whom = "all of these" if len(beaten) == len(entrants) > 1 else listed(beaten)
    more = f", more than {whom}" if beaten else ""
    return f"Answering zero to everything scores {points(floor)}{where}{more}."


def too_few_households(family: Sequence[ScoreDifference]) -> list[str]:
    """A sentence if no test of the family could pass, whatever the answers had been."""
    needed = fewest_households(max(1, len(family)))
    if not family or any(each.households >= needed for each in family):
        return []
    among = f" among {len(family):,} comparisons" if len(family) > 1 else ""
    return [f"No test can pass on so few households: a finding{among} takes at least {needed}."]


def _of_an_arm(effects: Sequence[ArmEffect]) -> list[str]:
    if len(effects) == 1:
        return _of_one_model(effects[0])
    first, models = effects[0], {each.model for each in effects}
    # One model under two sets of conditions is not two models.
    noun = "model" if len(models) == len(effects) else "comparison"
    findings = []
    for way, sign in (("higher", 1), ("lower", -1)):
        if shown := [each for each in effects if each.significant and sign * each.difference > 0]:
            verb = "scores" if len(shown) == 1 else "score"
            whose = f"{len(shown)} of {plural(len(effects), noun)}"
            than = f"{way} {first.arm_words} than {first.control_words}"
            findings.append(f"{whose} {verb} {than}, {_by(shown, noun)}")
    unclear = [each for each in effects if not each.significant]
    if not findings:
        whom = f"either {noun}" if len(effects) == 2 else f"any of the {len(effects)} {noun}s"
        return [
            f"the score {first.arm_words} cannot be told apart from that {first.control_words} "
            f"for {whom}.",
            f"The data allow a difference of {_allowed(unclear)}.",
        ]
    sentences = [f"{'; and '.join(findings)}."]
    if unclear:
        names = listed([each.model if noun == "model" else each.label for each in unclear])
        sentences.append(
            f"For {names} the difference cannot be told from chance, and the data allow "
            f"{_allowed(unclear)}."
        )
    return sentences


def _of_one_model(effect: ArmEffect) -> list[str]:
    scores = (
        f"{effect.model} scores {points(effect.score)} {effect.arm_words} and "
        f"{points(effect.against_score)} {effect.control_words}"
    )
    if not effect.significant:
        return [
            f"{scores}.",
            f"The difference, {gain(effect.difference)} points, cannot be told from chance, and "
            f"the data allow {_allowed([effect])}.",
        ]
    low, high = map(gain, effect.interval)
    size = f"{gain(effect.difference)} points (95% interval {low} to {high})"
    return [f"{scores}, a difference of {size}."]


def _of_a_pair(pair: ScoreDifference) -> str:
    ahead, behind = pair.ahead_and_behind
    return (
        f"On the {plural(pair.households, 'household')} that both have, {ahead} is "
        f"{points(abs(pair.difference))} points ahead of {behind}."
    )


def _disagreements(differences: Sequence[ScoreDifference]) -> list[str]:
    return sorted({each.disagreement for each in differences if each.disagreement})


def _by(effects: Sequence[ArmEffect], noun: str) -> str:
    sizes = sorted(abs(each.difference) for each in effects)
    least, most = points(sizes[0]), points(sizes[-1])
    if least == most:
        return f"by {least} points"
    return f"by amounts that range from {least} to {most} points across those {noun}s"


def _allowed(differences: Iterable[ScoreDifference]) -> str:
    ends = [end for each in differences for end in each.interval]
    return f"anything from {gain(min(ends))} to {gain(max(ends))} points"
