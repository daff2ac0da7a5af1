"""What a release offers to programs: its names, signatures and flags.

`python tests/promises/surface.py FILE`, run on a release, writes the list that every later commit
must satisfy. A name is a dotted path from a package. It goes on through what a function returns and
what a field holds, because a program reads `score(...).rows` whether or not the type is exported.
"""

import importlib
import inspect
import json
import re
import sys
from pathlib import Path

from pilot._cli import build_app

PACKAGES = ("boundary", "contracts", "contracts.testing", "diagnose", "engine_bridge")
CONTEXT_METHODS = ("__enter__", "__aenter__")
PLAIN = (bool, int, float, str, type(None))


def parameters(thing):
    """Each parameter as `name kind default`; None for what is not called with a signature."""
    if not callable(thing) or isinstance(thing, Field):
        return None
    try:
        found = inspect.signature(thing).parameters.values()
    except ValueError:
        return None
    return [f"{p.name} {p.kind.name} {_default(p.default)}" for p in found if p.name != "self"]


def _default(value):
    if value is inspect.Parameter.empty:
        return "required"
    return repr(value) if type(value) in PLAIN else "optional"


class Field:
    def __init__(self, annotation, module):
        self.annotation, self.module = annotation, module


def members(cls):
    found = {}
    for base in reversed([base for base in cls.__mro__ if _is_ours(base)]):
        for name, value in vars(base).items():
            getter = getattr(value, "fget", None) or getattr(value, "func", None)
            if getter:
                found[name] = Field(getter.__annotations__.get("return"), getter.__module__)
            else:
                found[name] = getattr(cls, name, None)
        for name, annotation in inspect.get_annotations(base).items():
            found[name] = Field(annotation, base.__module__)
    return {n: v for n, v in found.items() if not n.startswith("_") or n in CONTEXT_METHODS}


def classes_behind(thing):
    """The project's classes that `thing` is, returns or holds."""
    if inspect.isclass(thing):
        return [thing]
    if inspect.isroutine(thing):
        thing = Field(getattr(thing, "__annotations__", {}).get("return"), thing.__module__)
    if not isinstance(thing, Field) or not thing.module:
        return []
    names = re.findall(r"\b[A-Z]\w+", str(thing.annotation))
    return [cls for name in names if (cls := _class_named(name, thing.module))]


def _class_named(name, module):
    # An annotation may name a class that its module imports only for the type checker.
    package = module.partition(".")[0]
    nearby = [found for key, found in sorted(sys.modules.items()) if key.startswith(package + ".")]
    for place in (sys.modules[module], *nearby):
        cls = vars(place).get(name)
        if inspect.isclass(cls) and _is_ours(cls):
            return cls
    return None


def _is_ours(cls):
    return cls.__module__.partition(".")[0] in PACKAGES


def resolve(path):
    """What a dotted path names today. Raises LookupError where it has gone."""
    package = max((p for p in PACKAGES if path.startswith(p + ".")), key=len)
    first, *rest = path.removeprefix(package + ".").split(".")
    module = importlib.import_module(package)
    if first not in module.__all__:
        raise LookupError(f"{package} does not export {first}")
    thing = getattr(module, first)
    for name in rest:
        holders = [found for cls in classes_behind(thing) if name in (found := members(cls))]
        if not holders:
            raise LookupError(f"{path} has gone, at {name}")
        thing = holders[0][name]
    return thing


def names():
    waiting = [
        (f"{package}.{name}", getattr(module, name))
        for package in PACKAGES
        for module in [importlib.import_module(package)]
        for name in module.__all__
    ]
    seen, found = set(), {}
    exported = {thing for _, thing in waiting if inspect.isclass(thing)}
    for path, thing in waiting:
        found[path] = parameters(thing)
        for cls in classes_behind(thing):
            if cls not in seen and (cls is thing or cls not in exported):
                seen.add(cls)
                waiting += [(f"{path}.{name}", value) for name, value in members(cls).items()]
    return found


def exception_bases():
    return {
        path: [base.__name__ for base in thing.__mro__[1:]]
        for path in names()
        if inspect.isclass(thing := resolve(path)) and issubclass(thing, Exception)
    }


def flags(app=None, words="pilot"):
    """For each command, its flags and whether each is required."""
    app = app or build_app()
    found = {}
    if app.default_command:
        found[words] = {
            name: argument.required
            for argument in app.assemble_argument_collection()
            for name in argument.names
        }
        found[words]["positional"] = [
            argument.field_info.name
            for argument in app.assemble_argument_collection()
            if argument.index is not None
        ]
    for name in app:
        if not name.startswith("-"):
            found |= flags(app[name], f"{words} {name}")
    return found


if __name__ == "__main__":
    sections = {"names": names(), "exceptions": exception_bases(), "commands": flags()}
    lines = (
        f'"{title}": {{\n'
        + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(section.items()))
        + "\n}"
        for title, section in sections.items()
    )
    Path(sys.argv[1]).write_text("{" + ",\n".join(lines) + "}\n", encoding="utf-8")
