"""The pre-commit hook. A hook that is already there is kept, and runs first."""

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from probemark.errors import UserError
from probemark.source.git import Repository
from probemark.source.layout import git_root, read_disk

NAME = "pre-commit"
KEPT = f"{NAME}.before-probemark"  # In the same folder, so that its relative paths and links still hold.
MARK = "# Written by `probemark install-hook`, version 1. `probemark install-hook --remove` takes it out."
SCRIPT = """#!/bin/sh
{mark}
kept="$(dirname "$0")/{kept}"
if [ -x "$kept" ]; then "$kept" "$@" || exit; fi
git rev-parse --quiet --verify HEAD >/dev/null || exit 0  # A first commit has nothing to be compared with.
if [ -x {python} ]; then set -- {python} -P -m probemark; else set -- probemark; fi
"$@" check --staged --fail-on {fail_on} && exit
echo "probemark stopped this commit. To commit anyway: git commit --no-verify" >&2
exit 1
"""
# These rewrite their hook, and tell from its name what to run.
MANAGERS = {
    "husky": "Add the line `probemark check --staged --fail-on witness` to .husky/pre-commit.",
    "lefthook": "Add the command `probemark check --staged --fail-on witness` to lefthook.yml.",
}


@dataclass(frozen=True)
class HookFiles:
    path: Path
    kept: Path | None  # Where the user's own hook is, or was.


def install_hook(root: Path, fail_on: str) -> HookFiles:
    """Writes our pre-commit hook. A hook of the user's own is renamed, and ours runs it first."""
    path, kept = _hook_paths(root)
    _refuse_shared_folder(root, path.parent)
    is_foreign = os.path.lexists(path) and not _is_ours(path)
    if is_foreign and (manager := _manager(path)):
        raise UserError(f"{path} belongs to {manager}, so it was left as it is. {MANAGERS[manager]}")
    if is_foreign and os.path.lexists(kept):
        raise UserError(f"{path} and {kept} are both hooks of your own. Merge them into the first, and try again.")
    script = SCRIPT.format(mark=MARK, kept=KEPT, python=shlex.quote(Path(sys.executable).as_posix()), fail_on=fail_on)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{NAME}.partial")
        partial.write_bytes(os.fsencode(script))
        partial.chmod(0o755)
        if is_foreign:
            path.rename(kept)
        partial.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Make its folder writable, then try again.") from None
    return HookFiles(path, kept if os.path.lexists(kept) else None)


def remove_hook(root: Path) -> HookFiles:
    """Removes our pre-commit hook, and puts the user's own back if there was one."""
    path, kept = _hook_paths(root)
    if not _is_ours(path):
        raise UserError(f"{path} is not probemark's hook, so it was left as it is.")
    had_own = os.path.lexists(kept)
    try:
        if had_own:
            kept.replace(path)
        else:
            path.unlink()
    except OSError as error:
        raise UserError(f"Cannot remove {path}: {error.strerror}. Make its folder writable, then try again.") from None
    return HookFiles(path, kept if had_own else None)


def _hook_paths(root: Path) -> tuple[Path, Path]:
    """The path of the repository's pre-commit hook, and the path at which a user's own hook is kept."""
    if git_root(root) is None:
        raise UserError(f"{root} is not in a git repository, so it has no hooks. Run `git init` first.")
    folder = root / os.fsdecode(Repository(root).git("rev-parse", "--git-path", "hooks").removesuffix(b"\n"))
    return folder / NAME, folder / KEPT


def _refuse_shared_folder(root: Path, folder: Path) -> None:
    """A relative `core.hooksPath` names a folder in each repository. An absolute one may serve them all."""
    found = Repository(root).git("config", "--show-scope", "--type=path", "--get", "core.hooksPath", fine=(0, 1))
    scope, _, value = os.fsdecode(found).rstrip("\n").partition("\t")
    if scope in ("global", "system") and os.path.isabs(value):
        raise UserError(
            f"git's {scope} configuration sets core.hooksPath to {folder}, so a hook there would run in every "
            "repository. Nothing was written. Give this one its own folder with `git config core.hooksPath .git/hooks` "
            "and try again, or add `probemark check --staged --fail-on witness` to the shared hook yourself."
        )


def _manager(path: Path) -> str | None:
    """The name of the hook manager that owns this hook, if one does."""
    text = path.parent.parent.name.encode() + (read_disk(path) or b"")
    return next((name for name in MANAGERS if name.encode() in text), None)


def _is_ours(path: Path) -> bool:
    return MARK.partition(",")[0].encode() in (read_disk(path) or b"")
