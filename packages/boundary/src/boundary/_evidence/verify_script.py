"""The verifier's sections, joined into the one file that goes with the evidence."""

import ast
from collections import defaultdict
from functools import cache
from importlib.resources import files

_SECTIONS = (
    *("folder", "protocol", "requests", "responses", "endings", "classes", "results"),
    *("_legacy", "receipts", "inventories", "check", "report"),
)
_RULE = "# " + "=" * 98


@cache
def verify_script() -> bytes:
    """The start, one block of the standard library's imports, and each section under its title."""
    modules: set[str] = set()
    names: dict[str, set[str]] = defaultdict(set)
    sections = []
    for count, section in enumerate(_SECTIONS, start=1):
        source = _source(section)
        tree = ast.parse(source)
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in imports:
            imported = {alias.name for alias in node.names}
            if isinstance(node, ast.Import):
                modules |= imported
            elif node.module and not node.module.startswith(("boundary.", "__future__")):
                names[node.module] |= imported
        title = [f"# {line}".strip() for line in f"{count}. {ast.get_docstring(tree)}".splitlines()]
        body = "\n".join(source.splitlines()[imports[-1].end_lineno :]).strip()
        sections.append("\n".join([_RULE, *title, _RULE, "", body]))
    header = [f"import {module}" for module in sorted(modules)]
    header += [f"from {m} import {', '.join(sorted(names[m]))}" for m in sorted(names)]
    opening = "\n".join([_source("start"), *header])
    return ("\n\n\n".join([opening, *sections]) + "\n").encode()


def _source(section: str) -> str:
    return (files("boundary._verifier") / f"{section}.py").read_text(encoding="utf-8")
