"""Joins a policy's words to one function: which values each term takes, and the Python that a case stands for."""

import ast
import copy
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.policy.conditions import Case, Clause, Condition, Value, as_python, suggestion
from probemark.features.policy.domains import Domain, domain_of
from probemark.features.policy.policy import Policy, PolicyTerm, Rule
from probemark.inputs.recipes.recipe import Parameter, Signature
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import imports_for
from probemark.source.layout import project_root

KINDS: dict[str, type] = {"int": Decimal, "float": Decimal, "decimal": Decimal, "str": str, "bool": bool}


def locate(policy: Policy) -> tuple[Path, Symbol]:
    """The root and the target. Its file is looked for from the policy's folder upwards, and need not exist yet."""
    top = project_root(policy.path.parent)
    folders = [folder for folder in policy.path.parents if folder.is_relative_to(top)] + [Path.cwd()]
    paths = [(folder / policy.file).resolve() for folder in folders]
    near = (path for path in paths if path.parent.is_dir())
    path = next(filter(Path.is_file, paths), None) or next(near, paths[0])
    root = project_root(path)
    return root, Symbol(path.relative_to(root).as_posix(), policy.target)


class Binding:
    def __init__(self, policy: Policy, target: Signature | None, has_fractions: bool = False) -> None:
        """Without a `target`, the policy's own numbers decide. `has_fractions`: the code compares with some."""
        self.policy = policy
        parameters = {item.name: item for item in target.parameters if not item.variadic} if target else {}
        terms = {term.parameter: term for term in policy.terms.values()}
        if policy.call is None and target:
            _require_fit(policy, target, parameters)
            # The policy says that these do not matter, so they are swept too.
            free = (item for item in parameters.values() if item.name not in terms and not item.optional)
            terms |= {item.name: PolicyTerm(item.name, item.name) for item in free}
        self.hints = {term.name: _kind_of(parameters.get(name)) for name, term in terms.items()}
        self.domains: dict[str, Domain] = {}
        for term in terms.values():
            hint = self.hints[term.name]
            is_whole = hint == "int" if hint in KINDS or has_fractions else None
            self.domains[term.name] = domain_of(policy, term, KINDS.get(hint), is_whole)
        self.call = ast.parse(policy.call or _plain_call(policy, target, parameters, terms), mode="eval")

    def input(self, case: Case) -> Input:
        return self._input(self.call, case)

    def expectation(self, rule: Rule, case: Case) -> Input:
        return self._input(ast.parse(rule.outcome.python or "None", mode="eval"), case)

    def condition(self, condition: Condition) -> str:
        return as_python(condition, self._clause)

    def python(self, name: str, value: Value) -> str:
        if not isinstance(value, Decimal):
            return self.domains[name].term.values.get(str(value)) or repr(value)
        digits = f"{value.normalize():f}"
        if self.hints[name] == "decimal":
            return f"Decimal('{digits}')"
        return f"{digits}.0" if self.hints[name] == "float" and "." not in digits else digits

    def _clause(self, clause: Clause) -> str:
        parameter = self.domains[clause.term].term.parameter
        if isinstance(clause.value, bool):
            return parameter if clause.value == (clause.sign == "==") else f"not {parameter}"
        value = self.python(clause.term, clause.value).removesuffix(".0" if isinstance(clause.value, Decimal) else "")
        sign = {"==": "is", "!=": "is not"}[clause.sign] if value in ("None", "True", "False") else clause.sign
        test = ast.Compare(ast.Name(parameter), [ast.Eq()], [ast.parse(value, mode="eval").body])
        return ast.unparse(test).replace("==", sign, 1)

    def _input(self, template: ast.Expression, case: Case) -> Input:
        written = {self.domains[name].term.parameter: self.python(name, value) for name, value in case.items()}
        call = ast.unparse(_Filling(written).visit(copy.deepcopy(template)))
        return Input("\n".join(imports_for(call)), call)


class _Filling(ast.NodeTransformer):
    def __init__(self, written: Mapping[str, str]) -> None:
        self._written = written

    def visit_Name(self, node: ast.Name) -> Any:
        return ast.parse(self._written[node.id], mode="eval").body if node.id in self._written else node


def _kind_of(parameter: Parameter | None) -> str:
    """The plain kind of a parameter's hint or default, or `other`. Of `int | float`, it is the finer."""
    shape = (parameter.hint or parameter.default_shape) if parameter else None
    if shape is None:
        return ""
    kinds = [item.kind for item in (shape.of if shape.kind == "union" else [shape])]
    return next((kind for kind in ("decimal", "float", "int", "str", "bool") if kind in kinds), "other")


def _require_fit(policy: Policy, target: Signature, parameters: dict[str, Parameter]) -> None:
    takes_any = any(item.kind == "varkw" for item in target.parameters)
    for term in policy.terms.values():
        if term.parameter not in parameters and not takes_any:
            raise UserError(
                f"The term {term.name} stands for {term.parameter}, which {policy.target} does not take. "
                f"{suggestion(term.parameter, list(parameters))} "
                "Or add that parameter, or say how to call it, with `call`."
            )
    named = {term.parameter for term in policy.terms.values()}
    for item in parameters.values():
        if item.name not in named and not item.optional and item.hint and _kind_of(item) == "other":
            raise UserError(
                f"No term stands for {item.name} of {policy.target}. Add one with `values`, or say how to call it, "
                f'as in call = "{policy.target}(...)" with the terms\' parameters as names.'
            )


def _plain_call(
    policy: Policy, target: Signature | None, parameters: dict[str, Parameter], terms: dict[str, PolicyTerm]
) -> str:
    """A call of the target with its parameters' names as arguments: by position until one is left out."""
    owner, _, member = policy.target.rpartition(".")
    arguments, by_position = [], True
    for name in dict.fromkeys([*parameters, *terms]):
        by_position &= name in terms and name in parameters and parameters[name].kind != "keyword"
        if name in terms:
            arguments.append(name if by_position else f"{name}={name}")
    return f"{f'{owner}().{member}' if target and target.needs_receiver else policy.target}({', '.join(arguments)})"
