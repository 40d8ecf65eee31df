"""Finds the files that get a result as a whole: an edit can break an import or a script without touching any target."""

import functools
from collections.abc import Callable, Iterator, Mapping

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.analysis.impact.affected import Affected
from probemark.analysis.impact.importers import importers_at_risk
from probemark.analysis.impact.module_effects import imports_kept_for_effect, module_effects
from probemark.session.session import Session
from probemark.source.outline import MAIN, MODULE
from probemark.source.source_file import Location
from probemark.verdict.caching.cache import Cache, CachedWork
from probemark.verdict.decision.decide import decide
from probemark.verdict.decision.evidence import Evidence, Place
from probemark.verdict.files.application_start import holds_settings, settings_evidence, with_requests
from probemark.verdict.files.cells import cell_evidence, is_by_cells
from probemark.verdict.files.scripts import export_evidence, import_evidence, importer_evidence, script_evidence

MODULES = CachedWork[tuple[Evidence, ...]]("module", tuple[Evidence, ...], is_lasting=lambda _: True)


class ModuleCheck:
    def __init__(
        self, session: Session, cache: Cache, searched: Mapping[Symbol, Evidence], is_ours: Callable[[Symbol], bool]
    ) -> None:
        """`searched` is the evidence on the functions and classes."""
        self._session, self._cache, self._searched, self._is_ours = session, cache, searched, is_ours

    def evidence(self, files: list[str], on_import: list[Affected]) -> Iterator[Evidence]:
        """At most one for each edited module, and for each that imports one. `on_import` uses the edits."""
        session = self._session
        importers = [*(item.symbol.file for item in on_import), *importers_at_risk(session.edits, files)]
        for file in dict.fromkeys([*files, *filter(session.is_judged, importers)]):
            if not self._is_ours(Symbol(file, MODULE)) or session.new.syntax_error(file):
                continue
            if is_by_cells(session, file):
                yield from self._of_notebook(file, file in files)
            else:
                statements = [
                    item.symbol.name for item in on_import if item.symbol.file == file and self._needs_run(item)
                ]
                if found := next(self._candidates(file, file in files, statements), None):
                    yield found

    def _of_notebook(self, file: str, is_edited: bool) -> Iterator[Evidence]:
        """Its edited cells, and then an import that no longer works, or that came or went for its effect."""
        if self._session.old.read(file) is None or self._session.new.read(file) is None:
            return
        cells = list(cell_evidence(self._session, file)) if is_edited else []
        yield from cells
        if any(item.target.name == MODULE for item in cells):
            return
        is_at_risk = not is_edited or self._session.edits.imports_differ(file)
        broken = self._cached(file, "import", lambda session: import_evidence(session, file)) if is_at_risk else ()
        effects = imports_kept_for_effect(self._session.edits, file)[:1]
        yield from broken or (
            Evidence(Place(MODULE, Location(file, item.line)), module_effect=item) for item in effects
        )

    def _candidates(self, file: str, is_edited: bool, statements: list[str]) -> Iterator[Evidence]:
        """What can be said about a file, the gravest first. `statements` name those of its own that use an edit."""
        session, edits = self._session, self._session.edits
        own = [item for item in self._searched.values() if item.target.location.file == file]
        if file in edits.moved[OLD]:
            yield Evidence(Place(MODULE, Location(file, 1)), "removed", moved_to=edits.moved[OLD][file])
        if session.old.read(edits.names_of(file)[OLD]) is None or session.new.read(file) is None:
            effects = module_effects(edits, file) if is_edited and not self._has_told_a_change(file) else []
            for effect in effects:
                if effect.kind in ("inspected", "hook"):
                    yield Evidence(Place(MODULE, Location(file, effect.line)), module_effect=effect)
            return
        has_failed = any(item.obstacle and item.obstacle.kind == "import-failed" for item in own)
        was_imported = any(map(_was_imported, own))
        if file not in edits.differing_files and (has_failed or not was_imported):
            yield from self._cached(file, "importer", lambda session: importer_evidence(session, file))
        if has_failed:
            return
        if not was_imported and file in edits.differing_files and self._has_other_code(file):
            yield from self._cached(file, "import", lambda session: import_evidence(session, file))
        if is_edited:
            yield from self._cached(file, "exports", lambda session: export_evidence(session, file))
        has_told = self._has_told_a_change(file)
        if is_edited and not has_told and holds_settings(session, file):
            yield from self._cached(file, "settings", lambda session: settings_evidence(session, file))
        for found in self._cached(
            file, f"script {statements}", lambda session: script_evidence(session, file, statements)
        ):
            if is_edited and not has_told and found.script_problem and not edits.is_edited(NEW, Symbol(file, MAIN)):
                yield from self._cached(file, "requests", functools.partial(with_requests, doubt=found))
            elif not has_told or found.script_problem is None or edits.is_edited(NEW, Symbol(file, MAIN)):
                yield found
        if is_edited and not has_told:
            for effect in module_effects(edits, file):
                yield Evidence(Place(MODULE, Location(file, effect.line)), module_effect=effect)

    def _has_other_code(self, file: str) -> bool:
        edits = self._session.edits
        is_renamed = edits.names_of(file)[OLD] != file
        has_moved_code = list(edits.graphs[OLD].names_in(file)) != list(edits.graphs[NEW].names_in(file))
        return bool(
            edits.in_file(NEW, file)
            or edits.in_file(OLD, file)
            or edits.imports_differ(file)
            or is_renamed
            or has_moved_code
        )

    def _needs_run(self, user: Affected) -> bool:
        """Whether a module's own statements use an edit that no result speaks for, or one that breaks calls."""
        cause = self._searched.get(user.cause)
        verdict = decide(cause).verdict if cause else None
        is_other_value = verdict == "changed" and self._session.graph.kind(user.cause) == "variable"
        is_settled = verdict not in (None, "removed", "signature") and not is_other_value
        is_read = any(item.cause and item.cause.symbol == user.cause for item in self._searched.values())
        return (
            user.symbol.name in (MODULE, MAIN)
            and not is_settled
            and (cause is not None or not is_read or user.symbol.name == MODULE)
        )

    def _has_told_a_change(self, file: str) -> bool:
        """Whether a result already shows a difference in this file, or one that an edit of it causes."""
        for item in self._searched.values():
            is_about_file = file in (item.target.location.file, item.cause and item.cause.location.file)
            if is_about_file and item.runs and item.runs.differences:
                return True
        return False

    def _cached(self, file: str, task: str, work: Callable[[Session], Evidence | None]) -> tuple[Evidence, ...]:
        module = Symbol(file, MODULE)
        return self._cache.answer(MODULES, module, lambda session: tuple(filter(None, [work(session)])), task)


def _was_imported(evidence: Evidence) -> bool:
    return evidence.presence == "affected" and not evidence.was_not_run
