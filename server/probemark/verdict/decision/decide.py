"""The one place where evidence becomes a verdict. Nothing here runs code, reads a file or keeps state."""

import dataclasses

from probemark.search.obstacles import Obstacle
from probemark.search.tally import Tally
from probemark.verdict.decision.evidence import Doubt, Evidence, Obligation, Runs, UnseenPlace, WitnessCheck
from probemark.verdict.decision.result import Reason, Result

OBSTACLE_REASONS: dict[str, Reason] = {
    "syntax-error": "syntax-error",
    "import-failed": "import-failed",
    "untrusted": "untrusted",
    "workers-lost": "crashed",
    "time-limit": "timeout",
    "interrupted": "timeout",
    "fault": "crashed",
}
ENDING_REASONS: dict[str, Reason] = {
    "steps": "timeout",
    "time": "timeout",
    "memory": "crashed",
    "crashed": "crashed",
    "cut": "unsupported",
    "unobservable": "unsupported",
}
PROOF_REASONS: dict[str, Reason] = {
    "timeout": "timeout",
    "old-unfinished": "timeout",
    "new-unfinished": "timeout",
    "empty": "no-inputs",
    "unreached": "unreached",
}


def decide(evidence: Evidence) -> Result:
    """The verdict of the runs, which a helper's callers, a proof and the witnesses may each overrule in turn."""
    return _with_witnesses(_with_proof(_with_callers(_by_runs(evidence))))


def may_be_proved(result: Result) -> bool:
    """Whether a proof would count. After any other reason for doubt, the code did not run as its text says."""
    return result.verdict == "same" or result.reason in ("unreached", "unobserved", "no-inputs", "timeout")


def _by_runs(evidence: Evidence) -> Result:
    runs, solved = evidence.runs, evidence.solver.difference
    if evidence.obstacle and not (runs and runs.differences):
        return Result(evidence, "unverified", "obstacle", obstacle_reason(evidence.obstacle))
    if evidence.presence != "affected":
        return Result(evidence, "same" if evidence.presence == "unaffected" else evidence.presence, "presence")
    if evidence.broken_call:
        return Result(evidence, "signature", "signature")
    if evidence.equivalence:
        return Result(evidence, "same", "equivalent")
    if evidence.module_effect:
        return Result(evidence, "unverified", "module-effect", "unobserved")
    if runs is None and evidence.is_one_of_many_users:
        return Result(evidence, "unverified", "past-change", "unreached")
    if runs is None:
        return Result(evidence, "unverified", "left-out", "timeout")
    if runs.differences:
        # A search that ended at its first differences says nothing about what can be reached.
        never_ran = (item for item in unmet_obligations(evidence) if item.progress == "never-ran")
        unreached = tuple(never_ran) if runs.tally.is_exhausted and runs.tally.calls else ()
        return Result(evidence, "changed", "difference", differences=runs.differences, unmet=unreached)
    if solved:
        return Result(evidence, "changed", "difference", differences=(solved,))
    return _without_difference(evidence, runs)


def _without_difference(evidence: Evidence, runs: Runs) -> Result:
    """`same` only if nothing is in doubt, the target really ran, all of the edit did, and mistakes would show."""
    if evidence.is_provisional:
        return Result(evidence, "unverified", "so-far", "unreached")
    if evidence.script_problem:
        return Result(evidence, "unverified", "script", "unsupported")
    if runs.doubt:
        return Result(evidence, "unverified", "doubt", _doubt_reason(runs.doubt))
    if not runs.agreements or not runs.tally.has_run_target:
        return Result(evidence, "unverified", "nothing-ran", why_nothing_ran(runs.tally))
    unmet = unmet_obligations(evidence)
    if unmet and runs.tally.blocked and all(item.progress == "ran" for item in unmet):
        return Result(evidence, "unverified", "blocked", "blocked")
    if unmet:
        return Result(evidence, "unverified", "unmet", "unreached", unmet=unmet)
    if unseen := unseen_places(evidence):
        reason: Reason = "timeout" if unseen[0].kind == "no-time" else "unobserved"
        return Result(evidence, "unverified", "unseen", reason, unseen=unseen)
    return Result(evidence, "same", "agreement")


def obstacle_reason(obstacle: Obstacle) -> Reason:
    return OBSTACLE_REASONS.get(obstacle.kind, "unsupported")


def why_nothing_ran(tally: Tally) -> Reason:
    """The reason for a search in which no call counts as evidence."""
    return "blocked" if "blocked" in tally.endings else ENDING_REASONS.get(tally.commonest_ending, "no-inputs")


def unmet_obligations(evidence: Evidence) -> tuple[Obligation, ...]:
    """Those that neither the target's own runs nor a helper's have met."""
    obligations = evidence.runs.obligations if evidence.runs else ()
    left = (item for item in obligations if item.progress in ("never-ran", "ran"))
    return tuple(item for item in left if item.function not in evidence.cleared_helpers)


def unseen_places(evidence: Evidence) -> tuple[UnseenPlace, ...]:
    """Those that no other target's runs and no proof speak for."""
    unseen = evidence.runs.unseen if evidence.runs and not evidence.solver.is_proved else ()
    return tuple(item for item in unseen if item.symbol not in evidence.cleared_helpers | evidence.seen_elsewhere)


def _doubt_reason(doubt: Doubt) -> Reason:
    if doubt.kind in ("flaky", "not-repeated", "entropy"):
        return "nondeterministic"
    if doubt.kind in ("private", "other-edits"):
        return "unsupported"
    return "crashed" if any(seen.ending in ("memory", "crashed") for seen in doubt.observations) else "timeout"


def _with_callers(result: Result) -> Result:
    """Judges a private helper by its callers: `same` if they all are, since nobody else can see its difference.

    Otherwise its own difference stands. One that has only a new signature takes over the difference of a caller.
    """
    evidence = result.evidence
    if evidence.callers is None:
        return result
    callers = [_with_callers(_by_runs(caller)) for caller in evidence.callers]
    if evidence.broken_call:  # A new caller was written for the new signature.
        callers = [caller for caller in callers if caller.verdict != "added"]
    if callers and all(caller.verdict == "same" for caller in callers):
        return Result(evidence, "same", "callers")
    if result.verdict == "changed":
        return result
    if changed := next((caller for caller in callers if caller.verdict == "changed"), None):
        return Result(
            evidence, "changed", "difference", differences=changed.differences, shown_by=changed.evidence.target
        )
    return Result(evidence, "unverified", "callers", "unreached")


def _with_proof(result: Result) -> Result:
    """Where a proof was asked for, nothing less is `same`."""
    evidence, attempt = result.evidence, result.evidence.proof_attempt
    if attempt is None or not may_be_proved(result):
        return result
    if attempt.difference:
        return Result(evidence, "changed", "difference", differences=(attempt.difference,))
    if attempt.ending == "proved":
        return Result(evidence, "same", "proof")
    reason = PROOF_REASONS.get(attempt.ending, "unsupported")
    unmet = result.unmet if reason == "unreached" else ()
    return Result(evidence, "unverified", "proof", reason, unmet=unmet, overruled=result)


def _with_witnesses(result: Result) -> Result:
    evidence = result.evidence
    if violated := [check for check in evidence.witnesses if check.holds is False]:
        violated.sort(key=lambda check: check.failed_before)
        return Result(evidence, "violated", "witness", witnesses=tuple(violated), unmet=result.unmet)
    unchecked = next((check for check in evidence.witnesses if check.holds is None), None)
    if unchecked and result.verdict in ("same", "added"):
        return Result(evidence, "unverified", "unchecked-witness", _witness_reason(unchecked), witnesses=(unchecked,))
    return _with_answers(result) if result.verdict == "changed" else result


def _witness_reason(check: WitnessCheck) -> Reason:
    if check.obstacle:
        return obstacle_reason(check.obstacle)
    return ENDING_REASONS.get(check.seen.ending, "blocked") if check.seen else "unsupported"


def _with_answers(result: Result) -> Result:
    """Drops the differences on inputs that the user has ruled out, and puts last those that a witness answers."""
    evidence = result.evidence
    differences = [
        dataclasses.replace(difference, is_witnessed=key in evidence.answered_inputs)
        for difference in result.differences
        if (key := (difference.input.setup, difference.input.call)) not in evidence.invalid_inputs
    ]
    if not differences:
        return Result(evidence, "unverified", "only-invalid", "no-inputs")
    return dataclasses.replace(result, differences=tuple(sorted(differences, key=lambda item: item.is_witnessed)))
