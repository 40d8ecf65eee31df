"""The folders that a project's packaging files name as packages, or as the places that hold them."""

import ast
import configparser
import contextlib
import functools
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from probemark.source.settings import text_encoding

SETUP_SCRIPT = "setup.py"
WORTH_PARSING = re.compile(r"package[-_]dir|\bwhere\b|\bfrom\s*=|\bhatch\b")

Pairs = Iterator[tuple[Any, Any]]  # A package's name and its folder, as the file has them.


class PackageDir(NamedTuple):
    """`folder` is imported as `name`. With an empty name, it is what holds top-level modules."""

    name: str
    folder: Path
    project: Path

    @property
    def import_root(self) -> Path | None:
        """The folder on `sys.path` that gives it this name. None if its own name is another."""
        parts = tuple(self.name.split(".")) if self.name else ()
        if parts and self.folder.parts[-len(parts) :] != parts:
            return None
        return self.folder.parents[len(parts) - 1] if parts else self.folder

    def path_of(self, module: str) -> Path | None:
        """Where this puts a module, without a suffix. None for a module outside its package."""
        if self.name and not f"{module}.".startswith(f"{self.name}."):
            return None
        return self.folder.joinpath(*module.removeprefix(self.name).split("."))


def package_dirs_in(project: Path, read: Callable[[Path], bytes | None]) -> list[PackageDir]:
    """Those that the packaging files in this folder name. What is malformed, or not a literal, is passed over."""
    pairs = (pair for name in READERS for pair in _pairs_in(name, read(project / name) or b""))
    found = (PackageDir(name, project / folder, project) for name, folder in pairs)
    # The project's own folder is where every layout starts from.
    return [item for item in dict.fromkeys(found) if item.name or item.folder != project]


@functools.lru_cache(maxsize=256)
def _pairs_in(file: str, content: bytes) -> list[tuple[str, str]]:
    text, found = content.decode(text_encoding(content), "replace").removeprefix("\ufeff"), []
    if WORTH_PARSING.search(text):
        with contextlib.suppress(
            ValueError, SyntaxError, TypeError, AttributeError, RecursionError, configparser.Error
        ):
            for name, folder in READERS[file](text):
                is_name = name == "" or all(part.isidentifier() for part in name.split("."))
                folder = posixpath.normpath(folder.replace("\\", "/"))
                if is_name and not folder.startswith(("/", "..")) and "\0" not in folder:
                    found.append((name, folder))
    return found


def _in_pyproject(text: str) -> Pairs:
    tools = tomllib.loads(text).get("tool", {})
    setuptools, build = tools.get("setuptools", {}), tools.get("hatch", {}).get("build", {})
    yield from setuptools.get("package-dir", {}).items()
    if isinstance(packages := setuptools.get("packages"), dict):
        yield from (("", folder) for folder in packages.get("find", {}).get("where", ()))
    yield from (("", item["from"]) for item in tools.get("poetry", {}).get("packages", ()) if "from" in item)
    for table in (build, build.get("targets", {}).get("wheel", {})):
        sources = table.get("sources", ())
        renamed = sources if isinstance(sources, dict) else dict.fromkeys(sources, "")
        yield from ((name.strip("/").replace("/", "."), folder) for folder, name in renamed.items())
        folders = (folder.strip("/") for folder in table.get("packages", ()))
        yield from ((posixpath.basename(folder), folder) for folder in folders)


def _in_setup_cfg(text: str) -> Pairs:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    for entry in re.split(r"[\n,]", parser.get("options", "package_dir", fallback="")):
        name, is_pair, folder = entry.partition("=")
        if is_pair:
            yield name.strip(), folder.strip()


def _in_setup_script(text: str) -> Pairs:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.keyword) and node.arg == "package_dir":
            yield from ast.literal_eval(node.value).items()


READERS: dict[str, Callable[[str], Pairs]] = {
    "pyproject.toml": _in_pyproject,
    "setup.cfg": _in_setup_cfg,
    SETUP_SCRIPT: _in_setup_script,
}
