"""Learns which tables a target really gets, by running what leads to it in the baseline and watching."""

import contextlib
from collections.abc import Iterator
from random import Random

from probemark import tuning
from probemark.analysis.graph import Symbol
from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.recipe import OMIT, Name, Node, Signature, case_of, literal
from probemark.inputs.recipes.render import Input, render_value
from probemark.inputs.recipes.shapes import options_of
from probemark.inputs.recipes.tables import tables_in
from probemark.inputs.tables.samples import read_sample
from probemark.inputs.values.source_constants import NEARBY
from probemark.protocol.notebooks.slices import statements_calling
from probemark.protocol.observation import Observation
from probemark.protocol.running import Limits
from probemark.protocol.tables import Sample
from probemark.runtime.runners import Runners
from probemark.search.tables.drivers import callers_of, driver_for, driver_of
from probemark.search.target import LoadedTarget
from probemark.session.budget import Budget, Meter
from probemark.session.cache_store import digest
from probemark.source.notebooks import runs_by_cells
from probemark.source.syntax import decode, header_fingerprint

LIMITS = Limits(steps=2_000_000, seconds=2.0, total=4.0)


def sample_tables(target: LoadedTarget) -> None:
    """Adds what is seen to the target's examples. It does nothing for code that has no use for tables."""
    side, catalog = target.sides[0], target.catalog
    home = side.own_symbols()[0]
    libraries = catalog.slots.tables.libraries(home) if not catalog.mined.has_sampled else []
    catalog.mined.has_sampled = True
    if not (libraries and _may_take_tables(target)):
        return
    for other in target.sides:  # Or each fork would import them for its first input.
        other.loaded.note_libraries(libraries)
    if target.is_deep or not _recall_samples(target, home):
        _run_drivers(target, home, libraries)
    catalog.forget_slots()


def _run_drivers(target: LoadedTarget, home: Symbol, libraries: list[str]) -> None:
    side, catalog, kept = target.sides[0], target.catalog, dict[Symbol, list[Sample]]()
    meter = Meter(Budget(tuning.SAMPLING_SECONDS if target.session.budget(home.file).seconds else None))
    with Runners([side.loaded], target.setups[:1], target.session.cancel) as runners:
        for driver in _drivers(target, home, libraries):
            for (seen,) in runners.run([driver.as_call(sample=True, digest_only=True)], LIMITS):
                for symbol, sample in _samples_in(target, seen):
                    if _keep(target, symbol, sample):
                        kept.setdefault(symbol, []).append(sample)
            count = len(catalog.mined.sampled.get(home, ()))
            if meter.is_spent or count >= (tuning.MOST_SAMPLES if target.is_deep else 1):
                break
    if store := target.session.ideas:
        for symbol, samples in kept.items():
            store.put(_key(target, symbol), samples, target.session.caches_on_disk(symbol.file))


def _recall_samples(target: LoadedTarget, home: Symbol) -> bool:
    """Takes what the pipeline passed when it last ran. That may be outdated, which does a quick search no harm."""
    session = target.session
    stored = session.ideas and session.ideas.get(_key(target, home), session.caches_on_disk(home.file))
    kept = [sample for sample in stored or () if _keep(target, home, sample)]
    return bool(kept)


def _key(target: LoadedTarget, symbol: Symbol) -> str:
    headers = [header_fingerprint(unit.node) for unit in target.sides[0].graph.units(symbol)]
    return digest("table samples", target.session.new.root, symbol, headers)


def _may_take_tables(target: LoadedTarget) -> bool:
    """Whether one of its parameters, or of its class's, seems to, or says nothing of what it takes."""
    info = target.catalog.code.class_info(target.signature.owner) if target.signature.owner else None
    for signature in (target.signature, *([info.constructor] if info else [])):
        for parameter, slot in zip(signature.parameters, target.catalog.slots.of(signature), strict=True):
            is_open = parameter.hint is None and (not parameter.optional or parameter.binds_default)
            if is_open or any(option.kind == "table" for option in options_of(slot)):
                return True
    return False


def _drivers(target: LoadedTarget, home: Symbol, libraries: list[str]) -> Iterator[Input]:
    """Inputs that may lead to the target: the pipeline's own code first, then its doctests and tests."""
    graph, code = target.sides[0].graph, target.catalog.code
    subject = (home.owner or home).member
    if any(parameter.binds_default for parameter in target.signature.parameters):
        yield Input("", f"{home.name}()")
    callers = callers_of(graph, home.owner or home, list(filter(target.session.is_judged, graph.version.sources)))
    for symbol in (home.owner or home, *callers):
        source = graph.version.read(symbol.file) or b""
        if symbol.file == home.file and runs_by_cells(symbol.file, source):
            with contextlib.suppress(SyntaxError):  # Only the project's own Python can read it.
                yield from map(driver_of, statements_calling(decode(source), symbol.member, subject))
    builder = Builder(target.catalog, Random(0), home.name)
    for symbol in callers[: tuning.MOST_DRIVING_CALLERS]:
        if (signature := code.signature(Name(code.module_of(symbol.file), symbol.name))) and not signature.awaited:
            yield target.render(case_of(OMIT, _plain_call(builder, signature)))
    sources = code.sources.call_sources(home.file, subject, everywhere=True)
    if callers and len(sources) < tuning.MOST_DRIVING_TESTS:
        sources += code.sources.call_sources(callers[-1].file, callers[-1].member, everywhere=True)
    drivers = filter(None, (driver_for(graph, source, libraries) for source in sources))
    yield from (driver for driver, _ in zip(drivers, range(tuning.MOST_DRIVING_TESTS), strict=False))


def _plain_call(builder: Builder, signature: Signature) -> Node:
    """A call with the defaults, and with the project's own files as they are."""
    builder.begin()
    arguments = []
    for parameter, slot in zip(signature.parameters, builder.catalog.slots.of(signature), strict=True):
        is_real = slot.kind == "table" and all(table.rows for _, _, table in tables_in(slot.values[0]))
        is_left_out = parameter.optional or parameter.variadic
        arguments.append(OMIT if is_left_out else slot.values[0] if is_real else builder.make(slot))
    return Node("call", signature, tuple(arguments))


def _samples_in(target: LoadedTarget, seen: Observation) -> Iterator[tuple[Symbol, Sample]]:
    version = target.sides[0].version
    for path, line, sample in seen.samples:
        file = version.name_of(path)
        outline = version.outline(file) if version.holds_code(file) else None
        if found := outline and outline.function_at(line):
            yield Symbol(file, found[0]), sample


def _keep(target: LoadedTarget, symbol: Symbol, sample: Sample) -> bool:
    """Adds a sample to a function's, if it is new and has tables with rows."""
    known = target.catalog.mined.sampled.setdefault(symbol, [])
    arguments = {name: read_sample(exported) for name, exported in sample.items()}
    tables = [table for node in arguments.values() if node for _, _, table in tables_in(node)]
    is_new = _texts(arguments) not in map(_texts, known)
    if not (is_new and tables and all(table.rows for table in tables) and len(known) < tuning.MOST_SAMPLES):
        return False
    known.append(arguments)
    if symbol == target.sides[0].symbol:
        for item in (item for table in tables for item in table.fields):
            target.catalog.source_constants.add_example(literal(item.name), NEARBY)
    return True


def _texts(arguments: dict[str, Node | None]) -> list[str]:
    return [render_value(node) for node in arguments.values() if node]
