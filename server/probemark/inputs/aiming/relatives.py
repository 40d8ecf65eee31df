"""Puts a relative in place of a plain value: a subclass, a mapping that is no dict, a tuple for a list."""

from collections.abc import Iterator
from dataclasses import dataclass

from probemark.inputs.aiming.places import places
from probemark.inputs.clues.clues import EditClues
from probemark.inputs.recipes.derived import derived
from probemark.inputs.recipes.recipe import Form, Guesswork, Name, Node, replaced, walk


@dataclass(frozen=True)
class Relative:
    written: Form  # `$0` is the plain value.
    passes: frozenset[str]  # The tests by which an edit shows that it expects such a value.
    is_subclass: bool


def _relative(expression: str, name: str, passes: str, is_subclass: bool = False, statements: str = "") -> Relative:
    module, _, dotted = name.partition(":")
    written = Form(expression, (Name(module, dotted),), statements, f"Custom{dotted.title()}")
    return Relative(written, frozenset(passes.split(", ")), is_subclass)


def _subclass(kind: str) -> Relative:
    return _relative("$it($0)", f"builtins:{kind}", f"exactly {kind}", True, "class $it($a): pass")


READ_ONLY = _relative("$a($0)", "types:MappingProxyType", "Mapping, MappingProxyType")
USER_DICT = _relative("$a($0)", "collections:UserDict", "Mapping, MutableMapping, UserDict")
GENERATOR = Relative(Form("(x for x in $0)"), frozenset({"Iterable", "Iterator", "Generator", "GeneratorType"}), False)
RELATIVES = {
    "dict": (
        READ_ONLY, USER_DICT, _relative("$a($0)", "collections:OrderedDict", "OrderedDict, exactly dict", True),
    ),
    "list": (
        _relative("$a($0)", "builtins:tuple", "tuple, Sequence, Iterable, Collection"),
        _relative("$a($0)", "collections:deque", "deque, Sequence, MutableSequence, Iterable, Collection"),
        _relative("$a($0)", "builtins:set", "set, Set, Iterable, Collection"),
        GENERATOR,
        _subclass("list"),
    ),
    "tuple": (
        _relative("$a($0)", "builtins:list", "list, Sequence, Iterable, Collection"),
        _relative(
            "(lambda items: $a('Row', [f'f{i}' for i, _ in enumerate(items)])(*items))($0)", "collections:namedtuple",
            "exactly tuple", True,
        ),
    ),
    "set": (_relative("$a($0)", "builtins:frozenset", "frozenset, Set, AbstractSet"),),
    "str": (_subclass("str"),),
    "bytes": (
        _relative("$a($0)", "builtins:bytearray", "bytearray, ByteString, Buffer"),
        _relative("$a($0)", "builtins:memoryview", "memoryview, Buffer"),
    ),
    "int": (
        _relative("$a($0)", "builtins:bool", "bool, exactly int, exactly bool", True),
        _relative("$a($0)", "fractions:Fraction", "Fraction, Rational, Real, Number"),
        _relative("$a($0)", "decimal:Decimal", "Decimal, Number"),
    ),
    "float": (_subclass("float"),),
    "date": (_relative("$a.fromordinal($0.toordinal())", "datetime:datetime", "datetime, exactly date", True),),
}  # fmt: skip


def with_relatives(case: Node, clues: EditClues) -> Iterator[Node]:
    """Cases with one value replaced by a relative that its hint allows, or that only one version tests for."""
    for path, node in places(case):
        if node.slot is None:
            continue
        kind = type(node.value).__name__ if node.kind == "literal" else node.kind
        plain = Node(node.kind, node.value, node.children, node.shape)
        for relative in RELATIVES.get(kind, ()):
            is_hinted = node.shape is not None and node.shape.interface in relative.passes
            if is_hinted or not relative.passes.isdisjoint(clues.tested_types):
                # The test may be meant for another value, and then this one is of the wrong type.
                guesswork = Guesswork.STATED if is_hinted or relative.is_subclass else Guesswork.BLIND
                yield replaced(case, path, derived(node, relative.written, [plain], guesswork=guesswork))


def with_tuples(case: Node) -> Iterator[Node]:
    """Cases that pass a tuple where a hint allows any object: `%` takes it for its arguments."""
    for path, call in walk(case):
        if call.kind == "call":
            for index, (parameter, given) in enumerate(zip(call.value.parameters, call.children, strict=True)):
                if parameter.hint and parameter.hint.kind in ("any", "object") and not parameter.variadic:
                    one = Node("tuple", None, (Node("literal", 1),), slot=given.slot)
                    yield replaced(case, (*path, index), one)
