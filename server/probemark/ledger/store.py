"""The ledger on disk: `.probemark/witnesses/FILE/TARGET/ID.json`, one file for each input."""

import dataclasses
import datetime as dt
import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from probemark.errors import UserError
from probemark.ledger.bisim import is_bisim
from probemark.ledger.files import HOME, Write, writing
from probemark.ledger.history import user_name
from probemark.ledger.record import Damaged, Record, decode, encode
from probemark.source.source_file import is_source

FOLDER = f"{HOME}/witnesses"


@dataclasses.dataclass(frozen=True)
class Contents:
    records: dict[str, Record]  # By their place below the root.
    damaged: list[Damaged]


def read_ledger(root: Path, overlay: Mapping[str, bytes | None]) -> Contents:
    """Reads all records. `overlay` has the files in which a commit, or the index, differs from the work tree."""
    found = Contents({}, [])
    on_disk = (Path(folder, name) for folder, _, names in os.walk(root / FOLDER) for name in names)
    paths = {*on_disk, *(root / place for place in overlay if place.startswith(f"{FOLDER}/"))}
    for path in sorted(path for path in paths if path.suffix == ".json" and not path.name.startswith(".")):
        place = path.relative_to(root).as_posix()
        content = overlay.get(place)
        if content is None and place in overlay:
            continue
        try:
            if record := _read(root, place) if content is None else _decoded(content, place):
                found.records[place] = record
        except Damaged as error:
            found.damaged.append(error)
    return found


def place_of(record: Record) -> str:
    """The path of a record's file below the project's root."""
    return f"{FOLDER}/{record.file}/{record.target}/{record.id}.json"


def add(root: Path, record: Record, replaces: str | None = None) -> tuple[Record, list[Write]]:
    """Stores a record with its author and time. An earlier result for the same input is kept in it as rejected.

    `replaces` is the place of the earlier record, when it is still filed under the target's former name.
    """
    replaces = None if is_bisim(replaces or "") else replaces
    now = dt.datetime.now(dt.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    record = dataclasses.replace(record, by=user_name(root), at=now)
    with writing(root) as writer:
        place = place_of(record)
        earlier = _read(root, place) or (_read(root, replaces) if replaces else None)
        if earlier and earlier.expected and not record.expected:
            raise UserError(f"That input is already a witness ({earlier.id}). Remove the witness first.")
        if earlier and earlier.expected and record.expected:
            results = dict.fromkeys([*earlier.rejected, earlier.expected.shown, *record.rejected])
            rejected = tuple(shown for shown in results if shown != record.expected.shown)
            record = dataclasses.replace(record, rejected=rejected, note=record.note or earlier.note)
        writer.put(place, encode(record))
        if replaces not in (None, place):
            writer.put(str(replaces), None)
        return record, writer.done


def require_own(places: Iterable[str]) -> None:
    """Raises a `UserError` if one of these records is in bisim's ledger, which is read-only."""
    if place := next(filter(is_bisim, places), None):
        way_out = "Edit that file, or witness the input anew."
        raise UserError(f"{place} is in bisim's ledger, which probemark never changes. {way_out}")


def remove(root: Path, place: str) -> list[Write]:
    require_own([place])
    with writing(root) as writer:
        writer.put(place, None)
        return writer.done


def move(root: Path, records: dict[str, Record]) -> list[Write]:
    """Moves each record from its place to `place_of` it. It is copied first, so an interruption loses nothing."""
    require_own(records)
    with writing(root) as writer:
        moving = {place: record for place, record in records.items() if place != place_of(record)}
        for place, record in moving.items():
            if _read(root, place_of(record)) not in (None, record):
                raise UserError(f"{place} and {place_of(record)} are about the same input. Remove one of them first.")
        for place, record in moving.items():
            writer.put(place_of(record), encode(record))
            writer.put(place, None)
        return writer.done


def _read(root: Path, place: str) -> Record | None:
    path = root / place
    try:
        if path.exists() and not path.is_file():
            raise Damaged(place, "it is not a plain file")
        return _decoded(path.read_bytes(), place)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Damaged(place, f"it cannot be read ({error.strerror})") from None


@functools.lru_cache(maxsize=10_000)
def _decoded(content: bytes, place: str) -> Record:
    file = "/".join(place.removeprefix(f"{FOLDER}/").split("/")[:-2])
    if not is_source(file):
        raise Damaged(place, f"it is not in a folder {FOLDER}/FILE.py/TARGET", way_out="Move it there")
    return decode(content, file, place)
