"""Fills in requests and command lines with what their entry points declare, or were seen to look for."""

from collections.abc import Iterable, Iterator
from typing import Any

from probemark.inputs.recipes.scenario import Action, Field
from probemark.inputs.scenarios.documents import Documents, merged
from probemark.protocol.world import EntryPoint, Schema, Want

OF_THE_WORLD = ("reply", "redis", "table", "stored", "permission", "setting", "session")
WITH_A_BODY = ("POST", "PUT", "PATCH")


class EntryFields:
    """The fields of one entry point, as far as they are known."""

    def __init__(self, entry: EntryPoint, documents: Documents) -> None:
        self.entry, self._documents = entry, documents
        self._schemas: dict[Field, list[Schema]] = {}  # The baseline's first.
        self._required: set[Field] = set()

    @property
    def known(self) -> list[Field]:
        return list(self._schemas)

    def learn(self, wants: Iterable[Want], version: int) -> None:
        """Takes note of what one version declares or looks for. `version` is its position."""
        is_get = self.entry.kind == "request" and self.entry.words == ["GET"]
        for want in _split(wants):
            field: Field = ("query" if want.slot == "form" and is_get else want.slot, want.name)
            if want.slot not in OF_THE_WORLD and not (is_get and want.slot in ("file", "json")):
                schemas = self._schemas.setdefault(field, [{}, {}])
                schemas[version] = merged(want.schema, schemas[version])
                if want.is_required:
                    self._required.add(field)

    def is_edited(self, field: Field) -> bool:
        old, new = self._schemas[field]
        return bool(old and new) and old != new

    def first(self, user: int) -> list[Action]:
        """With only what is required. A request with a body is also sent as JSON, unless it is known what it takes."""
        action = self.completed(Action(self.entry, {}, user), only_required=True)
        has_body = self.entry.kind == "request" and self.entry.words[0] in WITH_A_BODY
        is_unknown = has_body and all(slot == "path" for slot, _ in action.values)
        return [action, action.having({**action.values, ("json", ""): {}})] if is_unknown else [action]

    def completed(self, action: Action, only_required: bool) -> Action:
        """With a usual value for each field that it lacks."""
        has_json = any(slot == "json" and name for slot, name in self._schemas)
        added = {
            field: self._usual(field)
            for field, schemas in self._schemas.items()
            if (
                field in self._required
                or not (only_required or schemas[0].get("readOnly") or field[0] in ("flag", "header"))
            )
            and not (has_json and field[0] == "form")
            and (field[0] != "file" or field in self._required or not has_json)
        }
        return action.having({**added, **action.values})

    def variants(self, action: Action, field: Field) -> Iterator[Action]:
        """The action with other values for a field, and without it."""
        present = action.values.get(field, self._usual(field))
        if field not in action.values:
            yield action.having({**action.values, field: present})
        elif field[0] != "path":
            yield action.having({other: value for other, value in action.values.items() if other != field})
        if field[0] != "flag":
            schemas = [schema for schema in self._schemas[field] if schema] or [{}]
            options = [list(self._documents.variants(schema, _topic(field), present)) for schema in schemas]
            tried: list[Any] = []
            for value in (values[at] for at in range(max(map(len, options))) for values in options if at < len(values)):
                is_off_route = field[0] == "path" and (
                    type(value) is not type(present) or "/" in str(value) or value == ""
                )
                if value not in tried and not is_off_route and (value is not None or field[0] == "json"):
                    tried.append(value)
                    yield action.having({**action.values, field: value})

    def _usual(self, field: Field) -> Any:
        old, new = self._schemas[field]
        return True if field[0] == "flag" else self._documents.usual(old or new, _topic(field))


def _split(wants: Iterable[Want]) -> Iterator[Want]:
    """The wants, with one for each property in place of a whole JSON object."""
    for want in wants:
        if want.slot != "json" or want.name or want.schema.get("type", "object") != "object":
            yield want
        else:
            yield from (Want("json", name, part) for name, part in want.schema.get("properties", {}).items())


def _topic(field: Field) -> str:
    return field[1].lstrip("-").replace("-", "_")
