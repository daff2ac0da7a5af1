"""An arm is one value: which tools a model gets, what it is told, and how far it may go."""

import asyncio
import functools
import hashlib
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Literal

import attrs

from contracts import Limits, Question, RunStopped, Task, Tool, WebSearch
from diagnose import worksheet_lines
from diagnose.report.wording import plural
from engine_bridge import Board, Calculator, EngineError, Guide, Household, OldLaw, Output

CALCULATOR: str = Calculator.tool_definition["name"]
FINDER: str = Guide.search_tool_definition["name"]
PARAMETER_FINDER: str = OldLaw.search_tool_definition["name"]
# The references are published on these.
_BLOCKED_DOMAINS = ("policybench.org", "github.com", "githubusercontent.com")
WORKSHEET_NOTICE = (
    "Show your working on a worksheet: beside the value and explanation of an amount, give "
    '"lines", an object of named numbers. Lines are totals for the household, and for the year '
    "unless they say otherwise. They are not scored; leave out any that you did not work out."
)

_Serve = Callable[[str], Awaitable[Mapping[str, Any]]]


@attrs.frozen(kw_only=True)
class Arm:
    """A condition under which a model is asked.

    Attributes
    ----------
    label_ending
        What follows the model's name in a run's label.
    hints
        Whether the calculator's results warn of inputs that probably do not do what was meant.
    worksheet
        Whether each amount's answer may hold the lines of a short worksheet.
    instructions
        Words that end the notice.
    prompts
        In place of the board's, by household and then by contract.
    """

    name: str
    label_ending: str = attrs.Factory(lambda self: f"+{self.name}", takes_self=True)
    tools: tuple[str, ...] = ()
    hints: bool = False
    web_search: bool = False
    worksheet: bool = False
    limits: Limits = attrs.Factory(Limits)
    instructions: str = ""
    prompts: Mapping[str, Mapping[str, str]] | None = attrs.field(default=None, hash=False)

    @property
    def lags(self) -> bool:
        """Whether its calculator is under the old law, so that the model must set the change."""
        return PARAMETER_FINDER in self.tools

    @property
    def explained_by(self) -> Literal["calculations", "working"]:
        """A miss is traced through the model's calls if it could make any, else its words."""
        return "calculations" if CALCULATOR in self.tools else "working"

    def search(self, *, allow_unbounded: bool) -> WebSearch | None:
        search = WebSearch(blocked_domains=_BLOCKED_DOMAINS, allow_unbounded=allow_unbounded)
        return search if self.web_search else None

    def prompt(self, board: Board, household: Household, contract: str) -> str:
        """Whoever worded it, it states the board's change of law."""
        if not self.prompts:
            return board.prompt(household, contract).text
        own = self.prompts[household.id][contract]
        return board.law.stated_in(own) if board.law else own

    def notice(self, engine_version: str, *, changed_law: bool = False) -> str:
        # A run can only go on under the words that it began with, so changing them strands runs.
        sentences = [
            CALCULATOR in self.tools
            and f"You have a tool, {CALCULATOR}, which runs PolicyEngine US (policyengine-us "
            f"{engine_version}) on a household that you describe. You may use it in up to "
            f"{plural(self.limits.calculation_turns, 'turn')}, with up to "
            f"{plural(self.limits.calculations_per_turn, 'call')} a turn, before you give your "
            "answer.",
            changed_law
            and CALCULATOR in self.tools
            and f"It {'does not know of' if self.lags else 'already applies'} the change of law.",
            self.lags
            and f"Each call can set parameters of the law. Look them up with {PARAMETER_FINDER}, "
            "whose calls count toward the same limits.",
            self.hints
            and "Its results may carry hints about inputs that probably do not do what you intend.",
            FINDER in self.tools
            and f"A second tool, {FINDER}, searches the engine's variables, and its calls count "
            "toward the same limits.",
            self.web_search and "You may search the web before you give your answer.",
            self.worksheet and WORKSHEET_NOTICE,
            self.instructions,
        ]
        return " ".join(sentence for sentence in sentences if sentence)

    def definition(self) -> dict[str, Any]:
        """As JSON, under an arm file's keys. The prompts themselves are in the journal."""
        fields = attrs.asdict(self)
        limits, prompts = fields.pop("limits"), json.dumps(self.prompts, sort_keys=True).encode()
        fields["turns"] = limits["calculation_turns"]
        fields["prompts"] = self.prompts and f"sha256:{hashlib.sha256(prompts).hexdigest()}"
        plain: dict[str, Any] = json.loads(json.dumps(fields))
        return plain


ARMS = {
    arm.name: arm
    for arm in (
        Arm(name="pe", label_ending="+pe-tool", tools=(CALCULATOR,)),
        Arm(name="none", label_ending=""),
        Arm(name="pe-hints", tools=(CALCULATOR, FINDER), hints=True),
        Arm(name="pe-old-law", tools=(CALCULATOR, PARAMETER_FINDER)),
        Arm(name="worksheet", worksheet=True),
        Arm(name="web", web_search=True),
        Arm(name="web+pe", label_ending="+web+pe-tool", tools=(CALCULATOR,), web_search=True),
    )
}


def build_tasks(
    board: Board,
    households: Iterable[Household],
    contract: str,
    arm: Arm,
    calculator: Calculator,
    web_search: WebSearch | None,
) -> list[Task]:
    tools = _tools(arm, calculator)
    notice = arm.notice(calculator.engine_version, changed_law=board.law is not None)
    # With no function to submit to, there is no schema that names the lines.
    lists_lines = arm.worksheet and contract == "json"
    return [
        Task(
            id=household.id,
            prompt=arm.prompt(board, household, contract),
            questions=[_question(output, arm) for output in household.outputs],
            tools=tools,
            notice=notice + _list_lines(household) if lists_lines else notice,
            web_search=web_search,
        )
        for household in households
    ]


def _question(output: Output, arm: Arm) -> Question:
    return Question(
        output.key, output.binary, lines=worksheet_lines(output) if arm.worksheet else {}
    )


def _list_lines(household: Household) -> str:
    sheets = {output.key: worksheet_lines(output) for output in household.outputs}
    listed = (
        f"\n- {key}: " + "; ".join(f"{name} ({what})" for name, what in lines.items())
        for key, lines in sheets.items()
        if lines
    )
    shape = '{"value": number, "explanation": text, "lines": {name: number}}'
    return f" Such an answer is {shape}. The lines are:{''.join(listed)}"


def _tools(arm: Arm, calculator: Calculator) -> list[Tool]:
    guide, old = _guide(calculator), OldLaw(calculator)
    offered = {
        CALCULATOR: _tool(old.tool_definition, old.acall)
        if arm.lags
        else _tool(calculator.tool_definition, (guide if arm.hints else calculator).acall),
        FINDER: _tool(guide.search_tool_definition, _in_thread(guide.find_variables)),
        PARAMETER_FINDER: _tool(old.search_tool_definition, _in_thread(old.find_parameters)),
    }
    return [offered[name] for name in arm.tools]


# A guide builds an index of its own, which the cells of a study should share.
_guide = functools.lru_cache(maxsize=1)(Guide)


def _in_thread(search: Callable[[str], Mapping[str, Any]]) -> _Serve:
    return lambda arguments: asyncio.to_thread(search, arguments)


def _tool(definition: Mapping[str, Any], serve: _Serve) -> Tool:
    async def run(arguments: str) -> Mapping[str, Any]:
        try:
            return await serve(arguments)
        except EngineError as error:
            # Every further household would be paid for and then fail in the same way.
            raise RunStopped(str(error)) from error

    return Tool(run=run, **definition)
