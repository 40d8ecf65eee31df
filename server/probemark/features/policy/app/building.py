"""Makes a policy's function and its application, and writes them if the application does what the policy says."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from probemark import api
from probemark.analysis.placeholders import is_unwritten
from probemark.errors import UserError
from probemark.features.mint.imports import names_bound
from probemark.features.mint.stubs import Stub, header_of
from probemark.features.mint.text import Text
from probemark.features.policy.app.changes import CaseChange, case_changes
from probemark.features.policy.app.driving import Driving, drive
from probemark.features.policy.app.generation import FunctionPlace, application_code
from probemark.features.policy.app.stamp import OTHER_FILE, earlier_policy, stamped
from probemark.features.policy.marking import without_generated_code
from probemark.features.policy.minting import (
    PolicyCode,
    drafted,
    read_module,
    require_unchanged,
    swept,
)
from probemark.features.policy.policy import Policy
from probemark.features.policy.sweep import Sweep
from probemark.source.text_files import encoded, write_file


@dataclass(frozen=True)
class BuiltApplication:
    sweep: Sweep
    is_own_function: bool  # A person wrote or edited the function, so it is only checked.
    driving: Driving | None = None  # None if the sweep was not clean.
    address: str | None = None
    changes: list[CaseChange] | None = None  # None if it replaces no application.
    texts: dict[Path, tuple[str, str]] = field(default_factory=dict)  # As each file was and is to be. Empty on a fault.
    new_signature: str = ""  # The function's, if it had another.

    def write(self) -> None:
        for path, (before, _) in self.texts.items():
            require_unchanged(path, before)
            if path.exists() and not os.access(path, os.W_OK):
                raise UserError(f"Cannot write {path}: It is read-only. Make it writable, then try again.")
        for path, (_, after) in self.texts.items():
            write_file(path, encoded(after, path))


def build_application(
    session: api.Session,
    policy: Policy,
    out: Path,
    path: Path,
    stub: Stub | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> BuiltApplication:
    """For a policy without grave problems. `out` is the function's file, and `path` the application's."""
    before = {out: read_module(out), path: read_module(path)}
    earlier = earlier_policy(path, before[path])
    if earlier and (earlier.file, earlier.target) != (policy.file, policy.target):
        raise UserError(f"{path} is the application of {earlier.file}:{earlier.target}, {OTHER_FILE}")
    text = "" if out == path else without_generated_code(before[out], policy)
    node = Text(text).find(policy.target)
    is_own = node is not None and not is_unwritten(node)
    code = swept(session, policy, out, text) if is_own else drafted(session, policy, out, text, stub)
    if not code.sweep.is_clean:
        return BuiltApplication(code.sweep, is_own)
    application = stamped(application_code(code.sweep.binding, _function_place(code, out, path)), policy)
    driving = drive(code, path, application, progress)
    if driving.difference:
        return BuiltApplication(code.sweep, is_own, driving)
    after = {path: application} if code.text == before[out] else {out: code.text, path: application}
    changes = case_changes(earlier, code.sweep.binding) if earlier else None
    texts = {file: (before[file], after[file]) for file in after}
    return BuiltApplication(
        code.sweep, is_own, driving, code.address(), changes, texts, _new_signature(before[out], code)
    )


def _new_signature(before: str, code: PolicyCode) -> str:
    old, new = (Text(text).find(code.symbol.name) for text in (before, code.text))
    return header_of(new) if old and header_of(old) != header_of(new) else ""


def _function_place(code: PolicyCode, out: Path, path: Path) -> FunctionPlace:
    placement = code.session.new.placement(code.symbol.file)
    is_on_one_drive = placement.import_root.anchor == path.anchor
    folder = Path(os.path.relpath(placement.import_root, path.parent) if is_on_one_drive else placement.import_root)
    return FunctionPlace(
        placement.module, folder.as_posix(), names_bound(Text(code.text).tree), code.text if out == path else None
    )
