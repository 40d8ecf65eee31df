"""The file in which a stub is minted, and what is needed to run code there."""

from dataclasses import dataclass
from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.features.mint.imports import names_bound
from probemark.features.mint.placing import with_stub
from probemark.features.mint.rounds import MOST_CANDIDATES, MOST_ROUNDS
from probemark.features.mint.stubs import Stub
from probemark.features.mint.text import Text
from probemark.source.layout import project_root
from probemark.source.source_file import SUFFIX, is_source
from probemark.source.text_files import encoded, read_source
from probemark.source.version import Version


@dataclass(frozen=True)
class MintTask:
    path: Path  # It need not exist.
    stub: Stub
    options: api.Options
    text: str | None = None  # An unsaved buffer, in place of what is on disk.
    confirmations: int | None = None  # None is a few, while the dialogue is short and they are of use.
    most_questions: int = 12
    registry: str | None = None  # In place of the project's.


class MintSite:
    def __init__(self, task: MintTask, cancel: Cancel) -> None:
        if not is_source(task.path):
            raise UserError(f"{task.path} is not a Python module. Its name must end in {SUFFIX}.")
        self.path, self.stub, self.cancel, self._options = task.path.resolve(), task.stub, cancel, task.options
        self.text = read_source(self.path) if task.text is None else task.text
        self.with_stub = with_stub(self.text, self.stub)
        self.root = project_root(self.path)
        self.symbol = Symbol(self.path.relative_to(self.root).as_posix(), self.stub.name)
        self.members = names_bound(*Text(self.with_stub).find(self.stub.name).body)  # That a class stub declares.
        self.pool = api.Pool(most_modules=1 + MOST_CANDIDATES * MOST_ROUNDS)

    def open_session(self, text: str) -> api.Session:
        """A session over the project as it is now, in which the file holds this text."""
        return api.open_version(Version(self.root, self.files_for(text)), self.pool, self._options, self.cancel)

    def files_for(self, text: str) -> dict[str, bytes]:
        return {self.symbol.file: encoded(text, self.path)}

    def require_libraries(self) -> None:
        """Refuses a file that imports a missing library: so would every candidate, and a model be asked in vain."""
        if self.text.strip():
            obstacle = api.module_health(self.open_session(self.text), self.symbol.file).obstacle
            if obstacle and obstacle.failure and obstacle.failure.missing:
                raise api.NotRunnable(obstacle)
