"""The lines that a project leaves out of its coverage figures, as coverage.py understands its settings and pragmas."""

import re
from pathlib import Path

from probemark.source.layout import read_disk
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Outline

CONFIG_FILES = {
    ".coveragerc": b"",
    ".coveragerc.toml": b"",
    "setup.cfg": b"[coverage:",
    "tox.ini": b"[coverage:",
    "pyproject.toml": b"coverage",
}


def excluded_lines(outline: Outline, folder: Path) -> frozenset[int]:
    return _ask_coverage(outline, *_find_config(folder))


def has_own_patterns(folder: Path) -> bool:
    """Whether the coverage.py settings in the folder seem to say which lines to exclude."""
    return re.search(rb"exclude[_-]", _find_config(folder)[1]) is not None


def _find_config(folder: Path) -> tuple[str | None, bytes]:
    """The path and content of the first file in the folder that has coverage.py settings; no path if none has."""
    for name, marker in CONFIG_FILES.items():
        if (content := read_disk(folder / name)) is not None and marker in content:
            return str(folder / name), content
    return None, b""


@cached_on_first_argument
def _ask_coverage(outline: Outline, config: str | None, _content: bytes) -> frozenset[int]:
    """The lines that coverage.py excludes. `_content` is passed so that edited settings give a new cache key."""
    # Imported late: it takes longer than a whole quick pass.
    import coverage
    from coverage.config import read_coverage_config
    from coverage.parser import PythonParser

    try:
        # The settings alone: a `Coverage` would import the plugins that they name, outside the sandbox.
        patterns = read_coverage_config(config or False, warn=lambda _: None).exclude_list
        excluding = "|".join(f"(?:{item})" for item in patterns)
        parser = PythonParser(text="\n".join([*outline.lines, ""]), exclude=excluding)
        parser.parse_source()
    except (coverage.CoverageException, re.error, ValueError):
        return frozenset()
    return frozenset(parser.excluded)
