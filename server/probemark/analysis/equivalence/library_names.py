"""Facts about the names of the standard library and of `six`: which are one thing, and which only Python 2 had."""

_GENERICS = {"List": "list", "Dict": "dict", "Set": "set", "FrozenSet": "frozenset", "Tuple": "tuple", "Type": "type"}
_ABSTRACT = (
    "Iterable Iterator Generator Sequence MutableSequence Mapping MutableMapping MutableSet Collection Container "
    "Callable Hashable Sized Reversible Awaitable Coroutine AsyncIterable AsyncIterator AsyncGenerator"
)
_FROM_SIX = {
    "text_type": "str", "string_types": "str", "binary_type": "bytes", "integer_types": "int", "unichr": "chr",
    "next": "next", "callable": "callable", "print_": "print", "moves.range": "range", "moves.xrange": "range",
    "moves.zip": "zip", "moves.map": "map", "moves.filter": "filter", "moves.input": "input",
}  # fmt: skip
SYNONYMS = {
    **dict.fromkeys(("builtins.IOError", "builtins.EnvironmentError", "os.error", "socket.error"), "builtins.OSError"),
    "select.error": "builtins.OSError",
    "io.open": "builtins.open",
    "os.getenv": "os.environ.get",
    "datetime.UTC": "datetime.timezone.utc",
    "typing.Text": "builtins.str",
    "typing.DefaultDict": "collections.defaultdict",
    "typing.Deque": "collections.deque",
    "typing.AbstractSet": "collections.abc.Set",
    **{f"typing.{name}": f"collections.{name}" for name in ("OrderedDict", "Counter", "ChainMap")},
    **{f"typing.{name}": f"re.{name}" for name in ("Pattern", "Match")},
    **{f"typing.{name}": f"builtins.{builtin}" for name, builtin in _GENERICS.items()},
    **{f"typing.{name}": f"collections.abc.{name}" for name in _ABSTRACT.split()},
    **{f"six.{name}": f"builtins.{builtin}" for name, builtin in _FROM_SIX.items()},
}
PYTHON_2_BUILTINS = frozenset(
    {"unicode", "basestring", "long", "xrange", "unichr", "raw_input", "reduce", "cmp", "file", "buffer", "intern"}
    | {"execfile", "reload", "StandardError"}
)
PYTHON_2_MODULES = frozenset(
    {"urlparse", "urllib2", "StringIO", "cStringIO", "cPickle", "ConfigParser", "Queue", "__builtin__", "httplib"}
    | {"HTMLParser", "htmlentitydefs", "Cookie", "cookielib", "SocketServer", "BaseHTTPServer", "copy_reg", "thread"}
    | {"dummy_thread", "UserDict", "UserList", "UserString", "Tkinter", "xmlrpclib", "future_builtins", "sets"}
)
PYTHON_2_MEMBERS = {
    "itertools": {"imap", "izip", "ifilter", "ifilterfalse", "izip_longest"},
    "urllib": {"quote", "quote_plus", "unquote", "unquote_plus", "urlencode", "urlopen", "urlretrieve"},
}


def canonical_name(dotted: str) -> str:
    """The one name that stands for all names of the same thing."""
    dotted = dotted.replace("typing_extensions.", "typing.", 1)
    parts = dotted.split(".")
    for end in range(len(parts), 1, -1):
        if (start := ".".join(parts[:end])) in SYNONYMS:
            return ".".join([SYNONYMS[start], *parts[end:]])
    return dotted
