"""The text of a policy's application. The policy's words go into it only as string literals."""

import ast
import builtins
import copy
import itertools
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from importlib import resources
from typing import Any

from probemark.features.policy.app.fields import TermField, fields_of, rule_line
from probemark.features.policy.binding import Binding
from probemark.features.policy.conditions import Clause, Condition, Junction, Value, as_python, negation
from probemark.features.policy.policy import Rule, ScreenAction, printable, value_notation
from probemark.features.policy.screen import screen_rules
from probemark.inputs.recipes.written import AS_REPR_PRINTS, imports_for

DOCSTRING = '''"""A form that probemark made from a policy. Run it with Python; it needs Textual.

To change it, change the policy and make it again. Once this file is edited, probemark never rewrites it.
"""'''
CONVERSIONS = {"int": "int", "float": "float", "decimal": "Decimal"}
UNTYPED_NUMBER = "lambda number: float(number) if number % 1 else int(number)"


@dataclass(frozen=True)
class FunctionPlace:
    """Where the application finds the policy's function."""

    module: str
    folder: str  # The module's import root, from the application's folder.
    names: Collection[str]  # Those that the module binds.
    source: str | None = None  # The function with its imports, if the application itself is to hold it.


def template(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def application_code(binding: Binding, place: FunctionPlace) -> str:
    policy, shared = binding.policy, template("form_template.py")
    writer = _Writer(binding, place)
    fields = [_call("FormField", writer.field(name, item)) for name, item in fields_of(binding).items()]
    rules = [_call("FormRule", writer.rule(rule)) for rule in policy.rules]
    title = printable(policy.screen.title) or policy.screen.label(policy.target.rpartition(".")[2])
    form = f"PolicyForm({title!r}, FIELDS, RULES, {writer.function_of_parameters(binding.call)})"
    parts = [
        f"{DOCSTRING}\n\n{shared[shared.index('from __future__') :].rstrip()}",
        "\n".join([*sorted(writer.imports), place.source.rstrip() if place.source else writer.import_lines()]),
        "\n".join(["FIELDS = [", *fields, "]", "", "RULES = [", *rules, "]"]),
        f"def make_form() -> PolicyForm:\n    return {form}",
        'if __name__ == "__main__":\n    make_form().run()\n',
    ]
    return "\n\n\n".join(parts)


class _Writer:
    def __init__(self, binding: Binding, place: FunctionPlace) -> None:
        self._binding, self._policy, self._place = binding, binding.policy, place
        self._parameters = [domain.term.parameter for domain in binding.domains.values()]
        aliases = ("decision" + "_" * length for length in itertools.count())
        self._alias = next(name for name in aliases if name not in self._parameters)
        self.imports: set[str] = set()  # What the expressions that were written so far need.

    def import_lines(self) -> str:
        line = f"{self._alias} = importlib.import_module({self._place.module!r})"
        if all(part.isidentifier() for part in self._place.module.split(".")):
            line = f"import {self._place.module} as {self._alias}"
        lines = ["import importlib", line] if line.startswith(self._alias) else [line]
        if self._place.folder == ".":
            return "\n".join(lines)
        path = f"sys.path.insert(0, str((pathlib.Path(__file__).parent / {self._place.folder!r}).resolve()))"
        return "\n".join(["import pathlib", "import sys", "", path, *lines])

    def field(self, name: str, item: TermField) -> dict[str, str]:
        term, label = item.domain.term, self._policy.screen.label
        written = {"term": repr(name), "label": repr(item.label), "parameter": repr(term.parameter)}
        written |= {"argument": self._argument(item), "default": _literal(item.domain.values()[0])}
        if term.values:
            written["choices"] = repr({word: label(word) for word in term.values})
        if item.limits:
            limits = {"least": term.least, "most": term.most, "step": item.step, "origin": item.domain.origin or None}
            written["limits"] = repr(item.limits)
            written |= {key: _literal(number) for key, number in limits.items() if number is not None}
        if item.may_be_blank and not term.values:
            written["may_be_blank"] = "True"
        showing, hiding = self._any_of("show", name), self._any_of("hide", name)
        if parts := tuple(filter(None, (showing, hiding and negation(hiding)))):
            written["is_shown"] = _test(Junction("and", parts))
        return written

    def rule(self, rule: Rule) -> dict[str, str]:
        outcome = rule.outcome
        written = {"title": repr(rule_line(rule)), "applies": _test(rule.condition)}
        written["outcome"] = repr(self._policy.screen.label(outcome.name))
        if outcome.python is None:
            written["raises"] = repr(outcome.raises)
        else:
            written["result"] = self.function_of_parameters(ast.parse(outcome.python, mode="eval"))
        if confirming := self._any_of("confirm", outcome.name):
            written["needs_confirming"] = _test(confirming)
        return written

    def function_of_parameters(self, expression: ast.Expression) -> str:
        return f"lambda {', '.join(self._parameters)}: {self._code(expression, self._parameters)}"

    def _argument(self, item: TermField) -> str:
        if values := item.domain.term.values:
            pairs = (f"{word!r}: {self._code(ast.parse(text, mode='eval'), [])}" for word, text in values.items())
            return f"lambda word: {{{', '.join(pairs)}}}[word]"
        return CONVERSIONS.get(item.hint, UNTYPED_NUMBER) if item.domain.kind is Decimal else item.domain.kind.__name__

    def _any_of(self, action: ScreenAction, subject: str) -> Condition | None:
        conditions = tuple(rule.condition for rule in screen_rules(self._policy, action, subject))
        return Junction("or", conditions) if conditions else None

    def _code(self, expression: ast.Expression, parameters: list[str]) -> str:
        """An expression that is meant for the function's module, as the application must write it."""
        nodes, text = list(ast.walk(expression)), ast.unparse(expression)
        self.imports.update(set(imports_for(text)) - {AS_REPR_PRINTS["Decimal"]})
        if self._place.source:
            return text
        kept = {*parameters, *AS_REPR_PRINTS, *(set(dir(builtins)) - set(self._place.names))}
        kept |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        kept |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        return ast.unparse(_Qualifying(self._alias, kept).visit(copy.deepcopy(expression)))


class _Qualifying(ast.NodeTransformer):
    def __init__(self, module: str, kept: set[str]) -> None:
        self._module, self._kept = module, kept

    def visit_Name(self, node: ast.Name) -> Any:
        return node if node.id in self._kept else ast.Attribute(ast.Name(self._module), node.id)


def _call(name: str, arguments: dict[str, str]) -> str:
    return "\n".join([f"    {name}(", *(f"        {key}={text}," for key, text in arguments.items()), "    ),"])


def _test(condition: Condition) -> str:
    def written(clause: Clause) -> str:
        if isinstance(clause.value, bool):
            return f"{'' if clause.value == (clause.sign == '==') else 'not '}case[{clause.term!r}]"
        return f"case[{clause.term!r}] {clause.sign} {_literal(clause.value)}"

    return f"lambda case: {as_python(condition, written)}"


def _literal(value: Value) -> str:
    return f"Decimal({value_notation(value)!r})" if isinstance(value, Decimal) else repr(value)
