"""The file in which a stub is minted, and what is needed to run code there."""

from __future__ import annotations

from pathlib import Path

from probemark.analysis.edits import OLD
from probemark.analysis.graph import Symbol
from probemark.cancel import Cancel
from probemark.engine.change import Change, Options
from probemark.engine.excuses import why_not_imported
from probemark.errors import UserError
from probemark.features.mint.imports import names_bound
from probemark.features.mint.placing import with_stub
from probemark.features.mint.stubs import Stub
from probemark.features.mint.text import Text
from probemark.runtime.pool import Pool
from probemark.source.layout import project_root
from probemark.source.text_files import encoded, read_source
from probemark.source.version import Version

MOST_CANDIDATES = 16  # In one round.
MOST_ROUNDS = 3


class Site:
    def __init__(self, path: Path, stub: Stub, text: str | None, options: Options, cancel: Cancel) -> None:
        """`text` stands in for what the file holds on disk."""
        if path.suffix != ".py":
            raise UserError(f"{path} is not a Python module. Its name must end in .py.")
        self.path, self.stub, self.options, self.cancel = path.resolve(), stub, options, cancel
        self.text = read_source(self.path) if text is None else text
        self.with_stub = with_stub(self.text, stub)
        self.root = project_root(self.path)
        self.symbol = Symbol(self.path.relative_to(self.root).as_posix(), stub.name)
        self.members: set[str] = set().union(*map(names_bound, Text(self.with_stub).find(stub.name).body))
        self.pool = Pool(most_stages=1 + MOST_CANDIDATES * MOST_ROUNDS)

    def require_libraries(self) -> None:
        """If the file's own imports fail, so would every candidate, and a model would be asked in vain."""
        file = self.symbol.file
        version = Version(self.root, {file: self.encoded(self.text)})
        change = Change(version, version, self.pool, self.options)
        failure = self.pool.stages([change.load(OLD, file)], self.cancel)[0].failure if self.text.strip() else None
        if failure and failure.missing:
            raise UserError(why_not_imported(failure, file, change.interpreter(file).executable))

    def encoded(self, text: str) -> bytes:
        return encoded(text, self.path)
