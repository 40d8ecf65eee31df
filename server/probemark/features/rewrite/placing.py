"""Puts a model's version of a target into its file. It reads and writes nothing, and runs nothing."""

import ast
import copy
import itertools
import textwrap
from typing import Any

from probemark.analysis.placeholders import body_without_docstring
from probemark.errors import UserError
from probemark.features.mint.imports import names_bound, names_used
from probemark.features.mint.placing import counterpart, placed
from probemark.features.mint.stubs import Stub, header_of
from probemark.features.mint.text import DEFINITIONS, Text, apply_edits, edits_between


def rewritten(text: str, name: str, code: str) -> str:
    """The text with the target emptied to a stub, and filled as a mint fills one, imports and helpers included.

    So its decorators stay, and so do a docstring and hints that the model merely dropped.
    """
    if code[:1] in " \t":
        code = f"class {name.split('.')[-2]}:\n{code}" if "." in name else textwrap.dedent(code)
    file, proposal = Text(text), Text(code, "It")
    existing, proposed = file.find(name), counterpart(proposal, name)
    if type(existing) is not type(proposed):
        raise UserError(f"Its {name} is another kind of definition.")
    first, kept = existing.lineno - 1, _stub_lines(file, existing, proposal, proposed)
    hollow = "\n".join([*file.lines[:first], *kept, *file.lines[existing.end_lineno :]]) + "\n"
    result = Text(placed(hollow, Stub(name, "", "", ""), code), "It")
    _require_no_shadowing(file, result, existing)
    lines, node = list(result.lines), result.find(name)
    if isinstance(node, ast.ClassDef) and isinstance(member := body_without_docstring(node)[0], DEFINITIONS):
        del lines[result.start_of(member) - 1]  # Placing put a gap of its own there.
    return apply_edits(text, edits_between(text, lines))


def _stub_lines(file: Text, existing: Any, proposal: Text, proposed: Any) -> list[str]:
    """The target as a stub whose body is `...`. It takes the proposal's hints and docstring if they add something."""
    indent, start = file.indent_of(existing), existing.body[0]
    is_inline = bool(file.before(start).strip())
    inner = indent + file.step if is_inline else file.indent_of(start)
    if _improves_header(existing, proposed):
        header = [f"{indent}{header_of(proposed)}:"]
    elif is_inline:
        header = [*file.lines[existing.lineno - 1 : start.lineno - 1], file.before(start).rstrip()]
    else:
        header = file.lines[existing.lineno - 1 : file.start_of(start) - len(_gap(file, existing.body))]
    old, new = ast.get_docstring(existing), ast.get_docstring(proposed)
    docstring = []
    if new and new != old:
        first, *rest = proposal.block(proposed.body[:1], inner, file.step)
        margin = proposal.indent_of(proposed.body[0])
        docstring = [first, *(line and inner + line.removeprefix(margin) for line in rest)]
    elif old is not None:
        docstring = file.block([start], inner, file.step)
    gap = _gap(proposal, body_without_docstring(proposed))
    if not gap and old and not new and "" in _gap(file, body_without_docstring(existing)):
        gap = [""]
    return [*header, *docstring, *(line and inner + line for line in gap), f"{inner}..."]


def _gap(text: Text, statements: list[Any]) -> list[str]:
    """The blank lines and loose comments above the first statement, not indented."""
    above = text.lines[: text.start_of(statements[0])] if statements and not text.before(statements[0]).strip() else []
    return list(itertools.takewhile(lambda line: line[:1] in ("", "#"), map(str.strip, reversed(above))))[::-1]


def _improves_header(existing: Any, proposed: Any) -> bool:
    """Whether the proposed header differs only in hints, and has no fewer. Callers may pass any parameter by name."""
    if isinstance(existing, ast.ClassDef) or header_of(existing) == header_of(proposed):
        return False
    (old, old_hints), (new, new_hints) = map(_without_hints, (existing, proposed))
    return old == new and new_hints >= old_hints


def _without_hints(node: Any) -> tuple[str, int]:
    bare, arguments = copy.copy(node), copy.deepcopy(node.args)
    parameters = [item for item in ast.walk(arguments) if isinstance(item, ast.arg)]
    count = sum(item.annotation is not None for item in parameters) + (node.returns is not None)
    for item in parameters:
        item.annotation = None
    bare.args, bare.returns = arguments, None
    return header_of(bare), count


def _require_no_shadowing(file: Text, result: Text, target: Any) -> None:
    """Refuses new names that may change the rest of the file, since the comparison runs the target alone."""
    before = names_bound(file.tree)
    added = names_bound(result.tree) - before
    if "*" in added or ("*" in before and added & names_used(file.tree) - names_used(target)):
        raise UserError("It may hide a name that the file gets from `import *`. Use other names, and no `import *`.")
