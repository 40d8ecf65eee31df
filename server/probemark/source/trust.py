"""Which projects the user has allowed the language server to run. Kept outside every repository."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

import platformdirs

from probemark.errors import UserError

FORMAT_VERSION = 1


def is_trusted(root: Path) -> bool:
    try:
        record = json.loads(_record(root).read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(record, dict) and record.get("version") == FORMAT_VERSION and record.get("root") == str(root)


def grant_trust(root: Path) -> None:
    record = _record(root)
    partial = record.with_suffix(f".{os.getpid()}")
    try:
        record.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(json.dumps({"version": FORMAT_VERSION, "root": str(root)}) + "\n", encoding="utf-8")
        partial.replace(record)
    except OSError as error:
        raise UserError(f"Cannot store the answer in {record.parent}: {error.strerror}. Make it writable.") from None


def revoke_trust(root: Path) -> None:
    _record(root).unlink(missing_ok=True)


def trust_folder() -> Path:
    return platformdirs.user_data_path("probemark") / "trusted"


def _record(root: Path) -> Path:
    # A file each, so that two processes never overwrite one another's answers.
    return trust_folder() / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:32]}.json"
