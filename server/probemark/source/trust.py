"""Which projects the user has allowed the language server to run. Kept outside every repository."""

import hashlib
import json
import os
from pathlib import Path

import platformdirs

from probemark.errors import UserError

FORMAT_VERSION = 1


def is_trusted(root: Path) -> bool:
    try:
        record = json.loads(_trust_file(root).read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(record, dict) and record.get("version") == FORMAT_VERSION and record.get("root") == str(root)


def grant_trust(root: Path) -> None:
    record = _trust_file(root)
    partial = record.with_suffix(f".{os.getpid()}")
    try:
        record.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(json.dumps({"version": FORMAT_VERSION, "root": str(root)}) + "\n", encoding="utf-8")
        partial.replace(record)
    except OSError as error:
        raise UserError(f"Cannot store the answer in {record.parent}: {error.strerror}. Make it writable.") from None


def revoke_trust(root: Path) -> None:
    _trust_file(root).unlink(missing_ok=True)


def trust_folder() -> Path:
    return platformdirs.user_data_path("probemark") / "trusted"


def _trust_file(root: Path) -> Path:
    """The file that marks a project as trusted. Each has its own, so that processes never overwrite each other's."""
    return trust_folder() / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:32]}.json"
