"""The statements that create a table which code takes for granted: the project's own, or one read from its SQL."""

import ast
import re
from collections.abc import Iterator

from sqlglot import exp

from probemark.inputs.scenarios.conditions import parsed
from probemark.protocol.world import Want
from probemark.source.version import Version

MOST_FILES, MOST_SQL_FILES = 10, 200
PLACEHOLDER = re.compile(r"%(\(\w+\))?s")
TYPES_BY_NAME = (
    (r"^id$", "serial PRIMARY KEY"), (r"_at$|^(created|updated)$", "timestamptz"), (r"(^|_)(day|date|on)$", "date"),
    (r"^(is|has)_|^(active|enabled|paid|done|deleted)$", "boolean"), (r"^(data|payload|meta\w*|settings)$", "jsonb"),
    (r"(^|_)(id|count|amount|total|size|price|cents|quantity|qty|n|score|balance|age|stock|priority)$", "integer"),
    (r"^(tags|labels)$", "text[]"), ("", "text"),
)  # fmt: skip


def create_statements(version: Version, want: Want) -> list[str]:
    """For a table that a query has failed to find. Those for the types and tables that it refers to come first."""
    table = want.name
    texts = [want.schema.get("description", ""), *_texts_with(version, table)]
    if own := list(_own_statements(version, table, texts, set())):
        return own
    trees = (parsed(PLACEHOLDER.sub("NULL", text)) for text in texts)
    names = dict.fromkeys(name for tree in trees for name in _columns_of(table, tree)) or ["id"]
    if want.schema.get("needs_types"):
        columns = [f'"{name}" {_type_of(name, texts[0])}' for name in names]
    else:  # SQLite takes any value in a column without one.
        columns = [f'"{name}" INTEGER PRIMARY KEY' if name == "id" else f'"{name}"' for name in names]
    return [f'CREATE TABLE "{table}" ({", ".join(columns)})']


def _texts_with(version: Version, name: str) -> list[str]:
    """The texts in the project's code, and its SQL files, that have this name in them."""
    outlines = filter(None, map(version.outline, version.sources_with(name)[:MOST_FILES]))
    nodes = (node for outline in outlines for node in ast.walk(outline.tree))
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    files = sorted(file for file in version.untracked.listed if file.endswith(".sql"))[:MOST_SQL_FILES]
    texts += ((version.read(file) or b"").decode(errors="replace") for file in files)
    return [re.sub(r"--.*", "", text) for text in texts if name in text]


def _own_statements(version: Version, table: str, texts: list[str], done: set[str]) -> Iterator[str]:
    done.add(table)
    name = rf"(?:IF NOT EXISTS )?(?:public\.)?\W?{re.escape(table)}\W"
    own = next(_statements(rf"CREATE TABLE {name}", texts), None)
    if own is None:
        return
    for parent in re.findall(r"REFERENCES (?:public\.)?\W?(\w+)", own, re.IGNORECASE):
        if parent not in done:
            yield from _own_statements(version, parent, _texts_with(version, parent), done)
    yield from (item for item in _statements(r"CREATE TYPE ", texts) if item.split()[2] in own)
    yield own
    yield from _statements(rf"ALTER TABLE {name}\s*ADD COLUMN|CREATE UNIQUE INDEX [^;]*\bON {name}", texts)


def _statements(start: str, texts: list[str]) -> Iterator[str]:
    found = (match[0] for text in texts for match in re.finditer(rf"(?:{start})[^;]*", text, re.IGNORECASE))
    return (" ".join(text.split()) for text in found)


def _type_of(name: str, query: str) -> str:
    is_number = name != "id" and re.search(rf"\b{name}\W?\s*[-+*<>=]+\s*\d", query)
    return "integer" if is_number else next(kind for pattern, kind in TYPES_BY_NAME if re.search(pattern, name))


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
