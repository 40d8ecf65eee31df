"""Which of the data files that differ go into the versions' overlays, when there are too many for all."""

import posixpath
from collections.abc import Mapping, Set

from probemark.source.gaps import Gap, is_prose_or_media
from probemark.source.git import LARGEST_BLOB

MOST_DATA_FILES = 200
MOST_NEW_BYTES = LARGEST_BLOB  # Of all new files together. They are read at each save.


def past_limits(sizes: Mapping[str, int], new: Set[str], unedited: Set[str] = frozenset()) -> dict[str, Gap]:
    """The files to leave out. Edited data is taken first; then rare kinds of file, before crowds such as logs.

    `sizes` has each file's largest size. The `unedited` ones differ only from the work tree, and come last.
    """
    left = {file: Gap("past-size", file in new) for file, size in sizes.items() if size > LARGEST_BLOB}
    groups: dict[object, list[str]] = {}
    for file in sorted(sizes.keys() - left.keys()):
        is_one_of_a_kind = file not in new and not is_prose_or_media(file)
        kind = (
            file in new,
            file in unedited,
            file.partition("/")[0] if "/" in file else "",
            posixpath.splitext(file)[1],
        )
        groups.setdefault(file if is_one_of_a_kind else kind, []).append(file)

    def rank(files: list[str]) -> tuple[bool, bool, bool, int]:
        return files[0] in unedited, is_prose_or_media(files[0]), files[0] in new, len(files)

    room, room_for_bytes = MOST_DATA_FILES, MOST_NEW_BYTES
    for files in sorted(groups.values(), key=rank):
        is_new = files[0] in new
        size = sum(sizes[file] for file in files) if is_new else 0
        if len(files) <= room and size <= room_for_bytes:
            room, room_for_bytes = room - len(files), room_for_bytes - size
        else:
            left |= dict.fromkeys(files, Gap("past-count" if len(files) > room else "past-size", is_new))
    return left
