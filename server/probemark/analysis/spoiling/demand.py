"""What has to be shown about an edited place before agreeing runs count for it."""

import ast
from dataclasses import dataclass
from typing import Any, Literal

from probemark.analysis.graph import Symbol
from probemark.protocol.spoiling import PROBE, SPOIL, Question, Way
from probemark.source.outline import Unit

DemandKind = Literal[
    "visible",  # A mistake there changes an observation.
    "exact",  # A number that is off by one does.
    "not-empty",  # A library's call gave something, and that mattered.
    "differs",  # Some input makes the old and the new operation give different values.
    "true",  # A part of a condition held for some input.
    "false",
    "caught",  # An exception came that only one version catches.
    "unwinding",  # A statement that entered or left a `finally` clause ran on an exception's way out.
    "option",  # A keyword that only one version passes to a library has its default value.
    "data",  # A mistake in the edited lines of a data file changes an observation.
    # No run can show these:
    "hint",  # A hint that something reads at run time.
    "pattern",  # A regular expression that matches other texts.
    "environment",  # What is read from the environment during the import.
    "order",  # The order of a class's fields or bases, or of decorators.
    "sharing",  # Only one version copies a container that outlives the call.
    "rebinding",  # Only one version follows a variable that is assigned to later.
    "handling",  # A call that may fail has entered or left a `try` block.
    "subclass",  # A class is named outright in one version, and by `cls` or `self` in the other.
    "waiting",  # A use of shared state has moved past an `await`.
    "clock",  # The wall clock stands where a monotonic one did, or the other way round.
    "override",  # A class variable that only one version has, and that code outside the project may read.
]
BEYOND_RUNS = (
    "hint",
    "pattern",
    "environment",
    "order",
    "sharing",
    "rebinding",
    "handling",
    "subclass",
    "waiting",
    "clock",
    "override",
)


@dataclass(frozen=True)
class Spoil:
    """A mistake: `before` and `after` go around the text of a node, or with `replaces`, in its place."""

    node: Any
    before: str
    after: str = ""
    replaces: bool = False
    is_probe: bool = False  # It shows by marking the run.
    keeps_value: bool = True  # If not, a difference in the value is no sign that the place is observed.

    @staticmethod
    def of_value(node: ast.AST, way: Way) -> "Spoil":
        return Spoil(node, f"({SPOIL}({way!r}, (", ")))")

    @staticmethod
    def probe(node: ast.AST, question: Question, other: str = "None") -> "Spoil":
        return Spoil(node, f"({PROBE}({question!r}, (", f"), ({other})))", is_probe=True)

    def applied_to(self, lines: list[str]) -> list[str]:
        """A file's lines with the mistake in them. Each line keeps its number."""
        node, found = self.node, [line.encode("utf-8", "surrogatepass") for line in lines]
        first, last = node.lineno - 1, node.end_lineno - 1
        head, tail = found[first][: node.col_offset], found[last][node.end_col_offset :]
        before, after = (text.encode("utf-8", "surrogatepass") for text in (self.before, self.after))
        if self.replaces:
            gap = b"\\\n" * (last - first) if isinstance(node, ast.expr) else b"\n" * (last - first)
            found[first : last + 1] = (head + before + gap + after + tail).split(b"\n")
        else:
            found[last] = found[last][: node.end_col_offset] + after + tail
            found[first] = head + before + found[first][node.col_offset :]
        return [line.decode("utf-8", "surrogatepass") for line in found]


@dataclass(frozen=True, eq=False)
class Demand:
    """It is met as soon as one of its spoils shows."""

    kind: DemandKind
    side: int
    symbol: Symbol
    unit: Unit
    statement: Any
    spoils: tuple[Spoil, ...] = ()
    code: str = ""  # The edited place as it is written, or the name of the data file.
    other_code: str = ""  # What the other version has there.
