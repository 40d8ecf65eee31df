"""Where cached answers lie: a bounded folder in the user's cache, which any number of processes may share."""

import contextlib
import functools
import hashlib
import json
import os
import sys
import uuid
import zlib
from pathlib import Path
from typing import Any

import probemark
from probemark import system
from probemark.source.source_file import is_source

FORMAT_VERSION = 2
# A write tidies only its own subfolder, one of 16.
SUBFOLDER_BYTES = 4 << 20
SUBFOLDER_ENTRIES = 256
LARGEST_ENTRY = 1 << 20
LARGEST_UNPACKED = 32 << 20
MOST_IN_MEMORY = 8 << 20


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("probemark") / "results"


class CacheStore:
    """JSON by key. Nothing here fails: what cannot be read is absent, and what cannot be written stays in memory."""

    def __init__(self) -> None:
        self._memory: dict[str, bytes] = {}
        self._latest: dict[object, int] = {}

    def has_changed(self, subject: object, version: int) -> bool:
        """Whether this subject had another version when it was last asked about."""
        is_new = self._latest.get(subject) != version
        self._latest[subject] = version
        return is_new

    def get(self, key: str, on_disk: bool) -> Any:
        packed = self._memory.get(key)
        try:
            if packed is None and on_disk:
                with _path(key).open("rb") as file:
                    packed = file.read(LARGEST_ENTRY)
                with contextlib.suppress(OSError):
                    os.utime(file.name)
            unpacker = zlib.decompressobj()
            version, own_key, content = json.loads(unpacker.decompress(packed or b"", LARGEST_UNPACKED))
        except (OSError, ValueError, TypeError, RecursionError, zlib.error):
            return None
        return content if unpacker.eof and (version, own_key) == (FORMAT_VERSION, key) else None

    def put(self, key: str, content: Any, on_disk: bool) -> None:
        packed = zlib.compress(json.dumps([FORMAT_VERSION, key, content], separators=(",", ":")).encode(), 1)
        self._memory.pop(key, None)
        if len(packed) <= LARGEST_ENTRY and not (on_disk and _write(_path(key), packed)):
            self._memory[key] = packed
            while sum(map(len, self._memory.values())) > MOST_IN_MEMORY:
                del self._memory[next(iter(self._memory))]


def _path(key: str) -> Path:
    return cache_folder() / key[0] / key


def _write(path: Path, packed: bytes) -> bool:
    partial = path.with_name(f"partial-{uuid.uuid4().hex}")
    try:
        path.parent.parent.mkdir(0o700, parents=True, exist_ok=True)  # Results quote the user's code and data.
        path.parent.mkdir(exist_ok=True)
        partial.write_bytes(packed)
        system.replace_file(partial, path)
        _tidy(path.parent)
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()
        return False
    return True


def _tidy(subfolder: Path) -> None:
    """Deletes the least recently used files until the subfolder is within its limits."""
    found = []
    for entry in list(os.scandir(subfolder)):
        with contextlib.suppress(OSError):
            found.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    used = 0
    for count, (_, size, path) in enumerate(sorted(found, reverse=True)):
        used += size
        if used > SUBFOLDER_BYTES or count >= SUBFOLDER_ENTRIES:
            with contextlib.suppress(OSError):
                os.unlink(path)


def digest(*parts: Any) -> str:
    return hashlib.sha1(ascii(parts).encode()).hexdigest()


@functools.cache
def own_code() -> str:
    """A hash that changes when probemark, or what is installed beside it, does."""
    beside = [os.stat(entry).st_mtime_ns for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]
    return digest(probemark.__version__, sys.version, beside, _stamps(Path(probemark.__file__).parent))


def _stamps(top: Path) -> list[tuple[str, int, int]]:
    """The path, size and time of change of each module below a folder. No installer can set that time back."""
    found = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for path in (os.path.join(folder, name) for name in names if is_source(name)):
            with contextlib.suppress(OSError):
                status = os.stat(path)
                found.append((path, status.st_size, system.last_change_ns(status)))
    return sorted(found)
