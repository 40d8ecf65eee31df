"""What a loaded module and its forks have looked at, beside the modules that it imported."""

from __future__ import annotations

from dataclasses import dataclass, field

from probemark.protocol.file_states import FILE, UNSURE
from probemark.protocol.replies import ReadsReport


@dataclass
class FileReads:
    late_files: dict[str, str | None] = field(default_factory=dict)  # Modules that only forks imported, by path.
    data_files: set[str] = field(default_factory=set)
    states: dict[str, str] = field(default_factory=dict)  # See `protocol.file_states`.

    def copy(self) -> FileReads:
        return FileReads(dict(self.late_files), set(self.data_files), dict(self.states))

    def note(self, report: ReadsReport) -> None:
        """Adds a report. A file's first state stays: if that is outdated, so is every answer that followed."""
        self.states = report.states | self.states
        self.data_files.update(report.data_files)

    def note_from_fork(self, report: ReadsReport) -> None:
        """Adds a fork's report. If two forks imported different texts of a file, no answer can be kept."""
        self.note(report)
        for path, digest in report.modules.items():
            if self.late_files.setdefault(path, digest) != digest:
                self.states[FILE] = UNSURE
