"""Files whose changes the user has accepted. Each stands in for its baseline until the next commit."""

import base64
import contextlib
import glob
import hashlib
import json
import os
from pathlib import Path

from probemark.ledger.files import LOCAL, Write, writing
from probemark.ledger.history import head

FOLDER = f"{LOCAL}/accepted"
FORMAT_VERSION = 1


def accept(root: Path, baseline: str, file: str, source: bytes) -> list[Write]:
    """Stores `source` as the file's baseline, and returns the writes so that they can be undone."""
    record = {**_validity_fields(root, baseline), "file": file, "source": base64.b64encode(source).decode()}
    with writing(root) as writer:
        writer.put(_place(file), json.dumps(record).encode())
        return writer.done


def reopen(root: Path, file: str) -> list[Write]:
    """Has the file compared with its real baseline again."""
    with writing(root) as writer:
        writer.put(_place(file), None)
        return writer.done


def accepted_sources(root: Path, baseline: str) -> dict[str, bytes]:
    """The accepted content of each file, for this commit and baseline. A damaged record accepts nothing."""
    # Unlike `Path.glob`, this passes over a folder that cannot be read.
    paths, found = [root / FOLDER / name for name in sorted(glob.glob("*.json", root_dir=root / FOLDER))], {}
    required = _validity_fields(root, baseline) if paths else {}
    for path in paths:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            record = json.loads(path.read_bytes())
            if all(record[key] == value for key, value in required.items()):
                found[str(record["file"])] = base64.b64decode(record["source"])
    return found


def _place(file: str) -> str:
    return f"{FOLDER}/{hashlib.sha256(os.fsencode(file)).hexdigest()[:16]}.json"


def _validity_fields(root: Path, baseline: str) -> dict[str, object]:
    """The fields of a record that must still be the same for it to apply."""
    return {"version": FORMAT_VERSION, "head": head(root), "baseline": baseline}
