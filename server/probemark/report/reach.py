"""Puts the outcome of `reach` into words and JSON."""

from typing import Any

from probemark.features.witness.reach import Reached
from probemark.phrases import line_list, plural
from probemark.report.results import coverage_json


def reach_message(reached: Reached) -> str:
    coverage = reached.coverage
    branches = f" and {coverage.branches_reached}/{coverage.branches} branches" if coverage.branches else ""
    sentences = [
        f"Kept {plural(len(reached.kept), 'input')}." if reached.kept else "No input was found that reaches more.",
        f"{len(coverage.reached_lines)}/{coverage.lines} lines{branches} are reached.",
    ]
    if reached.dead_lines:
        sentences.append(f"Dead, for every input of the annotated types: {line_list(reached.dead_lines)}.")
    if missed := set(coverage.unreached_lines).difference(reached.dead_lines):
        sentences.append(f"Not reached: {line_list(missed)}. A `# probemark: example CALL` can show the way.")
    return " ".join(sentences)


def reach_json(reached: Reached) -> dict[str, Any]:
    kept = [{"setup": stored.entry.record.setup, "call": stored.entry.record.call} for stored in reached.kept]
    return {"kept": kept, "coverage": coverage_json(reached.coverage), "dead_lines": list(reached.dead_lines)}
