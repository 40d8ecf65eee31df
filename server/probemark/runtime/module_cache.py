"""The loaded modules that are kept warm: which of them still hold a version, and which are dropped first."""

from collections.abc import Callable
from typing import Any

from probemark.runtime.import_job import ImportJob
from probemark.runtime.loaded_module import LoadedModule


class ModuleCache:
    def __init__(self, most: int) -> None:
        self.trusts_git_status = False
        self._most = most
        # The most recently used last, each with the commit and the files that differed from it at that time.
        self._modules: dict[LoadedModule, tuple[str | None, frozenset[str]]] = {}
        self._pinned: set[Any] = set()
        self._unconfirmed: set[LoadedModule] = set()

    def find(self, key: Any, job: ImportJob) -> LoadedModule | None:
        """The module with this key, if it holds the job's version. If it does not, it is dropped."""
        module = next((module for module in self._modules if module.key == key), None) if key else None
        if module is None:
            return None
        commit, differing = self._modules[module]
        # Git has just looked at every file. Looking again is the one cost of a save that grows with the project.
        trusts_git = self.trusts_git_status and commit is not None and commit == job.commit
        if not module.holds(job.version, differing | job.version.overlay.keys() if trusts_git else None):
            self.drop(module)
            return None
        if trusts_git:
            self._unconfirmed.add(module)
        return module

    def git_status_was_right(self) -> bool:
        """Whether each module that was found by trusting git status holds its version. The others are dropped."""
        unconfirmed, self._unconfirmed = self._unconfirmed, set()
        outdated = [module for module in unconfirmed if not module.holds(module.version)]
        self.drop_where(lambda module: module in outdated)
        return not outdated

    def use(self, module: LoadedModule, job: ImportJob) -> None:
        """Marks a module as just used, and then its ancestors, since a fork ends with its parent."""
        self._modules[module] = (job.commit, frozenset(job.version.overlay))
        for item in (module, *module.ancestors):
            if item in self._modules:
                self._modules[item] = self._modules.pop(item)

    def rename(self, module: LoadedModule, key: Any) -> None:
        """Gives a module another key, and drops the one that had it."""
        self.drop_where(lambda other: other.key == key)
        module.key = key

    def pin(self, modules: list[LoadedModule]) -> None:
        """Shields just these modules from `trim`. An idle time follows, so only half as many others are kept."""
        self._pinned = {module.key for module in modules}
        self.trim([], self._most // 2)

    def trim(self, in_use: list[LoadedModule], most: int | None = None) -> None:
        """Drops the least recently used modules beyond the limit, and ends the idle forks of those not in use."""
        needed = {item for module in in_use for item in (module, *module.ancestors)}
        unpinned = [module for module in self._modules if module.key not in self._pinned]
        for index, module in enumerate(unpinned):
            if module not in needed:
                module.end_idle_forks()
                if index < len(unpinned) - (most or self._most):
                    self.drop(module)

    def drop(self, module: LoadedModule) -> None:
        self.drop_where(lambda other: other is module)

    def drop_where(self, is_unwanted: Callable[[LoadedModule], bool]) -> None:
        """Closes the unwanted modules, and all that were forked from them."""
        for module in [module for module in self._modules if any(map(is_unwanted, (module, *module.ancestors)))]:
            module.close()
            del self._modules[module]
            self._unconfirmed.discard(module)
