"""Proves two targets that are named as `FILE:TARGET`, in Python or in C."""

from __future__ import annotations

import dataclasses
import tempfile
from pathlib import Path

from probemark.analysis.directives import directives_for, leading_assumptions
from probemark.analysis.graph import Graph, Symbol
from probemark.engine.change import Change, Options
from probemark.engine.pair import locate_target
from probemark.engine.result import Result
from probemark.engine.witnessing.witnesses import Witnesses
from probemark.errors import UserError
from probemark.features.prove.proof import prove
from probemark.features.prove.width import FITS, at_width
from probemark.runtime.pool import Pool
from probemark.solver.problem.job import SolverOptions
from probemark.solver.problem.program import read_program
from probemark.source.version import Version

Located = tuple[Version, Symbol]


def prove_targets(old: str, new: str, pool: Pool, options: Options, effort: SolverOptions) -> Result:
    in_c = [is_in_c(old), is_in_c(new)]
    if in_c[0] != in_c[1]:
        raise UserError("One target is in C and the other is not. Give two of the same language.")
    if in_c[0]:
        return _prove_c(old, new, pool, options, effort)
    located = [_with_assume(*locate_target(text)) for text in (old, new)]
    change = _change(located, pool, options)
    if effort.width and not any(version.syntax_error(symbol.file) for version, symbol in located):
        return _prove_at_width(change, located, effort)
    return Witnesses(change).applied(prove(change, located[1][1], effort))


def is_in_c(target: str) -> bool:
    return target.rpartition(":")[0].endswith((".c", ".h"))


def _change(located: list[Located], pool: Pool, options: Options) -> Change:
    (old, before), (new, after) = located
    return Change(old, new, pool, options, renamed=(before, after) if before != after else None)


def _with_assume(version: Version, symbol: Symbol) -> Located:
    """A leading `assume(...)` needs no import: if nothing defines it, it does nothing."""
    graph = Graph(version)
    unit = graph.definition(symbol)
    if not unit or not leading_assumptions(unit.node) or graph.units(Symbol(symbol.file, "assume")):
        return version, symbol
    source = (version.read(symbol.file) or b"") + b"\n\ndef assume(condition):\n    pass\n"
    return Version(version.root, {symbol.file: source}), symbol


def _prove_at_width(change: Change, located: list[Located], effort: SolverOptions) -> Result:
    assert effort.width
    narrow, assumptions = [], list(change.options.assume)
    for side, (version, symbol) in enumerate(located):
        graph = change.edits.graphs[side]
        assumptions += directives_for(graph, symbol, change.settings(symbol.file, side)).assume
        files = {symbol.file, *(item.file for item in read_program(graph, symbol).definitions if item.node)}
        wrapped = {file: at_width(outline.tree, effort.width) for file in files if (outline := version.outline(file))}
        narrow.append((Version(version.root, wrapped), symbol))
    options = dataclasses.replace(
        change.options, assume=tuple(dict.fromkeys(assumptions)), search_only=(f"{FITS}([*locals().values()])",)
    )
    result = prove(_change(narrow, change.pool, options), located[1][1], effort)
    unit = change.edits.graphs[1].definition(located[1][1])
    return _labelled(result, effort.width, result.file, unit.node.lineno if unit else 1)


def _prove_c(old: str, new: str, pool: Pool, options: Options, effort: SolverOptions) -> Result:
    from probemark.features.prove.c.source import INT_WIDTH, translate_target

    width = effort.width or INT_WIDTH
    before, after = translate_target(old, width, options.assume), translate_target(new, width)
    blank = Result(after.file, after.name, after.line, "unverified", "", "unsupported")
    if construct := before.unsupported or after.unsupported:
        return dataclasses.replace(blank, message=f"not proved: the solver cannot reason about {construct}.")
    if before.parameter_types != after.parameter_types:
        message = f"its parameters were ({', '.join(before.parameter_types)}), now ({', '.join(after.parameter_types)})"
        return Result(after.file, after.name, after.line, "signature", message)
    with tempfile.TemporaryDirectory(prefix="probemark-c-") as folder:
        located = []
        for side, unit in enumerate((before, after)):
            (root := Path(folder, str(side)).resolve()).mkdir()
            (root / "unit.py").write_text(unit.python, encoding="utf-8")
            located.append((Version(root), Symbol("unit.py", unit.python_name)))
        # The new version's own assumptions count if it calls the parameters by the same names.
        both = [before, after] if before.parameter_names == after.parameter_names else [before]
        conditions = dict.fromkeys(text for unit in both for text in unit.conditions)
        options = dataclasses.replace(options, assume=tuple(conditions))
        result = prove(_change(located, pool, options), located[1][1], dataclasses.replace(effort, width=None))
    if result.proof:
        assumed = dict.fromkeys(text for unit in both for text in unit.assumptions)
        stated = (f"the declared types, with an int of {width} bits that wraps", *assumed)
        proof = dataclasses.replace(result.proof, assumptions=stated)
        result = dataclasses.replace(result, proof=proof, message=proof.story)
    return _labelled(dataclasses.replace(result, target=after.name), width, after.file, after.line)


def _labelled(result: Result, width: int, file: str, line: int) -> Result:
    """What ran was a translation, whose lines and addresses say nothing about the user's file."""
    label = f" (with {width}-bit ints)"
    return dataclasses.replace(
        result,
        file=file,
        line=line,
        message=result.message + label * (result.verdict == "changed"),
        differences=tuple(dataclasses.replace(item, story=item.story + label) for item in result.differences),
        int_width=width,
        old_address=None,
        new_address=None,
        coverage=None,
        unreached_lines=(),
    )
