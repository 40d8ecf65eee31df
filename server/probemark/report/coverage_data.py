"""Hands the lines that inputs reached to coverage.py."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from probemark.api import Coverage
from probemark.errors import UserError


def write_coverage(path: Path, reached: Iterable[tuple[str, Coverage]]) -> None:
    """`reached` pairs a source file's full path with the coverage of a target in it."""
    import coverage  # Imported late: it is slow to load.

    lines: dict[str, set[int]] = {}
    for source, found in reached:
        lines.setdefault(source, set()).update(found.reached_lines)
    try:
        if path.exists() and not path.read_bytes().startswith(b"SQLite format"):
            raise UserError(f"{path} exists and is not a coverage.py data file. Name another file.")
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            data = coverage.CoverageData(Path(scratch, "data"))
            data.add_lines(lines)
            data.close()
            Path(scratch, "data").replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write.") from None
