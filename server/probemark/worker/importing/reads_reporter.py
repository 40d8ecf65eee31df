"""What a process has loaded and read since it last said so. Asked after each input, so "nothing" must be cheap."""

from __future__ import annotations

import hashlib
import itertools
import sys
from typing import Any

from .loader import Importer
from .reads import Reads


class ReadsReporter:
    def __init__(self, importer: Importer, reads: Reads) -> None:
        self._importer, self._reads = importer, reads
        self._data_files: set[str] = set()
        self._modules = 0

    def files(self) -> dict[str, Any]:
        importer, found = self._importer, self._reads.take()
        if importer.unreported:
            found["files"] = {path: hashlib.sha1(importer.loaded[path][0]).hexdigest() for path in importer.unreported}
            importer.unreported.clear()
        if len(importer.data_files) != len(self._data_files):
            found["data_files"] = sorted(importer.data_files - self._data_files)
            self._data_files.update(importer.data_files)
        return found

    def skip_libraries(self) -> None:
        self._modules = len(sys.modules)

    def libraries(self) -> list[str]:
        """Only a count is kept: a copy of the names would make a fork copy every page that holds one."""
        if len(sys.modules) <= self._modules:
            return []
        added = set(itertools.islice(sys.modules, self._modules, None))
        self.skip_libraries()
        return [name for name in self._importer.external_modules() if name in added]
