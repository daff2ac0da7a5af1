"""Reading a board from its folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from engine_bridge._board.board import Board, questions_digest
from engine_bridge._board.households import build_household, by_household
from engine_bridge._board.law.unstated import require_stated_references
from engine_bridge._board.reading import provenance
from engine_bridge._board.reading.definitions import Definitions
from engine_bridge._board.reading.prompts import read_prompts
from engine_bridge._board.reading.provenance import Lineage, StoredLaw
from engine_bridge._board.reading.references import read_exclusions, read_references, read_scenarios
from engine_bridge._board.reading.rulings import read_stored_rulings
from engine_bridge._board.reading.weights import read_weights
from engine_bridge._board.storage import files
from engine_bridge._board.storage.checking import checked, load
from engine_bridge._errors import BoardError

_OPTIONAL = (
    files.EXCLUSIONS,
    files.WEIGHTS,
    files.CONVENTIONS,
    files.PREDICTIONS,
    files.PROMPTS,
    files.OUTPUTS,
)


def read_board(path: str | os.PathLike[str], *, cache: bool = True) -> Board:
    """Read the board in a folder.

    The engine is asked only for the type of an output that is neither PolicyBench's nor defined
    in the board's `outputs.json`; `cache` says whether that may come from the cache.

    Raises `BoardError`, naming the file, the row and the cause, if it is wrong or ambiguous.
    """
    folder = Path(path)
    if not folder.is_dir():
        cause = "is a file; a board is a folder" if folder.exists() else "does not exist"
        raise BoardError(f"The board {folder} {cause}")
    about = provenance.read_about(folder / files.ABOUT)
    scenarios = read_scenarios(folder / files.SCENARIOS)
    definitions = Definitions(folder / files.OUTPUTS, cache=cache)
    references, groups = read_references(folder / files.REFERENCES, scenarios, definitions)
    excluded, strays = read_exclusions(folder / files.EXCLUSIONS, references)
    # The identity has the types as they are stored, before any is settled otherwise.
    stored_outputs = [[each.group, each.variables, each.binary] for each in definitions.own(groups)]
    doubts = list(definitions.settle_types(groups))
    weights, unweighted = read_weights(folder / files.WEIGHTS, groups)
    warnings = [*strays, *_misnamed(folder), *doubts, *unweighted]
    prompts = read_prompts(folder, scenarios)
    lineage = load(folder / files.ANCESTORS, Lineage)
    year = next(iter(scenarios.values())).year
    law, law_json = _read_law(folder / files.LAW, year, is_required=bool(about.get("law")))
    rulings, ruled = read_stored_rulings(folder / files.RULINGS)
    # A board may have been cut down, so what it no longer asks is passed over.
    ruled = tuple(each for each in ruled if each.variable in references.get(each.scenario_id, ()))
    ruled_of = by_household(ruled)
    households = []
    for name, scenario in scenarios.items():
        own, old = references[name], law.old_references.get(name, {}) if law else {}
        outputs = [each for each in definitions.outputs(scenario.names).values() if each.key in own]
        household = build_household(
            name,
            scenario,
            outputs,
            lineage.implied,
            references={each.key: own[each.key] for each in outputs},
            excluded={o.key: excluded[name][o.key] for o in outputs if o.key in excluded[name]},
            own_prompt=prompts[name]["tool"] if prompts else None,
            law=law and law.law,
            old_references={key: value for key, value in old.items() if key in own},
            ruled=ruled_of.get(name, {}),
        )
        households.append(household)
    ancestors = lineage.ancestors
    if ancestors and lineage.questions != questions_digest(households, prompts):
        ancestors = ()
        warnings.append(
            f"{folder}: its households or prompts have changed since it was upgraded, so runs "
            "made on its parent cannot be rescored on it"
        )
    return Board(
        path=folder.resolve(),
        year=year,
        households=tuple(households),
        conventions=provenance.read_conventions(folder / files.CONVENTIONS),
        weights=weights,
        engine_version=provenance.read_engine_version(folder / files.META),
        warnings=tuple(warnings),
        ancestors=ancestors,
        rulings=rulings,
        ruled=ruled,
        prompts=prompts,
        own_outputs=definitions.own(groups),
        about=about,
        implied=lineage.implied,
        check_law=require_stated_references,
        also_hashed=[part for part in (stored_outputs, law_json) if part],
    )


def _read_law(path: Path, year: int, *, is_required: bool) -> tuple[StoredLaw | None, object]:
    """The file's value and its JSON. Without the file, the references would follow a law untold."""
    if not is_required and not path.exists():
        return None, None
    stored = checked(content := files.read_json(path), StoredLaw, path)
    if stored.law.year != year:
        raise BoardError(f"{path} is for {stored.law.year}, and the households are for {year}")
    return stored, content


def _misnamed(folder: Path) -> Iterator[str]:
    present = sorted(each.name for each in folder.iterdir() if each.is_file())
    for name in _OPTIONAL:
        read = [name, f"{name}.gz"] if name == files.PREDICTIONS else [name]
        if not any((folder / each).exists() for each in read):
            for other in present:
                if other.casefold().split(".")[0] == name.split(".")[0]:
                    yield f"{folder / other} is not read: a board's file must be named {name}"
