"""What well-known library functions expect of their arguments."""

# What the standard library's functions take first.
TAKES = {
    "iterable": "list tuple set frozenset sorted iter enumerate any all zip chain cycle islice tee product "
    "permutations combinations deque Counter groupby accumulate zip_longest compress fromkeys "
    "from_iterable extend",
    "sized": "len reversed",
    "iterator": "next",
    "numbers": "sum fsum mean median prod",
    "number": "abs round divmod pow floor ceil sqrt log log10 log2 exp isnan isinf isfinite sleep trunc sin cos",
    "convertible": "int float Decimal Fraction",
    "int": "range chr hex bin oct factorial gcd isqrt comb",
    "dict": "dict update OrderedDict urlencode",
    "callable": "callable partial wraps map filter starmap reduce takewhile dropwhile filterfalse signature",
    "str": "ord urlparse urlsplit quote unquote urljoin parse_qs parse_qsl loads strptime fromisoformat "
    "escape dedent compile Path basename dirname splitext normpath abspath startswith endswith split"
    " replace strip getenv ip_address",
    "filename": "open exists isfile getsize",
    "bytes": "b64encode urlsafe_b64encode hexlify md5 sha1 sha256 crc32 BytesIO",
    "type": "issubclass",
    "texts": "join parse_args parse_known_args",
}
FIRST_ARGUMENT = {name: kind for kind, names in TAKES.items() for name in names.split()}
EVERY_ARGUMENT = frozenset({"zip", "chain", "product", "zip_longest", "range", "divmod", "pow", "gcd", "urljoin"})
SECOND_ARGUMENT = {
    **dict.fromkeys(("map", "filter", "reduce", "takewhile", "dropwhile", "filterfalse", "starmap"), "iterable"),
    **dict.fromkeys(("round", "islice", "combinations", "permutations", "repeat", "tee", "enumerate"), "int"),
    **dict.fromkeys(("getattr", "hasattr", "setattr", "strptime", "replace"), "str"),
    **dict.fromkeys(("isinstance", "issubclass"), "type"),
}
# The format that a library function expects at a position.
READS_FORMAT = {
    **{(name, 0): "url" for name in ("urlparse", "urlsplit", "urljoin", "urldefrag", "unquote")},
    **{(name, 0): "path" for name in ("Path", "basename", "dirname", "splitext", "normpath")},
    **{(name, 0): "number" for name in ("int", "float", "Decimal", "Fraction")},
    **{(name, 0): "encoding" for name in ("encode", "decode", "lookup")},
    ("loads", 0): "json", ("fromisoformat", 0): "date", ("strptime", 1): "time template",
    ("strftime", 0): "time template", ("ip_address", 0): "host", ("compile", 0): "regex", ("UUID", 0): "token",
    ("parse_qs", 0): "fields", ("parse_qsl", 0): "fields", ("ZoneInfo", 0): "zone",
}  # fmt: skip
REGEX_METHODS = frozenset({"match", "search", "fullmatch", "findall", "finditer", "sub", "subn"})
KEEPS_ITEMS = frozenset({"list", "tuple", "sorted", "reversed", "iter", "set", "frozenset", "deque", "dict"})
KEEPS_TYPE = frozenset({"strip", "lstrip", "rstrip", "lower", "upper", "copy", "replace"})
KEYWORDS = {
    "key": "callable", "reverse": "bool", "maxlen": "int", "encoding": "str", "repeat": "int", "days": "int",
    "seconds": "number",
}  # fmt: skip


def vote_for(function: str, position: int) -> str | None:
    """What a function of this name expects at a position, as a vote for `Usage`. None if that is not known."""
    return (FIRST_ARGUMENT if position == 0 or function in EVERY_ARGUMENT else SECOND_ARGUMENT).get(function)
