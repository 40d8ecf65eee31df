"""The verdict on one target, with the evidence that it rests on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from probemark.analysis.graph import Symbol
from probemark.search.sides.edit_coverage import Coverage
from probemark.source.source_file import Location
from probemark.verdict.decision.evidence import (
    Difference,
    Evidence,
    Obligation,
    Place,
    Proof,
    UnseenPlace,
    WitnessCheck,
)

Verdict = Literal["same", "added", "removed", "changed", "violated", "signature", "unverified"]
Reason = Literal[
    "unreached", "unobserved", "no-inputs", "nondeterministic", "import-failed", "syntax-error", "blocked", "timeout",
    "crashed", "untrusted", "unsupported",
]  # fmt: skip
# The rule of `decide` that gave the verdict. It tells the report which part of the evidence to put into words.
Rule = Literal[
    "obstacle", "presence", "signature", "left-out", "difference", "so-far", "script", "doubt", "nothing-ran",
    "blocked", "unmet", "agreement", "callers", "proof", "witness", "unchecked-witness", "only-invalid", "equivalent",
    "unseen", "module-effect", "past-change",
]  # fmt: skip

EXIT_CODES = {"same": 0, "added": 0, "removed": 0, "changed": 1, "violated": 2, "signature": 2, "unverified": 3}
GRAVEST_FIRST = (2, 1, 3)
FORGIVEN = {"any": (), "change": (3,), "witness": (1, 3)}
# A quieter machine, an installed package or luck can change these without any edit.
TRANSIENT_REASONS = ("import-failed", "timeout", "crashed", "nondeterministic")


@dataclass(frozen=True)
class Result:
    """Only `decide` makes one."""

    evidence: Evidence
    verdict: Verdict
    rule: Rule
    reason: Reason | None = None
    differences: tuple[Difference, ...] = ()
    witnesses: tuple[WitnessCheck, ...] = ()  # Those that the verdict is about: violated, or not checked.
    unmet: tuple[Obligation, ...] = ()
    unseen: tuple[UnseenPlace, ...] = ()
    shown_by: Place | None = None  # The caller that a helper's differences come from.
    overruled: Result | None = None  # What the search alone gave, where a proof was asked for.

    @property
    def symbol(self) -> Symbol:
        return self.evidence.target.symbol

    @property
    def file(self) -> str:
        return self.evidence.target.location.file

    @property
    def target(self) -> str:
        return self.evidence.target.name

    @property
    def line(self) -> int:
        return self.evidence.target.location.line

    @property
    def cause(self) -> Place | None:
        return self.shown_by or self.evidence.cause

    @property
    def failure(self) -> Location | None:
        """The line of the new version at which parsing or importing failed."""
        obstacle = self.evidence.obstacle
        return obstacle.location if obstacle and not obstacle.in_baseline else None

    @property
    def is_broken(self) -> bool:
        """Whether the edit keeps the file from parsing or importing."""
        return self.evidence.obstacle is not None and self.evidence.obstacle.is_new

    @property
    def has_unchecked_witness(self) -> bool:
        return any(check.holds is None for check in self.evidence.witnesses)

    @property
    def addresses(self) -> tuple[str | None, str | None]:
        """The old and the new one. Those of a translation would say nothing about the user's code."""
        runs = self.evidence.runs
        return runs.addresses if runs and not self.evidence.int_width else (None, None)

    @property
    def coverage(self) -> Coverage | None:
        return self.evidence.runs.coverage if self.evidence.runs and not self.evidence.int_width else None

    @property
    def proof(self) -> Proof | None:
        attempt = self.evidence.proof_attempt
        return attempt.proof if attempt and self.rule == "proof" and self.verdict == "same" else None

    @property
    def unreached_lines(self) -> tuple[int, ...]:
        """The lines of the unmet obligations in the target's file.

        A condition that went only one way did run, so its line is given only when no whole statement can be.
        """
        here = [item for item in self.unmet if item.location.file == self.file and not item.in_baseline]
        here = [item for item in here if item.location.cell == self.evidence.target.location.cell]
        whole = [item for item in here if item.kind not in ("true", "false", "loop")]
        return () if self.evidence.int_width else tuple(sorted({item.location.line for item in whole or here}))

    @property
    def dead_lines(self) -> tuple[int, ...]:
        """The unreached lines that the solver has shown no input to reach."""
        dead = (item for item in self.evidence.solver.dead if item.kind in ("statement", "handler") and self.unmet)
        return tuple(sorted({item.location.line for item in dead if not item.in_baseline}))


def exit_code(results: Iterable[Result], fail_on: str = "any") -> int:
    """The gravest code among results that `fail_on` does not forgive. It never forgives a broken file, nor a
    witness that could not be run, since that may be violated.
    """
    codes = set()
    for item in results:
        if EXIT_CODES[item.verdict] not in FORGIVEN[fail_on]:
            codes.add(EXIT_CODES[item.verdict])
        elif item.is_broken or item.has_unchecked_witness:
            codes.add(EXIT_CODES["unverified"])
    return next((code for code in GRAVEST_FIRST if code in codes), 0)
