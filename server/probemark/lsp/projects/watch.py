"""Notices what the editor does not report: an agent's edits, commits, branch switches and `probemark trust`."""

import asyncio
import contextlib
import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path

from probemark import api, system
from probemark.errors import UserError
from probemark.ledger.files import HOME
from probemark.source.checkout.comparison import EDITORS_FILES
from probemark.source.layout import is_foreign_folder
from probemark.source.source_file import is_source_on_disk
from probemark.source.trust import trust_folder

MOST_FOLDERS = 4000
QUIET_MILLISECONDS = 150  # A burst of writes has ended after this long.
LONGEST_BURST_MILLISECONDS = 1000
RETRY_SECONDS = 2
GIT_POINTERS = ("HEAD", "packed-refs")
GIT_REF_FOLDERS = ("refs", "reftable")

log = logging.getLogger(__name__)


class Watcher:
    """Where a recursive watch would walk virtual environments, as on Linux, folders are watched one by one."""

    def __init__(self, workspace: api.Workspace, on_change: Callable[[list[str] | None], None]) -> None:
        """`on_change` runs on the event loop, with the code and data that were written, or None for anything else."""
        self._workspace, self._root, self._on_change = workspace, workspace.root, on_change
        self._loop = asyncio.get_running_loop()
        self._open_folders: frozenset[Path] = frozenset()
        self._watched: frozenset[Path] = frozenset()
        self._git_folders: list[Path] = []
        self._interrupt = threading.Event()
        self._is_stopped = False
        self._is_recursive = False
        self._thread = threading.Thread(target=self._watch, name="watcher", daemon=True)

    def follow(self, open_files: list[str]) -> None:
        """Starts watching. The folders of open files are watched even if a walk would leave them out."""
        self._open_folders = frozenset((self._root / file).parent for file in open_files)
        if self._thread.ident is None:
            self._thread.start()
        elif (
            self._watched
            and not self._is_recursive
            and any(folder.is_dir() for folder in self._open_folders - self._watched)
        ):
            self._interrupt.set()

    def stop(self) -> None:
        self._is_stopped = True
        self._interrupt.set()
        if self._thread.is_alive():
            self._thread.join(2)

    def _watch(self) -> None:
        while True:
            self._interrupt.clear()
            if self._is_stopped or not self._root.is_dir():
                return
            try:
                self._watch_until_folders_change()
            except FileNotFoundError:  # A folder went between the walk and the watch.
                self._interrupt.wait(QUIET_MILLISECONDS / 1000)
            except RuntimeError:  # The library gives up on an event that it cannot decode.
                self._interrupt.wait(RETRY_SECONDS)
            except (OSError, ValueError, ImportError) as error:
                log.warning("cannot watch %s, so only saves in the editor are noticed: %s", self._root, error)
                return

    def _watch_until_folders_change(self) -> None:
        import watchfiles  # Here, so that a system on which it does not load still gets its saves checked.

        self._watched = frozenset(self._folders())
        batches = watchfiles.watch(
            *self._watched,
            watch_filter=None,
            debounce=LONGEST_BURST_MILLISECONDS,
            step=QUIET_MILLISECONDS,
            stop_event=self._interrupt,
            rust_timeout=LONGEST_BURST_MILLISECONDS,
            yield_on_timeout=True,
            recursive=self._is_recursive,
            ignore_permission_denied=True,
        )
        for count, events in enumerate(batches):
            batch = {(change.name, path) for change, name in events if self._is_of_interest(path := Path(name))}
            paths = {path for _, path in batch}
            rearranged = any(self._is_new_or_gone(change, path) for change, path in batch)
            # The first batch also stands for whatever happened before the watch began.
            if count == 0 or rearranged or any(map(self._is_setting_or_history, paths)):
                self._report(None)
            elif files := self._code_and_data(batch):
                self._report(files)
            if rearranged and not (self._is_recursive and self._root.is_dir() and (self._root / ".git").exists()):
                return

    def _code_and_data(self, batch: set[tuple[str, Path]]) -> list[str]:
        """The code, the tracked data, and the files that came or went. Others, such as logs, are written all day."""
        found = set()
        for change, path in batch:
            if path.is_relative_to(self._root) and not any(git in path.parents for git in self._git_folders):
                file = path.relative_to(self._root).as_posix()
                came_or_went = change != "modified" and not EDITORS_FILES.search(file)
                is_data = (came_or_went and bool(self._git_folders)) or self._workspace.repository.tracks(file)
                if is_data or is_source_on_disk(path):
                    found.add(file)
        return sorted(found)

    def _report(self, files: list[str] | None) -> None:
        self._loop.call_soon_threadsafe(self._deliver, files)

    def _deliver(self, files: list[str] | None) -> None:
        if not self._is_stopped:
            self._on_change(files)

    def _folders(self) -> list[Path]:
        self._git_folders = []
        with contextlib.suppress(UserError):
            self._git_folders = self._workspace.repository.folders() if (self._root / ".git").exists() else []
        with contextlib.suppress(OSError):
            trust_folder().mkdir(parents=True, exist_ok=True)
        # Without git only open files have a baseline, and the root may be a whole home folder.
        self._is_recursive = system.has_recursive_watch() and bool(self._git_folders)
        if self._is_recursive:
            outside = [
                folder for folder in (*self._git_folders, trust_folder()) if not folder.is_relative_to(self._root)
            ]
            return [self._root, *filter(os.path.isdir, outside)]
        refs = [below for git in self._git_folders for name in GIT_REF_FOLDERS for below in _walk(git / name)]
        sources = _walk(self._root) if self._git_folders else [self._root]
        folders = [*sources, *_walk(self._root / HOME), *self._open_folders, *self._git_folders, *refs, trust_folder()]
        return [folder for folder in folders if os.path.isdir(folder) and _is_valid_text(str(folder))]

    def _is_of_interest(self, path: Path) -> bool:
        """A recursive watch also tells of what happens in environments, caches and git's store of objects."""
        if not self._is_recursive or path.parent in self._open_folders or path.is_relative_to(self._root / HOME):
            return True
        if not path.is_relative_to(self._root) or any(git in path.parents for git in self._git_folders):
            return self._is_setting_or_history(path)
        return not any(is_foreign_folder(self._root / above) for above in path.relative_to(self._root).parents[:-1])

    def _is_new_or_gone(self, change: str, path: Path) -> bool:
        if path in self._watched:
            return change == "deleted"
        if change != "added" or path.parent in self._git_folders or not os.path.isdir(path):
            return False
        is_ours = path == self._root / ".git" or path.is_relative_to(self._root / HOME)
        return is_ours or (bool(self._git_folders) and not is_foreign_folder(path))

    def _is_setting_or_history(self, path: Path) -> bool:
        if path.name == "pyproject.toml" or path.parent == trust_folder() or path.is_relative_to(self._root / HOME):
            return True
        inside = [path.relative_to(git).parts for git in self._git_folders if git in path.parents]
        return path.suffix != ".lock" and any(parts[0] in (*GIT_POINTERS, *GIT_REF_FOLDERS) for parts in inside)


def _walk(top: Path) -> list[Path]:
    """A folder and the project's folders below it, breadth first, so that the limit costs only the deepest."""
    found = [top]
    for folder in found:
        if len(found) >= MOST_FOLDERS:
            break
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            below = (Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False))
            found += [path for path in below if not is_foreign_folder(path)]
    return found[:MOST_FOLDERS]


def _is_valid_text(name: str) -> bool:
    """Whether a name is UTF-8, which the watching library demands."""
    return name.encode(errors="replace").decode() == name
