"""Makes entries, and believes one only after its address has come out again in this machine's sandbox."""

from __future__ import annotations

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.address import addresses
from probemark.engine.bench import NotRunnable, open_lab
from probemark.engine.change import Change, Options
from probemark.engine.searching.lab import Lab
from probemark.errors import UserError
from probemark.features.registry.entry import BadRegistryEntry, RegistryEntry, entry_of
from probemark.features.registry.excerpt import excerpt
from probemark.inputs.generation.probes import interface_of, meaning_of
from probemark.runtime.pool import Pool
from probemark.source.version import Version


@dataclass(frozen=True)
class Examiner:
    """Runs files that are no part of a project, in a project's interpreter."""

    pool: Pool
    python: str

    def doubt(self, entry: RegistryEntry) -> str | None:
        """None if the entry's claims are true here."""
        try:
            with self._lab(entry.files, Symbol(entry.file, entry.target)) as lab:
                target = lab.target()
                assert target is not None
                (address,), interface = addresses(lab, target), _interface_in(lab)
        except NotRunnable as error:
            return str(error)
        if address != entry.address:
            return f"here it has {f'the address {address}' if address else 'no address'}."
        return None if interface == entry.interface else "here it has another interface."

    def interface(self, source: str, name: str) -> str:
        with self._lab({"signature.py": source}, Symbol("signature.py", name)) as lab:
            return _interface_in(lab)

    @contextlib.contextmanager
    def _lab(self, files: dict[str, str], symbol: Symbol) -> Iterator[Lab]:
        with tempfile.TemporaryDirectory(prefix="probemark-entry-") as folder:
            for name, text in files.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode(errors="backslashreplace"))
            version = Version(Path(folder).resolve())
            yield open_lab(Change(version, version, self.pool, Options(self.python)), symbol, deep=True)


def entry_for(change: Change, symbol: Symbol, address: str) -> RegistryEntry:
    file, files = excerpt(change.edits.graphs[NEW], symbol)
    try:
        entry = entry_of(
            RegistryEntry(address, interface_of_target(change, symbol), file, symbol.name, files).as_json()
        )
    except BadRegistryEntry as error:
        raise UserError(f"{symbol.name} cannot be pushed: {error}. Push a smaller or plainer target.") from None
    if doubt := Examiner(change.pool, change.interpreter(symbol.file).executable).doubt(entry):
        raise UserError(
            f"{symbol.name} was not pushed, since nobody else could confirm its address: apart from the project, "
            f"{doubt} It may need a data file, a setting, or code that runs on import."
        )
    return entry


def interface_of_target(change: Change, symbol: Symbol) -> str:
    return _interface_in(open_lab(change, symbol))


def _interface_in(lab: Lab) -> str:
    """The kinds of the parameters, and the meaning of all hints. Neither names nor spelling count."""
    target = lab.target()
    assert target is not None
    described = [interface_of(target, lab.catalog.code.class_info), meaning_of(target.returns)]
    return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()
