"""Puts a proof, or the reason why there is none, into words and JSON."""

from collections.abc import Iterator
from typing import Any

from probemark import api
from probemark.report.unverified_reasons import lines_text

CROSS_CHECKS = {
    "none": "",
    "agrees": "; cvc5 agrees",
    "moot": "; it follows by algebra alone, so cvc5 had nothing to check",
}


def attempt_text(attempt: api.ProofAttempt, file: str, search_said: str) -> str:
    """`search_said` is the message of the search alone, if there was one."""
    proof, limits = attempt.proof, ", ".join(attempt.proof.limits)
    call = attempt.input.summary if attempt.input else ""
    search = f" Running both versions gave: {search_said.rstrip('.')}." if search_said else ""
    if attempt.ending == "proved":
        extent = f"proved up to a bound ({limits})" if proof.bound else "proved for all inputs"
        given = "; ".join(_assumptions(proof))
        return (f"{extent}, given {given}" if given else extent) + CROSS_CHECKS[proof.cross_check]
    if attempt.missed:
        place = lines_text(list(attempt.missed), file)
        return f"not proved: no difference for {limits}, but no such input reaches {place}. Raise --bound."
    causes = {
        "unsupported": f"the solver cannot reason about {attempt.construct}.{search}",
        "timeout": f"the solver's {attempt.seconds:g} s ran out. Raise --timeout, or give a small --bound.{search}",
        "disputed": "Z3 finds no counterexample, and cvc5 disagrees.",
        "empty": f"no allowed input keeps to {limits}. Raise --bound.",
        "not-reproduced": f"the solver tells the versions apart on {call}, but running it shows no difference.",
        "old-unfinished": f"{call} does not finish in the baseline.",
        "new-unfinished": f"{call} does not finish in the new version.",
    }
    return f"not proved: {causes[attempt.ending]}"


def proof_json(proof: api.Proof) -> dict[str, Any]:
    return {
        "complete": proof.bound is None,
        "bound": proof.bound,
        "limits": list(proof.limits),
        "assumptions": list(_assumptions(proof)),
        "cross_checked": proof.cross_check == "agrees",
    }


def _assumptions(proof: api.Proof) -> Iterator[str]:
    if proof.prover == "c":
        yield from (f"the declared types, with an int of {proof.int_width} bits that wraps", *proof.conditions)
        return
    if proof.parameters:
        yield f"the annotated types: {proof.parameters}"
    yield from proof.conditions
    if proof.int_width:
        yield f"{proof.int_width}-bit two's-complement ints"
    if proof.constants:
        yield f"nothing outside the project changes {', '.join(proof.constants)}"
    if proof.is_unshared:
        yield "no list, dict or set is part of two arguments, or is twice in one"
    if proof.prover == "crosshair":
        yield from ("no object is twice among the arguments", "CrossHair's model of Python")
