"""Django's models: their tables, and rows that are saved through them, so that signals run."""

from __future__ import annotations

import contextlib
import datetime as dt
import functools
from importlib import import_module
from typing import Any

from ....protocol.usual_values import HASH_PREFIX
from ....protocol.world import ColumnKind, DatabaseTable, TableColumn, list_kind
from ..core.state import STATE
from ..database import scratch
from ..database.contents import Values
from .rows import Results

KINDS: tuple[tuple[str, ColumnKind], ...] = (
    ("Boolean", "bool"), ("Integer", "int"), ("Auto", "int"), ("DateTime", "datetime"), ("Date", "date"),
    ("Time", "time"), ("Duration", "duration"), ("Decimal", "decimal"), ("Float", "float"), ("UUID", "uuid"),
    ("JSON", "json"), ("HStore", "json"), ("Binary", "bytes"),
)  # fmt: skip


class DjangoModels:
    def __init__(self) -> None:
        self._apps, self._db = import_module("django.apps").apps, import_module("django.db")
        self._settings = import_module("django.conf").settings
        self._models: dict[str, Any] = {}  # By table.
        self._tables: dict[str, DatabaseTable] = {}

    def create_tables(self) -> bool:
        """They are made from the models. Migrations are slow, and may not have been written for an edit yet."""
        models = [model for model in self._apps.get_models(include_auto_created=True) if not model._meta.proxy]
        new = {model._meta.db_table: model for model in models if model._meta.db_table not in self._models}
        if not new:
            return False
        self._models |= new
        present, deferred = scratch.DATABASES[scratch.MAIN].table_names(), []
        for name, model in new.items():
            self._tables[name] = self._describe(model)
            if not model._meta.auto_created and name not in present:
                deferred += self._create(model)
        with self._db.connection.cursor() as cursor:
            for statement in deferred:
                with contextlib.suppress(self._db.Error):  # An index that this database lacks the means for.
                    cursor.execute(statement)
        # It makes the content types and the permissions.
        import_module("django.core.management.sql").emit_post_migrate_signal(0, False, "default")
        return True

    def tables(self) -> dict[str, DatabaseTable]:
        return self._tables

    def insert(self, table: str, values: Values) -> None:
        model, fields = self._models[table], self._by_attribute(table, values)
        row = model(**fields)
        row.save()
        stamped = (
            field
            for field in model._meta.concrete_fields
            if getattr(field, "auto_now_add", False) or getattr(field, "auto_now", False)
        )
        if kept := {field.attname: fields[field.attname] for field in stamped if field.attname in fields}:
            model._base_manager.filter(pk=row.pk).update(**kept)

    def update(self, table: str, key: Values, values: Values) -> None:
        rows = self._models[table]._base_manager.filter(**self._by_attribute(table, key))
        rows.update(**self._by_attribute(table, values))

    def load(self, table: str, key: Values) -> Any:
        return self._models[table]._base_manager.get(**self._by_attribute(table, key))

    def manager(self, table: str, name: str) -> Any:
        """The model's manager, or query set, whose class has this name."""
        managers = self._models[table]._meta.managers
        options = (item for manager in managers for item in (manager, manager.all()))
        return next(item for item in options if name in (cls.__name__ for cls in type(item).__mro__))

    def plain(self, value: Any) -> Any:
        models = self._db.models
        if isinstance(value, (models.QuerySet, models.Manager)):
            return Results(value.all())
        if not isinstance(value, models.Model):
            return value
        fields = {field.attname: getattr(value, field.attname) for field in value._meta.concrete_fields}
        files = import_module("django.db.models.fields.files").FieldFile
        return {
            type(value).__name__: {
                name: item.name if isinstance(item, files) else item for name, item in fields.items()
            }
        }

    def _create(self, model: Any) -> list[str]:
        """Makes a table, and returns the statements for its indexes and references, which need the other tables."""
        for _ in range(2):
            try:
                with self._db.connection.schema_editor() as editor:
                    editor.create_model(model)
                    deferred, editor.deferred_sql = editor.deferred_sql, []
                return list(map(str, deferred))
            except Exception:
                # Its indexes and constraints may need PostgreSQL. If its columns do, a query will say so.
                model._meta.indexes, model._meta.constraints = [], []
        del self._tables[model._meta.db_table]
        return []

    def _describe(self, model: Any) -> DatabaseTable:
        meta, key = model._meta, _key_of
        helpers = {
            cls
            for manager in meta.managers
            for kind in (type(manager), manager._queryset_class)
            for cls in kind.__mro__
        }
        own = sorted(key(cls) for cls in helpers if not cls.__module__.startswith(("django.", "builtins")))
        holds_users = meta.label_lower == self._settings.AUTH_USER_MODEL.lower()
        return DatabaseTable(meta.db_table, list(map(_column, _stored_fields(model))), key(model), own, holds_users)

    def _by_attribute(self, table: str, values: Values) -> Values:
        """Values by column, as the model takes them."""
        names = {field.column: field.attname for field in _stored_fields(self._models[table])}
        return {names[column]: self._as_stored(value) for column, value in values.items()}

    def _as_stored(self, value: Any) -> Any:
        if isinstance(value, dt.datetime) and value.tzinfo is None and self._settings.USE_TZ:
            return value.replace(tzinfo=dt.timezone.utc)
        if isinstance(value, str) and value.startswith(HASH_PREFIX) and STATE.is_on:
            return _hashed(value.removeprefix(HASH_PREFIX))
        return value


@functools.cache
def _hashed(password: str) -> str:
    return str(import_module("django.contrib.auth.hashers").make_password(password, "a-salt-that-is-long-enough"))


def _key_of(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def _stored_fields(model: Any) -> list[Any]:
    return [field for field in model._meta.concrete_fields if not getattr(field, "generated", False)]


def _kind_of(field: Any) -> ColumnKind:
    return next((kind for word, kind in KINDS if word in field.get_internal_type()), "text")


def _column(field: Any) -> TableColumn:
    target = field
    while target.is_relation:
        target = target.target_field
    is_stamped = getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)
    has_default = field.has_default() or getattr(field, "has_db_default", bool)() or is_stamped
    is_file = "FileField" in field.get_internal_type() and field.blank
    is_parent_link = field.is_relation and field.remote_field.parent_link
    item = getattr(field, "base_field", None) if target.get_internal_type() == "ArrayField" else None
    choices = [getattr(value, "value", value) for value, _ in field.flatchoices]
    return TableColumn(
        field.column,
        list_kind(_kind_of(item)) if item else _kind_of(target),
        is_required=not (field.null or has_default or is_file or is_parent_link),
        is_nullable=field.null,
        is_key=field.primary_key and field is field.model._meta.pk and not is_parent_link,
        is_unique=field.unique,
        choices=[value for value in choices if type(value) in (str, int)][:30],
        longest=field.max_length,
        references=(field.related_model._meta.db_table, field.target_field.column)
        if field.is_relation and not is_parent_link
        else None,
    )
