"""The statement that creates a table which code takes for granted: the project's own, or one read from its SQL."""

import ast
import re

from sqlglot import exp

from probemark.inputs.scenarios.conditions import parsed
from probemark.source.version import Version

MOST_FILES = 10


def create_statement(version: Version, table: str, query: str) -> str:
    """`query` is the one that failed for want of the table."""
    outlines = filter(None, map(version.outline, version.sources_with(table)[:MOST_FILES]))
    constants = (
        node.value for outline in outlines for node in ast.walk(outline.tree) if isinstance(node, ast.Constant)
    )
    texts = [query, *(value for value in constants if isinstance(value, str) and table in value)]
    creates = re.compile(rf"CREATE TABLE (IF NOT EXISTS )?\W?{re.escape(table)}\W[^;]*", re.IGNORECASE)
    if found := next(filter(None, map(creates.search, texts)), None):
        return " ".join(re.sub(r"--.*", "", found[0]).split())
    names = dict.fromkeys(name for text in texts for name in _columns_of(table, parsed(text)))
    columns = [f'"{name}" INTEGER PRIMARY KEY' if name == "id" else f'"{name}"' for name in names or ["id"]]
    return f'CREATE TABLE "{table}" ({", ".join(columns)})'


def _columns_of(table: str, tree: exp.Expression | None) -> list[str]:
    tables = list(tree.find_all(exp.Table)) if tree else []
    aliases = {item.alias_or_name for item in tables if item.name == table}
    if tree is None or not aliases:
        return []
    labels = {item.alias for item in tree.find_all(exp.Alias)}
    is_alone = len({item.name for item in tables}) == 1
    found = [item.name for item in tree.find_all(exp.Column) if item.table in aliases or (is_alone and not item.table)]
    found += (
        item.name for schema in tree.find_all(exp.Schema) if schema.this.name == table for item in schema.expressions
    )
    return [name for name in found if name.isidentifier() and name not in labels]
