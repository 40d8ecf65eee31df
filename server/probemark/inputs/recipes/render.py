"""Writes a recipe as Python. This text is both what runs and what people read."""

import ast
import builtins
import keyword
import re
from dataclasses import dataclass, field
from typing import Any

from probemark.inputs.recipes.derived import DerivedForm
from probemark.inputs.recipes.literals import is_identifier, write_value
from probemark.inputs.recipes.recipe import WORLD, Form, Name, Node, Parameter, Signature, class_name, form
from probemark.inputs.recipes.scenario import scenario_lines
from probemark.protocol.running import Call

HOLE = re.compile(r"\$(\$|it|\d+|[a-hj-z])")
BESIDE_OPERATOR = re.compile(r"(?:[-+*/%<>]|[=!<>]=| in| or| and) \$(\d+)")
RESERVED = frozenset({*dir(builtins), *keyword.kwlist, "args", "kwargs", "x", "self", "member"})
NAME_HOLES = "abcdefghjklmnopqrstuvwxyz"
BINARY = {
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+", "sub": "-", "mul": "*",
    "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "and": "&", "or": "|", "xor": "^", "lshift": "<<",
    "rshift": ">>", "matmul": "@",
}  # fmt: skip
# Users see an operator's result, never the `NotImplemented` behind it.
OPERATORS = {
    **{(f"__{name}__", 1): f"{{0}} {sign} {{1}}" for name, sign in BINARY.items()},
    **{(f"__r{name}__", 1): f"{{1}} {sign} {{0}}" for name, sign in list(BINARY.items())[6:]},
    **{(f"__{name}__", 0): f"{name}({{0}})" for name in "len str repr bool iter next reversed abs int float".split()},  # noqa: SIM905
    ("__neg__", 0): "-{0}", ("__getitem__", 1): "{0}[{1}]", ("__contains__", 1): "{1} in {0}",
}  # fmt: skip
IMPORT_OR_COMMENT = r"(from \S+ )?import \S+( as \w+)?|#.*"
USE_REMARK = "  # What is done with the result."
USE_DEFINITION = re.compile(rf"^.*{USE_REMARK}(\n .*)*", re.MULTILINE)
LONGEST_SUMMARY = 220
STEPS_PER_ITEM = 20
SEVERAL_ARGUMENTS = 3


@dataclass(frozen=True)
class Input:
    """Python statements, and then the one expression that makes the call."""

    setup: str
    call: str
    watch: tuple[str, ...] = ()  # The names whose state is observed after the call.
    seed: int = 0
    assume: str = ""
    receiver: str = ""
    as_version_1: bool = False  # It is observed as `pm1:` addresses and the first witnesses were.
    step_lines: tuple[int, ...] = field(default=(), compare=False)  # The last line of setup for each step.
    items: int = field(default=0, compare=False)  # The length of a long value that it builds.

    def as_call(self, **asked: Any) -> Call:
        """The request that has a worker run this input. `asked` sets further fields of `Call`."""
        extra_steps = self.items * STEPS_PER_ITEM
        return Call(
            self.setup,
            self.call,
            self.watch,
            self.seed,
            self.assume,
            self.as_version_1,
            extra_steps=extra_steps,
            **asked,
        )

    @property
    def summary(self) -> str:
        """The whole input as one line of Python, without its imports, its comments and the definition of its use."""
        setup = USE_DEFINITION.sub("", self.setup)
        lines = [line for line in setup.split("\n") if line and not re.fullmatch(IMPORT_OR_COMMENT, line)]
        text = re.sub(r":; +", ": ", "; ".join([*lines, self.call]))
        half = LONGEST_SUMMARY // 2
        return text if len(text) <= LONGEST_SUMMARY else f"{text[:half]} … {text[-half:]}"


@dataclass(frozen=True)
class InputScope:
    """The module in which inputs run."""

    module: str
    defined: frozenset[str]  # Its top-level names, in either version.
    target: Name | None = None
    assumptions: tuple[str, ...] = ()  # Conditions on the target's parameters.
    by_position: bool = False  # The versions call the target's parameters by different names.
    for_people: bool = False  # Arguments that do not speak for themselves are passed by name.


def render(case: Node, scope: InputScope, bind: bool = True) -> Input:
    """A case as setup lines and a call.

    With `bind`, whatever the call could change gets a variable; without, the text is as short as it can be.
    """
    writer = _Writer(scope)
    receiver, *steps = case.children
    name, ends, scene = "", [], case.value
    for part in scene.world:
        writer.expression(part)
    if scene.scenario:
        writer.lines += scenario_lines(scene.scenario, writer.name(WORLD), lambda item: write_value(item, writer.name))
        if scene.scenario.actions:
            name = writer.lines.pop()
    if receiver.kind != "omit":
        name = writer.expression(receiver)
        if steps and (bind or len(steps) > 1 or steps[0].value.role in ("setter", "deleter")):
            name = writer.bind(name, _variable_for(receiver))
    for step in steps[:-1]:
        ends.append(writer.line_count())
        writer.history_step(step, name)
    ends.append(writer.line_count())
    call = writer.call(steps[-1], name, bind) if steps else name
    if scene.use:
        call = writer.expression(scene.use.having([form(_as_operand(call).replace("$", "$$")), *scene.use.children]))
    setup = "\n".join([*writer.imports, *writer.lines])
    lines = tuple(end + len(writer.imports) for end in ends)
    watched = tuple(writer.watched)
    name = name if receiver.kind != "omit" else ""
    return Input(setup, call, watched, scene.seed, writer.assumption, name, step_lines=lines, items=writer.items)


def render_value(node: Node) -> str:
    """A value as text that serves to compare and order it. It lacks the imports that running it would need."""
    writer = _Writer(InputScope("", frozenset()))
    return "\n".join([writer.expression(node), *writer.lines])


class _Writer:
    """Writes expressions, and collects the imports and setup lines that they need."""

    def __init__(self, scope: InputScope) -> None:
        self.imports: list[str] = []
        self.lines: list[str] = []
        self.watched: list[str] = []
        self.assumption = ""
        self.items = 0
        self._scope = scope
        self._taken: dict[str, Name | None] = {}
        self._defined: dict[tuple[str, ...], str] = {}
        self._imported: dict[Name, str] = {}

    def line_count(self) -> int:
        return sum(line.count("\n") + 1 for line in self.lines)

    def expression(self, node: Node) -> str:
        kind = node.kind
        if kind == "literal":
            return write_value(node.value, self.name)
        if kind == "call":
            return self.call(node, "", bind=False)
        if kind == "name":
            return self.name(node.value)
        if kind == "form":
            if isinstance(node.value, DerivedForm):
                self.items += sum(part.value for part in node.children if part.shape and part.shape.name == "length")
            return self._form(node.value, node.children)
        if kind == "object":
            made = self.expression(node.children[0])
            name = self.bind(made, _variable_for(node)) if len(node.children) > 1 else made
            for step in node.children[1:]:
                self.history_step(step, name)
            return name
        if kind == "subclass":
            return self.call(node.children[1], "", bind=False, callee=self.expression(node.children[0]))
        items = [self.expression(child) for child in node.children]
        if kind == "pair":
            return f"{items[0]}: {items[1]}"
        if kind == "set" and not items:
            return self.name(Name("builtins", "set")) + "()"
        inside = ", ".join(items)
        if kind == "tuple":
            return f"({inside},)" if len(items) == 1 else f"({inside})"
        return f"[{inside}]" if kind == "list" else f"{{{inside}}}"

    def history_step(self, step: Node, receiver: str) -> None:
        """Adds a setup line that makes this call, or assignment, on the variable `receiver`."""
        if step.value.role == "setter" and len(step.children) == 1:
            self.lines.append(f"{receiver}.{step.value.member} = {self.expression(step.children[0])}")
            return
        text = self.call(step, receiver, bind=False)
        self.lines.append(f"{self.name(Name('asyncio', 'run'))}({text})" if step.value.awaited else text)

    def call(self, node: Node, receiver: str, bind: bool, callee: str = "") -> str:
        """The expression for a call, in the syntax of its role. `callee` replaces the name in its signature."""
        signature: Signature = node.value
        positional, keywords, given = self._arguments(node, bind)
        if signature.name == self._scope.target and self._scope.assumptions:
            known = ", ".join(f"{name}={text}" for name, text in {"self": receiver or "None", **given}.items())
            self.assumption = f"(lambda {known}: ({') and ('.join(self._scope.assumptions)}))()"
        member, role = signature.name.dotted, signature.role
        if not signature.needs_receiver:
            function = callee or self.name(signature.name)
            if role == "enum":
                return f"{{member.name: member.value for member in {function}}}"
            return function if role == "value" else f"{function}({', '.join(positional + keywords)})"
        if role == "inherited":
            return f"{self.name(class_name(signature.owner))}.{member}({', '.join([receiver, *positional, *keywords])})"
        if role == "property":
            return f"{receiver}.{member}"
        if role != "method":
            return f"{'setattr' if role == 'setter' else 'delattr'}({', '.join([receiver, repr(member), *positional])})"
        operator = None if keywords else OPERATORS.get((member, len(positional)))
        if operator and operator.partition("(")[0] not in self._scope.defined:
            return operator.format(*(_as_operand(text) for text in (receiver, *positional)))
        return f"{receiver}{'' if member == '__call__' else '.' + member}({', '.join(positional + keywords)})"

    def _arguments(self, node: Node, bind: bool) -> tuple[list[str], list[str], dict[str, str]]:
        """A call's positional arguments, its keyword arguments, and the text of each by its parameter's name."""
        positional: list[str] = []
        keywords: list[str] = []
        given: dict[str, str] = {}
        has_skipped, optionals = False, 0
        is_special_method = node.value.member.endswith("__") and node.value.member != "__call__"
        unnamed = self._scope.by_position and node.value.name == self._scope.target
        has_star = any(child.kind == "star" and child.children for child in node.children)

        def text(child: Node, name: str) -> str:
            written = self.expression(child)
            return self.bind(written, name) if bind and _is_mutable(child) else written

        for parameter, child in zip(node.value.parameters, node.children, strict=True):
            if child.kind == "omit":
                has_skipped = has_skipped or not parameter.variadic
                if self._scope.assumptions:
                    given[parameter.name] = self.expression(parameter.default) if parameter.default else "None"
            elif child.kind == "star":
                items = [] if has_skipped else [text(item, parameter.name) for item in child.children]
                positional += items
                given[parameter.name] = f"[{', '.join(items)}]"
            elif child.kind == "starstar":
                extra = {entry.children[0].value: entry.children[1] for entry in child.children}
                taken = {item.name for item in node.value.parameters} | {"self", "cls"}
                keywords += [f"{key}={text(item, key)}" for key, item in extra.items() if _can_be_keyword(key, taken)]
            elif not (has_skipped and (parameter.kind == "positional" or (unnamed and parameter.kind == "either"))):
                written = given[parameter.name] = text(child, parameter.name)
                optionals += parameter.optional
                # An option reads better with its name.
                can_name = parameter.kind == "either" and not (has_star or unnamed or is_special_method)
                named = can_name and parameter.optional and (optionals > 1 or written in ("True", "False", "None"))
                named |= can_name and self._scope.for_people and _needs_name(node, parameter, written)
                if has_skipped or named or keywords or parameter.kind == "keyword":
                    keywords.append(_keyword_argument(parameter.name, parameter.alias, written))
                else:
                    positional.append(written)
        return positional, keywords, given

    def _form(self, shape: Form, children: tuple[Node, ...]) -> str:
        """A form's expression with its holes filled. Its statements are added to the setup."""
        holes = {str(index): self.expression(child) for index, child in enumerate((*children, *shape.fixed))}
        holes.update(zip(NAME_HOLES, map(self.name, shape.names), strict=False), **{"$": "$"})
        for name in BESIDE_OPERATOR.findall(shape.expression):
            holes[name] = f"({holes[name]})" if holes[name].startswith("lambda") else holes[name]
        key = (shape.statements, *holes.values())
        if shape.once and key in self._defined:
            holes["it"] = self._defined[key]
        elif shape.statements:
            holes["it"] = self._defined[key] = self._unused_name(shape.variable, None)
            self.lines.append(HOLE.sub(lambda hole: holes[hole[1]], shape.statements))
            if shape.mutable:
                self.watched.append(holes["it"])
        return HOLE.sub(lambda hole: holes[hole[1]], shape.expression)

    def bind(self, text: str, wanted: str) -> str:
        """Assigns an expression to a watched variable named like `wanted`, unless it is one. Returns the variable."""
        if self._taken.get(text, True) is None:
            return text
        name = self._unused_name(wanted, None)
        self.lines.append(f"{name} = {text}")
        self.watched.append(name)
        return name

    def name(self, name: Name) -> str:
        """The expression for an importable name. Adds an import if the module in which inputs run needs one."""
        top, dot, rest = name.dotted.partition(".")
        # A package may put its own name on a class that one of its modules defines.
        from_here = f"{self._scope.module}.".startswith(f"{name.module}.") and top in self._scope.defined
        is_builtin = name.module == "builtins" and top not in self._scope.defined
        if top and (from_here or is_builtin or name.module == self._scope.module):
            return name.dotted
        source = Name(name.module, top)
        if source not in self._imported:
            plain = top or name.module.replace(".", "_")
            local = self._imported[source] = self._unused_name(plain, source)
            statement = f"from {name.module} import {top}" if top else f"import {name.module}"
            self.imports.append(statement if local == (top or name.module) else f"{statement} as {local}")
        return self._imported[source] + dot + rest

    def _unused_name(self, wanted: str, source: Name | None) -> str:
        """Reserves a name like `wanted`, for an import of `source` or, without one, for a variable."""
        name, number = wanted, 1
        while name in self._taken or name in self._scope.defined or (source is None and name in RESERVED):
            number += 1
            name = f"{wanted}{number}" if wanted in self._taken or number > 2 else f"{wanted}_"
        self._taken[name] = source
        return name


def _needs_name(call: Node, parameter: Parameter, written: str) -> bool:
    """Whether a reader could not tell what an argument is: a flag, an option, or a bare value among several."""
    if call.value.role == "setter" or written in ("True", "False"):
        return bool(call.value.role != "setter")
    is_first = parameter is call.value.parameters[0]
    is_telling = len(parameter.name) > 1 and (written == "None" or not written.partition("(")[0].isidentifier())
    is_among_several = sum(child.kind != "omit" for child in call.children) >= SEVERAL_ARGUMENTS
    return not is_first and is_telling and (parameter.optional or is_among_several)


def _keyword_argument(name: str, alias: str, value: str) -> str:
    return f"**{{{alias!r}: {value}}}" if alias and not is_identifier(alias) else f"{alias or name}={value}"


def _can_be_keyword(key: Any, taken: set[str]) -> bool:
    return isinstance(key, str) and key.isascii() and is_identifier(key) and key not in taken


def _as_operand(text: str) -> str:
    """The expression, in parentheses if it needs them beside an operator."""
    node = None if text.isidentifier() else ast.parse(text, mode="eval").body
    is_compound = isinstance(node, ast.BinOp | ast.UnaryOp | ast.Lambda | ast.IfExp | ast.BoolOp | ast.Compare)
    return f"({text})" if is_compound else text


def _is_mutable(node: Node) -> bool:
    if node.kind == "form":
        return bool(node.value.mutable)
    if node.kind == "tuple":
        return any(map(_is_mutable, node.children))
    return node.kind not in ("literal", "name")


def _variable_for(node: Node) -> str:
    """A variable name for an object, after its class."""
    while node.kind in ("object", "subclass"):
        node = node.children[0 if node.kind == "object" else 1]
    if node.kind != "call":
        return "instance"
    title = (node.value.owner or node.value.name.dotted).rpartition(":")[2].rpartition(".")[2]
    return snake_case(title) or "instance"


def snake_case(title: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", title).lower().strip("_")
