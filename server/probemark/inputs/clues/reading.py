"""Reads clues from the syntax of the edited code, by setting what one version mentions against the other."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from probemark.inputs.clues.characters import telling_texts
from probemark.inputs.clues.clues import EditClues
from probemark.inputs.recipes.recipe import Name
from probemark.inputs.values.source_constants import LOG_METHODS, Resolve, fold
from probemark.source.syntax import BLOCKS, HINTS, dotted_name

ORDERING = frozenset({"sorted", "sort", "min", "max", "nlargest", "nsmallest", "most_common", "heappush", "insort"})
ROUNDING = frozenset({"int", "round", "floor", "ceil", "trunc"})
ERROR_NAME = re.compile(r"[A-Z]\w*(Error|Exception|Exit|Interrupt|Timeout)|StopIteration")
# What only a clause this broad would catch.
ONLY_CAUGHT_BY = {
    "BaseException": ("SystemExit", "KeyboardInterrupt", "RuntimeError"),
    "Exception": ("RuntimeError", "ValueError", "KeyError", "OSError"),
}


@dataclass
class Vocabulary:
    """What some code of one version mentions. Messages, logging, hints and docstrings are left out."""

    numbers: Counter[float] = field(default_factory=Counter)
    texts: Counter[str] = field(default_factory=Counter)
    names: Counter[str] = field(default_factory=Counter)
    caught: Counter[Name] = field(default_factory=Counter)
    tested_types: set[str] = field(default_factory=set)
    identity_tests: int = 0
    percent_formats: int = 0

    def read(self, code: ast.AST, resolve: Resolve, deep: bool = True) -> None:
        """Adds what a syntax tree mentions. Without `deep`, the blocks of a compound statement are left out."""
        for node in _meaningful_nodes(code, deep):
            value = fold(node)
            if isinstance(value, int | float) and not isinstance(value, bool):
                self.numbers[value] += 1
            elif isinstance(value, str):
                self.texts[value] += 1
            elif isinstance(node, ast.Name | ast.Attribute):
                self.names[node.id if isinstance(node, ast.Name) else node.attr] += 1
            self.caught.update(error for chain in _caught_by(node) if (error := resolve(chain)))
            self.tested_types.update(_types_tested_by(node))
            self._count_operators(node)

    def _count_operators(self, node: ast.AST) -> None:
        match node:
            case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(None | True | False)]):
                pass
            case ast.Compare(_, [ast.Is() | ast.IsNot()]):
                self.identity_tests += 1
            case ast.BinOp(ast.Constant(str()), ast.Mod(), right) if not isinstance(right, ast.Tuple):
                self.percent_formats += 1


def add_differences(clues: EditClues, old: Vocabulary, new: Vocabulary, edited: Vocabulary) -> None:
    """Adds the clues from the edited symbols of each version. `edited` holds only the edited statements, of both."""
    for number in (*_in_one_only(old.numbers, new.numbers), *edited.numbers):
        clues.add_number(number)
    for error in (*_in_one_only(old.caught, new.caught), *edited.caught):
        clues.errors += (item for item in telling_errors(error) if item not in clues.errors)
    names = set(_in_one_only(old.names, new.names))
    texts = ["".join(own) for own in (old.texts - new.texts, new.texts - old.texts)]
    if any(texts):  # An edited argument, as in `split(" ")` or `normalize("NFC", text)`, changes what the call does.
        names.update(edited.names)
    clues.characters, pairs = telling_texts(names, *texts)
    for pair in pairs:
        clues.add_row(pair)
    if not ROUNDING.isdisjoint(edited.names):
        clues.scales = [10**power for power in range(2, 10) if 10**power in edited.numbers]
    clues.tested_types = old.tested_types ^ new.tested_types
    clues.changes_identity_test = old.identity_tests != new.identity_tests
    clues.changes_percent_format = old.percent_formats != new.percent_formats
    clues.orders_items = not ORDERING.isdisjoint(edited.names)


def add_surroundings(clues: EditClues, code: ast.AST) -> None:
    """Adds the clues from code near the edit, edited or not: its parser's options, and what it takes remainders of."""
    for node in ast.walk(code):
        clues.command_line.read(node)
        match node:
            case ast.BinOp(_, ast.Mod(), ast.Constant(int(modulus))) | ast.AugAssign(
                _, ast.Mod(), ast.Constant(int(modulus))
            ):
                if 7 <= modulus < 100 and modulus not in clues.moduli:
                    clues.moduli.append(modulus)


def telling_errors(caught: Name) -> list[Name]:
    """The exceptions that show whether this class is caught."""
    if caught.module == "builtins" and caught.dotted in ONLY_CAUGHT_BY:
        return [Name("builtins", name) for name in ONLY_CAUGHT_BY[caught.dotted]]
    found = getattr(builtins, caught.dotted, None)
    is_class = caught.module != "builtins" or (isinstance(found, type) and issubclass(found, BaseException))
    return [caught] if is_class else []


def _in_one_only(old: Counter[Any], new: Counter[Any]) -> list[Any]:
    """What one version mentions more often than the other. What the other never mentions comes first."""
    differing = [*(old - new), *(new - old)]
    return sorted(differing, key=lambda item: item in old and item in new)


def _meaningful_nodes(node: ast.AST, deep: bool) -> Iterator[ast.AST]:
    """A tree's nodes. Constant arithmetic counts as one."""
    is_logging = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in LOG_METHODS
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_logging or is_docstring or isinstance(node, ast.Raise):
        return
    yield node
    if fold(node) is not None:
        return
    for name, value in ast.iter_fields(node):
        # A bound may be written in a hint, as in `Annotated[str, MaxLen(40)]`.
        is_plain_hint = name in HINTS and not any(isinstance(part, ast.Call) for part in _walk(value))
        if not is_plain_hint and (deep or name not in BLOCKS or isinstance(node, ast.expr)):
            for child in value if isinstance(value, list) else (value,):
                if isinstance(child, ast.AST):
                    yield from _meaningful_nodes(child, deep=True)


def _walk(value: Any) -> Iterable[ast.AST]:
    return ast.walk(value) if isinstance(value, ast.AST) else ()


def _caught_by(node: ast.AST) -> list[tuple[str, ...]]:
    """The dotted names of the classes that a clause catches, or that a call or a tuple lists, as for `suppress`."""
    if isinstance(node, ast.ExceptHandler):
        return _listed(node.type) if node.type else [("BaseException",)]
    if isinstance(node, ast.Call) and dotted_name(node.func) != ("isinstance",):
        listed = [*node.args, *(item.value for item in node.keywords)]
    else:
        listed = [node.value] if isinstance(node, ast.Assign) else []
    chains = (chain for item in listed for chain in _listed(item))
    return [chain for chain in chains if ERROR_NAME.fullmatch(chain[-1]) or chain[-1] in ONLY_CAUGHT_BY]


def _types_tested_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Call(ast.Name("isinstance"), [_, types]) | ast.MatchClass(types):
            return [chain[-1] for chain in _listed(types)]
        case ast.Compare(ast.Call(ast.Name("type")) | ast.Attribute(_, "__class__"), _, [types]):
            return [f"exactly {chain[-1]}" for chain in _listed(types)]
        case ast.MatchMapping():
            return ["Mapping"]
        case ast.MatchSequence():
            return ["Sequence"]
    return []


def _listed(node: ast.expr) -> list[tuple[str, ...]]:
    """The dotted names in `A`, `(A, B)` or `A | B`."""
    if isinstance(node, ast.BinOp):
        return _listed(node.left) + _listed(node.right)
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return [chain for item in node.elts for chain in _listed(item)]
    return [chain] if (chain := dotted_name(node)) else []
