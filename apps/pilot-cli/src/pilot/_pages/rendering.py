"""Pages that are one file each, and in which every value stays text."""

import base64
import hashlib
import math
from collections.abc import Iterable
from pathlib import Path

import attrs
import jinja2
from markupsafe import Markup

from pilot._files import write_text
from pilot._results.scoring import require_outside_boards
from pilot._screens import figures
from pilot._screens.terminal import plain

_TEMPLATES = Path(__file__).with_name("templates")
_PROGRAM_NAMES = {
    "federal_income_tax_before_refundable_credits": "Federal income tax",
    "state_income_tax_before_refundable_credits": "State income tax",
    "self_employment_tax": "Self-employment tax",
    "reduced_price_school_meals_eligible": "Reduced-price meals",
    "person_chip_eligible": "CHIP",
    "person_wic_eligible": "WIC",
    "person_head_start_eligible": "Head Start",
    "person_early_head_start_eligible": "Early Head Start",
    "snap": "SNAP",
    "ssi": "SSI",
    "tanf": "TANF",
}


@attrs.frozen
class Axis:
    """A plot's range in points, which ends on round numbers."""

    low: int
    high: int

    @classmethod
    def around(cls, shares: Iterable[float | None]) -> "Axis":
        values = [round(100 * share, 6) for share in shares if share is not None]
        high = 10 * math.ceil(max(values) / 10)
        low = 10 * math.floor(min(values) / 10)
        return cls(low, high) if low < high else cls(low - 10, high) if low else cls(0, 10)

    def at(self, share: float) -> str:
        return f"{100 * (100 * share - self.low) / (self.high - self.low):.2f}%"


def write_page(path: Path, template: str, **values: object) -> None:
    require_outside_boards(path)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        answer=figures.answer,
        cost=figures.cost,
        counted=figures.counted,
        dollars=figures.dollars,
        gain=figures.gain,
        interval=figures.interval,
        plural=figures.plural,
        points=figures.points,
        spend=figures.spend,
        thousands="{:,}".format,
        program=_program_name,
        words=_words,
    )
    script = (_TEMPLATES / "misses.js").read_text(encoding="utf-8")
    page = environment.get_template(template).render(
        axis_around=Axis.around,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )
    write_text(path, page)


def _visible(value: object) -> object:
    """Escaping stops markup, but not the invisible characters that reorder or hide text."""
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _program_name(program: str) -> str:
    bare = program.removeprefix("person_").removesuffix("_eligible")
    return _PROGRAM_NAMES.get(program) or _words(bare)


def _words(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
