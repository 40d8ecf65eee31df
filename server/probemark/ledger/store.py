"""The ledger on disk: `.probemark/witnesses/FILE/TARGET/ID.json`, one file for each input."""

import contextlib
import dataclasses
import datetime as dt
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from probemark.errors import UserError
from probemark.ledger.bisim import is_bisim
from probemark.ledger.files import HOME, Write, writing
from probemark.ledger.history import user_name
from probemark.ledger.record import Damaged, Record, decode, encode
from probemark.source.source_file import is_named_as_code, is_source, may_be_script

FOLDER = f"{HOME}/witnesses"


@dataclasses.dataclass(frozen=True)
class Contents:
    records: dict[str, Record]  # By their place below the root.
    damaged: list[Damaged]


def read_ledger(root: Path, overlay: Mapping[str, bytes | None]) -> Contents:
    """Reads all records. `overlay` has the files in which a commit, or the index, differs from the work tree."""
    found = Contents({}, [])
    paths = {*_files_on_disk(root, found.damaged), *(root / place for place in overlay if is_record_place(place))}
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


def is_record_place(file: str) -> bool:
    return file.startswith(f"{FOLDER}/")


def place_of(record: Record) -> str:
    """The usual path of a record's file below the project's root."""
    return f"{FOLDER}/{record.file}/{record.target}/{record.id}.json"


def add(root: Path, record: Record, replaces: str | None = None) -> tuple[Record, list[Write]]:
    """Stores a record with its author and time. An earlier result for the same input is kept in it as rejected.

    `replaces` is the place of the earlier record, when it is still filed under the target's former name. The first
    write is that of the record's own file.
    """
    now = dt.datetime.now(dt.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    record = dataclasses.replace(record, by=user_name(root), at=now)
    with writing(root) as writer:
        place, earlier = _free_place(root, record), _records_of_input(root, record)
        former = _read(root, replaces) if replaces and not is_bisim(replaces) else None
        # Under the same name it is either among the earlier ones, or about another input by now.
        if (
            replaces
            and former
            and ((former.file, former.target) != (record.file, record.target) or former.id == record.id)
        ):
            earlier[replaces] = former
        for other in earlier.values():
            record = _succeeding(record, other)
        writer.put(place, encode(record))
        for outdated in sorted(earlier.keys() - {place}):
            writer.put(outdated, None)
        return record, writer.done


def _succeeding(record: Record, earlier: Record) -> Record:
    """The record, with what an earlier one for the same input expected and rejected among its rejected results."""
    if not earlier.expected:
        return record
    if not record.expected:
        raise UserError(f"That input is already a witness ({earlier.id}). Remove the witness first.")
    results = dict.fromkeys([*earlier.rejected, earlier.expected.shown, *record.rejected])
    rejected = tuple(shown for shown in results if shown != record.expected.shown)
    # A note says why a result is right, which it does not say of another.
    note = record.note or (earlier.note if earlier.expected.shown == record.expected.shown else "")
    return dataclasses.replace(record, rejected=rejected, note=note)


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


def remove_input(root: Path, record: Record) -> None:
    """Removes what is stored about this record's input, whatever its file is called."""
    with writing(root) as writer:
        for place in _records_of_input(root, record):
            writer.put(place, None)


def move(root: Path, records: dict[str, Record]) -> list[Write]:
    """Moves each record from its place to its target's folder. It is copied first, so an interruption loses nothing."""
    require_own(records)
    with writing(root) as writer:
        moving = {place: record for place, record in records.items() if place != place_of(record)}
        for place, record in moving.items():
            _free_place(root, record)  # Refuses a damaged file before anything has moved.
            rivals = _records_of_input(root, record) | {at: item for at, item in moving.items() if item.id == record.id}
            if rival := next((at for at, item in rivals.items() if item != record), None):
                raise UserError(f"{place} and {rival} are about the same input. Delete one of them first.")
        for place, record in moving.items():
            if (destination := _free_place(root, record)) != place:
                writer.put(destination, encode(record))
                writer.put(place, None)
        return writer.done


def _free_place(root: Path, record: Record) -> str:
    """Where a record goes. Its usual file may hold another input, since a call can be edited by hand."""
    usual = place_of(record)
    others = (f"{usual.removesuffix('.json')}-{number}.json" for number in itertools.count(2))
    places = itertools.chain([usual], others)
    return next(place for place in places if (found := _read(root, place)) is None or _is_about_same(found, record))


def _records_of_input(root: Path, record: Record) -> dict[str, Record]:
    """The records in the target's folder that are about this one's input, by place."""
    folder, found = place_of(record).rpartition("/")[0], {}
    for path in sorted((root / folder).glob("[!.]*.json")):
        with contextlib.suppress(Damaged):
            if (other := _read(root, f"{folder}/{path.name}")) and _is_about_same(other, record):
                found[f"{folder}/{path.name}"] = other
    return found


def _is_about_same(one: Record, other: Record) -> bool:
    return (one.target, one.setup, one.call) == (other.target, other.setup, other.call)


def _files_on_disk(root: Path, damaged: list[Damaged]) -> Iterator[Path]:
    """The files in the ledger's folder. A folder that cannot be followed may hold witnesses, so it is `damaged`."""

    def note(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            place = Path(error.filename).relative_to(root).as_posix()
            damaged.append(Damaged(place, f"it cannot be read ({error.strerror})", way_out="Make it readable"))

    for folder, folders, names in os.walk(root / FOLDER, onerror=note):
        yield from (Path(folder, name) for name in names)
        for link in filter(os.path.islink, (Path(folder, name) for name in folders)):
            damaged.append(Damaged(link.relative_to(root).as_posix(), "it is a link", way_out="Make it a plain folder"))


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
    file, _, target = place.removeprefix(f"{FOLDER}/").rpartition("/")[0].rpartition("/")
    if not (is_named_as_code(file) or (may_be_script(file) and not is_source(target))):
        raise Damaged(place, f"it is not in a folder {FOLDER}/FILE.py/TARGET", way_out="Move it there")
    return decode(content, file, place)
