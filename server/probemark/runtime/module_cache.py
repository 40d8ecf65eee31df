"""The stages that are kept warm: which of them still hold a version, and which go first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from probemark.runtime.import_job import ImportJob
from probemark.runtime.loaded_module import LoadedModule


class ModuleCache:
    def __init__(self, most: int) -> None:
        self.is_in_haste = False
        self._most = most
        self._stages: list[LoadedModule] = []  # The most recently used last.
        self._pinned: set[Any] = set()
        self._footings: dict[LoadedModule, tuple[str | None, frozenset[str]]] = {}
        self._unconfirmed: set[LoadedModule] = set()

    def find(self, key: Any, load: ImportJob) -> LoadedModule | None:
        stage = next((stage for stage in self._stages if stage.key == key), None) if key else None
        if stage is None:
            return None
        commit, differing = self._footings[stage]
        # Git has just looked at every file. Looking again is the one cost of a save that grows with the project.
        trusts_git = self.is_in_haste and commit is not None and commit == load.commit
        if not stage.holds(load.version, differing | load.version.overlay.keys() if trusts_git else None):
            self.drop(stage)
            return None
        self._unconfirmed.update([stage] * trusts_git)
        return stage

    def confirm(self) -> bool:
        """Did all that was handed out in haste hold its version? Git can be told to overlook a tracked file."""
        hasty, self._unconfirmed = self._unconfirmed, set()
        outdated = [stage for stage in hasty if not stage.holds(stage.version)]
        for stage in outdated:
            self.drop(stage)
        return not outdated

    def use(self, stage: LoadedModule, load: ImportJob) -> None:
        """A fork ends with its parent, so parents count as used later."""
        self._footings[stage] = (load.commit, frozenset(load.version.overlay))
        lineage = [stage, *(item for item in stage.ancestors if item in self._stages)]
        self._stages = [*(item for item in self._stages if item not in lineage), *lineage]

    def rename(self, stage: LoadedModule, key: Any) -> None:
        self.drop_where(lambda other: other.key == key)
        stage.key = key

    def pin(self, stages: list[LoadedModule]) -> None:
        """In place of those that were pinned before. A rest follows, for which fewer others are kept."""
        self._pinned = {stage.key for stage in stages}
        self.trim([], self._most // 2)

    def trim(self, in_use: list[LoadedModule], most: int | None = None) -> None:
        needed = {item for stage in in_use for item in (stage, *stage.ancestors)}
        loose = [stage for stage in self._stages if stage.key not in self._pinned]
        for index, stage in enumerate(loose):
            if stage not in needed:
                stage.end_helpers()
                if index < len(loose) - (most or self._most):
                    self.drop(stage)

    def drop(self, stage: LoadedModule) -> None:
        self.drop_where(lambda other: other is stage)

    def drop_where(self, is_unwanted: Callable[[LoadedModule], bool]) -> None:
        for stage in [stage for stage in self._stages if any(map(is_unwanted, (stage, *stage.ancestors)))]:
            stage.close()
            self._stages.remove(stage)
            self._footings.pop(stage)
            self._unconfirmed.discard(stage)
