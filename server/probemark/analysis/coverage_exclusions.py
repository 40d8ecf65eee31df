"""The lines that a project leaves out of its coverage figures, as coverage.py understands its settings and pragmas."""

import re
from pathlib import Path

from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Outline

CONFIG_FILES = {".coveragerc": b"", "setup.cfg": b"[coverage:", "tox.ini": b"[coverage:", "pyproject.toml": b"coverage"}


def excluded_lines(outline: Outline, folder: Path) -> frozenset[int]:
    return _ask_coverage(outline, *_find_config(folder))


def has_own_patterns(folder: Path) -> bool:
    """Whether the coverage.py settings in the folder seem to say which lines to exclude."""
    return re.search(rb"exclude[_-]", _find_config(folder)[1]) is not None


def _find_config(folder: Path) -> tuple[str | None, bytes]:
    """The path and content of the first file in the folder that has coverage.py settings; no path if none has."""
    for name, marker in CONFIG_FILES.items():
        path = folder / name
        if path.is_file() and marker in (content := path.read_bytes()):
            return str(path), content
    return None, b""


@cached_on_first_argument
def _ask_coverage(outline: Outline, config: str | None, _content: bytes) -> frozenset[int]:
    """The lines that coverage.py excludes. `_content` is passed so that edited settings give a new cache key."""
    # Imported late: it takes longer than a whole quick pass.
    import coverage
    from coverage.parser import PythonParser

    try:
        patterns = coverage.Coverage(data_file=None, config_file=config or False).get_exclude_list()
        excluding = "|".join(f"(?:{item})" for item in patterns)
        parser = PythonParser(text="\n".join([*outline.lines, ""]), exclude=excluding)
        parser.parse_source()
    except coverage.CoverageException:
        return frozenset()
    return frozenset(parser.excluded)
