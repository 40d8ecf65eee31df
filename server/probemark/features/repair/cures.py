"""Looks for the smallest edit that ends a crash and alters nothing else."""

from __future__ import annotations

import functools

from probemark.features.repair.baseline import baseline_replies, is_as_baseline, undoing
from probemark.features.repair.causes import followed
from probemark.features.repair.edits import Edit, smallest_first
from probemark.features.repair.guards import guard_edits
from probemark.features.repair.hunt import Fault, Hunt
from probemark.features.repair.proposals import Clues, token_edits
from probemark.features.repair.record import Record, Stuck, differs, shortest
from probemark.features.repair.trace import own_nodes
from probemark.features.repair.variants import Variants
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message

SLIP = 1.25  # The size of an edit that undoes a slip of the pen. With no witness, a larger one is a guess.
MOST_CHALLENGES = 5


def cure(variants: Variants, hunt: Hunt, record: Record, fault: Fault, smallest: Input) -> Edit:
    """Where the baseline had results for the inputs that crash, the edit must give those results."""
    trials, undone = hunt.faults[fault], undoing(variants, variants.symbol.name, variants.unit)
    record.add(trials)
    rejected: set[Edit] = set()
    objection, challenges = "", 0
    inputs = [smallest, *(trial.input for trial in trials)]
    replies = zip(inputs, baseline_replies(variants, inputs) if undone else (), strict=False)
    known = [(given, reply) for given, reply in replies if record.works(trials[0], reply)]
    # The smallest input may have two faults, and then no single edit makes it work.
    unknown: list[tuple[Input, Message | None]] = [(given, None) for given in (smallest, *inputs[2::8])]
    for given, meant in known[:1] or unknown:
        edits = smallest_first([*undone, *_candidates(variants, hunt, given, meant)])
        for edit, after in variants.sift([edit for edit in edits if edit not in rejected], given):
            if not record.works(trials[0], after) or (meant and differs(meant, after)):
                continue
            others = variants.run(edit, [item for item, _ in known]) if known else []
            if others is None or any(differs(old, new) for (_, old), new in zip(known, others, strict=True)):
                continue  # Such as a guard that returns the baseline's result for one input, to all of them.
            rejected.add(edit)
            objection_to = functools.partial(_objection, variants, record, edit, fault, edit in undone)
            if not (found := objection_to()):
                challenges += 1
                found = objection_to() if record.challenge(edit, fault) else "violates a witness"
            if not found:
                return edit
            objection = objection or f"it ends if you {edit.what}, but that {found}"
            if challenges == MOST_CHALLENGES:
                raise Stuck(objection)
    raise Stuck(objection or "no small edit ends it")


def _candidates(variants: Variants, hunt: Hunt, given: Input, meant: Message | None) -> list[Edit]:
    reply, executed = followed(variants.lab, given), hunt.executed[0]
    lines = {item["line"] for item in reply.get("journey", {}).get("lines", ())}
    # Where a condition never went both ways, nothing shows what another operator or constant would break.
    missed = (site for number, site in executed.own.items() if number not in executed.started)
    untried = {node.lineno for site in missed if site.kind != "compare" for node in own_nodes(site.statement)}
    slips = [edit for edit in token_edits(variants.unit, Clues(), lines - untried) if edit.size <= SLIP]
    answers = [f"raise {meant['error']}()" if "error" in meant else f"return {meant['shown']}"] if meant else []
    return [*slips, *(guard_edits(variants.unit, reply, hunt.cases.target.returns, answers) if lines else ())]


def _objection(variants: Variants, record: Record, edit: Edit, fault: Fault, is_undoing: bool) -> str:
    effect = record.effect(edit, fault, is_whole=is_undoing)
    if effect is None:
        return "does not load"
    if effect.altered:
        return f"alters {shortest([*effect.altered])}, which works now. A witness for that call can allow it"
    is_old = is_undoing and is_as_baseline(variants, effect.failing)  # The crash had only hidden these failures.
    return f"leaves {shortest([*effect.failing])} failing" if effect.failing and not is_old else ""
