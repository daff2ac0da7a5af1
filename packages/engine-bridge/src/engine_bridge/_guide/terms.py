"""From names and plain language to the terms that the variable search compares."""

import re

_WORD = re.compile(r"[a-z0-9]+")
_FILLERS = frozenset(
    """a an and are as at be by can do does for from has have how i if in is it much my of on or s
    that the their this through to was what whether which who with""".split()  # noqa: SIM905
)
_ENDINGS = re.compile(
    r"(?<=[a-z]{3})((?<=b)(?:ility|ilities|led|le)|ments?|ations?|ness|ancy|ants?|ings?|ies|ed|es"
    r"|(?<!s)s|e|y)$"
)

# Everyday words, and the engine's words for the same thing. Acronyms need no entry.
GLOSSARY = {
    "wages, salary, paycheck, earnings, job": "employment income",
    "freelance, gig, contractor, sole proprietor, schedule c, se": "self employment",
    "food stamps, ebt, calfresh": "snap",
    "welfare, cash assistance": "tanf",
    "obamacare, affordable care act, marketplace": "aca",
    "section 8, voucher, housing subsidy": "housing assistance",
    "medi cal": "medicaid",
    "lunch, breakfast": "meals",
    "daycare, day care, child care, babysitting, nanny": "childcare",
    "earned income credit, eic": "eitc",
    "fica": "employee payroll",
    "property tax": "real estate taxes",
    "municipal, muni, tax free, nontaxable": "tax exempt",
    "savings, checking, money": "bank account assets",
    "withdrawal": "distributions",
    "gift, contribution, donated": "donations",
    "charity": "charitable",
    "goods, in kind": "non cash",
    "car, truck, automobile": "vehicle",
    "car, vehicle": "auto",
    "cost, bill, spending, paid, out of pocket": "expense",
    "subsidy": "credit",
    "unemployment benefits, unemployment insurance, jobless": "unemployment compensation",
    "qualifies, qualify, attend, entitled": "eligible",
    "poverty line, poverty level, poverty guideline, fpl": "fpg",
    "citizen, citizenship, immigrant, undocumented, green card": "immigration status",
    "widow, widower": "surviving spouse",
    "wife, husband": "spouse",
    "old, years old": "age",
    "kid, children": "child",
    "number, num, how many": "count",
    "members, people": "size",
    "city, county, municipal": "local",
    "additional": "refundable",
    "maximum": "max",
    "minimum": "min",
    "abbreviation, postal": "code",
    "electric, power": "electricity",
    "internet": "broadband",
    "telephone": "phone",
    "doctor, health": "medical",
    "pay rate, rate of pay": "wage",
    "va": "veterans",
    "st": "short term",
    "lt": "long term",
    "deduction": "ald",
}
# Words that often come with a name and seldom tell variables apart. The engine leaves "federal"
# out of the names of federal variables.
VAGUE = """amount annual benefit family federal household live monthly owed paid person spm_unit
tax_unit total us value yearly"""


def all_words(text: str) -> list[str]:
    """The words of a name or sentence. `401(k)` and `tax unit` are one each; `child1` is child."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).lower()
    joined = re.sub(r"(?<=\d)\((\w)\)", r"\1", spaced)
    joined = re.sub(r"(?<![a-z])(tax|spm)[ _]unit", r"\1unit", joined)
    return _WORD.findall(re.sub(r"(?<=[a-z]{4})\d+", "", joined))


def words(text: str) -> list[str]:
    return [word for word in all_words(text) if word not in _FILLERS]


def stem(word: str) -> str:
    """One form for `disabled` and `disability`, `tax` and `taxes`."""
    return _ENDINGS.sub("", word)


def terms(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def initials(run: list[str]) -> str:
    return "".join(word[0] for word in run)
