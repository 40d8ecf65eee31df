"""The slots of the parameters that take tables, arrays, files of data or names of columns."""

import functools
import posixpath
import re
from dataclasses import replace

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.inference.callees import callee_of
from probemark.inputs.inference.codebase import Codebase
from probemark.inputs.recipes.recipe import Guesswork, Node, Parameter, Shape, Signature, literal
from probemark.inputs.recipes.shapes import options_of, union
from probemark.inputs.recipes.tables import CellKind, Field, TableRecipe, folder_node, has_table, table_node, table_of
from probemark.inputs.tables import vocabulary as words
from probemark.inputs.tables.column_reader import ColumnReader
from probemark.inputs.tables.samples import table_in_file
from probemark.inputs.tables.uses import ColumnUse, TableUse
from probemark.inputs.values.source_constants import fold
from probemark.protocol.tables import DATA_SUFFIXES, IMPORTS_LIBRARY

HINTED = {"frame": "pandas.DataFrame", "series": "pandas.Series", "ndarray": "numpy.ndarray"}
POLARS_CLASS = re.compile(r"polars\.[\w.]+:(DataFrame|LazyFrame|Series)")
FRAME_NAME = re.compile(r"(\w+_)?(df|dataframe|frame|lf)\d*|df_\w+")
SERIES_NAME = re.compile(r"(\w+_)?(series|ser|s|ts)")
# The functions of numpy whose first argument is a size, a number or a type.
MAKES_ARRAY = re.compile(r"numpy\.(zeros|ones|empty|full|arange|linspace|logspace|eye|identity|dtype|default_rng|seed)")
MOST_FILE_BYTES = 30_000


class TableSlots:
    """A table's slot has the kind `table`. Its values are samples, or else empty tables that name the columns."""

    def __init__(self, code: Codebase) -> None:
        self._code = code
        self.uses = functools.cache(self._uses)

    def slot_for(self, signature: Signature, parameter: Parameter, examples: list[Node]) -> Shape | None:
        """None for any other parameter."""
        source = self._code.source_of(signature)
        uses = self.uses(source[0]) if source else {}
        use = uses.get(parameter.name, TableUse())
        if samples := [node for node in examples if has_table(node)]:
            described = tuple(_with_uses(node, use) for node in samples)
            return Shape("table", values=described, topic=parameter.name)
        if source is None or not (libraries := self.libraries(source[0])) or parameter.binds_default:
            return None
        if use.names_column and not examples and not parameter.optional:
            return _column_slot(parameter, any(self._kind_of(item, uses, libraries) for item in signature.parameters))
        if use.files:
            return self._file_slot(parameter, use)
        kind = self._kind_of(parameter, uses, libraries)
        if kind is None:
            return None
        guessed = table_node(self._guessed(kind, use, parameter.name), Guesswork.GUESSED)
        slot = Shape("table", values=(guessed,), guesswork=Guesswork.GUESSED, topic=parameter.name)
        others = [item for item in options_of(parameter.hint) if not _hinted_kind(item)] if parameter.hint else []
        others = [item for item in others if item.kind not in ("any", "object", "instance")]
        return union(replace(slot, weight=tuning.TABLE_WEIGHT), *others) if others else slot

    def libraries(self, symbol: Symbol) -> list[str]:
        """Those that a function's file imports, or else its callees' files, or else files that mention it."""
        graph = self._code.graph
        return (
            self._imported_by(symbol.file)
            or [
                library
                for other in graph.nearest([symbol], tuning.NEAREST * 4)
                for library in self._imported_by(other.file)
            ]
            or self._among_users(symbol)
        )

    def _among_users(self, symbol: Symbol) -> list[str]:
        """Code can work on a table without importing its library. Its methods give it away."""
        if not any(use.attributes & words.FRAME_ATTRIBUTES for use in self.uses(symbol).values()):
            return []
        version = self._code.graph.version
        return [name for name in ("pandas", "polars") if version.sources_with(f"import {name}")]

    def _imported_by(self, file: str) -> list[str]:
        return _libraries_in(self._code.graph.version.read(file) or b"")

    def _uses(self, symbol: Symbol) -> dict[str, TableUse]:
        """What a function does with each parameter, in both versions."""
        edits, found = self._code.edits, dict[str, TableUse]()
        ColumnReader(found, callee_of).read(edits.graphs[OLD], symbol)
        if self._code.is_pair:
            ColumnReader(found, callee_of).read(edits.graphs[NEW], edits.counterpart(OLD, symbol))
        return found

    def _kind_of(self, parameter: Parameter, uses: dict[str, TableUse], libraries: list[str]) -> str | None:
        """The class of table that a parameter takes, by its hint or its use."""
        use, hint = uses.get(parameter.name, TableUse()), parameter.hint
        if hint and hint.kind not in ("any", "object"):
            return next(filter(None, map(_hinted_kind, options_of(hint))), None)
        if parameter.default and parameter.default.value is not None:
            return None
        is_polars = "polars" in libraries and ("pandas" not in libraries or use.attributes & words.POLARS_METHODS)
        library = "polars" if is_polars else "pandas" if "pandas" in libraries or use.attributes else ""
        is_frame = use.attributes & words.FRAME_ATTRIBUTES or any("merge" in name for name in use.functions)
        has_frames = not {"pandas", "polars"}.isdisjoint(libraries)
        is_likely = FRAME_NAME.fullmatch(parameter.name) or (use.columns and use.attributes & words.LIKELY_ATTRIBUTES)
        is_named_series = is_frame and SERIES_NAME.fullmatch(parameter.name)
        is_series = (use.attributes & words.SERIES_ATTRIBUTES or is_named_series) and not use.columns
        if has_frames and is_series and not FRAME_NAME.fullmatch(parameter.name):
            return f"{library}.Series"
        if (is_frame and library) or (has_frames and is_likely):
            is_lazy = library == "polars" and "collect" in use.attributes
            return f"{library}.{'LazyFrame' if is_lazy else 'DataFrame'}"
        takes_array = any(name.startswith("numpy.") and not MAKES_ARRAY.fullmatch(name) for name in use.functions)
        is_array = takes_array or use.attributes & words.ARRAY_ATTRIBUTES or use.is_matrix
        return "numpy.ndarray" if is_array and "numpy" in libraries and not use.columns else None

    def _guessed(self, kind: str, use: TableUse, name: str) -> TableRecipe:
        if not kind.endswith(("Frame", "file")):
            column = _field(None, use.itself, None)
            column = column if use.itself.kind else replace(column, kind="float")
            is_matrix = use.is_matrix and kind == "numpy.ndarray"
            return TableRecipe(kind, (column,) * (3 if is_matrix else 1), is_matrix=is_matrix)
        sample = self._likeliest_file(use, name)
        known = {item.name: item for table in (*self._files, sample) if table for item in table.fields}
        fields = [_field(title, column, known.get(title)) for title, column in use.columns.items()]
        # A column that the code does not name shows what becomes of the others, and tells equal rows apart.
        fields = fields or [Field("item", "text", is_sure=False)]
        spare = [] if "value" in use.columns else [Field("value", "float", is_sure=False)]
        return TableRecipe(kind, (*fields, *spare))

    def _file_slot(self, parameter: Parameter, use: TableUse) -> Shape:
        """The files that a parameter leads to: like the project's own, or else with the columns that are used."""
        tables = []
        for name, content in use.files.items():
            reader = content.reader
            keywords = {item.arg: fold(item.value) for item in reader.keywords} if reader else {}
            function = getattr(reader and reader.func, "attr", "")
            suffix = (
                ".csv" if "json" not in function else ".jsonl" if "nd" in function or keywords.get("lines") else ".json"
            )
            sample = self._likeliest_file(content, name or self._code.subject_name(), suffix)
            separator = keywords.get("sep") or keywords.get("separator") or ("\t" if function == "read_table" else ",")
            guessed = replace(
                self._guessed("file", content, name),
                separator="\n" if suffix == ".jsonl" else separator if len(str(separator)) == 1 else ",",
            )
            tables.append(replace(sample or guessed, file=name or (sample.file if sample else f"data{suffix}")))
        is_text = bool(parameter.hint and parameter.hint.kind == "str")
        if "" in use.files:
            node = table_node(tables[list(use.files).index("")], Guesswork.GUESSED, is_text)
        else:
            node = folder_node("data", tables, Guesswork.GUESSED, is_text)
        return Shape("table", values=(_with_uses(node, use),), guesswork=Guesswork.GUESSED, topic=parameter.name)

    def file_like(self, name: str) -> TableRecipe | None:
        """What the project's file of data with this name holds."""
        if not name.lower().endswith(DATA_SUFFIXES):
            return None
        return next((table for table in self._files if table.file == posixpath.basename(name)), None)

    def _likeliest_file(self, use: TableUse, name: str, suffix: str = "") -> TableRecipe | None:
        """The project's file with this name, or else with most of the columns that are used."""

        def score(table: TableRecipe) -> float:
            share = sum(item.name in use.columns for item in table.fields) / max(len(use.columns), 1)
            stem = posixpath.splitext(table.file)[0].lower()
            return share + (2 if table.file == name else 0.6 if stem in name.lower() else 0)

        fitting = (table for table in self._files if ("json" in table.file) == ("json" in suffix) or not suffix)
        best = max(fitting, key=score, default=None)
        return best if best and score(best) >= 0.6 else None

    @functools.cached_property
    def _files(self) -> list[TableRecipe]:
        version = self._code.graph.version
        names = sorted((file for file in version.data_files(DATA_SUFFIXES)), key=lambda file: ("json" in file, file))
        starts = ((file, version.start_of(file, MOST_FILE_BYTES)) for file in names[: tuning.MOST_SAMPLE_FILES])
        tables = (
            table_in_file(posixpath.basename(file), start.decode("utf-8-sig", "replace")) for file, start in starts
        )
        return list(filter(None, tables))


@functools.lru_cache(maxsize=256)
def _libraries_in(source: bytes) -> list[str]:
    return IMPORTS_LIBRARY.findall(source.decode("latin-1"))


def _hinted_kind(hint: Shape) -> str | None:
    polars = POLARS_CLASS.fullmatch(hint.name)
    return f"polars.{polars[1]}" if polars else HINTED.get(hint.kind)


def _column_slot(parameter: Parameter, has_frame: bool) -> Shape | None:
    """A guessed table has a column that is called as the parameter which names it."""
    kinds = {item.kind for item in options_of(parameter.hint)} if parameter.hint else set()
    is_list = "str" not in kinds and bool(kinds & {"list", "sequence", "iterable"} or parameter.name.endswith("s"))
    value = Node("list", None, (literal(parameter.name),), Shape("record")) if is_list else literal(parameter.name)
    return Shape("choice", values=(value,), guesswork=Guesswork.GUESSED) if has_frame else None


def _field(name: str | None, use: ColumnUse, sample: Field | None) -> Field:
    """A column by its use, by the column of that name in a file of the project's, and by its name."""
    by_name = next((kind for pattern, kind in words.KINDS_BY_NAME if pattern.search((name or "").lower())), None)
    kind: CellKind = use.kind or (sample and sample.kind) or by_name or ("text" if use.is_key else "float")
    if kind == "float" and "int" in (sample and sample.kind, by_name) and all(type(item) is int for item in use.values):
        kind = "int"
    known = sample.known if sample and sample.kind == kind else ()
    pattern = ((sample and sample.pattern) or "%Y-%m-%d") if use.is_parsed else ""
    return Field(
        name,
        kind,
        known=known,
        named=tuple(use.values),
        zone="UTC" if use.has_zone and not pattern else "",
        pattern=pattern,
        is_key=use.is_key,
        is_sure=bool(use.kind or sample),
    )


def _with_uses(node: Node, use: TableUse) -> Node:
    """A sample whose columns say how the code uses them."""
    table = table_of(node)
    if table is None:
        return node.having([_with_uses(child, use) for child in node.children])
    own = use.files.get(posixpath.basename(table.file)) or use.files.get("") or use
    fields = []
    for item in table.fields:
        column = own.columns.get(item.name) if table.has_columns or item.is_index else own.itself
        fields.append(replace(item, named=tuple(column.values), is_key=column.is_key) if column else item)
    return node.holding(replace(node.value, table=table.having(fields)))
