"""What each provider makes of a tool's JSON Schema."""

from collections.abc import Iterator
from typing import Any

from contracts.simulation._dialects.common import Json, require

_ZEROS = {"number": 0, "integer": 0, "string": "", "boolean": False, "array": [], "object": {}}
_NOT_IN_OPENAI_STRICT = {"allOf", "not", "if"}
_NOT_IN_ANTHROPIC_STRICT = {
    "oneOf",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "maxItems",
}
_NOT_IN_GEMINI_PARAMETERS = {
    "additionalProperties",
    "additional_properties",
    "$schema",
    "$ref",
    "$defs",
    "const",
    "oneOf",
    "allOf",
    "patternProperties",
    "exclusiveMinimum",
    "exclusiveMaximum",
}
# Google publishes no figure; reports of the failure start at some hundreds of values.
_LARGEST_FORCED_GEMINI_ENUM = 500


def _nodes(schema: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    if not isinstance(schema, dict):
        return
    yield path, schema
    for keyword in ("properties", "$defs"):
        for name, child in schema.get(keyword, {}).items():
            yield from _nodes(child, (*path, name))
    for keyword in ("anyOf", "oneOf", "allOf"):
        for child in schema.get(keyword, ()):
            yield from _nodes(child, path)
    for keyword in ("items", "additionalProperties"):
        yield from _nodes(schema.get(keyword), (*path, keyword))


def _is_open(node: Json) -> bool:
    return node.get("type") == "object" and node.get("additionalProperties") is not False


def check_openai_strict(name: str, schema: Json) -> None:
    def demand(condition: object, problem: str) -> None:
        message = f"Invalid schema for function {name!r}: {problem}."
        require(condition, message, param="tools", code="invalid_function_parameters")

    demand(schema.get("type") == "object" and "anyOf" not in schema, "the root must be an object")
    nodes = list(_nodes(schema))
    for path, node in nodes:
        demand(not _is_open(node), f"in {path}, additionalProperties must be false")
        optional = set(node.get("properties", ())) - set(node.get("required", ()))
        demand(not optional, f"in {path}, required lacks {sorted(optional)}")
        demand(not node.keys() & _NOT_IN_OPENAI_STRICT, f"in {path}, a keyword is not permitted")
        demand(len(path) <= 10, "more than 10 levels")
    names = [name for _, node in nodes for name in node.get("properties", ())]
    demand(len(names) <= 5000, "more than 5000 properties")
    demand(sum(map(len, names)) <= 120_000, "more than 120000 characters of names")
    demand(sum(len(node.get("enum", ())) for _, node in nodes) <= 1000, "over 1000 enum values")


def check_anthropic_strict(name: str, schema: Json) -> None:
    for path, node in _nodes(schema):
        unsupported = (
            _is_open(node)
            or node.keys() & _NOT_IN_ANTHROPIC_STRICT
            or node.get("minItems", 0) > 1
            or node.get("$ref") in ("#", *(f"#/$defs/{outer}" for outer in path[:1]))
        )
        require(not unsupported, f"Tool {name!r}: unsupported schema for strict, in {path}.")


def check_gemini_parameters(schema: Json) -> None:
    for path, node in _nodes(schema):
        unknown = sorted(node.keys() & _NOT_IN_GEMINI_PARAMETERS)
        require(not unknown, f"Unknown name {unknown} in parameters {path}: cannot find field.")


def check_gemini_forcing(schema: Json) -> None:
    largest = max((len(node.get("enum", ())) for _, node in _nodes(schema)), default=0)
    require(largest <= _LARGEST_FORCED_GEMINI_ENUM, "Request contains an invalid argument.")


def with_optionals_filled(value: Any, schema: Json) -> Any:
    """What a model writes once Responses has made the schema strict: every property."""
    if not isinstance(value, dict):
        return value
    filled = dict(value)
    for name, child in schema.get("properties", {}).items():
        given = value.get(name, _ZEROS.get(str(child.get("type"))))
        filled[name] = with_optionals_filled(given, child)
    return filled
