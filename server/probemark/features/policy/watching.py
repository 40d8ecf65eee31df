"""Which of a project's policies a save concerns, and what is wrong with each."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.errors import UserError
from probemark.features.policy.binding import locate
from probemark.features.policy.lint import lint
from probemark.features.policy.policy import Problem
from probemark.features.policy.reading import is_policy, read_policy
from probemark.features.policy.sweep import Divergence, sweep
from probemark.source.layout import read_disk

MOST_USED = 200


@dataclass(frozen=True)
class Review:
    content: bytes  # Of the policy.
    basis: Any  # Equal while a new sweep would find the same.
    problems: list[Problem]
    symbol: Symbol | None = None
    source: bytes = b""  # Of the target's file.
    divergences: list[Divergence] = field(default_factory=list)


def reviews(change: Change, touched: Collection[str], known: Mapping[str, Review]) -> Iterator[tuple[str, Review]]:
    """By the policy's file. One is taken up when it, or code that its target uses, is among `touched`."""
    version = change.versions[NEW]
    listed = version.listed if version.is_listed else map(version.name_of, version.root.glob("*.toml"))
    for file in sorted(file for file in {*listed, *touched, *known} if file.endswith(".toml")):
        content = read_disk(version.root / file) or b""
        if is_policy(content) and (review := _review(change, file, content, touched, known.get(file))):
            yield file, review


def _review(change: Change, file: str, content: bytes, touched: Collection[str], known: Review | None) -> Review | None:
    version, graph = change.versions[NEW], change.edits.graphs[NEW]
    policy = read_policy(version.root / file, content)
    root, symbol = locate(policy) if policy.target else (None, Symbol("", ""))
    used = graph.nearest([symbol], MOST_USED) if root == version.root else []
    if not (known or file in touched or any(item.file in touched for item in used)):
        return None
    source = (version.read(symbol.file) or b"") if used else b""
    basis = (content, change.options, [unit.fingerprint for item in used for unit in graph.units(item)])
    if known and known.basis == basis:
        return Review(content, basis, known.problems, known.symbol, source, known.divergences)
    problems = lint(policy)
    if policy.problems or version.syntax_error(symbol.file):
        return Review(content, basis, problems)
    try:
        if not used:
            raise UserError(f"{policy.file} is outside this project. Run `probemark conform` on the policy instead.")
        found = sweep(change, symbol, policy)
        doubt, divergences = found.doubt, found.divergences
    except UserError as error:
        doubt, divergences = str(error), []
    doubts = [Problem("unchecked", policy.lines.get("target", 1), doubt)] if doubt else []
    # What kept it from running may pass without an edit.
    return Review(content, None if doubt else basis, problems + doubts, symbol, source, divergences)
