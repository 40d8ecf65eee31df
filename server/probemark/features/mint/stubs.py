"""What is to be minted: a stub found in a file, or one made from a signature and an intent."""

import ast
import contextlib
import copy
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from probemark.analysis.placeholders import body_without_docstring, is_unwritten
from probemark.errors import UserError
from probemark.features.mint.text import DEFINITIONS, Text
from probemark.source.syntax import dotted_name
from probemark.source.text_files import BOM, LINE_END

# These have no code on purpose.
DECLARING = ("abstractmethod", "abstractproperty", "overload", "setter", "deleter")
EMPTY_BASES = ("Protocol", "Error", "Exception", "Warning", "TypedDict")


@dataclass(frozen=True)
class Stub:
    name: str  # `f`, `Class` or `Class.method`.
    intent: str
    signature: str  # The `def` or `class` line, without its colon.
    source: str  # All of it, not indented, after any imports that it came with.
    line: int = 0  # Of the `def` or `class`, from 1. It is 0 for a stub that is in no file yet.
    last_line: int = 0


def find_stubs(text: str) -> list[Stub]:
    """Definitions with a docstring and a placeholder for code. A text that does not parse has none."""
    try:
        parsed = Text(text)
    except UserError:
        return []
    return list(_stubs_in(parsed, parsed.tree, ""))


def stub_named(text: str, name: str) -> Stub:
    parsed = Text(text)
    stubs = {stub.name: stub for stub in _stubs_in(parsed, parsed.tree, "")}
    if name not in stubs:
        raise UserError(
            f"The file has no stub {name}. A stub has a docstring, and `...` for its code. "
            f"Its stubs: {', '.join(stubs) or 'none'}."
        )
    return stubs[name]


def stub_from(signature: str, intent: str) -> Stub:
    """A stub from a `def` or `class` line, or from a whole stub with its imports. Its docstring may be the intent."""
    parsed = _parsed_signature(textwrap.dedent(LINE_END.sub("\n", signature.removeprefix(BOM))).strip())
    if ast.get_docstring(parsed.tree) is not None:  # The file's own, which is not about the target.
        del parsed.tree.body[0]
    *imports, node = parsed.tree.body or [ast.Pass()]
    if not isinstance(node, DEFINITIONS) or not all(isinstance(item, ast.Import | ast.ImportFrom) for item in imports):
        raise UserError("The signature must be one function or one class, such as `def area(r: float) -> float`.")
    for item in ast.walk(node):
        if isinstance(item, DEFINITIONS) and not body_without_docstring(item):
            item.body.append(ast.Expr(ast.Constant(...)))
    if not is_unwritten(node):
        raise UserError(f"The signature of {node.name} holds code. Write `...` in place of each body.")
    intent = intent.strip().encode(errors="replace").decode() or ast.get_docstring(node) or ""
    if not intent:
        raise UserError(f"Nothing says what {node.name} should do. Give an intent, or a docstring.")
    if ast.get_docstring(node) is None:
        node.body.insert(0, ast.Expr(ast.Constant(intent)))
    return Stub(node.name, intent, header_of(node), ast.unparse(parsed.tree) + "\n")


def _parsed_signature(text: str) -> Text:
    line = text.removesuffix(":")
    for completed in (text, f"{line}: ...", f"def {line}: ..."):
        with contextlib.suppress(UserError):
            parsed = Text(completed)
            if any(isinstance(item, DEFINITIONS) for item in parsed.tree.body):
                return parsed
    return Text(text if "\n" in text or not text else f"{line}: ...", "The signature")


def _stubs_in(parsed: Text, scope: Any, prefix: str) -> Iterator[Stub]:
    for node in scope.body:
        if not isinstance(node, DEFINITIONS) or _is_empty_on_purpose(node):
            continue
        name = prefix + node.name
        if (intent := ast.get_docstring(node)) and is_unwritten(node) and parsed.find(name) is node:
            source = "\n".join(parsed.block([node], "", parsed.step)) + "\n"
            yield Stub(name, intent, header_of(node), source, node.lineno, node.end_lineno or node.lineno)
        elif isinstance(node, ast.ClassDef):
            yield from _stubs_in(parsed, node, f"{name}.")


def _is_empty_on_purpose(node: Any) -> bool:
    bases = (base.value if isinstance(base, ast.Subscript) else base for base in getattr(node, "bases", ()))
    if any((dotted_name(base) or ("",))[-1].endswith(EMPTY_BASES) for base in bases):
        return True
    if isinstance(node, ast.ClassDef):
        return is_unwritten(node) and any(_is_empty_on_purpose(item) for item in node.body if is_unwritten(item))
    return any((dotted_name(item) or ("",))[-1] in DECLARING for item in node.decorator_list)


def header_of(node: Any) -> str:
    bare = copy.copy(node)
    bare.body, bare.decorator_list = [ast.Pass()], []
    return ast.unparse(bare).strip().rpartition(":")[0]
