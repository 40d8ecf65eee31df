"""Files that differ between versions in a way that their overlays cannot show."""

from dataclasses import dataclass
from typing import Literal

from probemark.source.syntax import Unparsable

GapCause = Literal[
    "unreadable",
    "link",
    "past-size",
    "past-count",
    "filtered",  # Its committed content needs a filter of git's that was not run, or that failed.
    "submodule",
]
PROSE_AND_MEDIA = (
    ".md", ".rst", ".adoc", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico", ".bmp", ".tif", ".tiff",
    ".mp3", ".mp4", ".mov", ".ogg", ".wav", ".webm", ".ttf", ".otf", ".woff", ".woff2", ".eot",
)  # fmt: skip


@dataclass(frozen=True)
class Gap:
    """Every version sees the work tree's copy of such a file, unless it is new and so hidden from the baseline."""

    cause: GapCause
    is_new: bool = False  # The baseline lacks the file.
    is_code: bool = False
    text: str = ""  # Why it cannot be read, in the system's words, or the name of its filter.
    link_targets: tuple[str, ...] = ()  # In each version in which it is a link, as they are written.


class Unreadable(Unparsable):
    """A source file that is there, and cannot be read. `text` has the system's words."""


def is_prose_or_media(file: str) -> bool:
    return file.lower().endswith(PROSE_AND_MEDIA)
