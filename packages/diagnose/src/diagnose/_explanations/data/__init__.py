"""The vocabulary of US law and of English. Each file here explains its own fields."""

import tomllib
from importlib.resources import files
from typing import Any


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


PROVISIONS, TERMS, WORKSHEETS, _ENGLISH = map(_load, ("provisions", "terms", "worksheets", "words"))
SPELLINGS: dict[str, str] = _ENGLISH["spellings"]
OPERATORS: dict[str, str] = _ENGLISH["operators"]
COUNTS: dict[str, int] = _ENGLISH["counts"]
#: Each class of words, by its name in the file.
WORDS = {name: frozenset(words.split()) for name, words in _ENGLISH["classes"].items()}

_STATES = (
    "AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, "
    "DE Delaware, DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, "
    "IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine, "
    "MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri, "
    "MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, "
    "NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, "
    "PA Pennsylvania, RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, "
    "TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, "
    "WY Wyoming"
)
STATES = {state[:2]: state[3:] for state in _STATES.split(", ")}
