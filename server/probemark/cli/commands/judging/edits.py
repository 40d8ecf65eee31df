"""Finds the edits that a command is to judge."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.source.layout import project_root
from probemark.source.required_python import why_unsupported


def open_edits(pool: api.Pool, folder: Path, options: api.Options, head: str | None = None) -> api.Session:
    """A session over the baseline of a folder's project and its work tree, or `head` in place of that."""
    workspace = api.Workspace(project_root(folder), pool)
    if head:
        return workspace.between(options.baseline or "HEAD", head, options)
    return workspace.against_git(options, folder=folder)


def baseline_name(session: api.Session) -> str:
    return session.options.baseline or f"commit {(session.commit or '')[:8]}"


def check_of(
    session: api.Session,
    paths: Sequence[Path] = (),
    is_ours: Callable[[Symbol], bool] = lambda _: True,
    reopen: Callable[[api.Pool], api.Session] | None = None,
) -> api.Check:
    """The check of the edits and the witnesses under `paths`, or of all of them."""

    def is_in_scope(file: str) -> bool:
        return is_under(session.new.root / file, paths)

    return api.Check(session, edited_under(session, paths), is_in_scope, is_ours, is_in_scope, reopen)


def meanings_of(path: Path) -> list[Path]:
    """The real path. A link inside the same project stands for itself too, since it may be what was edited."""
    if not os.path.islink(path):
        return [path.resolve()]
    real, link = Path(os.path.realpath(path)), path.parent.resolve() / path.name
    if not os.path.exists(real):
        return [link]
    return [real, link] if link.is_relative_to(project_root(real)) else [real]


def edited_under(session: api.Session, paths: Sequence[Path]) -> list[str]:
    """The edited files that are under `paths`, or read data there. One that is named outright is never excluded."""
    root, edited = session.new.root, session.edited_files
    for path in paths:
        if not path.is_relative_to(root):
            raise UserError(f"{path} is outside the project at {root}. Check one project at a time.")
        differing = (*session.old.overlay, *session.old.gaps)
        if not os.path.lexists(path) and not any((root / file).is_relative_to(path) for file in differing):
            raise UserError(f"There is no file or folder {path}. Give a path from the current folder, {Path.cwd()}.")
    return [
        file
        for file in edited
        if any(is_under(root / name, paths) for name in (file, *session.edits.data.named_in(file)))
        and (root / file in paths or session.is_judged(file))
    ]


def is_under(path: Path, paths: Sequence[Path]) -> bool:
    return not paths or any(map(path.is_relative_to, paths))


def unsupported_pythons(session: api.Session, files: list[str]) -> list[str]:
    """A warning for each interpreter of these files that their project does not support."""
    root = session.new.root
    folders = {(root / file).parent: file for file in files if not session.new.syntax_error(file)}
    problems = (why_unsupported(session.interpreter(file).executable, folder, root) for folder, file in folders.items())
    return sorted(set(filter(None, problems)))
