"""What a stated fact suggests about the inputs that nobody stated.

Nearly any input moves some result, since anyone might be blind or pregnant. So an input is tried
only if the engine ties it to a fact, by a word of its name or by a formula that reads both. It is
likely only if it is named after the fact, brings in no circumstance of its own, and either meets
the fact in the formulas or shares a circumstance with it. "Meets SSI disability criteria" is thus
likely of someone who is disabled, and "is a disabled veteran" is only possible.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import Literal

import attrs

from engine_bridge._calls.variables import (
    MOVED,
    Catalogue,
    Value,
    VariableInfo,
    is_input,
    is_level,
    is_money,
    needs_solitude,
)
from engine_bridge._doubts import meanings
from engine_bridge._doubts.meanings import topic
from engine_bridge._doubts.setting import Source
from engine_bridge._doubts.wiring import Wiring
from engine_bridge._vocabulary import STATE_INPUTS, vocabulary

PAYMENT = re.compile(vocabulary("doubts")["words"]["payment"])
# What a balance is taken to cost in a year, to see whether that matters.
_YEARLY_SHARE = 0.05
# A formula that reads more than this is a list of unrelated things.
_FOCUSED = 12
# One that reads no more than this is about those things together.
_JOINT = 5
_STEPS_APART = 3


@attrs.frozen
class Link:
    """A tie between a fact and the inputs in `set`, of which the first is the one in doubt."""

    set: Mapping[str, Source]
    likely: bool
    #: An input may qualify the fact, stand for the same amount, or be a total that holds it.
    relation: Literal["qualifies", "same", "holds"] = "qualifies"


class Links:
    """The links of one engine, each found once."""

    def __init__(self, catalogue: Catalogue, wiring: Wiring, stated_law: Collection[str]) -> None:
        self.catalogue, self.wiring = catalogue, wiring
        #: The parameters that a change of law sets, and that its prompts therefore state.
        self.stated_law = stated_law
        self.inputs = {
            name: each
            for name, each in catalogue.items()
            if is_input(each) and not needs_solitude(name)
            if name not in (*MOVED.values(), *STATE_INPUTS)
        }
        self.of = cache(self._of)
        self.behind = cache(wiring.behind)
        self._above = cache(self._find_above)

    def _of(self, name: str) -> list[Link]:
        fact = self.catalogue[name]
        others = [
            each for each in self.inputs.values() if each.name not in meanings.spellings(name)
        ]
        plain = [each for each in others if not each.computed and not is_money(each)]
        amounts = list(filter(is_money, others)) if is_money(fact) else []
        return [*self._qualifiers(fact, plain), *self._amounts(fact, amounts)]

    def _qualifiers(self, fact: VariableInfo, others: list[VariableInfo]) -> Iterator[Link]:
        together: dict[str, Source] = {}
        for each in (each for each in others if each.value_type in ("bool", "int", "float")):
            readers = self._above(fact.name, 1) & self._above(each.name, 1)
            # A rule for the blind or disabled reads both, and makes neither suggest the other.
            beside = bool(readers) and not topic(each.name) & self._circumstances
            if each.default:
                if beside and each.value_type != "bool" and not is_always_stated(each.name):
                    yield Link({each.name: other_value(each)}, each.name not in self.wiring.states)
            elif self._is_close(each, fact) and each.value_type != "bool":
                together[each.name] = other_value(each)
            elif (beside and self._is_joint(readers)) or topic(fact.name) & topic(each.name):
                yield Link({each.name: other_value(each)}, self._is_close(each, fact))
        # Hours of care count only with days of care.
        if together:
            yield Link(together, likely=True)

    def _amounts(self, fact: VariableInfo, others: list[VariableInfo]) -> Iterator[Link]:
        for each in others:
            if meanings.is_part_of(fact, each) and each.name not in self.wiring.states:
                yield Link({each.name: fact.name}, each.computed, "holds")
            elif is_level(fact) and not is_level(each):
                if meanings.is_named_after(each, fact):
                    yield Link({each.name: {fact.name: _YEARLY_SHARE}}, self._is_close(each, fact))
            elif is_level(fact) == is_level(each):
                close = meanings.restates(each, fact)
                if close or len(topic(fact.name) & topic(each.name)) > 1:
                    yield Link({each.name: fact.name}, close, "same")

    def _is_joint(self, readers: Collection[str]) -> bool:
        return any(len(self.wiring.reads[each]) <= _JOINT for each in readers)

    def _is_close(self, other: VariableInfo, fact: VariableInfo) -> bool:
        about, own = topic(fact.name), topic(other.name)
        if (own - about) & self._circumstances:
            return False
        is_common_flag = other.value_type == "bool" and other.name not in self.wiring.states
        if is_common_flag and about & own & self._circumstances:
            return True
        meet = self._above(fact.name, _STEPS_APART) & self._above(other.name, _STEPS_APART)
        return meanings.is_named_after(other, fact) and bool(meet)

    @cached_property
    def _circumstances(self) -> frozenset[str]:
        """What the engine's plainest flags say that a person is: disabled, a veteran, retired."""
        flags = (name for name in self.catalogue if re.fullmatch("is_[a-z]+", name))
        return frozenset(word for name in flags for word in topic(name)) - {"child", "adult"}

    def _find_above(self, name: str, steps: int) -> frozenset[str]:
        """The variables that read it within so many steps, other than through long lists."""
        readers = self.wiring.readers.get(name, ())
        focused = {each for each in readers if len(self.wiring.reads[each]) <= _FOCUSED}
        higher = (self._above(each, steps - 1) for each in focused if steps > 1)
        return frozenset(focused.union(*higher))

    def feeding(self, result: str) -> Iterator[str]:
        """The amounts that a result is named after and made from."""
        near = self.wiring.reads[result]
        for name in sorted(near.union(*map(self.wiring.reads.__getitem__, near))):
            each = self.inputs.get(name)
            if each and is_money(each) and meanings.is_named_after(each, self.catalogue[result]):
                yield name

    @cached_property
    def estimates(self) -> list[str]:
        """The payments that the engine admits to guessing."""
        found = set()
        for name, each in self.catalogue.items():
            if each.computed and is_money(each) and PAYMENT.search(name):
                readers = map(self.catalogue.__getitem__, self.wiring.readers.get(name, ()))
                if name in self.wiring.guesses or any(
                    meanings.admits_guessing(reader, name) for reader in readers
                ):
                    found.add(self._national(name))
        reviewed = (row.get("drops", ()) for row in vocabulary("doubts")["two_readings"])
        return sorted(found.difference(*reviewed))

    def _national(self, name: str) -> str:
        """The total that gathers the same payment from every state."""
        readers = filter(PAYMENT.search, self.wiring.readers.get(name, ()))
        return min((each for each in readers if name in self.catalogue[each].adds), default=name)


def other_value(variable: VariableInfo) -> Value:
    """A value unlike the default, of the size that such a number usually has."""
    if isinstance(variable.default, bool):
        return not variable.default
    usual = vocabulary("doubts")["usual"].items()
    fitting = (value for pattern, value in usual if re.search(pattern, variable.name))
    return next(fitting, 0 if variable.default else 1)


def is_always_stated(name: str) -> bool:
    """Whether everyone has it, as an age or a role, so that it suggests nothing of anyone."""
    return re.search(vocabulary("doubts")["words"]["everyones"], name) is not None
