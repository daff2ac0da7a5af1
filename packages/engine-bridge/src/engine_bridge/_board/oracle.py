"""What a calculator gives for a board's true households, and where that misses the references."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from engine_bridge._board.board import Board
from engine_bridge._board.households import Household
from engine_bridge._board.outputs import Output
from engine_bridge._calculator import Calculator
from engine_bridge._calls.call import Evaluation
from engine_bridge._errors import EngineError

_OLDEST_SUPPORTED_ENGINE = (2, 41)


@attrs.frozen(kw_only=True)
class Reproduction:
    """A reference beside the calculator's value. Where there is no value, `error` says why."""

    scenario_id: str
    key: str
    reference: float
    value: float | None
    binary: bool
    excluded: bool
    error: str | None = None

    @property
    def matches(self) -> bool:
        """Whether the value would be scored as right."""
        return self.value is not None and agree(self.value, self.reference, binary=self.binary)


def agree(value: float, reference: float, *, binary: bool) -> bool:
    """The scorer's hit rule, for a package that cannot import the scorer: within $1, or equal."""
    # In binary floating point 2.14 - 1.14 is a shade over 1.
    return abs(value - reference) <= (0 if binary else 1 + 1e-9)


def calculate_outputs(
    households: Sequence[Household], calculator: Calculator
) -> list[dict[str, float]]:
    """Each household's outputs, to the cent. Raises `EngineError` if any has no value."""
    variables = sorted({output.variables[0] for each in households for output in each.outputs})
    situations = [each.situation for each in households]
    found = calculator.evaluate(situations, variables, households[0].year)
    return [outputs_in(own, h, h.outputs) for h, own in zip(households, found, strict=True)]


def outputs_in(
    evaluation: Evaluation, household: Household, outputs: Iterable[Output]
) -> dict[str, float]:
    """Those outputs, to the cent. Raises `EngineError` if any has no value."""
    values = {}
    for output in outputs:
        if (value := output.read(evaluation.values)) is None:
            cause = evaluation.error or evaluation.errors.get(output.variables[0], "no value")
            raise EngineError(f"The engine cannot compute {output.key} for {household.id}: {cause}")
        values[output.key] = round(value, 2) + 0.0
    return values


def reproduce(
    board: Board, calculator: Calculator, households: Iterable[Household] | None = None
) -> list[Reproduction]:
    """Send each true household through `calculate_household`, as a faultless model would.

    A value that a ruling gave is calculated under that ruling. Where an output accepts two
    values, its row is the second one's only if that alone is missed.
    """
    chosen = board.households if households is None else tuple(households)
    cases: list[tuple[Household, dict[str, Any], Mapping[str, float]]] = []
    for each in chosen:
        cases.append((each, {}, each.references))
        for key, ruled in each.ruled.items():
            if ruled.decision in ("replace", "either"):
                value = each.accepted.get(key, each.references[key])
                cases.append((each, {"what_if": ruled.what_if}, {key: value}))
    results = calculator.call_many(
        {
            "situation": household.situation,
            "variables": sorted({output.variables[0] for output in household.outputs}),
            "period": str(household.year),
            **what_if,
        }
        for household, what_if, _ in cases
    )
    rows: dict[tuple[str, str], Reproduction] = {}
    for (household, _, references), result in zip(cases, results, strict=True):
        for row in _compare(household, references, result):
            first = rows.setdefault((household.id, row.key), row)
            if household.reading_of(row.key) or (first.matches and not row.matches):
                rows[household.id, row.key] = row
    return list(rows.values())


def _compare(
    household: Household, references: Mapping[str, float], result: Mapping[str, Any]
) -> Iterable[Reproduction]:
    entries = result.get("results", {})
    values = {name: entry.get("values", {}) for name, entry in entries.items()}
    for output in (each for each in household.outputs if each.key in references):
        value = output.read(values)
        yield Reproduction(
            scenario_id=household.id,
            key=output.key,
            reference=references[output.key],
            value=value,
            binary=output.binary,
            excluded=output.key in household.excluded,
            error=_error(result, output.variables[0]) if value is None else None,
        )


def _error(result: Mapping[str, Any], variable: str) -> str:
    if "error" in result:
        detail = result.get("message") or "; ".join(map(str, result.get("problems", [])))
        return f"{result['error']}: {detail}"
    return f"engine: {result['results'][variable].get('error', 'the value is not finite')}"


@attrs.frozen
class Drift:
    """A board's references beside the calculator's values. Excluded outputs never count."""

    board: Board
    engine_version: str
    rows: tuple[Reproduction, ...] = attrs.field(repr=False)
    reform: str | None = None

    @property
    def scored(self) -> list[Reproduction]:
        return [row for row in self.rows if not row.excluded]

    @property
    def mismatches(self) -> list[Reproduction]:
        return [row for row in self.scored if not row.matches]

    @property
    def likely_cause(self) -> str | None:
        """What to put right, the likeliest first; None where nothing differs."""
        if not (mismatches := self.mismatches):
            return None
        causes = []
        if failed := [row for row in mismatches if row.value is None]:
            causes.append(f"The calculator failed on {failed[0].scenario_id} ({failed[0].error}).")
        if self.board.engine_version not in (None, self.engine_version):
            causes.append(_other_engine(str(self.board.engine_version), self.engine_version))
        if len(failed) < len(mismatches):
            causes.extend(self._other_causes(alone=not causes))
        return " ".join(causes)

    def as_json(self) -> dict[str, Any]:
        """The content of oracle_summary.json, but for its format."""
        return {
            "board": self.board.identity,
            "households": len({row.scenario_id for row in self.rows}),
            "scored_outputs": len(self.scored),
            "matches": len(self.scored) - len(self.mismatches),
            "excluded_outputs": len(self.rows) - len(self.scored),
            "engine_version": self.engine_version,
            "board_engine_version": self.board.engine_version,
            "reform": self.reform,
            "likely_cause": self.likely_cause,
            "mismatches": [
                {
                    "scenario_id": row.scenario_id,
                    "variable": row.key,
                    "reference": row.reference,
                    "tool_value": row.value,
                    "error": row.error,
                }
                for row in self.mismatches
            ],
        }

    def _other_causes(self, *, alone: bool) -> Iterable[str]:
        if self.reform:
            yield f"The reform {self.reform} may not be the one that the references assume."
        elif not self.board.conventions:
            yield (
                f"{'Likely cause: the' if alone else 'Also, the'} board has no conventions.json. "
                "If its references assume conventions, as PolicyBench's do, add that file or "
                "give --reform FILE.py:NAME."
            )
        elif alone and self.board.engine_version:
            yield (
                "The engine is the board's and its conventions were applied, so a household, a "
                "reference or conventions.json has probably been edited."
            )
        if self.board.engine_version is None:
            yield "The board does not say which engine made its references: it may be another."


def measure_drift(
    board: Board,
    calculator: Calculator,
    households: Iterable[Household] | None = None,
    *,
    reform: str | None = None,
) -> Drift:
    """Compare the references of `households`, or of the whole board, with the calculator's values.

    `reform` is the one that the calculator was given, if any, to be named as a likely cause.
    """
    rows = tuple(reproduce(board, calculator, households))
    return Drift(board, calculator.engine_version, rows, reform)


def _other_engine(wanted: str, installed: str) -> str:
    requirement = f"policyengine-us=={wanted}"
    advice = (
        f"Likely cause: the references come from policyengine-us {wanted}, and {installed} is "
        f"installed. Install the board's engine with `pip install {requirement}` or "
        f"`uv pip install {requirement}`; in a checkout, which pins the engine, run "
        f"`uv run --with {requirement} pilot ...`."
    )
    if tuple(map(int, re.findall(r"[0-9]+", wanted)[:2])) < _OLDEST_SUPPORTED_ENGINE:
        advice += " That engine is older than any that this release supports, and may not load."
    return f"{advice} Or move the board to this engine with `pilot board upgrade`."
