"""The environment variables that an application is started with. The user's own `.env` is never read."""

import re
from collections.abc import Iterator

from probemark.protocol.usual_values import usual_variable
from probemark.source.layout import is_test_file
from probemark.source.version import Version

SAMPLE_FILES = (".env.example", ".env.sample", ".env.template", ".env.dist", "env.example", "example.env", ".env.test")
PYTEST_FILES = ("pytest.ini", "setup.cfg", "tox.ini", "pyproject.toml")
NAME = r"""["']([A-Z][A-Z0-9_]*)["']"""
REQUIRED = re.compile(
    rf"""environ\[{NAME}\](?!\s*=[^=])|(?<![.\w])(?:env|config)(?:\.\w+)?\({NAME}\s*(?:,\s*cast=\w+)?\)"""
)
SET_BY_TESTS = re.compile(rf"""(?:environ\[|environ\.setdefault\(|setenv\()\s*{NAME}\]?\s*[=,]\s*(["'])([^"'\n]*)\2""")
IN_A_TABLE = re.compile(rf"""(?:{NAME}\s*:|\b([A-Z][A-Z0-9_]*)=)\s*(["'])([^"'\n]*)\3""")
ASSIGNMENT = re.compile(r"""^[ \t]*(?:export |["']?(?:D:)?)([A-Z][A-Z0-9_]*) ?= ?["']?([^"'#\r\n]*)""", re.MULTILINE)
PYTEST_ENV = re.compile(r"^(?:env\s*=|\[tool\.pytest_env\]).*(?:\n(?:[ \t]|[A-Z]).*)*", re.MULTILINE)
NOT_THE_PROJECTS = frozenset({"PATH", "HOME", "PWD", "TMPDIR", "DJANGO_SETTINGS_MODULE", "CI"})


def variables_of(version: Version, folder: str, files: list[str]) -> dict[str, str]:
    """A made-up value for each that the code requires. The sample files beat that, and the tests beat both."""

    def text_of(file: str) -> str:
        return (version.read(file) or b"").decode(errors="replace")

    own = (text_of(file) for file in files if not is_test_file(file))
    required = (
        plain or called
        for text in own
        if "env" in text or "config(" in text
        for plain, called in REQUIRED.findall(text)
    )
    found = {name: usual_variable(name) for name in required}
    for file in (place + name for place in ("", folder) for name in SAMPLE_FILES):
        found |= _assigned_in(text_of(file))
    for name in PYTEST_FILES:
        for section in PYTEST_ENV.findall(text_of(folder + name)):
            found |= _assigned_in(section)
    for file in files:
        if file.rpartition("/")[2].startswith("conftest"):
            found |= dict(_set_by_tests(text_of(file)))
    found = {name: value for name, value in found.items() if name not in NOT_THE_PROJECTS and "\0" not in value}
    return found | {"AWS_EC2_METADATA_DISABLED": "true"}


def _assigned_in(text: str) -> dict[str, str]:
    return {name: value.strip() for name, value in ASSIGNMENT.findall(text) if value.strip() and "${" not in value}


def _set_by_tests(text: str) -> Iterator[tuple[str, str]]:
    yield from ((name, value) for name, _, value in SET_BY_TESTS.findall(text))
    for table in re.findall(r"environ\.update\(([^)]*)", text):
        yield from ((key or keyword, value) for key, keyword, _, value in IN_A_TABLE.findall(table))
