"""The texts on which a call or a regular expression does something other than its obvious replacement."""

MARKS = "-_.,:;/@#&=%!~'\" "  # One that an edit adds to a pattern, or takes from it, is worth trying.
MOST_MARKS = 3
# By the names of calls. A pair holds two texts that are equal to one of those calls, and not to its replacement.
BY_CALLS: dict[str, tuple[tuple[str, ...], tuple[tuple[str, str], ...]]] = {
    "lower upper casefold title capitalize swapcase islower isupper istitle capwords IGNORECASE": (
        ("ß", "İ", "ſ", "ς", "É", "ǆ", "'s"), (("ß", "ss"), ("É", "é"), ("a", "A")),
    ),
    "isdigit isdecimal isnumeric digits": (("²", "٣", "½", "-1", "1_0", " 1"), ()),
    "isalpha isalnum isascii isidentifier isprintable ascii_letters ascii_lowercase ascii_uppercase ASCII": (
        ("é", "_", "٣", "²", "\x7f"), (),
    ),
    "split rsplit strip lstrip rstrip isspace whitespace": (("  ", "\t", "\n", "\xa0", "\x1f", "\u2003"), ()),
    "splitlines readlines": (("\n", "\r", "\r\n", "\x0c", "\x85", "\u2028"), ()),
    "normalize": (("é", "e\u0301", "ﬁ", "²", "Ａ"), (("é", "e\u0301"), ("ﬁ", "fi"))),
    "encode decode": (("é", "€", "日", "😀", "\ufeff"), ()),
    "quote quote_plus unquote unquote_plus escape": ((" ", "+", "/", "'", '"', "~", "%20"), ()),
    "match fullmatch search MULTILINE DOTALL": (("\n",), ()),
    "Path PurePath isdir isfile is_dir is_file exists basename dirname splitext normpath suffix stem parent": (
        ("", ".", "/", "..", ".a"), (),
    ),
}  # fmt: skip
# By what a pattern, or the name of an encoding, holds.
BY_FRAGMENTS = {
    ("\\d", "\\D", "0-9"): ("٣",),
    ("\\w", "\\W", "\\b", "a-z", "A-Z"): ("é", "_", "٣"),
    ("\\s", "\\S"): ("\xa0", "\n", "\t"),
    ("$", "\\Z", "\\A", "^", ".*", ".+"): ("\n",),
    ("utf", "UTF", "latin", "ascii", "cp12", "8859"): ("é", "€", "\ufeff"),
}
# By the exceptions that the standard library raises for them.
BY_ERRORS = {
    "ValueError": ("\x00", "x", " ", ""),
    "OverflowError": ("e999", "9" * 30),
    "OSError": ("a" * 300, "/"),
    "UnicodeError": ("é", "😀"),
    "UnicodeEncodeError": ("é", "😀"),
    "UnicodeDecodeError": ("é", "😀"),
}


def telling_texts(names: set[str], old: str, new: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The pieces of text, and the pairs of texts, for the names that only one version has.

    `old` and `new` hold each version's own string literals.
    """
    marks = [mark for mark in MARKS if old.count(mark) != new.count(mark)]
    pieces = marks[:MOST_MARKS]
    pairs: list[tuple[str, str]] = []
    for calls, (characters, equals) in BY_CALLS.items():
        if not names.isdisjoint(calls.split()):
            pieces += characters
            pairs += equals
    pieces += (piece for error, known in BY_ERRORS.items() if error in names for piece in known)
    for fragments, characters in BY_FRAGMENTS.items():
        if any(old.count(fragment) != new.count(fragment) for fragment in fragments):
            pieces += characters
    return list(dict.fromkeys(pieces)), pairs
