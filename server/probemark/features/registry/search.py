"""Looks in the project's own registry, then in the shared one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from probemark import api
from probemark.errors import UserError
from probemark.features.registry.claims import refute
from probemark.features.registry.client import Remote, local_store
from probemark.features.registry.entry import FoundEntry, Unconfirmed
from probemark.features.registry.store import Key


@dataclass
class Lookup:
    root: Path
    remote: Remote | None
    pool: api.Pool
    python: str  # The interpreter in which entries are confirmed.
    rejected: list[Unconfirmed] = field(default_factory=list)
    failure: UserError | None = None  # Why the shared registry could not be asked.

    @property
    def problems(self) -> list[Unconfirmed | UserError]:
        return [*self.rejected, self.failure] if self.failure else [*self.rejected]

    def confirmed(self, key: Key, value: str, name: str = "") -> Iterator[FoundEntry]:
        """The entries with this address or interface whose claims hold here. Lazy, since each one is run."""
        seen = set()
        for found in self._claimed(key, value, name):
            if found.entry.id not in seen:
                seen.add(found.entry.id)
                if cause := refute(found.entry, self.pool, self.python):
                    self.rejected.append(Unconfirmed(found, cause))
                else:
                    yield found

    def _claimed(self, key: Key, value: str, name: str) -> Iterator[FoundEntry]:
        yield from (FoundEntry(entry, "local") for entry in local_store(self.root).find(key, value, name))
        try:
            if self.remote:
                yield from (FoundEntry(entry, "remote") for entry in self.remote.find(key, value, name))
        except UserError as error:
            self.failure = error
