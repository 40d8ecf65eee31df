"""Tells from a project's text whether its models or its SQL need PostgreSQL, where SQLite would otherwise stand in."""

import functools
import re

from probemark.source.layout import is_test_file
from probemark.source.version import Version

NEEDS = (
    rb"^\s*from django\.contrib\.postgres\.(fields|search|aggregates|expressions|constraints|functions)",
    rb"\.distinct\(\s*['\"]",
    # SQLite has stand-ins for a plain UUID and for JSONB.
    rb"\.dialects\.postgresql import (\([^)]*|.*)\b(insert|array|ARRAY|HSTORE|TSVECTOR|\w+RANGE|aggregate_\w+)",
    rb"\bpostgresql\.(insert|array|ARRAY)\(|\bARRAY\(|\.(has_key|has_any|has_all|astext|contained_by)\b",
    rb"\bfunc\.(date_trunc|array_\w+|jsonb_\w+|to_(char|ts\w+)|string_agg|generate_series|unnest|greatest|least)\b",
    rb"\b(psycopg2?|asyncpg)\.(\w+\.)?(connect|create_pool|\w*Connection)\b|^\s*(from|import) psycopg(_pool|2\.pool)",
    rb"\b(FROM|SET|INTO) \S[^'\"]*\b(ILIKE|FOR UPDATE|ANY ?\(|INTERVAL )|\bDISTINCT ON\b",
    rb"\bSELECT\b[^'\"]*(\w::[a-z]|(?i:\b(date_trunc|array_agg|string_agg|jsonb_\w+|generate_series|to_char)\())",
)
NEEDS_POSTGRES = re.compile(b"|".join(NEEDS), re.MULTILINE)
WORTH_READING = re.compile(rb"postgres|psycopg|asyncpg|distinct\(|sqlalchemy|SELECT|UPDATE|DELETE")
NAMES_POSTGRES = re.compile(rb"postgres|psycopg|asyncpg", re.IGNORECASE)
CONFIGURATION = ("pyproject.toml", "requirements.txt", ".env.example", "docker-compose.yml", "compose.yaml")
NOT_THE_APPLICATION = re.compile(r"(^|/)(migrations|alembic)/")


def needs_postgres(version: Version, folder: str, files: list[str]) -> bool:
    """The project has to name that server somewhere, too: one that runs on SQLite may have code for several."""
    own = [version.read(file) or b"" for file in files if not (is_test_file(file) or NOT_THE_APPLICATION.search(file))]
    if not any(map(_has_need, own)):
        return False
    return any(map(NAMES_POSTGRES.search, [*own, *(version.read(folder + name) or b"" for name in CONFIGURATION)]))


@functools.lru_cache(maxsize=5000)
def _has_need(source: bytes) -> bool:
    return bool(WORTH_READING.search(source) and NEEDS_POSTGRES.search(source))
