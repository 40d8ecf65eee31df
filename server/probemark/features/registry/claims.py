"""Makes entries, and believes one only after its address has come out again in this machine's sandbox."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.registry.entry import BadRegistryEntry, FalseClaim, RegistryEntry, entry_of
from probemark.features.registry.excerpt import excerpt
from probemark.inputs.generation.probes import interface_of, meaning_of
from probemark.source.version import Version


def entry_for(session: api.Session, symbol: Symbol, address: str) -> RegistryEntry:
    """The entry that shares a target of the project, with just the code that it needs."""
    (file, files), interface = excerpt(session.graph, symbol), interface_hash(api.load_target(session, symbol))
    try:
        return entry_of(RegistryEntry(address, interface, file, symbol.name, files).as_json())
    except BadRegistryEntry as error:
        raise UserError(f"{symbol.name} cannot be pushed: {error}. Push a smaller or plainer target.") from None


def refute(entry: RegistryEntry, pool: api.Pool, python: str) -> FalseClaim | api.NotRunnable | None:
    """Why the entry is not to be believed, or None if its address and interface come out the same here."""
    try:
        with loaded_apart(entry.files, Symbol(entry.file, entry.target), pool, python) as target:
            (address,), interface = api.addresses(target), interface_hash(target)
    except api.NotRunnable as error:
        return error
    if address != entry.address:
        return FalseClaim("address", address)
    return None if interface == entry.interface else FalseClaim("interface", address)


@contextlib.contextmanager
def loaded_apart(files: dict[str, str], symbol: Symbol, pool: api.Pool, python: str) -> Iterator[api.LoadedTarget]:
    """Loads a target from files that are no part of any project."""
    with tempfile.TemporaryDirectory(prefix="probemark-entry-") as folder:
        for name, text in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode(errors="backslashreplace"))
        session = api.open_version(Version(Path(folder).resolve()), pool, api.Options(python))
        yield api.load_target(session, symbol, is_deep=True)


def interface_hash(target: api.LoadedTarget) -> str:
    """A hash of the kinds of the parameters, and the meaning of all hints. Neither names nor spelling count."""
    described = [interface_of(target.signature, target.catalog.code.class_info), meaning_of(target.signature.returns)]
    return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()
