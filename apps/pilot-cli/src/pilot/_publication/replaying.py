"""Runs a publication's references, calculations and diagnoses on the engine again."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import attrs

from diagnose import Record, read_diagnosis, write_diagnoses
from engine_bridge import Board, Calculator, Guide, OldLaw, measure_drift
from pilot._boards import open_calculator
from pilot._folders.directory import RunDirectory
from pilot._folders.folder import open_folder, open_run
from pilot._publication.layout import BOARD, DIAGNOSIS, diagnoses_in
from pilot._run.arms import PARAMETER_FINDER

# These say how the machine or the conversation stood, and nothing of the calculation.
_NOT_THE_ENGINES = ("not_run", "timeout", "unknown_function")


@attrs.define
class Replay:
    """The replay of a copy of a publication. `left_out` names what needs another engine."""

    folder: Path
    board: Board
    done: Counter[str] = attrs.Factory(Counter)
    problems: list[str] = attrs.Factory(list)
    left_out: list[str] = attrs.Factory(list)

    def run(self, runs: Sequence[RunDirectory], reform: str | None) -> None:
        for run in runs:
            run.reform(reform)
        # A cached result is somebody's earlier word, which is what a replay sets out not to take.
        with open_calculator(self.board, reform=reform, no_cache=True) as calculator:
            asked: set[str] = set()
            for run in runs:
                records = open_run(run).records if run.record_paths() else ()
                asked.update(record.scenario_id for record in records)
                self._calculations(run, records, calculator)
                for path in diagnoses_in(run):
                    self._witnesses(path, calculator)
            self._diagnoses(calculator)
            if (needed := self.board.engine_version) not in (None, calculator.engine_version):
                self.left_out.append(f"The references need policyengine-us {needed}.")
                return
            households = [each for each in self.board.households if each.id in asked]
            drift = measure_drift(self.board, calculator, households, reform=reform)
        self.done["reference"] = len(drift.scored)
        self.problems += [
            f"{BOARD}/reference_outputs.csv has {each.reference} for {each.key} of "
            f"{each.scenario_id}, and the engine gives {each.value}."
            for each in drift.mismatches
        ]

    def _calculations(
        self, run: RunDirectory, records: Sequence[Record], calculator: Calculator
    ) -> None:
        calls = [
            (record.scenario_id, call.arguments, call.result)
            for record in records
            for call in record.calculations
            if call.result and call.result.get("error") not in _NOT_THE_ENGINES
        ]
        if not (calls and (manifest := run.manifest())):
            return
        if manifest.engine_fingerprint != calculator.fingerprint:
            engine, core = map(manifest.versions.get, ("policyengine-us", "policyengine-core"))
            self.left_out.append(
                f"The calculations of {manifest.label} need policyengine-us {engine} with "
                f"policyengine-core {core}, and the run's reform."
            )
            return
        arm = manifest.arm_definition
        tool: Calculator | Guide | OldLaw = Guide(calculator) if arm.get("hints") else calculator
        if PARAMETER_FINDER in arm.get("tools", ()):
            tool = OldLaw(calculator)
        again = tool.call_many(arguments for _, arguments, _ in calls)
        self.done["calculation"] += len(calls)
        self.problems += dict.fromkeys(
            f"{self._name(run.record_path(name))} holds a result that the engine does not give."
            for (name, _, stored), result in zip(calls, again, strict=True)
            if not _same(stored.get("results"), result.get("results"))
        )

    def _witnesses(self, path: Path, calculator: Calculator) -> None:
        diagnosis, name = read_diagnosis(path), self._name(path)
        witnessed = [(miss, miss.witness) for miss in diagnosis.misses if miss.witness]
        if witnessed and diagnosis.engine_fingerprint != calculator.fingerprint:
            self.left_out.append(f"The witnesses need the engine that {name} was made on.")
            return
        results = calculator.call_many(witness for _, witness in witnessed)
        self.done["witness"] += len(results)
        for (miss, _), result in zip(witnessed, results, strict=True):
            outputs = {each.key: each for each in self.board.household(miss.scenario_id).outputs}
            values = {key: each["values"] for key, each in (result.get("results") or {}).items()}
            if not miss.is_borne_out(outputs[miss.variable], values):
                self.problems.append(
                    f"{name}: the witness for {miss.variable} of {miss.scenario_id} does not give "
                    "what it is said to."
                )

    def _diagnoses(self, calculator: Calculator) -> None:
        """Diagnose again the runs that this code diagnosed on this engine, for their sentences."""
        runs = open_folder(self.folder).scored_cells(self.board)
        stored = [(run, read_diagnosis(run.results_folder / DIAGNOSIS)) for run in runs]
        held = [(run, said) for run, said in stored if said.holds_for(run, calculator)]
        # Together, since the runs share most of their work and nothing is cached here.
        again = write_diagnoses([run for run, _ in held], calculator).runs if held else ()
        for (run, said), found in zip(held, again, strict=True):
            name = self._name(run.results_folder / DIAGNOSIS)
            told = {miss.id: (miss.category, miss.explanation) for miss in said.misses}
            self.done["miss"] += len(told)
            self.problems += [
                f"{name} says of {miss.id} what the engine does not."
                for miss in found.summary.misses
                if told.get(miss.id) != (miss.category, miss.explanation)
            ]

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _same(stored: object, again: object) -> bool:
    if isinstance(stored, dict) and isinstance(again, dict):
        return stored.keys() == again.keys() and all(_same(stored[k], again[k]) for k in stored)
    if isinstance(stored, float) and isinstance(again, float):
        # The engine works in 32 bits, whose last digit differs between processors.
        return math.isclose(stored, again, rel_tol=1e-6, abs_tol=0.011)
    return stored == again
