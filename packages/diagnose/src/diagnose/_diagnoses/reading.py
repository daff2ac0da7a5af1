"""Reading a stored diagnosis back into its types."""

import functools
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diagnose._diagnoses.summary import FORMAT, DiagnosisSummary
from diagnose._legacy import upgrade_diagnosis
from diagnose._records.reading import load_json
from diagnose._records.record import RecordError, RunError

if TYPE_CHECKING:
    import cattrs


def read_diagnosis(path: str | os.PathLike[str]) -> DiagnosisSummary:
    """Read a diagnosis.json of this or any earlier release. Raises `RunError`."""
    import cattrs

    try:
        return _summary(upgrade_diagnosis(load_json(Path(path), FORMAT)))
    except RecordError as error:
        raise RunError(str(error)) from error
    except cattrs.BaseValidationError as error:
        problem = cattrs.transform_error(error)[0]
    except KeyError as error:
        problem = f"it lacks {error}"
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        problem = str(error)
    raise RunError(f"{path} is damaged: {problem}. `pilot diagnose` writes it again.")


def _summary(content: Mapping[str, Any]) -> DiagnosisSummary:
    by_id, by_household = {}, defaultdict(list)
    for row in content["misses"]:
        miss = by_id[row["id"]] = _nested(row, content["why"])
        by_household[row["model"], row["scenario_id"]].append(miss)
    diagnoses = [
        row
        | {
            "misses": by_household.pop((row["model"], row["scenario_id"]), []),
            "differences": row["differences"] if row["compared"] else None,
            "lucky": row["lucky_outputs"],
            "exposed": row.get("exposed_outputs", ()),
        }
        for row in content["fidelity"]
    ]
    causes = [
        row
        | {
            "name": row["cause"],
            "misses": [by_id[id] for id in row["miss_ids"]],
            "mended": [by_id[id] for id in row.get("mended_ids", ())],
        }
        for row in content["causes"]
    ]
    nested = {**content, "diagnoses": diagnoses, "causes": causes}
    summary = _converter().structure(nested, DiagnosisSummary)
    for count in ("label", "households", "categories", "findings"):
        if content[count] != getattr(summary, count):
            raise ValueError(f"its misses contradict its {count}")
    return summary


def _nested(row: Mapping[str, Any], why: Mapping[str, str]) -> dict[str, Any]:
    """Each piece of evidence takes its own fields from the one flat row."""
    derivation = why.get(f"{row['scenario_id']}:{row['variable']}", "")
    return {
        **row,
        "key": row["variable"],
        "calls": row,
        "attribution": None if row.get("minimal_repairs") is None else row,
        "marking": {**row, "why": derivation} if row.get("finding") else None,
    }


@functools.cache
def _converter() -> "cattrs.Converter":
    from cattrs.preconf.json import make_converter

    return make_converter()
