"""Proves two targets that are named as `FILE:TARGET`, in Python or in C."""

import dataclasses
import tempfile
from pathlib import Path

from probemark import api
from probemark.analysis.directives import directives_for, leading_assumptions
from probemark.analysis.graph import Graph, Symbol
from probemark.errors import UserError
from probemark.features.prove.width import FITS, at_width
from probemark.solver.problem.job import SolverOptions
from probemark.solver.problem.program import read_program
from probemark.source.source_file import SUFFIX, Location
from probemark.source.version import Version

Located = tuple[Version, Symbol]


def prove_targets(old: str, new: str, pool: api.Pool, options: api.Options, solver: SolverOptions) -> api.Result:
    if is_in_c(old) != is_in_c(new):
        raise UserError("One target is in C and the other is not. Give two of the same language.")
    if is_in_c(old):
        return _prove_c(old, new, pool, options, solver)
    pair = [_with_assume_defined(*api.locate_target(text)) for text in (old, new)]
    if solver.width and not any(version.syntax_error(symbol.file) for version, symbol in pair):
        return _prove_at_width(pair, pool, options, solver, solver.width)
    return _prove(pair, pool, options, solver)


def is_in_c(target: str) -> bool:
    return target.rpartition(":")[0].endswith((".c", ".h"))


def _prove(pair: list[Located], pool: api.Pool, options: api.Options, solver: SolverOptions) -> api.Result:
    return api.Pipeline(api.open_pair(pair[0], pair[1], pool, options)).prove(pair[1][1], solver)


def _with_assume_defined(version: Version, symbol: Symbol) -> Located:
    """A leading `assume(...)` needs no import: if nothing defines it, this adds one that does nothing."""
    graph = Graph(version)
    unit = graph.definition(symbol)
    if not unit or not leading_assumptions(unit.node) or graph.units(Symbol(symbol.file, "assume")):
        return version, symbol
    source = (version.read(symbol.file) or b"") + b"\n\ndef assume(condition):\n    pass\n"
    return version.with_files({symbol.file: source}), symbol


def _prove_at_width(
    pair: list[Located], pool: api.Pool, options: api.Options, solver: SolverOptions, width: int
) -> api.Result:
    """Proves translations of both versions in which every int wraps at so many bits."""
    session = api.open_pair(pair[0], pair[1], pool, options)
    narrow, assumptions = [], list(options.assume)
    for graph, (version, symbol) in zip(session.edits.graphs, pair, strict=True):
        assumptions += directives_for(graph, symbol, version.settings(symbol.file)).assume
        files = {symbol.file, *(item.file for item in read_program(graph, symbol).definitions if item.node)}
        wrapped = {file: at_width(outline.tree, width) for file in files if (outline := version.outline(file))}
        narrow.append((version.with_files(wrapped), symbol))
    fits = f"{FITS}([*locals().values()])"
    options = dataclasses.replace(
        options, assume=tuple(dict.fromkeys(assumptions)), search_only=(fits,), witnesses=False
    )
    evidence = _prove(narrow, pool, options, solver).evidence
    return api.decide(dataclasses.replace(evidence, target=api.Place.of(pair[1][1], session.graph), int_width=width))


def _prove_c(old: str, new: str, pool: api.Pool, options: api.Options, solver: SolverOptions) -> api.Result:
    """Proves translations of two C functions into Python."""
    from probemark.features.prove.c.source import INT_WIDTH, translate_target

    width = solver.width or INT_WIDTH
    before, after = translate_target(old, width, options.assume), translate_target(new, width)
    place = api.Place(after.name, Location(after.file, after.line))
    if construct := before.unsupported or after.unsupported:
        return api.decide(api.Evidence(place, proof_attempt=api.ProofAttempt("unsupported", construct=construct)))
    if before.parameter_types != after.parameter_types:
        broken = api.BrokenCall("c-types", ", ".join(before.parameter_types), ", ".join(after.parameter_types))
        return api.decide(api.Evidence(place, broken_call=broken))
    # The new version's own assumptions count if it calls the parameters by the same names.
    both = [before, after] if before.parameter_names == after.parameter_names else [before]
    options = dataclasses.replace(
        options, assume=tuple(dict.fromkeys(text for unit in both for text in unit.conditions))
    )
    with tempfile.TemporaryDirectory(prefix="probemark-c-") as folder:
        pair = []
        for side, unit in enumerate((before, after)):
            (root := Path(folder, str(side)).resolve()).mkdir()
            (root / f"unit{SUFFIX}").write_text(unit.python, encoding="utf-8")
            pair.append((Version(root), Symbol(f"unit{SUFFIX}", unit.python_name)))
        evidence = _prove(pair, pool, options, dataclasses.replace(solver, width=None)).evidence
    if attempt := evidence.proof_attempt:
        stated = tuple(dict.fromkeys(text for unit in both for text in unit.assumptions))
        proof = dataclasses.replace(attempt.proof, prover="c", int_width=width, conditions=stated)
        attempt = dataclasses.replace(attempt, proof=proof)
    return api.decide(dataclasses.replace(evidence, target=place, int_width=width, proof_attempt=attempt))
