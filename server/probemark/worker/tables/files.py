"""Views a file of data by its content, so that quoting, layout and compression do not count."""

from __future__ import annotations

import contextlib
import csv
import io
import json
import os
import re
import sys
from typing import Any

from ...protocol.views import View
from .reading import LiveColumn, Scrub, content_of, read_table

INTEGER = re.compile(r"-?(0|[1-9]\d{0,30})")
FRACTION = re.compile(r"-?(0|[1-9]\d*)(\.\d+([eE][-+]?\d+)?|[eE][-+]\d+)")


def view_of_file(name: str, content: bytes, scrub: Scrub) -> View | None:
    """None for a file of another kind, and for one that is not what its name says."""
    suffix = ".parquet" if content.startswith(b"PAR1") else os.path.splitext(name)[1].lower()
    if not suffix:  # The name was made up, and so says nothing.
        suffix = ".json" if content[:1] in (b"[", b"{") else ".csv" if b"," in content.partition(b"\n")[0] else ""
    with contextlib.suppress(Exception):  # Parquet's readers have errors of their own.
        if suffix in (".csv", ".tsv"):
            return _of_rows(content.decode("utf-8"), scrub)
        if suffix == ".json":
            return _of_json(json.loads(content), "json", scrub)
        if suffix in (".jsonl", ".ndjson"):
            return _of_json([json.loads(line) for line in content.splitlines()], "json lines", scrub)
        if suffix == ".parquet":
            library = sys.modules.get("polars") or sys.modules["pandas"]
            table = read_table(library.read_parquet(io.BytesIO(content)), scrub)
            return table and table.as_view()
    return None


def _of_rows(text: str, scrub: Scrub) -> View | None:
    separator = max(",;\t|", key=text.partition("\n")[0].count)
    names, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    if any(len(row) != len(names) for row in rows):
        return None
    columns = [LiveColumn(name, "", [_cell(row[at]) for row in rows]) for at, name in enumerate(names)]
    traits = "" if separator == "," else f"the separator is {separator!r}"
    return content_of("csv", columns, len(rows), scrub, traits).as_view()


def _cell(text: str) -> Any:
    if INTEGER.fullmatch(text):
        return int(text)
    return float(text) if FRACTION.fullmatch(text) else text or None


def _of_json(value: Any, kind: str, scrub: Scrub) -> View:
    """A list of records with the same keys is a table. The order of keys does not count."""
    if isinstance(value, dict):
        return ["map", "dict", [[repr(key), _of_json(value[key], kind, scrub)] for key in sorted(value)]]
    if not isinstance(value, list):
        return scrub(repr(value))
    if value and all(isinstance(row, dict) and row and row.keys() == value[0].keys() for row in value):
        columns = [LiveColumn(name, "", [row[name] for row in value]) for name in sorted(value[0])]
        return content_of(kind, columns, len(value), scrub).as_view()
    return ["seq", "list", [_of_json(item, kind, scrub) for item in value]]
