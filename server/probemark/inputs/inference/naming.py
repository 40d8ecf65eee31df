"""What a parameter's name, and its entry in a docstring, say about its kind."""

import functools
import re

from probemark.inputs.values.formats import formats_for, words_of

NAMES = {
    "int": "n i j k count size length len width height depth index idx limit step offset num number start stop end "
    "year month day days hour hours minutes precision digits ndigits port level pos position maxsplit times indent "
    "quantity qty age cents total seconds lineno code retries base",
    "float": "ratio rate factor scale weight amount price threshold tolerance percent timeout x y seconds value",
    "bool": "flag enabled strict reverse verbose force debug inclusive recursive",
    "str": "s string str char ch prefix suffix", "bytes": "bytes buf buffer blob",
    "list": "iterable iterables seq sequence items values xs lst array data args elements it src rows",
    "dict": "mapping map dict options config settings kwargs params headers attrs context env d table defaults",
    "callable": "func fn function callback f pred predicate factory handler hook keyfunc",
    "type": "cls klass class type", "date": "date day today", "datetime": "dt datetime now timestamp when",
    "timedelta": "delta duration td", "tzinfo": "tz tzinfo", "textio": "file stream fp fileobj fh out",
    "exception": "exc exception error err", "frame": "df dataframe", "match": "match", "logger": "logger",
}  # fmt: skip
KINDS_BY_WORD = {
    word: [kind for kind, words in NAMES.items() if word in words.split()] for word in " ".join(NAMES.values()).split()
}
FLAG_PREFIXES = ("is", "has", "use", "with", "allow", "include", "keep", "show", "skip", "ignore", "as")
DOCUMENTED = {
    "integer": "int", "int": "int", "number": "number", "float": "float", "string": "str", "str": "str", "text": "str",
    "unicode": "str", "bytes": "bytes", "bool": "bool", "boolean": "bool", "list": "list", "sequence": "list",
    "iterable": "iterable", "tuple": "tuple", "set": "set", "dict": "dict", "dictionary": "dict", "mapping": "dict",
    "callable": "callable", "function": "callable", "date": "date", "datetime": "datetime", "timedelta": "timedelta",
    "decimal": "decimal", "dataframe": "frame", "ndarray": "ndarray", "class": "type", "none": "none",
}  # fmt: skip


def documented_kinds(docstring: str, parameter: str) -> list[str]:
    """The kinds that a docstring gives a parameter, as `:type x: int`, `x (int):`, `x : int` or "x is an integer"."""
    name = re.escape(parameter)
    exact = re.search(
        rf":type {name}:(.*)|:param ([\w\[\], |.]+) {name}:|^\s*\*?{name}\*? ?\((.*?)\):|^\s*{name} : (.*)",
        docstring,
        re.M,
    )
    loose = re.search(
        rf"(?:[*`]{name}[*`]+|:param {name}:|^\s*{name}:) ?"
        r"(?:is |should be |must be |can be |may be )?(?:an?|the) (\w+ ?\w*)",
        docstring,
        re.M | re.I,
    )
    match = exact or loose
    text = "".join(filter(None, match.groups())).lower() if match else ""
    outer = re.sub(r"\[.*\]| of .*", "", text)
    return list(dict.fromkeys(DOCUMENTED[word] for word in re.findall(r"\w+", outer) if word in DOCUMENTED))


@functools.cache
def kinds_by_name(name: str) -> list[str]:
    """The kinds of value that a parameter's name suggests."""
    words = words_of(name) or [""]
    if words[0] in FLAG_PREFIXES and words[1:]:
        return ["bool"]
    if words[0] in ("max", "min", "num", "n") and words[1:]:
        return ["int"]
    last = words[-1]
    if last in KINDS_BY_WORD:
        return KINDS_BY_WORD[last]
    if last.endswith("s") and not last.endswith(("ss", "us", "is")) and len(last) > 2:
        return ["list"]
    return ["str"] if formats_for(last) else []
