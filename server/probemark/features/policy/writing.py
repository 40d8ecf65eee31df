"""A policy as Python: whole, for `mint --policy`, and in pieces, as edits of a function that is there."""

import ast
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from probemark.analysis.placeholders import body_without_docstring
from probemark.features.policy.binding import Binding
from probemark.features.policy.conditions import ALWAYS, Condition, Junction, clauses_of, negation
from probemark.features.policy.policy import Policy, PolicyOutcome, Rule
from probemark.features.repair.edits import SourceEdit, indent_of, replace, text_of
from probemark.inputs.recipes.written import imports_for
from probemark.source.outline import Unit

TYPE_NAMES = {Decimal: "float", str: "str", bool: "bool"}
PLAIN_TEXT = re.compile(r"""'([^'"\\]*)'""")


def signature_of(policy: Policy, earlier: Sequence[str] = ()) -> str:
    """The parameters that are among the `earlier` ones keep their order, so that calls by position do too."""
    binding = Binding(policy, None)
    parameters = []
    places = {name: place for place, name in enumerate(earlier)}
    for domain in sorted(binding.domains.values(), key=lambda item: places.get(item.term.parameter, len(places))):
        term = domain.term
        hint = (
            "int"
            if domain.kind is Decimal and term.step and not (term.step % 1 or domain.origin % 1)
            else TYPE_NAMES[domain.kind]
        )
        hint = _common_type(list(term.values.values())) if term.values else hint
        parameters.append(f"{term.parameter}: {hint}" if hint else term.parameter)
    returns = _common_type([rule.outcome.python for rule in policy.rules if rule.outcome.python])
    header = f"def {policy.target}({', '.join(parameters)})"
    return f"{header} -> {returns}" if returns else header


def source_of(binding: Binding, header: str) -> str:
    """The whole function, with its imports."""
    body = body_of(binding, "    ")
    texts = [rule.outcome.python or "0" for rule in binding.policy.rules]
    texts += [binding.condition(rule.condition) for rule in binding.policy.rules]
    imports = sorted({line for text in texts for line in imports_for(text)})
    return "\n".join([*imports, f"{header}:", *(f"    {line}" for line in body)]) + "\n"


def body_of(binding: Binding, step: str) -> list[str]:
    """The lines of the function's body. Where the rules leave nothing out, the last one needs no test."""
    *earlier, last = binding.policy.rules
    return [*(line for rule in earlier for line in _guard(binding, rule, step)), _statement(last.outcome)]


def rule_edits(binding: Binding, unit: Unit, rules: list[Rule]) -> Iterator[SourceEdit]:
    """Edits in the policy's terms, for the rules that the code departs from: another condition, result or branch."""
    tests = [node for node in map(_test_in, ast.walk(unit.node)) if node]
    conditions: list[Condition] = [rule.condition for rule in binding.policy.rules if rule.condition != ALWAYS]
    clauses = dict.fromkeys(clause for condition in conditions for clause in clauses_of(condition))
    for test in tests:
        text = text_of(unit, test)
        if isinstance(test, ast.BoolOp) and len(test.values) == 2:
            yield from (replace(unit, test, text_of(unit, part), 2) for part in test.values)
        for word in ("and", "or"):
            is_loose = isinstance(test, ast.IfExp) or (isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or))
            left = f"({text})" if is_loose and word == "and" else text
            for clause in (*clauses, *map(negation, clauses)):
                yield replace(unit, test, f"{left} {word} {_quoted(binding.condition(clause))}", 2.2)
        for condition in (*conditions, Junction("or", tuple(conditions))):
            yield replace(unit, test, _quoted(binding.condition(condition)), 2.5)
    for rule in rules:
        for node in (node for node in ast.walk(unit.node) if isinstance(node, ast.Return | ast.Raise)):
            yield replace(unit, node, _statement(rule.outcome), 2)
    indent, step = _indents(unit)
    if not indent:
        return
    for rule in binding.policy.rules[:-1]:
        lines = tuple(indent + line for line in _guard(binding, rule, step))
        for statement in body_without_docstring(unit.node):
            yield SourceEdit(statement.lineno, statement.lineno - 1, lines, "branch", (rule.title,), 3)


def whole_edit(binding: Binding, unit: Unit) -> SourceEdit | None:
    (indent, step), code = _indents(unit), body_without_docstring(unit.node)
    lines = tuple(indent + line for line in body_of(binding, step))
    return SourceEdit(code[0].lineno, unit.node.end_lineno, lines, "body", (), 10) if indent and code else None


def _guard(binding: Binding, rule: Rule, step: str) -> list[str]:
    return [f"if {_quoted(binding.condition(rule.condition))}:", step + _statement(rule.outcome)]


def _statement(outcome: PolicyOutcome) -> str:
    if outcome.python is None:
        return _quoted(f"raise {outcome.raises}({outcome.name!r})")
    return _quoted(f"return {ast.unparse(ast.parse(outcome.python, mode='eval'))}")


def _quoted(code: str) -> str:
    """The code with the double quotes that most projects use, where that is safe."""
    return code if '"' in code or "\\" in code else PLAIN_TEXT.sub(r'"\1"', code)


def _test_in(node: Any) -> Any:
    if isinstance(node, ast.If | ast.IfExp):
        return node.test
    is_verdict = isinstance(node, ast.Return) and isinstance(node.value, ast.Compare | ast.BoolOp)
    return node.value if is_verdict else None


def _indents(unit: Unit) -> tuple[str, str]:
    """The indent of a function's body, and that of one level. Both are empty for a function on one line."""
    outer, inner = indent_of(unit, unit.node), indent_of(unit, unit.node.body[0])
    return (inner, inner.removeprefix(outer)) if len(inner) > len(outer) else ("", "")


def _common_type(expressions: list[str]) -> str:
    try:
        names = {type(ast.literal_eval(text)).__name__.replace("NoneType", "None") for text in expressions}
    except (ValueError, TypeError):
        return ""
    return " | ".join(sorted(names - ({"int"} if "float" in names else set()), key=lambda name: (name == "None", name)))
