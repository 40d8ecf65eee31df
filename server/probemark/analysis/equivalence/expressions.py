"""Brings expressions and type hints into normal form."""

import ast
import contextlib
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from probemark.analysis.equivalence.referents import Referent, Referents, assigned_value
from probemark.analysis.equivalence.term import Term
from probemark.analysis.graph import Symbol
from probemark.analysis.unreachable import Truth, whole_truth
from probemark.protocol.sites import COMPREHENSIONS
from probemark.protocol.views import CODE_WORD
from probemark.source.outline import ImportedName
from probemark.source.syntax import dotted_name, literal_number

LOG_METHODS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "fatal", "log"})
LOGGER_NAME = re.compile(r"_*(\w+_)?(log|logger|logging)", re.IGNORECASE)
MESSAGE_KEYWORDS = frozenset({"message", "msg", "detail", "description", "reason"})
PLACEHOLDER = re.compile(r"%[^a-zA-Z%]*[a-zA-Z%]|\{[^{}]*\}")
# What is said to people. The rest of these libraries can send it elsewhere, or turn it into exceptions.
FOR_PEOPLE = re.compile(
    rf"(logging|structlog|loguru\.logger)\.({'|'.join(LOG_METHODS)}|get_?[lL]ogger|basicConfig|NullHandler|Formatter)"
    r"|warnings\.warn(_explicit)?"
)
RECORD_ATTRIBUTES = frozenset({*vars(logging.makeLogRecord({})), "message", "asctime"})
STATUS_LINE = re.compile(r"[1-5]\d\d [A-Z]")
LOG_DESTINATIONS = frozenset({"stream", "filename", "handlers"})
EMPTY_DISPLAYS = {"builtins.list": "List", "builtins.dict": "Dict", "builtins.tuple": "Tuple"}
NEGATED = {"In": "NotIn", "NotIn": "In", "Is": "IsNot", "IsNot": "Is"}
MOST_ALIASES = 6

# A name that a function binds: its term's kind and value, or the import that binds it.
Binding = tuple[str, Any] | ImportedName
Identify = Callable[[Symbol], Referent]


class ExpressionReader:
    """Reads the expressions of one unit. `identify` names a symbol as the new version does."""

    def __init__(self, referents: Referents, identify: Identify, file: str, truth: Truth) -> None:
        self.referents, self.file, self.truth = referents, file, truth
        self.scopes: list[Mapping[str, Binding]] = []
        self.receiver: tuple[str, str] | None = None  # The class and the first parameter, in a method.
        self._identify = identify
        self._aliases = 0
        self._is_in_library_call = False

    @contextlib.contextmanager
    def scope(self, bindings: Mapping[str, Binding]) -> Iterator[None]:
        self.scopes.append(bindings)
        try:
            yield
        finally:
            self.scopes.pop()

    def read(self, node: Any) -> Term:
        if node is None:
            return Term("None")
        if isinstance(node, ast.Constant):
            return Term("constant", node.value, node=node)
        if (number := literal_number(node)) is not None:
            return Term("constant", number, node=node)
        if isinstance(node, ast.Name | ast.Attribute) and (chain := dotted_name(node)):
            return self._name(node, chain)
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, (*COMPREHENSIONS, ast.Lambda)):
            return self._with_own_scope(node)
        if isinstance(node, ast.IfExp):
            holds = whole_truth(node.test, self.truth)
            if holds is not None:
                return self.read(node.body if holds else node.orelse)
            return Term("IfExp", None, (self.test(node.test), self.read(node.body), self.read(node.orelse)), node)
        return self._plain(node)

    def test(self, node: ast.expr) -> Term:
        """A condition, of which only the truth counts. Operands that are the same on every Python are left out."""
        if not isinstance(node, ast.BoolOp):
            return self.read(node)
        neutral = isinstance(node.op, ast.And)
        operands = tuple(self.test(item) for item in node.values if whole_truth(item, self.truth) is not neutral)
        return operands[0] if len(operands) == 1 else Term("BoolOp", type(node.op).__name__, operands, node)

    def hint(self, node: Any) -> Term:
        """A type hint, in which `Optional[List[int]]` and `list[int] | None` are one."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            with contextlib.suppress(SyntaxError, ValueError):
                return self.hint(ast.parse(node.value.strip(), mode="eval").body).at(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return _union([self.hint(node.left), self.hint(node.right)], node)
        if not isinstance(node, ast.Subscript):
            return self.read(node)
        head, parts = self.read(node.value), getattr(node.slice, "elts", [node.slice])
        if head.is_library("typing.Optional", "typing.Union"):
            optional = [Term("constant", None)] if head.is_library("typing.Optional") else []
            return _union([*map(self.hint, parts), *optional], node)
        types = 0 if head.is_library("typing.Literal") else 1 if head.is_library("typing.Annotated") else len(parts)
        return Term("Subscript", None, (head, *map(self.hint, parts[:types]), *map(self.read, parts[types:])), node)

    def message(self, node: ast.expr, is_formatted: bool = False) -> Term:
        """Text for people: its words are not behavior, but its placeholders and what is computed for it may fail."""
        match node:
            case ast.JoinedStr(parts):
                texts = tuple(part.value for part in parts if isinstance(part, ast.Constant))
                return Term(
                    "message", texts, tuple(self.read(part) for part in parts if not isinstance(part, ast.Constant))
                )
            case ast.BinOp(left, ast.Add(), right):
                return Term("message", "+", (self.message(left), self.message(right)))
            case ast.BinOp(left, ast.Mod(), right) if self._text(left) is not None:
                return Term("message", "%", (self.message(left, is_formatted=True), self.read(right)))
            case ast.Call(ast.Attribute(text, "format"), arguments, keywords) if self._text(text) is not None:
                return Term("message", "{}", (self.message(text, True), *map(self.read, [*arguments, *keywords])))
        if (words := self._text(node)) is None:
            return Term("message", "", (self.read(node),))
        holes = (Term("placeholders", tuple(PLACEHOLDER.findall(words))),) if is_formatted else ()
        return Term("message", words, holes)

    def raised(self, node: ast.expr | None) -> Term:
        """What a `raise` statement raises, with the arguments that are messages marked as such."""
        if not isinstance(node, ast.Call):
            made = self.read(node)
            return Term("Call", None, (made,), node) if _is_builtin_error(made) else made
        callee = self.read(node.func)

        def argument(given: ast.expr, name: str | None) -> Term:
            text = self._text(given) or ""
            if name is not None:
                is_prose = name in MESSAGE_KEYWORDS and not CODE_WORD.fullmatch(text)
            else:
                is_prose = " " in text or _builds_text(given) or (_is_builtin_error(callee) and len(node.args) == 1)
                is_prose = is_prose and not STATUS_LINE.match(text)
            return self.message(given) if is_prose else self.read(given)

        keywords = (Term("keyword", item.arg, (argument(item.value, item.arg),)) for item in node.keywords)
        return Term("Call", None, (callee, *(argument(item, None) for item in node.args), *keywords), node)

    def _is_for_people(self, callee: Term, node: ast.Call) -> bool:
        """Whether a call only logs or warns, or gets a logger."""
        extra = (key for item in node.keywords if item.arg == "extra" for key in getattr(item.value, "keys", ()))
        if any(getattr(key, "value", None) in RECORD_ATTRIBUTES for key in extra):  # Logging refuses those.
            return False
        if callee.kind == "library":
            is_redirected = any(item.arg in LOG_DESTINATIONS for item in node.keywords)
            return bool(FOR_PEOPLE.fullmatch(callee.value)) and not is_redirected
        if callee.kind != "Attribute" or callee.value not in LOG_METHODS:
            return False
        holder = callee.children[0]
        if holder.kind == "message":  # The call that gets a logger.
            return True
        return bool(LOGGER_NAME.fullmatch(holder.last_name)) and not self._may_be_own_log(holder, callee.value)

    def _may_be_own_log(self, holder: Term, method: str) -> bool:
        """Whether what is named like a logger may be an object of the project's, such as an audit trail."""
        graph = self.referents.graph
        units = graph.units(holder.value) if holder.kind == "symbol" else []
        if units and all(re.search(r"get_?[lL]ogger\(", unit.text) for unit in units):
            return False
        outlines = filter(None, map(graph.version.outline, graph.version.sources_with(f"def {method}(")))
        return any("." in name for outline in outlines for name in outline.by_member_name.get(method, ()))

    def _text(self, node: ast.expr) -> str | None:
        found = self.read(node) if isinstance(node, ast.Constant | ast.Name | ast.Attribute) else None
        return found.value if found and found.kind == "constant" and isinstance(found.value, str) else None

    def _name(self, node: ast.Name | ast.Attribute, chain: tuple[str, ...]) -> Term:
        binding = next((scope[chain[0]] for scope in reversed(self.scopes) if chain[0] in scope), None)
        if isinstance(binding, ImportedName):
            found = self.referents.of_import(self.file, binding, chain[1:])
        elif binding:
            return _attributes(node, chain[1:], lambda start: Term(*binding, node=start))
        else:
            found = self.referents.of(self.file, chain)
        if found.kind == "symbol":
            known = self._identify(found.value)
            found = known._replace(rest=(*known.rest, *found.rest))
        if found.kind == "type-alias":
            return _attributes(node, found.rest, self._aliased(found.value).at)
        return _attributes(node, found.rest, lambda start: Term(found.kind, found.value, node=start))

    def _aliased(self, symbol: Symbol) -> Term:
        """The hint that a type alias stands for."""
        units = self.referents.dead.live_units(symbol)
        if self._aliases > MOST_ALIASES or not units:
            return Term("unknown", (symbol.name, (), ""))
        reader = ExpressionReader(self.referents, self._identify, symbol.file, self.truth)
        reader._aliases = self._aliases + 3
        return reader.hint(assigned_value(units[0]))

    def _call(self, node: ast.Call) -> Term:
        callee = self.read(node.func)
        is_cast = callee.is_library("typing.cast") and len(node.args) == 2
        # The type is evaluated, so one that only a type checker knows makes the call fail.
        if is_cast and all(part.kind != "unknown" for part in self.read(node.args[0]).walk()):
            return self.read(node.args[1])
        if callee.kind == "library" and callee.value in EMPTY_DISPLAYS and not (node.args or node.keywords):
            return Term(EMPTY_DISPLAYS[callee.value], node=node)
        if callee.is_library("builtins.super") and tuple(map(ast.unparse, node.args)) == self.receiver:
            return Term("Call", None, (callee,), node)
        if callee.is_library("builtins.getattr", "builtins.hasattr") and (found := self._module_attribute(node)):
            return Term("Call", None, (callee, found, *map(self.read, node.args[2:])), node)
        if callee.is_library("sys.exit") and node.args and (_builds_text(node.args[0]) or self._text(node.args[0])):
            return Term("Call", None, (callee, self.message(node.args[0])), node)
        if self._is_for_people(callee, node):
            # A logger reports a placeholder that does not fit, and raises nothing.
            given = map(self.message, [*node.args, *(item.value for item in node.keywords)])
            holder = callee.children if callee.kind == "Attribute" else ()
            return Term("message", callee.last_name, (Term("log"), *holder, *given))
        outer, self._is_in_library_call = self._is_in_library_call, callee.kind in ("library", "Attribute")
        arguments = tuple(map(self.read, [*node.args, *node.keywords]))
        self._is_in_library_call = outer
        return Term("Call", None, (callee, *arguments), node)

    def _module_attribute(self, node: ast.Call) -> Term | None:
        """What `getattr(module, "name")` finds, for a module of the project."""
        holder, name = (self.read(node.args[0]), self._text(node.args[1])) if len(node.args) > 1 else (None, None)
        if holder and name and holder.kind == "symbol" and not holder.value.name:
            return self.read(ast.Attribute(node.args[0], name, ast.Load())).at(None)
        return None

    def _with_own_scope(self, node: Any) -> Term:
        """A lambda or a comprehension, whose variables are known by their order."""
        is_lambda = isinstance(node, ast.Lambda)
        parts = [node.args] if is_lambda else [generator.target for generator in node.generators]
        defaults = [*node.args.defaults, *node.args.kw_defaults] if is_lambda else [node.generators[0].iter]
        outside = tuple(map(self.read, defaults))
        if is_lambda:
            names = [item.arg for item in ast.iter_child_nodes(node.args) if isinstance(item, ast.arg)]
        else:
            names = [item.id for part in parts for item in ast.walk(part) if isinstance(item, ast.Name)]
        with self.scope(
            {name: ("bound", (len(self.scopes), index)) for index, name in enumerate(dict.fromkeys(names))}
        ):
            if is_lambda:
                shape = (len(node.args.args), bool(node.args.vararg), len(node.args.kwonlyargs), bool(node.args.kwarg))
                # A library gives a key or a callback its arguments by position. Other callers may name them.
                spelled = () if self._is_in_library_call and not outside else tuple(names)
                return Term("Lambda", (shape, spelled), (*outside, self.read(node.body)), node)
            loops = tuple(
                Term(
                    "comprehension",
                    loop.is_async,
                    (self.read(loop.target), self.read(loop.iter) if index else outside[0], *map(self.test, loop.ifs)),
                )
                for index, loop in enumerate(node.generators)
            )
            made = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
            return Term(type(node).__name__, None, (*map(self.read, made), *loops), node)

    def _plain(self, node: ast.AST) -> Term:
        """Any other node: its operators and names are the term's value, and its parts the children."""
        if isinstance(node, ast.Dict):
            entries = zip(node.keys, node.values, strict=True)
            return Term(
                "Dict", None, tuple(Term("entry", None, (self.read(k), self.read(v))) for k, v in entries), node
            )
        if isinstance(node, ast.JoinedStr) and all(isinstance(part, ast.Constant) for part in node.values):
            return Term("constant", "".join(str(getattr(part, "value", "")) for part in node.values), node=node)
        own: list[Any] = []
        children: list[Term] = []
        for name, value in ast.iter_fields(node):
            for part in value if isinstance(value, list) else [value]:
                if isinstance(part, ast.operator | ast.cmpop | ast.boolop | ast.unaryop):
                    own.append(type(part).__name__)
                elif isinstance(part, ast.AST) or (part is None and isinstance(node, ast.Slice)):
                    children += [] if name == "ctx" else [self.read(part)]
                elif isinstance(node, ast.pattern) and name in ("name", "rest") and part:
                    children.append(self.read(ast.Name(part, ast.Store())).at(None))
                else:
                    own.append(part)
        if own == ["Not"] and children[0].kind == "Compare" and children[0].value in NEGATED:
            return Term("Compare", NEGATED[children[0].value], children[0].children, node)
        term = Term(type(node).__name__, own[0] if len(own) == 1 else tuple(own) or None, tuple(children), node)
        # Before Python 3.12, the parts of an f-string do not know where they are.
        return term.at(node) if isinstance(node, ast.JoinedStr | ast.pattern) else term


def _attributes(node: Any, names: tuple[str, ...], start: Callable[[Any], Term]) -> Term:
    """The term for reading these attributes of something. `start` makes that something, given where it is written."""
    if not names:
        return start(node)
    is_written = isinstance(node, ast.Attribute) and node.attr == names[-1]
    return Term("Attribute", names[-1], (_attributes(node.value if is_written else None, names[:-1], start),), node)


def _union(options: list[Term], node: ast.AST) -> Term:
    """The options keep their order, which matters to a validator, but for `None`."""
    flat = {part.key: part for option in options for part in (option.children if option.kind == "union" else [option])}
    return Term("union", None, tuple(sorted(flat.values(), key=lambda part: part.kind == "constant")), node)


def _is_builtin_error(term: Term) -> bool:
    """Whether it names one of Python's own exceptions whose arguments only tell people what went wrong."""
    is_builtin = term.kind == "library" and term.value.startswith("builtins.")
    return is_builtin and term.last_name.endswith(("Error", "Exception")) and term.last_name != "OSError"


def _builds_text(node: ast.expr) -> bool:
    texts = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str))
    is_format = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "format"
    return (is_format or isinstance(node, ast.JoinedStr | ast.BinOp)) and any(" " in text for text in texts)
