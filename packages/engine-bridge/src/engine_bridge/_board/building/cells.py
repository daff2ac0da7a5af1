"""What each cell of a spreadsheet of people says, as a value of its variable."""

import re
from collections.abc import Iterator, Mapping

from engine_bridge._board.building.sheet import STATE, Sheet
from engine_bridge._board.labels import MONEY
from engine_bridge._board.scenarios import MAX_TEXT, Value
from engine_bridge._board.storage.files import quote
from engine_bridge._board.storage.numbers import readings_of
from engine_bridge._calls.inputs import read_input
from engine_bridge._calls.problems import Problems, suggest
from engine_bridge._calls.variables import VariableInfo
from engine_bridge._misreadings.values import impossibility
from engine_bridge._vocabulary import STATE_NAMES

_TRUTH = dict.fromkeys(("TRUE", "YES", "Y", "1", "1_0"), True)
_TRUTH |= dict.fromkeys(("FALSE", "NO", "N", "0", "0_0"), False)
# How the accounting format of a spreadsheet shows zero.
_DASH = re.compile(r"\$?\s*[-\u2013]")
_FIVE_DIGITS = ("county_fips", "zip_code")


class Unreadable(Exception):
    """A cell cannot be read. The message follows its column and its text."""


def is_money(variable: VariableInfo) -> bool:
    """The engine gives some counts in dollars, so the unit alone does not say."""
    return variable.value_type == "float" and (variable.unit or "").startswith("currency")


def capitals(text: str) -> str:
    """Words as the engine spells a choice."""
    return re.sub(r"[\W_]+", "_", text.replace("'", "")).strip("_").upper()


_STATES = {capitals(name): code for code, name in STATE_NAMES.items()} | {c: c for c in STATE_NAMES}


class Cells:
    """Reads the cells of one sheet. Its numbers share a decimal mark, which some of them show."""

    def __init__(self, sheet: Sheet, variables: Mapping[str, VariableInfo]) -> None:
        self._variables, self._separator = variables, sheet.separator
        self._marks: dict[str, int] = {}
        for line in sheet.lines:
            for name in filter(self._is_number, line.cells):
                if len(readings := readings_of(line.cells[name])) == 1:
                    self._marks.setdefault(next(iter(readings)), line.number)

    def read(self, column: str, text: str, state: str | None) -> Value:
        if column == STATE:
            if found := _STATES.get(capitals(text.replace(".", ""))):
                return found
            raise Unreadable(f"is not a state or DC{suggest(text, STATE_NAMES.values())}")
        variable = self._variables[column]
        if self._is_number(column):
            return _possible(variable, self._number(text, is_money=is_money(variable)))
        if variable.value_type == "bool":
            if capitals(text) not in _TRUTH or text.startswith("-"):
                raise Unreadable("is neither yes nor no")
            return _TRUTH[capitals(text)]
        if column == "county":
            return _county(text, state, variable.allowed_values)
        if column in _FIVE_DIGITS:
            # A spreadsheet drops a code's leading zeros.
            if not (found_digits := re.fullmatch(r"([0-9]{3,5})(\.0|-[0-9]{4})?", text)):
                raise Unreadable("is not five digits")
            return found_digits[1].zfill(5)
        if len(text) > MAX_TEXT:
            raise Unreadable(f"is longer than {MAX_TEXT} characters")
        return _accepted(variable, capitals(text) if variable.allowed_values else text)

    def _is_number(self, column: str) -> bool:
        return column in self._variables and self._variables[column].value_type in ("float", "int")

    def _number(self, text: str, *, is_money: bool) -> float:
        if _DASH.fullmatch(text):
            return 0
        if not (readings := readings_of(text)):
            raise Unreadable("is not a number")
        if re.fullmatch("0[0-9]{2}", text):
            raise Unreadable("may be the end of a number that a comma split; put that in quotes")
        if [*readings] == [","] and "." in self._marks:
            raise Unreadable(f"has a decimal comma, and row {self._marks['.']} a decimal point")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if "," in text:
            # Nobody keeps three decimals, but a sheet with decimal commas cannot mean thousands.
            is_plain = self._separator != ";" or "$" in text or "." in self._marks
            if is_plain and "," not in self._marks:
                return readings["."]
        elif [*self._marks] == [","] or ([*self._marks] == ["."] and not is_money):
            return readings[next(iter(self._marks))]
        small, large = sorted(readings.values(), key=abs)
        raise Unreadable(f"is ambiguous; write {large:.0f} or {small:.4f}")


def _possible(variable: VariableInfo, number: float) -> Value:
    if reason := impossibility(variable, number):
        raise Unreadable(f"is impossible: {reason}")
    # A formula leaves fractions of a cent, which no prompt shows.
    return _accepted(variable, round(number, 2) if variable.name in MONEY else number)


def _accepted(variable: VariableInfo, value: Value) -> Value:
    problems = Problems()
    dated = read_input(variable, value, "2000", "", problems)
    if problems.found:
        raise Unreadable(f"does not fit: {problems.found[0]}")
    return next(iter(dated.values()))


def _county(text: str, state: str | None, counties: tuple[str, ...]) -> str:
    """`Franklin`, `Franklin County` or `Franklin County, OH`."""
    name, own = capitals(text), [each for each in counties if each.endswith(f"_{state}")]
    if not state:
        return name
    for spelling in _spellings(name, state):
        if found := next((each for each in own if capitals(each) == spelling), None):
            return found
    raise Unreadable(f"is no county of {quote(state)}{suggest(f'{name}_{state}', own)}")


def _spellings(name: str, state: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{kind}_{state}" for kind in ("", "_COUNTY", "_PARISH", "_BOROUGH"))
