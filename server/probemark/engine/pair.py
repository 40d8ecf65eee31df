"""Targets named on the command line as `FILE:TARGET`, outside any history."""

from __future__ import annotations

import difflib
from pathlib import Path

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Graph, Symbol
from probemark.engine.change import Change, Options
from probemark.engine.compare import compare, through_callers
from probemark.engine.result import Result, Survey
from probemark.engine.survey import survey
from probemark.engine.witnessing.book import rehomed
from probemark.engine.witnessing.witnesses import Witnesses
from probemark.errors import UserError
from probemark.runtime.pool import Pool
from probemark.source.layout import project_root
from probemark.source.outline import is_private
from probemark.source.version import Version

MOST_CALLERS = 4


def hash_target(text: str, pool: Pool, options: Options) -> Survey:
    version, symbol = _locate(text)
    change = Change(version, version, pool, options)
    _require(symbol, version)
    return survey(change, symbol)


def locate_target(text: str) -> tuple[Version, Symbol]:
    version, symbol = _locate(text)
    _require(symbol, version)
    return version, symbol


def diff_targets(old_text: str, new_text: str, pool: Pool, options: Options) -> Result:
    (old, old_symbol), (new, new_symbol) = _locate(old_text), _locate(new_text)
    change = Change(old, new, pool, options, renamed=(old_symbol, new_symbol) if old_symbol != new_symbol else None)
    if old_symbol.name != new_symbol.name:
        _require(old_symbol, old)
        _require(new_symbol, new)
    elif not _exists(old_symbol, old):
        _require(new_symbol, new)
    if (old.root, old_symbol) != (new.root, new_symbol):  # What was pinned of the old target binds its successor.
        inherited = Change(old, old, pool, options).book.entries(old_symbol)
        change.book.by_target.setdefault(new_symbol, []).extend(rehomed(entry, new_symbol) for entry in inherited)
    return Witnesses(change).applied(_compare_named(change, new_symbol))


def _compare_named(change: Change, new_symbol: Symbol) -> Result:
    result = compare(change, new_symbol)
    if result.verdict != "signature" or not is_private(new_symbol.name):
        return result
    graphs = change.edits.graphs
    users = [
        user for user, _ in graphs[NEW].users(new_symbol, [new_symbol.file]) if graphs[NEW].kind(user) == "function"
    ]
    moved = [
        user
        for user in users
        if change.edits.is_edited(NEW, user) and graphs[OLD].units(change.edits.counterpart(NEW, user))
    ]
    if not moved or len(moved) > MOST_CALLERS:
        return result
    return through_callers(result, [compare(change, user) for user in moved])


def locate_file(name: str) -> tuple[Version, str]:
    path = Path(name).expanduser().resolve()
    if not path.is_file():
        raise UserError(f"There is no file {name}. Give a path from the current folder, {Path.cwd()}.")
    if path.suffix != ".py":
        raise UserError(f"{name} is not a Python module. Its name must end in .py.")
    version = Version(project_root(path))
    if version.read(version.name_of(path)) is None:
        raise UserError(f"{name} cannot be read. Check its permissions.")
    return version, version.name_of(path)


def _locate(text: str) -> tuple[Version, Symbol]:
    name, colon, target = text.rpartition(":")
    if not (name and colon and target):
        raise UserError(
            f"{text!r} names no target. Write FILE:TARGET, such as shop/tax.py:vat or shop/cart.py:Cart.add."
        )
    version, file = locate_file(name)
    return version, Symbol(file, target)


def _exists(symbol: Symbol, version: Version) -> bool:
    return version.syntax_error(symbol.file) is not None or bool(Graph(version).units(symbol))


def _require(symbol: Symbol, version: Version) -> None:
    outline = version.outline(symbol.file)
    if outline is not None and not _exists(symbol, version):
        known = outline.targets()
        close = difflib.get_close_matches(symbol.name, known, 3) or [
            name for name in known if name.endswith("." + symbol.name)
        ]
        advice = (
            f"Did you mean {' or '.join(close)}?"
            if close
            else f"It has: {', '.join(known[:12]) or 'no function or class'}."
        )
        raise UserError(f"{version.path_of(symbol.file)} has no target {symbol.name!r}. {advice}")
