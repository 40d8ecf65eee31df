"""Which of a project's policies a save concerns, and what is wrong with each."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.policy.binding import locate
from probemark.features.policy.lint import Problem, lint
from probemark.features.policy.policy import Policy
from probemark.features.policy.reading import is_policy, read_policy
from probemark.features.policy.sweep import Divergence, UncheckedCase, sweep
from probemark.source.layout import read_disk

MOST_USED = 200


@dataclass(frozen=True)
class PolicyReview:
    content: bytes  # Of the policy.
    basis: Any  # Equal while a new sweep would find the same.
    problems: list[Problem]
    target_line: int  # In the policy.
    source: bytes  # Of the target's file.
    symbol: Symbol | None = None  # None if the policy or the target's file cannot be read.
    divergences: Sequence[Divergence] = ()
    unchecked: UncheckedCase | UserError | None = None


def reviews(
    session: api.Session, touched: Collection[str], known: Mapping[str, PolicyReview]
) -> Iterator[tuple[str, PolicyReview]]:
    """Each policy's file and review. One is taken up when it, or code that its target uses, is among `touched`."""
    version = session.new
    listed = version.listed if version.is_listed else map(version.name_of, version.root.glob("*.toml"))
    for file in sorted(file for file in {*listed, *touched, *known} if file.endswith(".toml")):
        content = read_disk(version.root / file) or b""
        if is_policy(content) and (review := _review(session, file, content, touched, known.get(file))):
            yield file, review


def own_target(session: api.Session, policy: Policy) -> Symbol:
    """The policy's target, which must be in the session's project."""
    root, symbol = locate(policy)
    if root != session.new.root:
        raise UserError(f"{policy.file} is outside this project. Run `probemark conform` on the policy instead.")
    return symbol


def _review(
    session: api.Session, file: str, content: bytes, touched: Collection[str], known: PolicyReview | None
) -> PolicyReview | None:
    version, graph = session.new, session.graph
    policy = read_policy(version.root / file, content)
    root, symbol = locate(policy) if policy.target else (None, Symbol("", ""))
    used = graph.nearest([symbol], MOST_USED) if root == version.root else []
    if not (known or file in touched or any(item.file in touched for item in used)):
        return None
    source = (version.read(symbol.file) or b"") if used else b""
    basis = (content, session.options, [unit.fingerprint for item in used for unit in graph.units(item)])
    # What kept it from being checked may pass without an edit.
    if known and known.basis == basis and known.unchecked is None:
        return dataclasses.replace(known, source=source)
    review = PolicyReview(content, basis, lint(policy), policy.lines.get("target", 1), source)
    if policy.mistakes or version.syntax_error(symbol.file):
        return review
    try:
        found = sweep(session, own_target(session, policy), policy)
    except UserError as error:
        return dataclasses.replace(review, symbol=symbol, unchecked=error)
    return dataclasses.replace(review, symbol=symbol, divergences=found.divergences, unchecked=found.unchecked)
