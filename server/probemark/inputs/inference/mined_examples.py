"""The calls that docs, tests, callers and the user make, fitted to the signatures that they call."""

import ast
import functools
from collections.abc import Iterable
from typing import Any

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.inference.codebase import Codebase
from probemark.inputs.inference.mined_call import Arguments, MinedCall
from probemark.inputs.inference.mining import Miner, doctest_statements
from probemark.inputs.inference.sources import CallSource, SourceSearch
from probemark.inputs.recipes.recipe import OMIT, ClassInfo, Name, Node, Parameter, Signature, walk
from probemark.inputs.recipes.render import render_value
from probemark.inputs.recipes.shapes import shape_of
from probemark.inputs.recipes.tables import has_table
from probemark.inputs.values.source_constants import NEARBY, OWN, SourceConstants


class MinedExamples:
    def __init__(self, code: Codebase, constants: SourceConstants) -> None:
        self._code, self._constants = code, constants
        self._mining = self.has_sampled = False
        self._subjects: set[str] = set()
        self._classes_left = tuning.MOST_MINED_CLASSES
        self.recorded: dict[Signature, list[tuple[Node, ...]]] = {}
        self.sampled: dict[Symbol, list[dict[str, Node | None]]] = {}  # What runs were seen to pass, by parameter.
        self._given: list[MinedCall] = []  # In the user's own examples.
        self._seen: dict[str, list[MinedCall]] = {}  # All that have been read so far, by member.
        self._mined = functools.cache(self._mine)
        self._calls_in = functools.cache(self._read)

    def focus(self, subjects: set[str], examples: Iterable[str], mining: bool) -> None:
        """Reads the user's examples. With `mining`, tests and callers will be searched for the names in `subjects`."""
        self._subjects, self._mining = subjects, mining
        for example in examples:
            miner = self.miner(self._code.home)
            miner.read(ast.parse(example).body)
            self._given += miner.calls

    def miner(self, file: str, side: int = OLD) -> Miner:
        return Miner(self._code.edits.graphs[side], file, self._code.is_importable, self._bind)

    def calls(self, signature: Signature) -> list[Arguments]:
        """The distinct argument lists with which the signature is called, recorded ones first."""
        found: dict[Any, Arguments] = dict(enumerate([*self.recorded.get(signature, ()), *self._sampled(signature)]))
        mined = self._mined(signature.member) if signature.parameters else []
        for call in mined:
            arguments = call.arguments_for(signature) if self._may_call(call, signature) else None
            if arguments and any(map(_is_given, arguments)):
                key = tuple(node and node.kind != "omit" and _identity(node) for node in arguments)
                found.setdefault(key, arguments)
        rows, most = list(found.values()), tuning.MOST_MINED_EXAMPLES
        return rows if len(rows) <= most else rows[:20] + rows[20 :: len(rows) // (most - 20) + 1]

    def _sampled(self, signature: Signature) -> list[Arguments]:
        source = self._code.source_of(signature) if self.sampled else None
        samples = self.sampled.get(source[0], ()) if source else ()
        return [tuple(_as_argument(item, sample.get(item.name)) for item in signature.parameters) for sample in samples]

    def _may_call(self, call: MinedCall, signature: Signature) -> bool:
        """Whether a mined call of the right name can be one of this signature."""
        if not signature.needs_receiver:
            return call.callee == signature.name or not (call.callee or call.receiver or call.is_on_object)
        if call.callee is not None:
            return False
        if call.receiver is None:
            return not any(hasattr(kind, call.member) for kind in (dict, list, str, set))
        return self._is_a(call.receiver, signature.owner)

    def method_calls(self, signature: Signature) -> list[tuple[Node, Arguments]]:
        """The calls of a method that also say how the receiver was made, as receiver and arguments."""
        fitted = ((call.receiver, call.arguments_for(signature)) for call in self._mined(signature.member))
        found = [(made, row) for made, row in fitted if made and row is not None and self._is_a(made, signature.owner)]
        return found[: tuning.MOST_MINED_EXAMPLES]

    def instances(self, info: ClassInfo) -> list[Node]:
        """Recipes for the objects of this class whose methods the tests, docstrings and callers read so far call."""
        members = info.members[: tuning.MOST_MINED_MEMBERS]
        receivers = (call.receiver for member in members for call in self._seen.get(member.member, ()))
        found = {_identity(made): made for made in receivers if made and self._is_a(made, info.key)}
        return list(found.values())[: tuning.MOST_MINED_EXAMPLES]

    def _is_a(self, node: Node, key: str) -> bool:
        """Whether the recipe makes an instance of the class with this key, or of a subclass."""
        made, info = shape_of(node), self._code.class_info(key)
        return bool(made and info and (made.name == key or made.name in info.subclasses))

    def _mine(self, member: str) -> list[MinedCall]:
        """Every call that can be found of something with this name."""
        calls = [call for call in self._given if call.member == member]
        # Tests and callers are read for the target and for the first few classes; the rest gets by with docstrings.
        everywhere = self._mining and (member in self._subjects or (member[:1].isupper() and self._classes_left > 0))
        if everywhere and member not in self._subjects:
            self._classes_left -= 1
        code = self._code
        sources = code.sources.call_sources(code.home, member, everywhere)
        if everywhere and code.is_pair:  # A test that came with the edit is the likeliest to show it.
            search = SourceSearch(code.edits.graphs[NEW], code.is_importable)
            sources[:0] = search.tests_missing_from(code.graph, code.home, member)
        for source in sources:
            calls += self._calls_in(source).get(member, ())
        return calls

    def _read(self, source: CallSource) -> dict[str, list[MinedCall]]:
        """The calls in one docstring or function, by member. Their texts are added to the constants as samples."""
        miner, found = self.miner(source.file, source.side), dict[str, list[MinedCall]]()
        if isinstance(source.code, str):
            miner.read(doctest_statements(source.code))
        else:
            miner.read_function(source.code, list(source.preparation))
        for call in miner.calls:
            if source.side == NEW and not self._runs_in_baseline(call):
                continue
            found.setdefault(call.member, []).append(call)
            self._seen.setdefault(call.member, []).append(call)
            for node in filter(None, call.positional[:2]):
                self._constants.add_example(node, OWN if isinstance(source.code, str) else NEARBY)
        return found

    def _runs_in_baseline(self, call: MinedCall) -> bool:
        """Whether a call's values use no name of the project's that only the new version has."""
        given = filter(None, (call.receiver, *call.positional, *call.keywords.values()))
        nodes = [node for value in given for _, node in walk(value)]
        names = [node.value for node in nodes if node.kind == "name"]
        names += [name for node in nodes if node.kind == "form" for name in node.value.names]
        old, new = self._code.edits.graphs
        for module, dotted in names:
            file = new.module_file(self._code.home, 0, module)
            parts = dotted.split(".")
            symbols = (Symbol(file, ".".join(parts[:end])) for end in range(1, len(parts) + 1)) if file else iter(())
            if any(new.units(symbol) and not old.units(symbol) for symbol in symbols):
                return False
        return True

    def _bind(self, call: MinedCall) -> Node | None:
        """A `call` node for a call of a class or a method of the project. None if it is neither or does not fit."""
        signature = self._constructor(call.callee) if call.callee else self._method(call)
        arguments = call.arguments_for(signature) if signature else None
        if arguments is None or None in arguments:
            return None
        return Node("call", signature, tuple(filter(None, arguments)))

    def _constructor(self, callee: Name) -> Signature | None:
        """The constructor's signature, if `callee` is a class of the project."""
        code = self._code
        is_capitalized = callee.dotted.rpartition(".")[2].lstrip("_")[:1].isupper()
        may_be_ours = is_capitalized or Symbol(code.home, callee.dotted) in code.sources.classes(code.home)
        found = code.signature(callee) if may_be_ours and code.graph.module_file(code.home, 0, callee.module) else None
        info = code.class_info(found.owner) if found and found.role == "class" else None
        return info.constructor if info else None

    def _method(self, call: MinedCall) -> Signature | None:
        """The signature of the method that is called, if the class of its receiver is known."""
        made = shape_of(call.receiver) if call.receiver else None
        info = self._code.class_info(made.name) if made and made.kind == "instance" else None
        members = info.members if info else ()
        return next((item for item in members if item.role == "method" and item.member == call.member), None)


def _as_argument(parameter: Parameter, value: Node | None) -> Node | None:
    """What a call would be written with. A sample holds the defaults too, and `*args` as a tuple."""
    if parameter.variadic:
        return Node("star" if parameter.kind == "varargs" else "starstar", None, value.children) if value else None
    if value and parameter.binds_default:
        return value if has_table(value) else OMIT
    is_default = value is None or (parameter.default and render_value(parameter.default) == render_value(value))
    return OMIT if parameter.optional and is_default else value


def _is_given(argument: Node | None) -> bool:
    """Whether an argument was passed and could be read. An empty `*args` or `**kwargs` does not count."""
    return bool(argument and argument.kind != "omit" and (argument.children or "star" not in argument.kind))


def _identity(node: Node) -> str:
    """A text that is equal for equal values."""
    return " ".join(map(_identity, node.children)) if "star" in node.kind else render_value(node)
