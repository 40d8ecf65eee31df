"""The result for a module's top-level statements, which no call of a target runs."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Link, Symbol
from probemark.engine.change import Change
from probemark.engine.compare import import_result
from probemark.engine.result import Difference, Result
from probemark.engine.searching.lab import PATIENT_LIMITS
from probemark.engine.searching.observation import FINISHED
from probemark.engine.wording import clip
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message
from probemark.runtime.runners import Runners
from probemark.source.outline import MODULE, is_main_guard
from probemark.source.syntax import fingerprint

MOST_NEAR = 200
COPIES = 2
UNVERIFIED = "its top-level statements changed, and {}. Move them into a function to have them checked."


def script_results(change: Change, files: list[str], so_far: Iterable[Result]) -> Iterator[Result]:
    """Never `same`: one run without arguments is no search."""
    results = list(so_far)
    broken = {result.file for result in results if result.reason == "import-failed"}
    for file in files:
        guard, statement = _edited_guard(change, file), _edited_statement(change, file)
        line = guard or statement
        if not line or file in broken or import_result(change, file):
            continue
        difference, excuse = _run_both(change, file, as_main=bool(guard))
        if difference:
            yield Result(file, MODULE, line, "changed", difference.story, inputs_tried=1, differences=(difference,))
        elif guard or not any(file in (result.file, result.cause and result.cause.file) for result in results):
            yield Result(file, MODULE, line, "unverified", UNVERIFIED.format(excuse), "unsupported", inputs_tried=1)


def _edited_guard(change: Change, file: str) -> int | None:
    """The line of an `if __name__ == "__main__":` that both versions have, with other statements in it."""
    outlines = [change.versions[side].outline(name) for side, name in enumerate(change.edits.names_of(file))]
    bodies = [outline.tree.body if outline else [] for outline in outlines]
    old, new = ([node for node in body if isinstance(node, ast.If) and is_main_guard(node.test)] for body in bodies)
    if not old or not all(outlines) or fingerprint(old) == fingerprint(new):
        return None
    return new[0].lineno if new else 1


def _edited_statement(change: Change, file: str) -> int | None:
    """The line of an edited statement that defines nothing, or of an edited variable that such a statement reads."""
    edits, names = change.edits, change.edits.names_of(file)
    exists = all(change.versions[side].outline(name) for side, name in enumerate(names))
    for side in (NEW, OLD) if exists else ():
        graph, loose = edits.graphs[side], Symbol(names[side], MODULE)
        for symbol in graph.nearest([loose], MOST_NEAR, Link.SURE) if graph.units(loose) else ():
            if symbol.file == loose.file and graph.kind(symbol) == "variable" and edits.is_edited(side, symbol):
                units = [unit for unit, _ in edits.touched(side, symbol)] if side == NEW else []
                return units[0].first_line if units else 1
    return None


def _run_both(change: Change, file: str, as_main: bool) -> tuple[Difference | None, str]:
    """A difference that two fresh runs of each version agree on, or else why there is none."""
    names = change.edits.names_of(file)
    stages = change.pool.stages([change.load(side, name) for side, name in enumerate(names)], change.cancel)
    if any(stage.failure for stage in stages):
        return None, "it does not import in the sandbox"
    arguments = "__name__, run_name='__main__'" if as_main else "__name__"
    given = Input("import runpy", f"runpy.run_module({arguments}) and None")
    requests = [
        {"module": change.versions[side].placement(name).module, "memory": change.settings(name, side).memory << 20}
        | {"aliases": [], "scrub": [], "globals": [], "avoid": [], "shift": copy, "thorough": False}
        for copy in range(COPIES)
        for side, name in enumerate(names)
    ]
    with Runners(stages * COPIES, requests, change.cancel) as runners:
        replies = runners.run([given.message()], PATIENT_LIMITS)[0]
    if any(reply["outcome"] not in FINISHED or reply.get("blocked") for reply in replies):
        return None, "it does not run to its end in the sandbox"
    # Running a library's module a second time may fail for that reason alone.
    if not as_main and any("error" in reply for reply in replies):
        return None, "they cannot be run a second time"
    old, new, *again = seen = [_shown(reply) for reply in replies]
    if again != seen[:2] or replies[OLD].get("draws") != replies[NEW].get("draws"):
        return None, "it gives different results from one run to the next"
    for aspect, verb in (("exception", "ended with"), ("output", "printed"), ("effects", "left")):
        if old[aspect] != new[aspect]:
            was, now = (clip(text) for text in _from_first_difference(old[aspect], new[aspect], aspect))
            story = f"running {file} {verb} {was}, now {now}"
            return Difference(given.setup, given.call, aspect, was, now, story), ""
    return None, "one run without arguments showed no difference"


def _shown(reply: Message) -> dict[str, str]:
    seen = reply["seen"]
    effects = ", ".join(seen.get("effects", ())) or "nothing"
    return {"exception": seen.get("exception", "no exception"), "output": seen.get("output", ""), "effects": effects}


def _from_first_difference(old: str, new: str, aspect: str) -> tuple[str, str]:
    if aspect != "output":
        return old, new
    ours, theirs = old.splitlines(keepends=True), new.splitlines(keepends=True)
    first = next(index for index in range(len(ours) + 1) if ours[index : index + 1] != theirs[index : index + 1])
    return repr("".join(ours[first : first + 1])), repr("".join(theirs[first : first + 1]))
