"""Puts the outcome of `reach` into words and JSON."""

from typing import Any

from probemark.features.witness.proposals import ModelProposer
from probemark.features.witness.reach import Reached
from probemark.phrases import line_list, plural
from probemark.report.errors import error_text
from probemark.report.results import coverage_json

SHOW_THE_WAY = "add `# probemark: example CALL` above the function"


def reach_message(reached: Reached, proposer: ModelProposer | None = None) -> str:
    coverage = reached.coverage
    branches = f" and {coverage.branches_reached}/{coverage.branches} branches" if coverage.branches else ""
    sentences = []
    if missed := set(coverage.unreached_lines).difference(reached.dead_lines):
        sentences.append(f"Not reached: {line_list(missed)}. If you know a call that gets there, {SHOW_THE_WAY}.")
    elif not reached.dead_lines and (untaken := coverage.branches - coverage.branches_reached):
        sentences.append(f"Not reached: {untaken} of {coverage.branches} branches.")
    if reached.dead_lines:
        sentences.append(f"Dead, for every input of the annotated types: {line_list(reached.dead_lines)}.")
    if not sentences and not reached.kept:
        sentences.append("There is nothing left to reach.")
    sentences.append(f"{len(coverage.reached_lines)}/{coverage.lines} lines{branches} are reached.")
    sentences.append(
        f"Kept {plural(len(reached.kept), 'input')} for later checks." if reached.kept else "No input was stored."
    )
    if proposer and (proposer.proposed or missed):
        sentences.append(f"Tried {plural(len(proposer.proposed), 'input')} from {proposer.model.label}.")
    return " ".join(sentences)


def reach_json(reached: Reached, proposer: ModelProposer | None) -> dict[str, Any]:
    records = (stored.entry.record for stored in reached.kept)
    kept = [{"id": record.id, "setup": record.setup, "call": record.call} for record in records]
    found = {"kept": kept, "coverage": coverage_json(reached.coverage), "dead_lines": list(reached.dead_lines)}
    if proposer is None:
        return found
    return {**found, "proposed": len(proposer.proposed), "error": reached.problem and error_text(reached.problem)}
