"""The demands of a small edit: an input must tell the old operation from the new, or there is a reason why none can."""

import ast
import codecs
import contextlib
import copy
import importlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.statements import Step
from probemark.analysis.equivalence.term import Term
from probemark.analysis.rebinding import is_reassigned
from probemark.analysis.spoiling.demand import DemandKind, Spoil
from probemark.analysis.spoiling.places import OPERATIONS, EditedPlace, Trail
from probemark.source.syntax import dotted_name

OPERATION_KINDS = ("Call", "BinOp", "Compare", "Subscript")
PASSING_KINDS = ("keyword", "Slice", "Tuple", "List", "Set", "Dict", "entry", "Attribute", "UnaryOp")
# Their result is equal to what they are given, if that already is of the right type.
CLEANS = re.compile(r"escape|quote|sanitiz|clean|normali[sz]e|slugify|strip$|^(lower|upper|casefold|title|abs)$")
CONVERSIONS = frozenset(
    {"str", "int", "float", "bool", "bytes", "list", "tuple", "dict", "set", "frozenset", "iter", "copy", "deepcopy"}
    | {"fspath", "format", "join", "index", "all"}
)


class Wanted(NamedTuple):
    """A demand, before it is given its statement."""

    kind: DemandKind
    side: int
    spoils: tuple[Spoil, ...]
    term: Term
    other_code: str = ""


def demands_of_swap(edits: Edits, place: EditedPlace, steps: tuple[Step, Step]) -> Iterator[Wanted]:
    old, new = place.old[0], place.new[0]
    if new.kind == "constant" and _is_pattern(place.new):
        if _parsed_pattern(old.value) != _parsed_pattern(new.value):
            yield Wanted("pattern", NEW, (), new, repr(old.value))
        return
    if new.node is None or _has_reason(place) or (former := _former_node(edits, place, steps)) is None:
        return
    operation = new if new.kind in OPERATIONS else _operation_around(place.new)
    if (
        operation is None
        or operation.node is None
        or not isinstance(getattr(operation.node, "ctx", ast.Load()), ast.Load)
    ):
        return
    before = ast.unparse(copy.deepcopy(operation.node, {id(new.node): former}))
    spoils = [Spoil.probe(operation.node, "differs", before)]
    is_settable = new.kind == "symbol" and bool(new.value.name) and is_reassigned(edits.graphs[NEW].version, *new.value)
    if new.kind not in ("constant", "local", "parameter", *OPERATIONS) and not is_settable:
        spoils.append(Spoil.probe(new.node, "identical", ast.unparse(former)))
    yield Wanted(
        "differs",
        NEW,
        tuple(spoils),
        operation,
        ast.unparse(copy.deepcopy(operation.node, {id(new.node): old.node or former})),
    )


def demands_of_wrapping(place: EditedPlace) -> Iterator[Wanted]:
    """A call that was put around a value, or taken away, must have made a difference to it for some input."""
    if found := place.wrapping():
        side, (call, *around), subject = found
        is_known = call.callee is not None and call.callee.kind in ("library", "Attribute", "symbol")
        if is_known and call.node and subject.node and call.last_name not in CONVERSIONS and around[0].kind != "Expr":
            bare = ast.unparse(subject.node)
            yield Wanted("differs", side, (Spoil.probe(call.node, "differs", bare),), call, bare)


def demands_of_added_calls(
    steps: tuple[list[Step], list[Step]], edited: list[list[Step]]
) -> Iterator[tuple[Step, Wanted]]:
    """One more call of something that maps a value to its like, as `escape` and `strip` do, must have altered one."""
    counts = [Counter(part.last_name for step in side for part in step.term.walk() if part.callee) for side in steps]
    for side, own in enumerate(edited if all(steps) else []):
        for step, call in [(item, part) for item in own for part in item.term.walk() if part.callee]:
            subject = _mapped_by(call)
            if (
                call.node
                and subject
                and subject.node
                and counts[side][call.last_name] > counts[1 - side][call.last_name]
            ):
                bare = ast.unparse(subject.node)
                yield step, Wanted("differs", side, (Spoil.probe(call.node, "differs", bare),), call, bare)


def _mapped_by(call: Term) -> Term | None:
    """The variable or attribute whose value a call cleans or encodes."""
    if call.callee is None or not CLEANS.search(call.last_name):
        return None
    subjects = call.callee.children[:1] if call.callee.kind == "Attribute" else call.children[1:2]
    return next((part for part in subjects if part.node and dotted_name(part.node)), None)


def demands_of_handler(edits: Edits, steps: tuple[Step, Step]) -> Iterator[Wanted]:
    """For an `except` clause that names other classes."""
    caught = [step.term.children[0] for step in steps]
    is_broad = [
        item.kind == "None" or item.is_library("builtins.BaseException", "builtins.Exception") for item in caught
    ]
    may_end_otherwise = re.search(r"exit|await|Interrupt", "\n".join(steps[NEW].unit.outline.lines), re.IGNORECASE)
    if caught[OLD].gist == caught[NEW].gist or (all(is_broad) and not may_end_otherwise):
        return
    side = NEW if caught[NEW].node else OLD
    other, node = caught[1 - side], caught[side].node
    texts = (
        ["BaseException"]
        if other.kind == "None"
        else [_importing(edits, part) for part in (other.children or (other,))]
    )
    if node and None not in texts:
        spoil = Spoil.probe(node, "caught", "".join(f"{text}, " for text in texts))
        yield Wanted("caught", side, (spoil,), caught[side], ast.unparse(other.node) if other.node else "anything")


def _operation_around(trail: Trail) -> Term | None:
    """The call, comparison, sum or look-up that a term is an operand of. For a name that is none, the name itself."""
    for at, term in enumerate(trail[1:], 1):
        if term.kind in OPERATION_KINDS:
            is_unused = trail[at + 1].kind in ("Expr", "decorators") or (trail[at + 1].kind, trail[-1].kind) == (
                "Await",
                "Expr",
            )
            return (
                term if not is_unused else None if trail[0].kind == "constant" or term.callee is trail[0] else trail[0]
            )
        if term.kind not in PASSING_KINDS:
            break
    return None if trail[0].kind == "constant" else trail[0]


def _former_node(edits: Edits, place: EditedPlace, steps: tuple[Step, Step]) -> ast.expr | None:
    """The old term as an expression that the new code can evaluate. None if a version lacks one of the two."""
    old, new = place.old[0], place.new[0]
    node: Any = copy.copy(new.node)
    if old.kind == "constant":
        return ast.Constant(old.value)
    if old.kind in OPERATIONS:
        for field in ("op", "ops"):
            if hasattr(node, field):
                setattr(node, field, getattr(old.node, field, None))
        swapped: ast.expr = node
        return swapped if type(old.node) is type(node) and getattr(node, "op", None).__class__ is not ast.Not else None
    is_inside = old.kind in ("local", "parameter")
    texts = [step.unit.text if is_inside else "\n".join(step.unit.outline.lines) for step in steps]
    names = [old.last_name, new.last_name]
    is_own = old.kind != "library" and (old.kind != "Attribute" or any(map(_is_defined_in_project, [edits] * 2, names)))
    if names[0].strip("_") == names[1].strip("_") and (old.kind == "Attribute" or old.kind != new.kind):
        return None
    is_in_both = old.kind == "symbol" and all(graph.units(term.value) for graph in edits.graphs for term in (old, new))
    if (
        is_own
        and not is_in_both
        and not all(re.search(rf"\b{re.escape(name)}\b", text) for name in names for text in texts)
    ):
        return None
    if old.kind == "Attribute":
        node.attr = old.value
        return node if isinstance(node, ast.Attribute) else None
    text = old.value if is_inside else _importing(edits, old)
    return ast.parse(text, mode="eval").body if text else None


def _is_defined_in_project(edits: Edits, attribute: str) -> bool:
    """Whether an edited file defines or assigns an attribute of this name."""
    pattern = re.compile(rb"(def |self\.|^\s+)%b\b *[(=:]" % re.escape(attribute).encode(), re.MULTILINE)
    sources = (graph.version.untracked.read(file) for graph in edits.graphs for file in edits.differing_files)
    return attribute.startswith("_") or any(pattern.search(source or b"") for source in sources)


def _importing(edits: Edits, term: Term) -> str | None:
    """An expression for a library's or the project's object that works in any module."""
    if term.kind == "symbol" and term.value.name and edits.graphs[NEW].units(term.value):
        name = f"{edits.graphs[NEW].version.placement(term.value.file).module}:{term.value.name}"
    elif term.kind == "library" and not term.value.startswith("."):
        name = term.value
    else:
        return None
    return f"__import__('pkgutil').resolve_name({name!r})"


def _has_reason(place: EditedPlace) -> bool:
    """Whether the two are known to give the same."""
    old, new = place.old[0], place.new[0]
    if new.kind == "constant":
        return is_same_codec(old.value, new.value) or (
            _is_character_set(place.new) and set(old.value or "") == set(new.value or "")
        )
    if new.kind != "Compare":
        return False
    signs, (left, *_, right) = {old.value, new.value}, new.children
    if signs in ({"Eq", "Is"}, {"NotEq", "IsNot"}):
        is_singleton = right.kind == "constant" and (right.value is None or isinstance(right.value, bool))
        return (
            is_singleton or right.kind in ("symbol", "library") or right.last_name.isupper() or left.last_name == "type"
        )
    return (
        left.last_name == "len" and right.gist == Term("constant", 0).gist and signs in ({"Gt", "NotEq"}, {"LtE", "Eq"})
    )


def is_same_codec(first: object, second: object) -> bool:
    with contextlib.suppress(LookupError, TypeError, ValueError):
        return codecs.lookup(first).name == codecs.lookup(second).name  # type: ignore[arg-type]
    return False


def _is_character_set(trail: Trail) -> bool:
    return trail[1].last_name in ("strip", "lstrip", "rstrip") and trail[1].kind == "Call"


def _is_pattern(trail: Trail) -> bool:
    callee = trail[1].callee
    return (
        callee is not None
        and callee.kind == "library"
        and callee.value.startswith("re.")
        and trail[1].children[1] is trail[0]
    )


def _parsed_pattern(pattern: Any) -> str:
    with contextlib.suppress(re.error, TypeError, RecursionError, OverflowError):
        return repr(importlib.import_module("re._parser").parse(pattern))
    return repr(pattern)
