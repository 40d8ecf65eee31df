"""Replies by back end and prompt. They are kept in the user's cache folder, where no repository can plant one."""

import contextlib
import hashlib
import json
import os
import tempfile
from pathlib import Path

import platformdirs

FORMAT_VERSION = 1
MOST_KEPT = 500


class ReplyCache:
    """One back end's replies, by prompt. Failing to read or write it only costs another request."""

    def __init__(self, identity: str) -> None:
        self._identity = identity
        self._folder = platformdirs.user_cache_path("probemark") / "replies"

    def get(self, prompt: str) -> str | None:
        try:
            record = json.loads(self._path(prompt).read_bytes())
        except (OSError, ValueError):
            return None
        text = record.get("text") if isinstance(record, dict) and record.get("version") == FORMAT_VERSION else None
        return text if isinstance(text, str) else None

    def put(self, prompt: str, text: str) -> None:
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, partial = tempfile.mkstemp(dir=self._folder)
            with os.fdopen(handle, "w", encoding="utf-8") as stream:
                json.dump({"version": FORMAT_VERSION, "text": text}, stream)
            os.replace(partial, self._path(prompt))
            for old in sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime_ns)[:-MOST_KEPT]:
                old.unlink()

    def drop(self, prompt: str) -> None:
        with contextlib.suppress(OSError):
            self._path(prompt).unlink()

    def _path(self, prompt: str) -> Path:
        return self._folder / f"{hashlib.sha256(json.dumps([self._identity, prompt]).encode()).hexdigest()}.json"
