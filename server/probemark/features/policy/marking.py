"""The comment by which a function that was generated from a policy is known, for as long as nobody edits it."""

import ast
import hashlib
import io
import re
import tokenize
from typing import Any

from probemark.analysis.placeholders import body_without_docstring
from probemark.features.mint.stubs import header_of
from probemark.features.mint.text import Text, apply_edits, edits_between
from probemark.features.policy.policy import Policy
from probemark.features.policy.writing import signature_of

MARK = "# Generated from a policy (v1 {}). Once it is edited, probemark never rewrites it."
DIGEST = re.compile(r"\s*# Generated from a policy \(v1 (\w+)\)")


def marked(text: str, name: str, has_generated_signature: bool) -> str:
    """`text`, with the comment above the first statement of this function."""
    parsed = Text(text)
    node = parsed.find(name)
    first, lines = body_without_docstring(node)[0], list(parsed.lines)
    lines.insert(first.lineno - 1, parsed.indent_of(first) + MARK.format(_digest(node, has_generated_signature)))
    return apply_edits(text, edits_between(text, lines))


def without_generated_code(text: str, policy: Policy) -> str:
    """`text`, with a stub for this policy in place of its function, if that is as it was generated."""
    parsed = Text(text)
    node = parsed.find(policy.target)
    if policy.call or not isinstance(node, ast.FunctionDef) or not (body := body_without_docstring(node)):
        return text
    start, lines = body[0].lineno - 2, list(parsed.lines)
    found = DIGEST.match(lines[start])
    if not found or _count_comments(lines[start : node.end_lineno]) > 1:
        return text
    if found[1] not in (_digest(node, True), _digest(node, False)):
        return text
    lines[start : node.end_lineno] = [f"{parsed.indent_of(body[0])}..."]
    header = lines[node.lineno - 1 : node.body[0].lineno - 1]
    if found[1] == _digest(node, True) and not _count_comments(header):
        signature = signature_of(policy, [item.arg for item in node.args.args])
        if signature != header_of(node):
            lines[node.lineno - 1 : node.body[0].lineno - 1] = [f"{signature}:"]
    return apply_edits(text, edits_between(text, lines))


def _digest(node: Any, with_signature: bool) -> str:
    """Of the code without its layout, so that a formatter's work is no edit."""
    parts = [header_of(node) if with_signature else "", *map(ast.unparse, body_without_docstring(node))]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:8]


def _count_comments(lines: list[str]) -> int:
    tokens = tokenize.generate_tokens(io.StringIO("".join(f"{line.lstrip()}\n" for line in lines)).readline)
    return sum(token.type == tokenize.COMMENT for token in tokens)
