"""Puts what a registry holds, and why it was not believed, into words and JSON."""

from typing import Any

from probemark import api
from probemark.errors import UserError
from probemark.features.registry.entry import FalseClaim, FoundEntry, Unconfirmed
from probemark.report.errors import error_text


def false_claim_text(claim: FalseClaim | api.NotRunnable) -> str:
    if isinstance(claim, api.NotRunnable):
        return error_text(claim)
    if claim.about == "interface":
        return "here it has another interface."
    return f"here it has the address {claim.address}." if claim.address else "here it has no address."


def lookup_problem_text(problem: Unconfirmed | UserError) -> str:
    if isinstance(problem, UserError):
        return error_text(problem)
    entry, where = problem.found
    return f"Not confirmed: {entry.target} from the {where} registry: {false_claim_text(problem.cause)}"


def found_json(found: FoundEntry) -> dict[str, Any]:
    return {**found.entry.as_json(), "where": found.where, "source": found.entry.files[found.entry.file]}
