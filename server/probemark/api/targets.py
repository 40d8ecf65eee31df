"""Opens sessions for targets that are named as `FILE:TARGET`, outside any history."""

import difflib
from pathlib import Path

from probemark.analysis.graph import Graph, Symbol
from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.runtime.pool import Pool
from probemark.session.session import Options, Session
from probemark.source.layout import project_root
from probemark.source.source_file import SUFFIX, is_source_on_disk
from probemark.source.version import Version, why_unreadable

Located = tuple[Version, Symbol]


def open_version(version: Version, pool: Pool, options: Options, cancel: Cancel | None = None) -> Session:
    """A session over one version."""
    return Session.open({"new": version}, pool, options, cancel)


def open_target(text: str, pool: Pool, options: Options) -> tuple[Session, Symbol]:
    """A session over the work tree that holds this target, and the target."""
    version, symbol = _locate(text)
    session = open_version(version, pool, options)  # First, so that the project's interpreter may parse the file.
    _require(version, symbol)
    return session, symbol


def open_pair(old: Located, new: Located, pool: Pool, options: Options, cancel: Cancel | None = None) -> Session:
    """A session in which two targets stand for each other. At least one of them must exist."""
    session = Session.open({"old": old[0], "new": new[0]}, pool, options, cancel, paired=(old[1], new[1]))
    if old[1].name != new[1].name:
        _require(*old)
    if old[1].name != new[1].name or not _exists(*old):
        _require(*new)
    return session


def locate_pair(old: str, new: str) -> tuple[Located, Located]:
    """Two targets for `open_pair`."""
    return _locate(old), _locate(new)


def locate_target(text: str) -> Located:
    """The work tree that holds a target, and the target, which must exist."""
    located = _locate(text)
    _require(*located)
    return located


def locate_file(name: str) -> tuple[Version, str]:
    """The work tree that holds a source file, and the file's name in it."""
    path = Path(name).expanduser().resolve()
    if cause := why_unreadable(str(path)):
        raise UserError(f"{name} cannot be read ({cause}). Check its permissions.")
    if not path.is_file():
        raise UserError(f"There is no file {name}. Give a path from the current folder, {Path.cwd()}.")
    if not is_source_on_disk(path):
        raise UserError(f"{name} is not a Python module. Its name must end in {SUFFIX}, or its first line name Python.")
    version = Version(project_root(path))
    return version, version.name_of(path)


def _locate(text: str) -> Located:
    name, colon, target = text.rpartition(":")
    if not (name and colon and target):
        raise UserError(
            f"{text!r} names no target. Write FILE:TARGET, such as shop/tax.py:vat or shop/cart.py:Cart.add."
        )
    version, file = locate_file(name)
    return version, Symbol(file, target)


def _exists(version: Version, symbol: Symbol) -> bool:
    """Whether the file defines the target, or may: one that does not parse gets a result that says so."""
    return version.syntax_error(symbol.file) is not None or bool(Graph(version).units(symbol))


def _require(version: Version, symbol: Symbol) -> None:
    outline = version.outline(symbol.file)
    if outline is not None and not _exists(version, symbol):
        known = outline.targets()
        methods = [name for name in known if name.endswith(f".{symbol.name}")]
        advice = f"It has: {', '.join(known[:12]) or 'no function or class'}."
        if close := difflib.get_close_matches(symbol.name, known, 3) or methods:
            advice = f"Did you mean {' or '.join(close)}?"
        raise UserError(f"{version.path_of(symbol.file)} has no target {symbol.name!r}. {advice}")
