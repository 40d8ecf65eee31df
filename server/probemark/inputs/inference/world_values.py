"""The arguments that only a world can give: objects of models, their managers, sessions, connections and requests."""

import re

from probemark.inputs.recipes.recipe import WORLD, Guesswork, Node, Parameter, Shape, fixed, form, literal, walk
from probemark.inputs.recipes.render import snake_case
from probemark.protocol.usual_values import usual_value
from probemark.protocol.world import DatabaseTable, WorldDescription

GET = "$a.get($0, $1)"
SESSION = re.compile(r"(sqlalchemy|sqlmodel)\.[\w.]+:(Async)?(Session|scoped_session)")
REQUEST = re.compile(r"[\w.]+:\w*(Http|WSGI)Request")  # Projects derive their own, for the sake of hints.
CONNECTION = re.compile(r"(sqlite3|psycopg2?)[\w.]*:[cC]onnection")
DRIVERS = ("sqlite3", "psycopg2", "psycopg")
USER_NAMES = re.compile(r"(\w+_)?(user|owner|author|member|actor)")


class WorldValues:
    """It offers nothing until it is told of a world."""

    def __init__(self) -> None:
        self.description: WorldDescription | None = None
        self.driver = ""  # Through which the code in play sends SQL of its own.

    def for_class(self, key: str) -> list[Node]:
        """The ways to an object of the class with this key."""
        if self.description is None:
            return []
        for table in self.description.tables:
            if table.model == key:
                return _rows_of(table)
            if key in table.helpers:
                return [form("$a.objects($0, $1)", fixed(table.name), fixed(key.rpartition(":")[2]), names=[WORLD])]
        if SESSION.fullmatch(key):
            return [form("$a.session($0)", fixed("Async" in key), names=[WORLD])]
        if REQUEST.fullmatch(key) and self.description.framework == "django":
            return [form("$a.incoming()", names=[WORLD])]
        driver = CONNECTION.fullmatch(key)
        return _connections(driver[1]) if driver else []

    def slot_for(self, parameter: Parameter) -> Shape | None:
        """The slot of a parameter whose hint or, without one, whose name says that it takes such a thing."""
        hint = parameter.hint
        if self.description is None:
            return None
        if hint is not None and hint.kind not in ("any", "object"):
            values = self.for_class(hint.name) if hint.kind == "instance" else []
            return Shape("choice", values=tuple(values)) if values else None
        name = parameter.name.strip("_")
        if values := self._for_name(name):
            return Shape("choice", values=tuple(values), guesswork=Guesswork.GUESSED)
        if name.endswith("s") and (values := self._for_name(name[:-1])) and len(values) > 1:
            lists = (Node("list", None, tuple(items)) for items in (values[1:], values[:1], ()))
            return Shape("choice", values=tuple(lists), guesswork=Guesswork.GUESSED)
        return None

    def _for_name(self, name: str) -> list[Node]:
        assert self.description is not None
        tables = [table for table in self.description.tables if table.model]
        for table in tables:
            title = snake_case(table.model.rpartition(":")[2])
            if name == title or name.endswith(f"_{title}") or (table.holds_users and USER_NAMES.fullmatch(name)):
                return _rows_of(table)
        subject, _, ending = name.rpartition("_")
        if ending in ("id", "pk") and tables:
            named = (table for table in tables if subject.endswith(snake_case(table.model.rpartition(":")[2])))
            key = next((column for table in named for column in table.keys), None)
            return [literal(usual_value(key.name, key.kind, number) if key else number) for number in (1, 1, 2)]
        if name == "request":
            return self.for_class("django.http.request:HttpRequest")
        if name in ("session", "db", "db_session") and tables and self.description.framework != "django":
            return [form("$a.session()", names=[WORLD])]
        return _connections(self.driver) if self.driver and name in ("conn", "connection", "con", "db") else []


def handed_out(case: Node) -> list[tuple[str, int]]:
    """The table and the number of each row whose object a case is given."""
    forms = (node for _, node in walk(case) if node.kind == "form" and node.value.expression == GET)
    return [(node.children[0].value, node.children[1].value) for node in forms]


def driver_in(source: bytes) -> str:
    return next((name for name in DRIVERS if name.encode() in source), "")


def _connections(driver: str) -> list[Node]:
    return [form("$a.connection()" if driver == "sqlite3" else f"$a.connection({driver!r})", names=[WORLD])]


def _rows_of(table: DatabaseTable) -> list[Node]:
    return [form(GET, fixed(table.name), fixed(number), names=[WORLD]) for number in (1, 1, 2)]
