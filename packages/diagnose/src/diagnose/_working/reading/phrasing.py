"""The English of a worked answer: which words leave a name's meaning alone, and which do not."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_set("the a an their its his her my our this your")
WHOLE = word_set("total combined household family couple joint")
PERIODS = {
    **dict.fromkeys(("month", "monthly"), "month"),
    **dict.fromkeys(("annual", "annually", "yearly", "annualized", "year"), "year"),
}
#: May stand before or after a name.
MODIFIERS = WHOLE | word_set(
    "monthly annual yearly annualized estimated projected approximate assumed expected final "
    "resulting revised corrected correct new updated applicable allowed allowable full single "
    "mfj mfs hoh qss married filing jointly filer filers status employee side amount taxpayer "
    "fy one indexed inflation tcja obbba then therefore thus now also"
)
COUNTS = word_set("one two three four five six")
HEAD_OF_HOUSEHOLD = ("head", "of", "household")
NOT_PEOPLE = frozenset({HEAD_OF_HOUSEHOLD, ("child", "tax", "credit")})
PEOPLE_WORDS = word_set(
    "child children person people adult adults dependent dependents couples 65+"
)

#: A name after one of these is what its clause is about.
OPENERS = word_set(
    "and so but with where since because as when while that which use uses used using take takes "
    "taking apply applies applying applied give gives giving gave yield yields yielding leave "
    "leaves leaving left produce produces producing make makes making get gets getting has have "
    "having had assume assumes assuming estimate estimates estimating compute computes computing "
    "computed calculate calculated calculating recalculating recompute claim claims claiming "
    "receive receives receiving owe owes pay pays is are was generates generating wait actually "
    "reduce reduces reducing lower lowers lowering bring brings bringing raise raises raising "
    "if hence"
)
CHANGES = word_set(
    "reduce reduces reducing lower lowers lowering bring brings bringing raise raises"
)
OPERATORS = word_set("+ - * / x plus minus less times")
#: A name after one of these is part of something else, and owns only the value right beside it.
PREPOSITIONS = word_set(
    "of on in from to by after above over below under than exceeds exceed exceeding subtract "
    "subtracting subtracts deduct deducting deducts add adding adds including includes for at "
    "versus vs against"
)
#: Things that a rate before them describes, as in "6.2% Social Security".
AT_A_RATE = word_set("tax security medicare oasdi deduction niit")

#: Begin a phrase that says whose or which, between a name and its value.
QUALIFYING = word_set("for in under after on at with using from of")
TAKE_AMOUNTS = word_set("after on with using from")
LINKS = word_set(
    "= : is are was were of at to equals equal totals totaling totalling be would will becomes "
    "comes amounts remains drops falls"
)
HEDGES = word_set(
    "~ approximately approx about around roughly nearly estimated projected est just only "
    "exactly therefore thus then now still assumed"
)
CLAUSE_WORDS = word_set(
    "and so but which is are was since because while giving gives leaving leaves yielding yields "
    "resulting results then where or exceeds"
)
#: May follow a value, or a name that follows its value, and leave it whole.
FOLLOWERS = (
    CLAUSE_WORDS
    | OPERATORS
    | LINKS
    | word_set(
        "for in under after before using from with based as on applies apply applied applicable "
        "produces results reduces offsets eliminates brings puts falls means that due given "
        "including includes if when plus via by total taxed value i has does fully"
    )
)
#: End an amount that stands alone, whatever sums they go on to.
REMARKS = word_set("after before using based")
COMPARING = word_set("is are was exceeds falls does < >")
DIFFERING = word_set("above below over higher lower more larger smaller greater short too apiece")
#: Say that a step is zero, before its name or after it.
DENIED_BEFORE = frozenset(
    {("no",), ("ineligible", "for"), ("not", "eligible", "for"), ("not", "qualify", "for")}
)
DENIED_AFTER = frozenset(
    {("is", "fully", "phased", "out"), ("fully", "phased", "out"), ("does", "not", "apply")}
)
AFTER_NO = word_set(". , ; ) ( or and apply applies applicable is are because since as due")

#: Turn a name into another thing: a limit, a part, or an earlier stage.
OF_ANOTHER_THING = word_set(
    "before excluding excl ex without per each threshold thresholds limit limits cap floor phase "
    "phaseout rate rates bracket brackets base maximum portion purposes components additional "
    "extra range test subject"
)
OF_ONE_PART = word_set("each every per base basic maximum one")
BOUNDS = word_set("first next remaining to additional extra")
SUPPOSING = word_set("if otherwise unless without were previously originally")
CORRECTING = word_set("actually wait correction oops wrong incorrect mistake sorry rather")
