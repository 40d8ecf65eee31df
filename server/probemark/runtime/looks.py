"""What an import saw when it looked for files and listed folders, so that a file's coming or going is noticed."""

import os
import stat
from collections.abc import Iterable

from probemark.protocol.file_states import FILE, FOLDER, may_be_module
from probemark.protocol.overlay import Overlay
from probemark.source.memo import cached_on_first_argument
from probemark.source.version import Version

PRESENT = "present"  # In place of the file that holds a content, which is of no interest here.


def seen_in(version: Version, read: str) -> object:
    """What a version shows to a read of a path in the project: the kind and size of a file, or a folder's names."""
    overlay = _overlay_of(version)
    path = overlay.resolve(read.partition(":")[2])
    kind = overlay.kind(path)
    if read.startswith(FILE):
        return len(version.read(version.name_of(path)) or b"") if kind == "file" else kind or _on_disk(path)
    try:
        on_disk = os.listdir(path)
    except (OSError, ValueError):
        on_disk = []
    names = set() if kind == "absent" else set(overlay.names(path, on_disk)) - {"__pycache__"}
    return names if read.startswith(FOLDER) else set(filter(may_be_module, names))


def with_folders(paths: Iterable[str]) -> set[str]:
    """These paths, and the folders that they are in."""
    found: set[str] = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = path.rpartition(os.sep)[0]
    return found


@cached_on_first_argument
def _overlay_of(version: Version) -> Overlay:
    files = {version.path_of(file): None if content is None else PRESENT for file, content in version.overlay.items()}
    return Overlay(dict.fromkeys(version.hidden_paths) | files)


def _on_disk(path: str) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "absent"
    return "folder" if stat.S_ISDIR(status.st_mode) else status.st_size
