"""What a process has loaded and read since it last said so. Asked after each input, so "nothing" must be cheap."""

from __future__ import annotations

import hashlib
import itertools
import sys

from ...protocol.replies import ReadsReport
from .loader import Importer
from .reads import ReadsTracker


class ReadsReporter:
    def __init__(self, importer: Importer, reads: ReadsTracker) -> None:
        self._importer, self._reads = importer, reads
        self._data_files: set[str] = set()
        # Only a count is kept: a copy of the names would make a fork copy every page that holds one.
        self._module_count = 0

    def new_reads(self) -> ReadsReport | None:
        """What was first read since the last report, or None if nothing was."""
        importer, states = self._importer, self._reads.take()
        if not (states or importer.unreported or len(importer.data_files) != len(self._data_files)):
            return None
        modules = {path: hashlib.sha1(importer.loaded[path].source).hexdigest() for path in importer.unreported}
        data_files = sorted(importer.data_files - self._data_files)
        importer.unreported.clear()
        self._data_files.update(data_files)
        return ReadsReport(modules, data_files, states)

    def skip_libraries(self) -> None:
        """Leaves the libraries that are imported by now out of the next `new_libraries`."""
        self._module_count = len(sys.modules)

    def new_libraries(self) -> list[str]:
        """The modules from outside the project that were imported since this was last asked."""
        if len(sys.modules) <= self._module_count:
            return []
        added = set(itertools.islice(sys.modules, self._module_count, None))
        self.skip_libraries()
        return [name for name in self._importer.external_modules() if name in added]
