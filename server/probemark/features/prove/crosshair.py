"""CrossHair's turn, for pure code that the encoder refuses: regular expressions, dataclasses and floats."""

from __future__ import annotations

import ast
import dataclasses
import importlib.util
import sys
import tempfile
from pathlib import Path

from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.bench import NotRunnable, open_lab
from probemark.engine.change import Change, Options
from probemark.engine.compare import compare
from probemark.engine.result import Proof, Result
from probemark.features.prove.confirm import with_proof
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import as_input, imports_for
from probemark.runtime.pool import Pool
from probemark.runtime.runners import Limits
from probemark.solver.problem.job import Effort
from probemark.solver.problem.program import Definition, Program, read_program
from probemark.source.settings import is_code
from probemark.source.version import Version

MOST_SECONDS = 8.0
PURE_MODULES = ("re", "math", "string", "typing", "dataclasses", "operator", "itertools")
PURE_BUILTINS = frozenset(
    "abs all any bool chr dict divmod enumerate filter float int isinstance len list map max min ord pow property "  # noqa: SIM905
    "range reversed round sorted str sum tuple zip".split()
)
UNSTEADY = (ast.Global, ast.Import, ast.ImportFrom, ast.Set, ast.SetComp)
BOTH = '''\
from side import agrees as _agrees

def agree({parameters}):
    """post: _"""
    return _agrees({names!r}, {assumptions!r}, {parameters})
'''
START = """\
from importlib import import_module

def start():
    return import_module("side").decide(import_module("both").agree, {name!r})
"""


def second_opinion(change: Change, symbol: Symbol, effort: Effort, searched: Result) -> Result | None:
    """None if CrossHair is not installed, is not to be trusted with this code, or does not decide."""
    is_plain = not (effort.width or effort.cross_check) and searched.reason in (None, "unreached")
    if not is_plain or symbol.owner or importlib.util.find_spec("crosshair") is None:
        return None
    symbols, graphs = (change.edits.counterpart(NEW, symbol), symbol), change.edits.graphs
    assumed = [*change.options.assume, *directives_for(graphs[NEW], symbol, change.settings(symbol.file)).assume]
    programs = [read_program(graphs[side], symbols[side], assumed) for side in (OLD, NEW)]
    if not all(map(_is_pure, programs)) or not _are_alike(*programs):
        return None
    found = _explore(change, symbols, programs[OLD], assumed, min(effort.seconds, MOST_SECONDS))
    if isinstance(found, str) and is_code(call := f"{symbols[OLD].name}({found})", "eval"):
        result = compare(change, symbol, suggested=[_bound(call)])
        return dataclasses.replace(result, cause=searched.cause) if result.verdict == "changed" else None
    if found is not True or any(map(_uses_floats, programs)):
        return None
    hints = f"the annotated types: {ast.unparse(programs[OLD].target.node.args)}"
    given = (hints, *assumed, "no object is twice among the arguments", "CrossHair's model of Python")
    return with_proof(searched, Proof(None, (), given))


def _bound(call: str) -> Input:
    """Each object gets a name, so that a change to it shows."""
    tree = ast.parse(call, mode="eval").body
    assert isinstance(tree, ast.Call)
    lines = imports_for(call)
    for index, item in enumerate(tree.args):
        if not isinstance(item, ast.Constant | ast.UnaryOp):
            lines.append(f"argument{index + 1} = {ast.unparse(item)}")
            tree.args[index] = ast.Name(f"argument{index + 1}", ast.Load())
    return as_input("\n".join(lines), ast.unparse(tree))


def _nodes(program: Program) -> list[ast.AST]:
    return [node for item in program.definitions if item.node for node in ast.walk(item.node)]


def _is_pure(program: Program) -> bool:
    """CrossHair sees one state of the module, and no effects. So there must be no other state, and none."""
    own = {item.name for item in program.definitions if item.kind in ("function", "dataclass", "exception")}
    for node in _nodes(program):
        defaults = [*node.defaults, *filter(None, node.kw_defaults)] if isinstance(node, ast.arguments) else []
        is_hidden = isinstance(node, ast.Attribute) and (node.attr[:2] == "__" or getattr(node.value, "id", "") in own)
        if is_hidden or isinstance(node, UNSTEADY) or not all(isinstance(item, ast.Constant) for item in defaults):
            return False
    return program.target.kind == "function" and all(_is_steady(item, program) for item in program.definitions)


def _is_steady(item: Definition, program: Program) -> bool:
    if item.kind == "library":
        return item.name in PURE_BUILTINS or item.name.endswith("Error") or item.name.split(".")[0] in PURE_MODULES
    if item.kind == "constant":
        value = item.node.value
        is_pattern = isinstance(value, ast.Call) and ast.unparse(value.func) == "re.compile"
        return is_pattern or all(isinstance(node, ast.Constant | ast.Tuple | ast.Load) for node in ast.walk(value))
    return item.kind != "refused" and item.file == program.target.file


def _are_alike(old: Program, new: Program) -> bool:
    """Every argument is passed, by position, and is rebuilt from its fields for each version."""
    given = old.target.node.args
    classes = [
        {item.name: ast.dump(item.node) for item in side.definitions if item.kind == "dataclass"} for side in (old, new)
    ]
    is_plain = not (given.vararg or given.kwarg or given.kwonlyargs) and all(item.annotation for item in given.args)
    is_plain = is_plain and not given.posonlyargs and bool(given.args)
    return is_plain and ast.dump(given) == ast.dump(new.target.node.args) and classes[0] == classes[1]


def _uses_floats(program: Program) -> bool:
    """CrossHair may take them for real numbers, so with them only a counterexample counts."""
    names = (item.name.split(".")[0] for item in program.definitions if item.kind == "library")
    return not {"float", "math", "pow"}.isdisjoint(names) or any(
        isinstance(node, ast.Div | ast.Pow) or isinstance(getattr(node, "value", None), float)
        for node in _nodes(program)
    )


def _explore(
    change: Change, symbols: tuple[Symbol, Symbol], old: Program, assumed: list[str], seconds: float
) -> object:
    """In a sandbox of our own interpreter, which is the one that has CrossHair."""
    parameters = ", ".join(item.arg for item in old.target.node.args.args)
    names, conditions = [item.name for item in symbols], [f"lambda {parameters}: ({text})" for text in assumed]
    files = {
        "old_version.py": change.versions[OLD].read(symbols[OLD].file) or b"",
        "new_version.py": change.versions[NEW].read(symbols[NEW].file) or b"",
        "side.py": Path(__file__).with_name("crosshair_side.py").read_bytes(),
        "both.py": BOTH.format(parameters=parameters, names=names, assumptions=conditions).encode(),
        "start.py": START.format(name=names[OLD]).encode(),
    }
    with tempfile.TemporaryDirectory(prefix="probemark-crosshair-") as folder, Pool() as pool:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        version = Version(Path(folder).resolve())
        inner = Change(version, version, pool, Options(sys.executable))
        inner.cancel = change.cancel
        try:
            with open_lab(inner, Symbol("start.py", "start")).runners() as runners:
                reply = runners.run([Input("", "start()").message(show=True)], Limits(10**9, seconds, seconds))[0][0]
        except NotRunnable:
            return None
    shown = reply.get("shown", "") if reply["outcome"] == "returned" else ""
    return ast.literal_eval(shown) if is_code(shown, "eval") else None
