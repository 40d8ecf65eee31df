"""A project as it is on disk at one moment. Taking one runs none of the project's code."""

import contextlib
import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field

from probemark import api
from probemark.analysis.edits import NEW, OLD
from probemark.errors import UserError
from probemark.source.git import NoHistory
from probemark.source.interpreter import Interpreter
from probemark.source.outline import Outline
from probemark.source.settings import Settings
from probemark.source.trust import is_trusted


@dataclass(frozen=True)
class Originals:
    """The baseline of a project without history: each file as it was first opened, or as the user has accepted it."""

    opened: dict[str, bytes] = field(default_factory=dict)
    accepted: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedFile:
    source: bytes | None
    outline: Outline | None
    is_judged: bool
    edited: frozenset[str]  # Names whose code differs from the baseline's.
    settings: Settings
    interpreter: Interpreter | None


@dataclass(frozen=True)
class Snapshot:
    session: api.Session
    files: Mapping[str, SavedFile]  # Those that are open or changed.
    to_check: list[str]  # The most urgent first.
    witnessed: frozenset[str]  # Files whose witnesses are run, edited or not.
    may_be_unjudged: frozenset[str]  # Files that differ and hold no code, or that no version can show.
    no_history: str | None  # Why git gives no baseline.
    code_identity: object  # Equal when only the ledger or the recordings can differ.
    identity: object  # Equal when a run would give the same results.
    accepted: Mapping[str, frozenset[str]]  # By file, the names whose edits the user has accepted.

    @property
    def is_trusted(self) -> bool:
        return self.session.options.trusted

    def is_edited(self, file: str, name: str) -> bool:
        return file in self.files and name in self.files[file].edited


def take_snapshot(
    workspace: api.Workspace, options: api.Options, urgent: list[str], in_use: list[str], originals: Originals
) -> Snapshot:
    """Reads the edited files and those `in_use`."""
    options = dataclasses.replace(options, trusted=options.trusted or is_trusted(workspace.root))
    try:
        session, no_history = workspace.against_git(options, saved=urgent), None
    except NoHistory as error:
        session, no_history = workspace.against(originals.opened | originals.accepted, options), str(error)
        session = dataclasses.replace(
            session, before_accepting={file: originals.opened[file] for file in originals.accepted}
        )
    edited, ledger = session.edited_files, session.ledger
    wanted = dict.fromkeys([*edited, *in_use])
    witnessed = frozenset(item.file for item in ledger.witnessed() if item.file in wanted or not ledger.exists(item))
    files = {file: _read(session, file) for file in dict.fromkeys([*wanted, *witnessed])}
    to_check = [file for file in dict.fromkeys([*urgent, *edited]) if file in edited and files[file].is_judged]
    code = {
        file: (session.old.read(file), files[file].source, files[file].settings, files[file].interpreter)
        for file in (*edited, *witnessed)
    }
    records = (ledger.contents.records, [str(error) for error in ledger.contents.damaged])
    others = frozenset(api.may_be_unjudged(session))
    data = {file: session.new.gaps.get(file) or session.new.read(file) for file in others}
    code_identity = (session.commit, options, {file: code[file] for file in edited}, data)
    identity = (code_identity, code, records, session.recordings.stamp)
    accepted = {file: _accepted_names(file, source, session) for file, source in session.before_accepting.items()}
    return Snapshot(session, files, to_check, witnessed, others, no_history, code_identity, identity, accepted)


def _accepted_names(file: str, before: bytes | None, session: api.Session) -> frozenset[str]:
    """The names whose text differs between a file's real baseline and what was accepted."""
    outlines = [version.outline(file) for version in (session.old.with_files({file: before}), session.old)]
    old, new = (
        {name: [unit.text for unit in units] for name, units in (item.names if item else {}).items()}
        for item in outlines
    )
    return frozenset(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def _read(session: api.Session, file: str) -> SavedFile:
    version, is_judged, interpreter = session.new, session.is_judged(file), None
    if session.options.trusted and is_judged:  # Looking for an interpreter can start programs that the project names.
        with contextlib.suppress(UserError):  # The run meets it again, and reports it.
            interpreter = session.interpreter(file)
    sides = (OLD, NEW) if is_judged and not version.syntax_error(file) else ()
    edited = frozenset(symbol.name for side in sides for symbol in session.edits.in_file(side, file))
    outline = version.outline(file) if is_judged else None
    return SavedFile(version.read(file), outline, is_judged, edited, version.settings(file), interpreter)
