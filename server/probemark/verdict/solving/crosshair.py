"""Asks CrossHair about pure code that the encoder refuses: regular expressions, dataclasses and floats."""

import ast
import contextlib
import importlib.util
import sys
import tempfile
from pathlib import Path

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import as_input, imports_for
from probemark.protocol.running import Limits
from probemark.runtime.pool import Pool
from probemark.search.obstacles import NotRunnable
from probemark.search.target import load_target
from probemark.session.session import Options, Session
from probemark.solver.problem.job import SolverOptions
from probemark.solver.problem.program import Definition, Program, read_program
from probemark.source.setting_rules import is_code
from probemark.source.version import Version
from probemark.verdict.decision.evidence import Proof, ProofAttempt
from probemark.verdict.differences.reproduce import Flaky, Reproducer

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


def ask_crosshair(session: Session, symbol: Symbol, options: SolverOptions) -> ProofAttempt | None:
    """A proof or a difference. None if CrossHair is not installed, is unsound on this code, or finds neither."""
    if options.width or options.cross_check or symbol.owner or importlib.util.find_spec("crosshair") is None:
        return None
    symbols = (session.edits.counterpart(NEW, symbol), symbol)
    assumed = [*session.options.assume, *session.directives(symbol).assume]
    programs = [read_program(session.edits.graphs[side], symbols[side], assumed) for side in (OLD, NEW)]
    if not all(map(_is_pure, programs)) or not _take_same_arguments(*programs):
        return None
    found = _run_crosshair(session, symbols, programs[OLD], assumed, min(options.seconds, MOST_SECONDS))
    if isinstance(found, str) and is_code(call := f"{symbols[OLD].name}({found})", "eval"):
        reproducer = Reproducer(load_target(session, symbol, is_deep=True))
        with contextlib.suppress(Flaky):
            if difference := reproducer.difference(reproducer.rerun(_with_named_arguments(call), is_patient=True)):
                return ProofAttempt("differs", difference=difference)
    if found is not True or any(map(_uses_floats, programs)):
        return None
    parameters = ast.unparse(programs[OLD].target.node.args)
    return ProofAttempt("proved", Proof(parameters=parameters, conditions=tuple(assumed), prover="crosshair"))


def _with_named_arguments(call: str) -> Input:
    """The call with a name for each object that it passes, so that a change to one shows."""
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
    """Whether the code has no state and no effects. CrossHair would see neither."""
    own = {item.name for item in program.definitions if item.kind in ("function", "dataclass", "exception")}
    for node in _nodes(program):
        defaults = [*node.defaults, *filter(None, node.kw_defaults)] if isinstance(node, ast.arguments) else []
        is_hidden = isinstance(node, ast.Attribute) and (node.attr[:2] == "__" or getattr(node.value, "id", "") in own)
        if is_hidden or isinstance(node, UNSTEADY) or not all(isinstance(item, ast.Constant) for item in defaults):
            return False
    return program.target.kind == "function" and all(_is_steady(item, program) for item in program.definitions)


def _is_steady(item: Definition, program: Program) -> bool:
    """Whether a definition that the code uses gives the same on every call."""
    if item.kind == "library":
        return item.name in PURE_BUILTINS or item.name.endswith("Error") or item.name.split(".")[0] in PURE_MODULES
    if item.kind == "constant":
        value = item.node.value
        is_pattern = isinstance(value, ast.Call) and ast.unparse(value.func) == "re.compile"
        return is_pattern or all(isinstance(node, ast.Constant | ast.Tuple | ast.Load) for node in ast.walk(value))
    return item.kind != "refused" and item.file == program.target.file


def _take_same_arguments(old: Program, new: Program) -> bool:
    """Whether both versions take the same annotated, positional arguments, with the same dataclasses."""
    given = old.target.node.args
    classes = [
        {item.name: ast.dump(item.node) for item in side.definitions if item.kind == "dataclass"} for side in (old, new)
    ]
    is_plain = not (given.vararg or given.kwarg or given.kwonlyargs) and all(item.annotation for item in given.args)
    is_plain = is_plain and not given.posonlyargs and bool(given.args)
    return is_plain and ast.dump(given) == ast.dump(new.target.node.args) and classes[0] == classes[1]


def _uses_floats(program: Program) -> bool:
    """Whether the code may use floats. CrossHair may take them for reals, so then only a counterexample counts."""
    names = (item.name.split(".")[0] for item in program.definitions if item.kind == "library")
    return not {"float", "math", "pow"}.isdisjoint(names) or any(
        isinstance(node, ast.Div | ast.Pow) or isinstance(getattr(node, "value", None), float)
        for node in _nodes(program)
    )


def _run_crosshair(
    session: Session, symbols: tuple[Symbol, Symbol], old: Program, assumed: list[str], seconds: float
) -> object:
    """True for a proof, or the arguments of a counterexample. It runs in our own interpreter, which has CrossHair."""
    parameters = ", ".join(item.arg for item in old.target.node.args.args)
    names, conditions = [item.name for item in symbols], [f"lambda {parameters}: ({text})" for text in assumed]
    files = {
        "old_version.py": session.old.read(symbols[OLD].file) or b"",
        "new_version.py": session.new.read(symbols[NEW].file) or b"",
        "side.py": Path(__file__).with_name("crosshair_side.py").read_bytes(),
        "both.py": BOTH.format(parameters=parameters, names=names, assumptions=conditions).encode(),
        "start.py": START.format(name=names[OLD]).encode(),
    }
    with tempfile.TemporaryDirectory(prefix="probemark-crosshair-") as folder, Pool() as pool:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        inner = Session.open({"new": Version(Path(folder).resolve())}, pool, Options(sys.executable), session.cancel)
        try:
            with load_target(inner, Symbol("start.py", "start")).runners() as runners:
                ((seen,),) = runners.run([Input("", "start()").as_call(show=True)], Limits(10**9, seconds, seconds))
        except NotRunnable:
            return None
    text = seen.outcome.text if seen.outcome and seen.ending == "returned" else ""
    return ast.literal_eval(text) if is_code(text, "eval") else None
