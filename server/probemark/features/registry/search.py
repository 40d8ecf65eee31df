"""Looks in the project's own shelf, then in the shared registry."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probemark.errors import UserError
from probemark.features.registry.claims import Examiner
from probemark.features.registry.client import Remote, local_store
from probemark.features.registry.entry import RegistryEntry
from probemark.features.registry.store import Key


@dataclass(frozen=True)
class Found:
    entry: RegistryEntry
    where: str

    def as_json(self) -> dict[str, Any]:
        return {**self.entry.as_json(), "where": self.where, "source": self.entry.files[self.entry.file]}


@dataclass
class Lookup:
    root: Path
    remote: Remote | None
    examiner: Examiner
    rejected: list[str] = field(default_factory=list)  # Why each was not believed.
    failure: str | None = None  # Why the shared registry could not be asked.

    @property
    def problems(self) -> list[str]:
        return [*(f"Not confirmed: {reason}" for reason in self.rejected), *filter(None, [self.failure])]

    def confirmed(self, key: Key, value: str, name: str = "") -> Iterator[Found]:
        """Lazy, since each one is run."""
        seen = set()
        for found in self._claimed(key, value, name):
            if found.entry.id not in seen:
                seen.add(found.entry.id)
                if doubt := self.examiner.doubt(found.entry):
                    self.rejected.append(f"{found.entry.target} from the {found.where} registry: {doubt}")
                else:
                    yield found

    def _claimed(self, key: Key, value: str, name: str) -> Iterator[Found]:
        yield from (Found(entry, "local") for entry in local_store(self.root).find(key, value, name))
        try:
            shared = self.remote.find(key, value, name) if self.remote else []
        except UserError as error:
            self.failure, shared = str(error), []
        yield from (Found(entry, "remote") for entry in shared)
