"""The little that the ledger asks of git. Without git, each answer is simply missing."""

import contextlib
import getpass
import subprocess
from pathlib import Path

from probemark.source.git import git_program


def user_name(root: Path) -> str:
    with contextlib.suppress(OSError, KeyError):
        return _git(root, "config", "user.name").decode(errors="replace").strip() or getpass.getuser()
    return ""


def head(root: Path) -> str:
    """The id of the commit that is checked out, or an empty string."""
    return _git(root, "rev-parse", "--verify", "HEAD").decode().strip()


def source_before_removal(root: Path, file: str, name: str) -> bytes:
    """The file as it was before the last commit that took out a definition of this name."""
    pattern = f"-G(def|class) +{name}[ (:[]"
    commit = _git(root, "log", "-1", "--format=%H", "--no-textconv", "--no-show-signature", pattern, "--", file).strip()
    return _git(root, "cat-file", "blob", f"{commit.decode()}^:{file}") if commit else b""


def _git(root: Path, *words: str) -> bytes:
    try:
        command = [git_program(), "--no-optional-locks", "--literal-pathspecs", *words]
        return subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return b""
