"""The cache on disk: bytes by key, in one SQLite file.

It only ever saves time. Each entry carries a checksum of its key and content, a file that SQLite
cannot read is thrown away, and a cache that cannot be used at all behaves as an empty one.
"""

import hashlib
import logging
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

MOST_BYTES = 512 * 2**20
_FILE = "engine-1.sqlite"
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
_LOCK_SECONDS = 20
# An entry's time of use is renewed this seldom, so that reading is rarely writing.
_RENEW_SECONDS = 3600

log = logging.getLogger("engine_bridge")


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    chosen = os.environ.get("PILOT_CACHE_DIR")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("policybench-pilot")


class Store:
    """Safe for any number of threads and processes. With no folder it keeps nothing."""

    def __init__(self, folder: Path | None, *, most_bytes: int = MOST_BYTES) -> None:
        self._folder = folder
        self._most_bytes = most_bytes
        self._warned = False

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}

        def read(database: sqlite3.Connection) -> None:
            now, stale = time.time(), []
            query = "SELECT used < ?, checksum, content FROM entries WHERE key = ?"
            for key in keys:
                row = database.execute(query, (now - _RENEW_SECONDS, key)).fetchone()
                if row and isinstance(row[2], bytes) and row[1] == _checksum(key, row[2]):
                    found[key] = zlib.decompress(row[2])
                    stale += [(now, key)] if row[0] else []
            if stale:
                database.executemany("UPDATE entries SET used = ? WHERE key = ?", stale)

        self._use(read)
        return found

    def put(self, entries: Mapping[str, bytes]) -> None:
        def write(database: sqlite3.Connection) -> None:
            packed = {key: zlib.compress(content, 1) for key, content in entries.items()}
            database.executemany(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)",
                [(key, time.time(), _checksum(key, data), data) for key, data in packed.items()],
            )
            while _bytes_in_use(database) > self._most_bytes and _evict(database):
                pass

        if entries:
            self._use(write)

    def _use(self, action: Callable[[sqlite3.Connection], None], *, repair: bool = True) -> None:
        if self._folder is None:
            return
        path = self._folder / _FILE
        try:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as database, database:
                database.text_factory = bytes
                database.execute("PRAGMA synchronous = OFF")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS entries "
                    "(key TEXT PRIMARY KEY, used REAL, checksum BLOB, content BLOB)"
                )
                action(database)
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            if repair and _is_damage(error):
                for damaged in (path, path.with_name(f"{_FILE}-journal")):
                    with suppress(OSError):
                        damaged.unlink()
                self._use(action, repair=False)
            elif not self._warned:
                self._warned = True
                log.warning("Going on without the cache in %s: %s", self._folder, error)


def _is_damage(error: Exception) -> bool:
    # SQLite quotes a damaged schema in its message, which then cannot be decoded.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in _DAMAGE or isinstance(error, UnicodeDecodeError)


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()[:16]


def _bytes_in_use(database: sqlite3.Connection) -> int:
    pages, free, size = (
        int(database.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


def _evict(database: sqlite3.Connection) -> int:
    """Drops the quarter that has gone unused longest. SQLite reuses the space."""
    return database.execute(
        "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY used "
        "LIMIT (SELECT count(*) / 4 + 1 FROM entries))"
    ).rowcount
