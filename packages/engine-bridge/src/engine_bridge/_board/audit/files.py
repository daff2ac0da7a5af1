"""An audit's files: its doubts, its questions, and a draft of rulings on them."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from engine_bridge._board.audit.audit import Audit, Question
from engine_bridge._board.reading.rulings import DECISIONS, LATER_LAW
from engine_bridge._board.storage.tables import csv_bytes
from engine_bridge._board.storage.writing import require_room, write_files

_DOUBT_COLUMNS = (
    "question",
    "tier",
    "kind",
    "scenario_id",
    "variable",
    "input",
    "because",
    "reference",
    "alternative_value",
    "scored",
)
_QUESTION_COLUMNS = ("question", "tier", "kind", "text", "settles", "references", "scored")
_MATCHING = ("matching_reference", "matching_alternative")
_HEADING = f"""\
# A draft ruling for each likely question. Delete those that you do not want, and give each of
# the others a decision: {", ".join(DECISIONS)}. `pilot board rule --try` compares them.
"""


def write_audit(audit: Audit, path: str | os.PathLike[str], *, page: str | None = None) -> None:
    """Write doubts.csv, questions.csv and rulings.toml into a new or empty folder, or nothing.

    `page` is HTML to keep beside them as report.html.
    """
    require_room(Path(path))
    matching = _MATCHING if audit.models else ()
    doubts = (
        {column: getattr(each, column) for column in _DOUBT_COLUMNS}
        | {"witness": json.dumps(each.witness, separators=(",", ":"))}
        | {column: len(getattr(each, column)) for column in matching}
        for each in audit.doubts
    )
    contents = {
        "doubts.csv": csv_bytes((*_DOUBT_COLUMNS, "witness", *matching), doubts),
        "questions.csv": csv_bytes((*_QUESTION_COLUMNS, *matching), question_rows(audit)),
        "rulings.toml": "\n".join([_HEADING, *_drafts(audit)]).encode(),
    }
    write_files(Path(path), contents | ({} if page is None else {"report.html": page.encode()}))


def question_rows(audit: Audit) -> list[dict[str, Any]]:
    """The rows of questions.csv. An answer counts once, however many readings give it."""
    return [
        {
            "question": question.name,
            **{column: getattr(question, column) for column in _QUESTION_COLUMNS[1:-1]},
            "scored": len(question.at_stake),
            **{column: _answers(question, column) for column in _MATCHING},
        }
        for question in audit.questions
    ]


def _answers(question: Question, side: str) -> int:
    return len({(d.scenario_id, d.variable, m) for d in question.doubts for m in getattr(d, side)})


def _drafts(audit: Audit) -> Iterator[str]:
    scored = {question.name: question.at_stake for question in audit.likely}
    for question in audit.likely:
        own, draft = scored[question.name], dict(question.draft)
        if question.kind == "projected":
            draft["reason_code"] = LATER_LAW
        lines = [
            f"# Its question has {question.references:,} reference(s), {len(own):,} of them scored."
        ]
        if others := [name for name in scored if name != question.name and own & scored[name]]:
            lines.append(
                f"# It shares some with {', '.join(others)}, and must not disagree on those."
            )
        lines += ["[[ruling]]", *(f"{key} = {_toml(value)}" for key, value in draft.items())]
        yield "\n".join([*lines, 'decision = ""', ""])


def _toml(value: object) -> str:
    """A value as inline TOML, whose strings, numbers and booleans are JSON's."""
    if isinstance(value, Mapping):
        keys = (key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _toml(key) for key in value)
        pairs = (f"{key} = {_toml(own)}" for key, own in zip(keys, value.values(), strict=True))
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
