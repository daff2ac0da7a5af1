"""What results depend on besides the situation, found without loading the engine."""

import hashlib
import json
from functools import cache
from importlib import metadata, util
from pathlib import Path

from engine_bridge._errors import EngineError

# Raise this when a change to the bridge alters what is cached.
_CACHE_FORMAT = 2
_ENGINE = ("policyengine-us", "policyengine-core")
_ARITHMETIC = ("spm-calculator", "numpy", "pandas")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


@cache
def version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        raise EngineError(f"{distribution} is not installed.") from None


def engine_identity() -> list[str]:
    return [version(name) + _local_changes(name) for name in _ENGINE]


def installation() -> str:
    """Keys the cache. It covers more than a fingerprint, which must agree between machines."""
    others = [found.version for name in _ARITHMETIC for found in metadata.distributions(name=name)]
    return digest(_CACHE_FORMAT, engine_identity(), others)


@cache
def _local_changes(distribution: str) -> str:
    """An engine installed from a checkout can change while its version stays the same."""
    origin = metadata.distribution(distribution).read_text("direct_url.json")
    spec = util.find_spec(distribution.replace("-", "_"))
    if origin is None or spec is None or spec.origin is None:
        return ""
    root = Path(spec.origin).parent
    content = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.is_file() and not {"__pycache__", "tests"} & set(path.relative_to(root).parts):
            content.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return f"+{content.hexdigest()}"
