"""How values of well-known library types are written, and the shapes of their parts."""

# ruff: noqa: E501 (a table reads best with one entry to a line)
from collections.abc import Sequence

from probemark.inputs.recipes.recipe import Form, Name, Node, Shape, literal

Maker = tuple[Form, tuple[Shape, ...]]

INT, STR, BYTES, FLOAT = Shape("int"), Shape("str"), Shape("bytes"), Shape("float")


def one_of(*values: object) -> Shape:
    return Shape("choice", values=tuple(map(literal, values)))


def _maker(expression: str, names: str = "", *parts: Shape, statements: str = "", mutable: bool = False) -> Maker:
    """A form and the shapes of its children. `names` lists the `module:name` for each of its holes `$a`, `$b`."""
    imported = tuple(Name(*name.split(":")) for name in names.split())
    return Form(expression, imported, statements, "path", mutable), parts


SMALL = one_of(0, 1, 2, 3, 5, 10, -1)
BOUND = one_of(None, 0, 1, 2, 5, -1, -2)
FILE_NAME = one_of("data.txt", "a", "notes.md", "report.tar.gz", ".hidden", "config.json", "my file.CSV")
RELATIVE_PATH = one_of("data.txt", "a/b.py", ".", "docs/../a", "src/pkg/__init__.py", "archive.tar.gz")
THREE = (FLOAT, FLOAT, FLOAT)

# The first maker of each kind is used by the address's probes, so it must stay as it is.
MAKERS: dict[str, list[Maker]] = {
    "bytearray": [_maker("$a($0)", "builtins:bytearray", BYTES, mutable=True)],
    "memoryview": [_maker("$a($0)", "builtins:memoryview", BYTES)],
    "range": [_maker("$a($0)", "builtins:range", SMALL), _maker("$a($0, $1, $2)", "builtins:range", SMALL, SMALL, one_of(1, 2, -1))],
    "slice": [_maker("$a($0, $1)", "builtins:slice", BOUND, BOUND), _maker("$a($0, $1, $2)", "builtins:slice", BOUND, BOUND, one_of(2, -1, 1))],
    "module": [_maker("$a", "math:"), _maker("$a", "string:")],
    "tzinfo": [
        _maker("$a($b(hours=$0))", "datetime:timezone datetime:timedelta", one_of(0, 2, -5, 5.5)),
        _maker("$a.utc", "datetime:timezone"),
        _maker("$a($0)", "zoneinfo:ZoneInfo", one_of("Europe/Berlin", "America/New_York")),
    ],
    "purepath": [_maker("$a($0)", "pathlib:PurePosixPath", RELATIVE_PATH)],
    "path": [
        _maker("$it", "pathlib:Path", FILE_NAME, STR, statements="$it = $a($0)\n$it.write_text($1, encoding='utf-8')"),
        _maker("$a($0)", "pathlib:Path", RELATIVE_PATH),
        _maker("$it", "pathlib:Path", FILE_NAME, STR, statements="$it = $a('folder')\n$it.mkdir(exist_ok=True)\n($it / $0).write_text($1, encoding='utf-8')"),
    ],
    "filename": [_maker("$it.name", "pathlib:Path", FILE_NAME, STR, statements="$it = $a($0)\n$it.write_text($1, encoding='utf-8')")],
    "uuid": [_maker("$a(int=$0)", "uuid:UUID", one_of(0, 1, 2**64, 2**128 - 1))],
    "pattern": [_maker("$a($0)", "re:compile", one_of("a", r"\d+", r"(\w+) (\w+)", "^$", "[A-Z]", r"\s*,\s*"))],
    "match": [_maker("$a($0, $1)", "re:match", one_of("(?s)(.*)", r"(?s)(.?)(.?)(.*)", r"(\w*)(\W*)(\d+)?"), STR)],
    "ipv4": [_maker("$a($0)", "ipaddress:IPv4Address", one_of("192.0.2.1", "127.0.0.1", "0.0.0.0", "10.0.0.255"))],
    "ipv6": [_maker("$a($0)", "ipaddress:IPv6Address", one_of("2001:db8::1", "::1", "::"))],
    "logger": [_maker("$a('app')", "logging:getLogger")],
    "textio": [_maker("$a($0)", "io:StringIO", STR, mutable=True), _maker("$a()", "io:StringIO", mutable=True)],
    "binaryio": [_maker("$a($0)", "io:BytesIO", BYTES, mutable=True), _maker("$a()", "io:BytesIO", mutable=True)],
    "element": [_maker("$a($0)", "xml.etree.ElementTree:fromstring", one_of("<p/>", "<p>a</p>", '<div><p class="x">a</p>b</div>', "<ul><li>1</li><li><b>2</b></li></ul>"), mutable=True)],
    "ndarray": [
        _maker("$a($0)", "numpy:array", Shape("list", (FLOAT,)), mutable=True),
        _maker("$a($0)", "numpy:array", Shape("list", (one_of(0, 1, 2, 3, -1, 10),)), mutable=True),
        _maker("$a($0)", "numpy:array", Shape("list", (Shape("record", THREE[:2]),)), mutable=True),
        _maker("$a([$0, $1, $2])", "numpy:array", *[Shape("record", THREE)] * 3, mutable=True),
    ],
    "series": [
        _maker("$a($0, dtype='float64')", "pandas:Series", Shape("list", (FLOAT,)), mutable=True),
        _maker("$a($0)", "pandas:Series", Shape("list", (STR,)), mutable=True),
    ],
    "frame": [_maker("$a($0, columns=['a', 'b'])", "pandas:DataFrame", Shape("list", (Shape("record", (INT, FLOAT)),)), mutable=True)],
}  # fmt: skip

WRAPPED_LISTS = {
    "iterator": Form("$a($0)", (Name("builtins", "iter"),), mutable=True),
    "frozenset": Form("$a($0)", (Name("builtins", "frozenset"),)),
    "deque": Form("$a($0)", (Name("collections", "deque"),), mutable=True),
    "async-iterator": Form("$it()", (), "async def $it():\n    for item in $0:\n        yield item", "stream"),
}
WRAPPED_DICTS = {
    "OrderedDict": Form("$a($0)", (Name("collections", "OrderedDict"),), mutable=True),
    "Counter": Form("$a($0)", (Name("collections", "Counter"),), mutable=True),
    "defaultdict": Form("$a(lambda: $1, $0)", (Name("collections", "defaultdict"),), mutable=True),
}
MATCH = Form("$it", (Name("re", "search"),), "$it = $a($0, $1, $2)\nassert $it", "match")
AWAITABLE = Form("$it()", (), "async def $it():\n    return $0", "pending")


def database_row(columns: Sequence[str], cells: Sequence[Node]) -> Node:
    """An `sqlite3.Row` with these columns."""
    query = "select " + ", ".join('? as "{}"'.format(name.replace('"', '""')) for name in columns)
    holes = ", ".join(f"${index}" for index in range(len(cells)))
    expression = f"$it.execute({query.replace('$', '$$')!r}, [{holes}]).fetchone()"
    statements = "$it = $a.connect(':memory:')\n$it.row_factory = $a.Row"
    return Node("form", Form(expression, (Name("sqlite3", ""),), statements, "database"), tuple(cells))


def wrapped_dict(name: str, entries: Node, default: Node) -> Node:
    """The entries in the class of `WRAPPED_DICTS` that has this name. Only a `defaultdict` uses `default`."""
    return Node("form", WRAPPED_DICTS[name], (entries, default) if name == "defaultdict" else (entries,))
