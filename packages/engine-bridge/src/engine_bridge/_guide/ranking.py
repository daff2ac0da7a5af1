"""Ranks the engine's variables, or its tables of parameters, for a query.

A variable scores for how much of the query it accounts for, and for how little of its own name or
label is left over; rare words count most. That puts `snap` above the hundreds of steps that lead
to it. Two thirds of all variables belong to one state, so those sink unless the query names it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from attrs import frozen
from rapidfuzz import process
from rapidfuzz.distance import OSA

from engine_bridge._vocabulary import STATE_NAMES, vocabulary
from engine_bridge._vocabulary.terms import all_words, initials, stem, terms, words

_NAME, _LABEL, _ACRONYM, _DESCRIPTION = "name", "label", "acronym", "description"
_FIELD_WEIGHTS = {_NAME: 1.0, _LABEL: 0.9, _ACRONYM: 0.9, _DESCRIPTION: 0.5}
_REPHRASED = 0.9
_MISSPELT = 0.8
_VAGUE_WEIGHT = 0.3
_TIGHTNESS = 0.6
_OTHER_STATE = 0.7
_INPUT = 1.04
_LONGEST_PHRASE = 6

_VAGUE = frozenset(terms(" ".join(vocabulary("search")["vague"])))
_REPHRASINGS = [
    (terms(phrase), terms(meaning))
    for phrases, meaning in vocabulary("search")["glossary"].items()
    for phrase in phrases.split(", ")
] + [(terms(name), [f"{code.lower()}_"]) for code, name in STATE_NAMES.items()]


@frozen
class Entry:
    """A variable or a table, as the search sees it."""

    name: str
    label: str
    description: str
    is_input: bool = False


@frozen
class _Reading:
    """A term to look up, the query's words that it stands for, and how fully."""

    term: str
    positions: range
    share: float


@frozen
class SearchIndex:
    """The terms of some entries. Each list is in the order of `keys`."""

    keys: list[str]
    names: list[str]
    priors: list[float]
    name_weights: list[float]
    label_weights: list[float]
    rarity: dict[str, float]
    #: For each term and field, the places of the entries that have it there.
    postings: dict[str, dict[str, list[int]]]

    def search(self, query: str, limit: int) -> list[str]:
        """The keys of the best entries, the best first."""
        asked = words(query)
        weights = [self._weight(stem(word)) for word in asked]
        readings = [*self._readings(asked), *self._named_states(query, asked)]
        covered: dict[int, list[float]] = defaultdict(lambda: [0.0] * len(asked))
        used: dict[str, dict[int, float]] = {field: defaultdict(float) for field in _FIELD_WEIGHTS}
        local: set[int] = set()
        for term in dict.fromkeys(reading.term for reading in readings):
            shares = _shares(reading for reading in readings if reading.term == term)
            for field, holders in self.postings[term].items():
                for holder in holders:
                    used[field][holder] += len(term) if field == _ACRONYM else self.rarity[term]
                    cover = covered[holder]
                    for position, share in shares.items():
                        cover[position] += share * _FIELD_WEIGHTS[field] * (1 - cover[position])
                if term.endswith("_"):
                    local.update(holders)

        def score(holder: int) -> float:
            coverage = sum(map(float.__mul__, covered[holder], weights)) / sum(weights)
            abbreviated = used[_ACRONYM][holder] / (self.names[holder].count("_") + 1)
            tightness = max(
                used[_NAME][holder] / self.name_weights[holder] + abbreviated,
                used[_LABEL][holder] / self.label_weights[holder] * _FIELD_WEIGHTS[_LABEL],
            )
            prior = max(self.priors[holder], 1) if holder in local else self.priors[holder]
            return coverage * (1 - _TIGHTNESS + _TIGHTNESS * min(tightness, 1)) * prior

        exact = "_".join(query.lower().split())
        ranked = sorted(covered, key=lambda at: (self.names[at] != exact, -score(at), at))
        return [self.keys[at] for at in ranked[:limit]]

    def _weight(self, term: str) -> float:
        # A word that no variable uses is as rare as can be, but may mean nothing.
        return self.rarity.get(term, math.log(len(self.names) + 1) / 2)

    def _readings(self, asked: list[str]) -> Iterator[_Reading]:
        stems = [stem(word) for word in asked]
        for start, term in enumerate(stems):
            here = range(start, start + 1)
            forms = [form for form in (term, asked[start].upper()) if form in self.postings]
            yield from (_Reading(form, here, 1.0) for form in forms)
            if not forms:
                yield from self._respellings(asked[start], here)
            for end in range(start + 2, min(start + _LONGEST_PHRASE, len(asked)) + 1):
                run = asked[start:end]
                for short in (stem("".join(run)), initials(run) if len(run) > 2 else ""):
                    if short in self.postings:
                        yield _Reading(short, range(start, end), _REPHRASED)
            for phrase, meaning in _REPHRASINGS:
                if stems[start : start + len(phrase)] == phrase:
                    yield from self._together(meaning, range(start, start + len(phrase)))

    def _together(self, meaning: list[str], positions: range) -> Iterator[_Reading]:
        """Terms that stand for some words jointly, the rarest doing the most."""
        known = [term for term in meaning if term in self.postings]
        total = sum(self.rarity[term] for term in known)
        for term in known:
            yield _Reading(term, positions, _REPHRASED * self.rarity[term] / total)

    def _respellings(self, word: str, here: range) -> Iterator[_Reading]:
        for cut in range(3, len(word) - 2):
            halves = [stem(word[:cut]), stem(word[cut:])]
            if all(half in self.postings for half in halves):
                yield from self._together(halves, here)
                return
        for form in {word, stem(word)}:
            if len(form) > 3:
                slips = 1 if len(form) < 8 else 2
                near = process.extract(
                    form, list(self.postings), scorer=OSA.distance, score_cutoff=slips, limit=3
                )
                yield from (_Reading(term, here, _MISSPELT) for term, _, _ in near)

    def _named_states(self, query: str, asked: list[str]) -> Iterator[_Reading]:
        """Postal codes. `in` and `or` are states only in capitals or at the head of a name."""
        for code in STATE_NAMES:
            prefix = f"{code.lower()}_"
            if prefix not in self.postings:
                continue
            if code.lower() in asked:
                at = asked.index(code.lower())
                yield _Reading(prefix, range(at, at + 1), 1.0)
            elif asked and (query.startswith(prefix) or code in query.split()):
                yield _Reading(prefix, range(0), 1.0)


def _shares(readings: Iterable[_Reading]) -> dict[int, float]:
    shares: dict[int, float] = defaultdict(float)
    for reading in readings:
        for position in reading.positions:
            shares[position] = max(shares[position], reading.share)
    return shares


def build_index(entries: Mapping[str, Entry]) -> SearchIndex:
    documents = list(map(_fields, entries.values()))
    holders: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for field in _FIELD_WEIGHTS:
        for position, document in enumerate(documents):
            for term in document[field]:
                holders[term][field].append(position)
    rarity = {
        term: _rarity(term, len(set().union(*fields.values())) / len(entries))
        for term, fields in sorted(holders.items())
    }

    def weight(found: Iterable[str]) -> float:
        return round(sum(rarity[term] for term in sorted(found)), 3) or 1.0

    return SearchIndex(
        keys=list(entries),
        names=[entry.name for entry in entries.values()],
        priors=list(map(_prior, entries.values())),
        name_weights=[weight(document[_NAME]) for document in documents],
        label_weights=[weight(document[_LABEL]) for document in documents],
        rarity=rarity,
        postings={term: dict(holders[term]) for term in rarity},
    )


def _rarity(term: str, frequency: float) -> float:
    return round(math.log(1 + 1 / frequency) * (_VAGUE_WEIGHT if term in _VAGUE else 1), 3)


def _state_prefix(name: str) -> str:
    code, _, rest = name.partition("_")
    return f"{code}_" if rest and code.upper() in STATE_NAMES else ""


def _fields(entry: Entry) -> Mapping[str, set[str]]:
    prefix = _state_prefix(entry.name)
    name = set(terms(entry.name.removeprefix(prefix))) | ({prefix} if prefix else set())
    label = set(terms(entry.label))
    return {
        _NAME: name,
        _LABEL: label,
        _ACRONYM: _acronyms(entry.name.removeprefix(prefix)),
        _DESCRIPTION: set(terms(entry.description)) - name - label,
    }


def _acronyms(name: str) -> set[str]:
    """The initials of a name's first three words, first four, and so on.

    They are in capitals so that only a query's own word finds them, never its initials.
    """
    lengths = range(3, _LONGEST_PHRASE + 1)
    runs = (words(name), all_words(name))
    return {initials(run[:n]).upper() for run in runs for n in lengths if n <= len(run)}


def _prior(entry: Entry) -> float:
    reach = _OTHER_STATE if _state_prefix(entry.name) else 1.0
    return reach * _INPUT if entry.is_input else reach
