"""The parts of the world that an input can set up: variables, files, the time zone, standard input and `sys.argv`."""

import dataclasses
import posixpath
import re

from probemark import tuning
from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.recipe import Form, Name, Node, Shape, fixed
from probemark.inputs.recipes.tables import table_node
from probemark.inputs.values.library import one_of
from probemark.protocol.observation import Need

OS, SYS, PATH = Name("os", ""), Name("sys", ""), Name("pathlib", "Path")
VARIABLE = Form("", (OS,), "$a.environ[$0] = $1")
TIME_ZONE = Form("", (OS, Name("time", "")), "$a.environ['TZ'] = $0\n$b.tzset()")
STANDARD_INPUT = Form("", (SYS, Name("io", "")), "$a.stdin = $b.StringIO($0 + '\\n')")
ARGUMENTS = Form("", (SYS,), "$a.argv[1:] = $0")
FILE = Form("", (PATH,), "$a($0).write_text($1, encoding='utf-8')")
FOLDER = Form("", (PATH,), "$a($0).mkdir(parents=True, exist_ok=True)")

# Written as POSIX rules, which need no database of zones. The second has summer time.
ZONES = one_of("JST-9", "EST5EDT,M3.2.0,M11.1.0")
SWITCHES = one_of("", "0", "1", "true", "false", "True", "yes", "10", "a,b")
LOCAL_TIME_WORDS = frozenset(
    {"now", "utcnow", "today", "fromtimestamp", "utcfromtimestamp", "timestamp", "astimezone", "localtime", "gmtime"}
    | {"mktime", "timegm", "ctime", "strftime"}
)
ARGUMENT_WORDS = frozenset({"argv", "parse_args", "parse_known_args"})
SAMPLE_CONTENTS = {".json": one_of("{}", "[]", '{"a": 1}', "[1, 2]", "{"), ".csv": one_of("a,b\n1,2\n", "a\n", "")}
SUFFIX = re.compile(r"\*?(\.\w{1,8})")
FILE_PATTERN = re.compile(r"[\w.*?-]*[*?][\w.*?-]*")


class Worlds:
    def __init__(self, builder: Builder) -> None:
        self._builder, self._rng, self._constants = builder, builder.rng, builder.catalog.source_constants

    def unasked_parts(self) -> list[tuple[Node, ...]]:
        """New parts for what code uses without a look-up that the worker could note, going by its words."""
        words, found = self._constants.words, list[tuple[Node, ...]]()
        if not words.isdisjoint(LOCAL_TIME_WORDS):
            found.append((self._part(TIME_ZONE, ZONES),))
        if not words.isdisjoint(ARGUMENT_WORDS):
            found.append((self._part(ARGUMENTS, Shape("list", (Shape("str"),), topic="argv")),))
        if "stdin" in words:
            found.append(self.supply(("stdin", "")))
        return found

    def supply(self, need: Need) -> tuple[Node, ...]:
        """New parts that give code what it looked for."""
        kind, name = need
        if kind == "variable":
            values = Shape("union", (SWITCHES, Shape("str")), topic=name.lower())
            return (self._part(VARIABLE, fixed(name), values),)
        if kind == "stdin":
            return (self._part(STANDARD_INPUT, Shape("str", topic="answer")),)
        is_file = kind == "file" or (
            kind == "path" and ("." in name or self._rng.random() < tuning.PATH_IS_FILE_CHANCE)
        )
        if is_file and name != ".":
            return self._file(name)
        names = self._rng.choices(self._file_names(), k=self._rng.choice(tuning.FILES_IN_A_FOLDER))
        return tuple(part for inside in names for part in self._file(posixpath.normpath(f"{name}/{inside}")))

    def _file(self, name: str) -> tuple[Node, ...]:
        folder, samples = posixpath.dirname(name), SAMPLE_CONTENTS.get(posixpath.splitext(name)[1])
        content = Shape("union", (Shape("str"), samples) if samples else (Shape("str"),), topic="text")
        if (
            table := self._builder.catalog.slots.tables.file_like(name)
        ) and self._rng.random() < tuning.SAMPLE_FILE_CHANCE:
            return (table_node(self._builder.tables.filled(dataclasses.replace(table, file=name))),)
        file = self._part(FILE, fixed(name), content)
        return (self._part(FOLDER, fixed(folder)), file) if folder else (file,)

    def _file_names(self) -> list[str]:
        """Names that match, or nearly match, the patterns and suffixes which the code mentions."""
        texts = [text.rpartition("/")[2] for text in self._constants.closest("text", tuning.MOST_FILE_PATTERNS)]
        patterns = ["*.txt", *(f"*{found[1]}" for text in texts if (found := SUFFIX.fullmatch(text)))]
        patterns += filter(FILE_PATTERN.fullmatch, texts)
        matches = [re.sub(r"\*+|\?", letter, pattern) for pattern in patterns for letter in "ab"]
        return [
            *matches,
            *matches,
            *(odd for name in matches[::2] for odd in (f".{name}", name.upper(), f"sub/{name}")),
        ]

    def _part(self, written: Form, *parts: Node | Shape) -> Node:
        return Node(
            "form", written, tuple(part if isinstance(part, Node) else self._builder.make(part) for part in parts)
        )
