"""What a stage and its forks have looked at, beside the modules that the stage imported."""

from __future__ import annotations

from dataclasses import dataclass, field

from probemark.runtime.process import Message
from probemark.worker.importing.reads import FILE, UNSURE


@dataclass
class FileReads:
    late_files: dict[str, str | None] = field(default_factory=dict)  # Modules that only forks imported, by path.
    data_files: set[str] = field(default_factory=set)
    states: dict[str, str] = field(default_factory=dict)  # See `worker.reads`.

    def copy(self) -> FileReads:
        return FileReads(dict(self.late_files), set(self.data_files), dict(self.states))

    def note(self, reply: Message, by_fork: bool = False) -> None:
        """The first state stays: if it is outdated, so is the stage, and none of its answers is kept."""
        self.states = reply["reads"] | self.states if "reads" in reply else self.states
        self.data_files.update(reply.get("data_files", ()))
        for path, digest in reply.get("files", {}).items() if by_fork else ():
            if self.late_files.setdefault(path, digest) != digest:
                self.states[FILE] = UNSURE
