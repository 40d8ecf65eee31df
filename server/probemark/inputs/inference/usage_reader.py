"""Follows a parameter through a function, into the variables and the functions that it is passed on to."""

import ast
import re
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.inputs.inference import expectations
from probemark.inputs.inference.callees import callee_of, qualified
from probemark.inputs.inference.operands import OperandReader
from probemark.inputs.inference.usage import Usage
from probemark.inputs.values.formats import FORMATS
from probemark.inputs.values.source_constants import fold
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Unit
from probemark.source.syntax import dotted_name

MOST_CALL_DEPTH = 3


def read_usage(graph: Graph, symbol: Symbol, unit: Unit, parameter: str, usage: Usage) -> None:
    """Adds to `usage` what the function `symbol`, defined by `unit`, does with a parameter or with `self.name`."""
    _UsageReader(graph, symbol, unit, 0, set()).variable(parameter, usage)


@cached_on_first_argument
def _index(unit: Unit) -> tuple[dict[int, Any], dict[str, list[Any]]]:
    """Each node's parent, and the places where each name or `self.name` is read."""
    parents: dict[int, Any] = {}
    reads: dict[str, list[ast.AST]] = {}
    for node in ast.walk(unit.node):
        for child in ast.iter_child_nodes(node):
            parents[id(child)] = node
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            chain = dotted_name(node)
            if chain and (len(chain) == 1 or (len(chain) == 2 and chain[0] == "self")):
                reads.setdefault(".".join(chain), []).append(node)
    return parents, reads


class _UsageReader:
    """Reads one function. Each `_in_x` method notes what a parent node of type `x` does with its child `node`."""

    def __init__(self, graph: Graph, symbol: Symbol, unit: Unit, depth: int, seen: set[tuple[int, str]]) -> None:
        self._graph, self._symbol, self._unit, self._depth, self._seen = graph, symbol, unit, depth, seen
        self._parents, self._reads = _index(unit)
        self._operands = OperandReader(graph, symbol)

    def variable(self, name: str, usage: Usage) -> None:
        """Notes every use of a variable. Each variable of each function is read only once."""
        if (id(self._unit), name) in self._seen or len(self._seen) > 150:
            return
        self._seen.add((id(self._unit), name))
        usage.names.append(name.removeprefix("self."))
        rebound = self._rebound_at(name)
        for node in self._reads.get(name, ()):
            if node.lineno <= rebound:
                self.use(node, usage)

    def _rebound_at(self, name: str) -> float:
        """The line after which the name stands for something else, as after `x = parse(x)`, or else infinity."""
        for statement in self._unit.node.body:
            if isinstance(statement, ast.Assign) and dotted_name(statement.targets[0]) == (name,):
                function = getattr(statement.value, "func", None)
                called = getattr(function, "attr", getattr(function, "id", None))
                end = statement.end_lineno or statement.lineno
                is_read = any(statement.lineno <= node.lineno <= end for node in self._reads.get(name, ()))
                if is_read and called and called not in expectations.KEEPS_ITEMS | expectations.KEEPS_TYPE:
                    return end
        return float("inf")

    def use(self, node: Any, usage: Usage) -> None:
        """Notes what is done with the value of an expression, by the syntax that surrounds it."""
        parent = self._parents.get(id(node))
        getattr(self, f"_in_{type(parent).__name__.lower()}", self._operands.read)(node, parent, usage)

    def _follow_target(self, target: Any, usage: Usage) -> None:
        """Follows the value into the variable, the unpacked variables or the `self.name` that it is assigned to."""
        if isinstance(target, ast.Name):
            self.variable(target.id, usage)
        elif isinstance(target, ast.Tuple | ast.List):
            usage.votes["unpacked"] += 1
            for index, item in enumerate(target.elts):
                self._follow_target(item, usage.positions.setdefault(index, Usage()))
        elif (chain := dotted_name(target)) and len(chain) == 2 and chain[0] == "self" and self._symbol.owner:
            for member in self._graph.members(self._symbol.owner)[:60]:
                unit = self._graph.definition(member)
                if unit and unit.kind == "function" and chain[1] in unit.text and self._depth < MOST_CALL_DEPTH:
                    reader = _UsageReader(self._graph, member, unit, self._depth + 2, self._seen)
                    reader.variable(".".join(chain), usage)

    def _in_attribute(self, node: Any, parent: ast.Attribute, usage: Usage) -> None:
        inner, call = usage.attributes.setdefault(parent.attr, Usage()), self._parents.get(id(parent))
        self.use(parent, inner)
        if not (isinstance(call, ast.Call) and call.func is parent):
            return
        if parent.attr == "format":
            usage.patterns.append(FORMATS["template"][1])
        elif parent.attr in ("get", "pop", "setdefault") and call.args:
            self._item_under_key(call, call.args[0], usage)
        elif parent.attr in ("items", "values", "keys"):
            element = inner.part("result").part("element")
            both = {"items": element.positions, "keys": {0: element}, "values": {1: element}}[parent.attr]
            usage.parts.update({("element", "value")[index]: part for index, part in both.items() if index < 2})
        elif parent.attr in expectations.KEEPS_TYPE:
            self.use(call, usage)

    def _item_under_key(self, access: Any, key: Any, usage: Usage) -> None:
        """Notes what is done with an item that `access` takes from the value, under `key`."""
        constant = fold(key)
        self.use(access, usage.keys.setdefault(constant, Usage()) if isinstance(constant, str) else usage.part("value"))

    def _in_subscript(self, node: Any, parent: ast.Subscript, usage: Usage) -> None:
        if parent.value is not node:
            self._operands.looked_up_in(parent.value, usage)
        elif isinstance(parent.slice, ast.Slice):
            usage.votes["sized"] += 2
            self.use(parent, usage)
        elif isinstance(index := fold(parent.slice), int) or self._is_position(parent.slice):
            usage.votes["sized"] += 2
            self.use(parent, usage.part("element"))
            if isinstance(index, int):
                usage.positions.setdefault(index, usage.part("element"))
        else:
            usage.votes["dict" if isinstance(index, str) else "indexed"] += 2
            self._item_under_key(parent, parent.slice, usage)
        if parent.value is node and not isinstance(parent.ctx, ast.Load):
            usage.votes["mutable"] += 1

    def _is_position(self, index: ast.expr) -> bool:
        """Whether a subscript looks like a position and not a key: it is arithmetic, or a variable that counts."""
        if not isinstance(index, ast.Name):
            return isinstance(index, ast.BinOp | ast.UnaryOp)
        return bool(re.search(rf"for {index.id}\b.* in (range|enumerate)\(|\b{index.id} [-+]= ", self._unit.text))

    def _in_for(self, node: Any, parent: Any, usage: Usage) -> None:
        """Iterating over the value says what its items are. Otherwise it is the condition of a comprehension."""
        if parent.iter is node:
            usage.votes["async-iterator" if isinstance(parent, ast.AsyncFor) else "iterable"] += 2
            self._follow_target(parent.target, usage.part("element"))
        else:
            usage.votes["tested"] += 1

    _in_asyncfor = _in_comprehension = _in_for

    def _in_await(self, node: Any, parent: Any, usage: Usage) -> None:
        usage.votes["awaitable"] += 1
        self.use(parent, usage.part("awaited"))

    def _in_assign(self, node: Any, parent: Any, usage: Usage) -> None:
        if parent.value is node:
            usage.votes["kept"] += 1
            for target in getattr(parent, "targets", None) or [parent.target]:
                self._follow_target(target, usage)

    _in_annassign = _in_namedexpr = _in_assign

    def _in_ifexp(self, node: Any, parent: Any, usage: Usage) -> None:
        if parent.test is node:
            usage.votes["tested"] += 1
        else:
            self.use(parent, usage)

    def _in_boolop(self, node: Any, parent: ast.BoolOp, usage: Usage) -> None:
        usage.votes["tested"] += 1
        if isinstance(parent.op, ast.Or):
            self._operands.same_type_as(parent.values[-1], usage)
            self.use(parent, usage)

    def _in_keyword(self, node: Any, parent: ast.keyword, usage: Usage) -> None:
        if parent.arg is None:
            usage.votes["dict"] += 2
            call = self._parents[id(parent)]
            if not getattr(call, "args", None):
                self._feed(getattr(call, "func", None), {item.arg for item in call.keywords if item.arg}, usage)
            if callee := callee_of(self._graph, self._symbol, call)[0]:
                usage.forwarded.append((callee, len(call.args), {item.arg for item in call.keywords if item.arg}))
        elif not self._follow_argument(self._parents[id(parent)], parent.arg, usage):
            usage.names.append(parent.arg)
            usage.votes[expectations.KEYWORDS.get(parent.arg, "kept")] += 1

    def _feed(self, model: Any, given: set[str], usage: Usage) -> None:
        """Notes that the value's entries are the fields of `model`, apart from those that are `given` beside them."""
        if model is not None and (chain := dotted_name(model)):
            usage.fed_to.append(((self._symbol.file, qualified(self._symbol, chain)), given))

    def _in_call(self, node: Any, parent: ast.Call, usage: Usage) -> None:
        if parent.func is node:
            usage.votes["callable"] += 5
            usage.arity = None if any(isinstance(item, ast.Starred) for item in parent.args) else len(parent.args)
            self.use(parent, usage.part("result"))
            return
        position = next(index for index, argument in enumerate(parent.args) if argument is node)
        name = getattr(parent.func, "attr", getattr(parent.func, "id", ""))
        if name == "isinstance" and position == 0 and len(parent.args) == 2:
            usage.tested_types.append((self._symbol.file, ast.unparse(parent.args[1])))
        elif name in ("model_validate", "parse_obj") and position == 0:
            usage.votes["dict"] += 2
            self._feed(getattr(parent.func, "value", None), set(), usage)
        elif name in ("getattr", "hasattr") and position == 0 and len(parent.args) > 1:
            if isinstance(attribute := fold(parent.args[1]), str) and attribute.isidentifier():
                if name == "hasattr" or len(parent.args) > 2:
                    usage.votes["duck"] += 1
                self.use(parent, usage.attributes.setdefault(attribute, Usage()))
        elif not self._follow_argument(parent, position, usage):
            self._library_call(parent, name, position, usage)

    def _library_call(self, call: ast.Call, name: str, position: int, usage: Usage) -> None:
        """Notes what a well-known function called `name` expects of its argument at `position`."""
        chain = dotted_name(call.func) or ("",)
        if expected := expectations.READS_FORMAT.get((name, position)):
            usage.patterns.append(FORMATS[expected][1])
        is_split = name == "split" and position == 0 and self._graph.resolve(self._symbol.file, chain[:-1] or ("",))
        if name in expectations.REGEX_METHODS or chain[0] == "re" or is_split or (name == "join" and "path" in chain):
            usage.votes["str"] += 2
            pattern = call.args[0] if chain[0] == "re" else getattr(call.func, "value", None)
            if pattern and (held := dotted_name(pattern)) and (name in expectations.REGEX_METHODS or name == "split"):
                usage.matched_by.append((self._symbol.file, qualified(self._symbol, held)))
            elif pattern and isinstance(text := fold(pattern), str):
                usage.patterns.append(text)
        elif name in ("get", "index", "count") and position == 0 and isinstance(call.func, ast.Attribute):
            self._operands.looked_up_in(call.func.value, usage)
        elif name in ("min", "max"):
            usage.votes["numbers" if len(call.args) == 1 else "ordered"] += 1
        elif kind := expectations.vote_for(name, position):
            usage.votes[kind] += 2
        else:
            usage.votes["shown" if name in ("str", "repr", "print", "format") else "kept"] += 1
        if position == 0 and name in expectations.KEEPS_ITEMS:
            self.use(call, usage)
        elif name == "next" and position == 0:
            self.use(call, usage.part("element"))
        elif name in ("enumerate", "zip"):
            outer = Usage()
            outer.part("element").positions[1 if name == "enumerate" else position] = usage.part("element")
            self.use(call, outer)

    def _follow_argument(self, call: Any, argument: int | str, usage: Usage) -> bool:
        """Follows an argument, given by position or name, into its callee. False if that is not in the project."""
        callee, skip = callee_of(self._graph, self._symbol, call)
        unit = self._graph.definition(callee) if callee else None
        if callee is None or unit is None or unit.kind != "function":
            return False
        arguments = unit.node.args
        ordered = [*arguments.posonlyargs, *arguments.args][skip:]
        named = {item.arg: item for item in (*ordered, *arguments.kwonlyargs)}
        parameter = named.get(argument) if isinstance(argument, str) else dict(enumerate(ordered)).get(argument)
        usage.votes["kept"] += 1
        hint = ast.unparse(parameter.annotation) if parameter and parameter.annotation else ""
        if hint and hint.rpartition(".")[2] not in ("Any", "object"):
            usage.passed_as.append((callee.file, hint))
        if parameter and self._depth < MOST_CALL_DEPTH:
            _UsageReader(self._graph, callee, unit, self._depth + 1, self._seen).variable(parameter.arg, usage)
        return True
