"""Mends a table whose columns were guessed, by what the code said when it failed."""

import re
from collections.abc import Iterator
from dataclasses import replace

from probemark.inputs.recipes.tables import CellKind, Field, TableRecipe
from probemark.inputs.tables.vocabulary import KINDS_BY_NAME
from probemark.protocol.observation import Failure

QUOTED = re.compile(r"""['"]([^'"\n]{1,40})['"]""")
OTHER_KINDS: tuple[CellKind, ...] = ("text", "float", "moment", "int", "bool")
LACKS_COLUMN = ("KeyError", "ColumnNotFoundError", "UndefinedVariableError")


def mended(table: TableRecipe, failure: Failure) -> Iterator[TableRecipe]:
    """Tables without rows, whose columns may suit the code better. The likeliest come first."""
    table, text = table.with_rows([]), failure.text
    if table.has_columns and (failure.error in LACKS_COLUMN or "object has no attribute" in text):
        named = QUOTED.findall(text.partition("valid columns")[0].rpartition("attribute")[2])
        have = {item.name for item in table.fields}
        if lacking := [name for name in named or [text.rpartition(": ")[2]] if name and name not in have]:
            yield table.having([*table.fields, *map(_by_name, dict.fromkeys(lacking))])
    if table.library == "pandas" and re.search(r"(Datetime|Range)Index|window must be an int", text):
        yield table.having(
            [Field(None, "moment", is_index=True), *(item for item in table.fields if not item.is_index)]
        )
    if re.search(r"tz-naive|time ?zone", text):
        yield table.having(
            replace(item, zone="" if item.zone else "UTC") if item.kind == "moment" else item for item in table.fields
        )
    if table.library == "numpy" and re.search(r"dimension|axis|indices|unpack", text):
        yield replace(table, fields=table.fields[:1] * (1 if table.is_matrix else 3), is_matrix=not table.is_matrix)
    if table.kind == "polars.DataFrame" and "collect" in text:
        yield replace(table, kind="polars.LazyFrame")
    if failure.error not in LACKS_COLUMN and not table.is_matrix:
        for at, column in sorted(enumerate(table.fields), key=lambda item: item[1].is_sure):
            kinds = OTHER_KINDS + (("date",) if table.library == "polars" else ())
            for kind in (kind for kind in kinds if kind != column.kind and (not column.is_sure or kind == "int")):
                yield table.with_field(at, replace(column, kind=kind, known=(), pattern="", zone=""))


def _by_name(name: str) -> Field:
    kind = next((kind for pattern, kind in KINDS_BY_NAME if pattern.search(name.lower())), None)
    return Field(name, kind or "float", is_sure=False)
