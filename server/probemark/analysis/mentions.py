"""The names that a unit mentions, and at which of its places."""

import ast
import contextlib
import re
from typing import Any, Literal, NamedTuple

from probemark.protocol.sites import FUNCTIONS
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import ImportedName, Unit, imported_names
from probemark.source.syntax import BLOCKS, HINTS, dotted_name

ON_IMPORT = -1  # In place of a site: it is evaluated when the module loads, or never.
PREFIX = re.compile(r"""["']([A-Za-z_]\w*_)(?:["']|\{|%s)""")


class Mention(NamedTuple):
    """One use of a name, at a site of a unit.

    `global`: a module-level name and its attributes. `hint`: the same, in an annotation. `own`: an attribute of `self`.
    `attribute`: an attribute of anything else. `prefix`: how the name starts that `getattr(self, …)` computes.
    """

    kind: Literal["global", "hint", "own", "attribute", "prefix"]
    chain: tuple[str, ...]
    site: int


class Mentions(NamedTuple):
    found: list[Mention]
    imports: dict[str, ImportedName]  # Made inside the function.


@cached_on_first_argument
def mentions_of(unit: Unit) -> Mentions:
    collector = _MentionCollector(unit)
    for guard in unit.guards:
        if isinstance(guard, ast.AST):
            collector.read(guard, ON_IMPORT)
    if unit.kind == "class":
        for part in (*unit.node.decorator_list, *unit.node.bases, *unit.node.keywords):
            collector.read(part, ON_IMPORT)
        for item in unit.node.body:
            if isinstance(item, ast.AnnAssign):
                collector.read_hint(item.annotation)
    elif unit.kind != "import":
        collector.read(unit.node, ON_IMPORT)
    return Mentions(list(dict.fromkeys(collector.found)), collector.imports)


class _MentionCollector:
    def __init__(self, unit: Unit) -> None:
        self.found: list[Mention] = []
        self.imports: dict[str, ImportedName] = {}
        sites = enumerate(unit.sites)
        self._sites = {id(site.node): at for at, site in sites if site.deferred and site.kind in ("statement", "arm")}
        self._locals: set[str] = set()
        self._self = ""
        if unit.kind == "function":
            self._find_locals(unit.node)
            parameters = [*unit.node.args.posonlyargs, *unit.node.args.args]
            static = any(dotted_name(item) == ("staticmethod",) for item in unit.node.decorator_list)
            self._self = parameters[0].arg if unit.owner and parameters and not static else ""
        self._prefixes = set(PREFIX.findall(unit.text)) if "attr(" in unit.text else set()
        self._in_class = bool(unit.owner)

    def _find_locals(self, function: Any) -> None:
        """Notes the function's local names. One bound in a lambda or a comprehension hides nothing outside it."""
        declared: set[str] = set()
        pending = [function.args, *function.body]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                self._locals.add(node.id)
            elif isinstance(node, ast.arg):
                self._locals.add(node.arg)
            elif isinstance(node, ast.Global):
                declared.update(node.names)
            elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                self._locals.add(node.name)
            elif not isinstance(node, ast.Lambda | ast.comprehension):
                pending.extend(ast.iter_child_nodes(node))
        self._locals -= declared

    def read(self, node: Any, site: int) -> None:
        """Notes the mentions at and below a node. They belong to `site`, unless a node is a site of its own."""
        site = self._sites.get(id(node), site)
        if isinstance(node, ast.Name | ast.Attribute):
            self._read_name(node, site)
            return
        if isinstance(node, ast.Import | ast.ImportFrom):
            self.imports.update(imported_names(node))
        elif isinstance(node, ast.Call) and dotted_name(node.func) in (("getattr",), ("hasattr",)):
            for given in node.args[1:2]:
                if isinstance(given, ast.Constant) and isinstance(given.value, str):
                    self.found.append(Mention("attribute", (given.value,), site))
                    self._read_name(ast.Attribute(node.args[0], given.value, ast.Load()), site)
                elif ast.unparse(node.args[0]) == self._self:
                    self.found += [Mention("prefix", (prefix,), site) for prefix in sorted(self._prefixes)]
        for name, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else (value,):
                if isinstance(child, ast.AST) and not isinstance(child, ast.expr_context | ast.operator):
                    if name in HINTS:
                        self.read_hint(child)
                    elif name in BLOCKS or not isinstance(child, ast.Constant):
                        self.read(child, site)

    def _read_name(self, node: ast.Name | ast.Attribute, site: int) -> None:
        chain = dotted_name(node)
        if chain is None:
            assert isinstance(node, ast.Attribute)
            inherited = isinstance(node.value, ast.Call) and dotted_name(node.value.func) in (("super",), ("type",))
            self.found.append(Mention("own" if inherited else "attribute", (node.attr,), site))
            self.read(node.value, site)
            return
        if chain[0] == self._self:
            chain = chain[1:]
            if chain:
                self.found.append(Mention("own", chain[:1], site))
        elif chain[0] not in self._locals or site == ON_IMPORT:
            self.found.append(Mention("global", chain, site))
            if self._in_class and site == ON_IMPORT:
                self.found.append(Mention("own", chain[:1], site))
            return
        self.found += [Mention("attribute", (name,), site) for name in chain[1:]]

    def read_hint(self, node: ast.AST) -> None:
        if chain := dotted_name(node):
            self.found.append(Mention("hint", chain, ON_IMPORT))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            with contextlib.suppress(SyntaxError, ValueError):
                self.read_hint(ast.parse(node.value.strip(), mode="eval").body)
        else:
            for child in ast.iter_child_nodes(node):
                self.read_hint(child)
