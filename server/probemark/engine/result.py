"""What the engine answers with. `as_json` is the public format, written out by hand so that it cannot drift."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["same", "added", "removed", "changed", "violated", "signature", "unverified"]
Reason = Literal[
    "unreached", "no-inputs", "nondeterministic", "import-failed", "syntax-error", "blocked", "timeout", "crashed",
    "untrusted", "unsupported",
]  # fmt: skip

EXIT_CODES = {"same": 0, "added": 0, "removed": 0, "changed": 1, "violated": 2, "signature": 2, "unverified": 3}
GRAVEST_FIRST = (2, 1, 3)
FORGIVEN = {"any": (), "change": (3,), "witness": (1, 3)}


@dataclass(frozen=True)
class Difference:
    setup: str
    call: str
    aspect: str
    old: str
    new: str
    story: str  # The whole difference in one line.
    witnessed: bool = False  # A witness says that the new result is right.

    def as_json(self) -> dict[str, Any]:
        given = {"setup": self.setup, "call": self.call}
        return {**given, "aspect": self.aspect, "old": self.old, "new": self.new} | (
            {"witnessed": True} if self.witnessed else {}
        )


@dataclass(frozen=True)
class Example:
    setup: str
    call: str
    result: str
    summary: str  # The input in one line.

    def as_json(self) -> dict[str, Any]:
        return {"setup": self.setup, "call": self.call, "result": self.result}


@dataclass(frozen=True)
class Coverage:
    """Of the target's own statements."""

    lines: int = 0
    unreached_lines: tuple[int, ...] = ()
    branches: int = 0
    branches_reached: int = 0
    reached_lines: tuple[int, ...] = ()

    @property
    def lines_reached(self) -> int:
        return self.lines - len(self.unreached_lines)

    def as_json(self) -> dict[str, Any]:
        return {
            "lines": self.lines,
            "lines_reached": self.lines_reached,
            "unreached_lines": list(self.unreached_lines),
            "branches": self.branches,
            "branches_reached": self.branches_reached,
        }


@dataclass(frozen=True)
class Place:
    file: str
    target: str
    line: int

    def as_json(self) -> dict[str, Any]:
        return {"file": self.file, "target": self.target, "line": self.line}


@dataclass(frozen=True)
class Proof:
    bound: int | None  # None if it holds for all inputs.
    limits: tuple[str, ...]  # What the bound means for this code.
    assumptions: tuple[str, ...]
    cross_checked: bool = False

    @property
    def story(self) -> str:
        extent = f"proved up to a bound ({', '.join(self.limits)})" if self.bound else "proved for all inputs"
        given = f", given {'; '.join(self.assumptions)}" * bool(self.assumptions)
        return extent + given + "; cvc5 agrees" * self.cross_checked

    def as_json(self) -> dict[str, Any]:
        return {
            "complete": self.bound is None,
            "bound": self.bound,
            "limits": list(self.limits),
            "assumptions": list(self.assumptions),
            "cross_checked": self.cross_checked,
        }


@dataclass(frozen=True)
class Result:
    """The verdict on one target. The target `<module>` stands for a whole file that does not parse or import."""

    file: str
    target: str
    line: int
    verdict: Verdict
    message: str
    reason: Reason | None = None
    old_address: str | None = None
    new_address: str | None = None
    inputs_tried: int = 0
    unreached_lines: tuple[int, ...] = ()  # Lines of this file that the edit touched and no input ran.
    differences: tuple[Difference, ...] = ()
    coverage: Coverage | None = None
    examples: tuple[Example, ...] = ()
    cause: Place | None = None  # The edited helper, constant or class, when the target's own text is as it was.
    failure: Place | None = None  # The line at which parsing or importing failed.
    broken: bool = False  # The edit keeps the file from parsing or importing.
    provisional: bool = False  # From the quick pass; a final result follows.
    is_left: bool = False  # A user of an edit that the budget for callers did not reach.
    dead_lines: tuple[int, ...] = ()  # Unreached lines that the solver has shown no input to reach.
    proof: Proof | None = None
    int_width: int | None = None  # The verdict holds for ints that wrap at so many bits.

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "target": self.target,
            "line": self.line,
            "verdict": self.verdict,
            "reason": self.reason,
            "message": self.message,
            "old_address": self.old_address,
            "new_address": self.new_address,
            "inputs_tried": self.inputs_tried,
            "unreached_lines": list(self.unreached_lines),
            "differences": [difference.as_json() for difference in self.differences],
            "coverage": self.coverage.as_json() if self.coverage else None,
            "cause": self.cause.as_json() if self.cause else None,
            **({"dead_lines": list(self.dead_lines)} if self.dead_lines else {}),
            **({"proof": self.proof.as_json()} if self.proof and self.verdict == "same" else {}),
            **({"int_width": self.int_width} if self.int_width else {}),
        }


@dataclass(frozen=True)
class Survey:
    """One version of one target."""

    file: str
    target: str
    line: int
    message: str
    address: str | None = None
    evidence: str | None = None
    reason: Reason | None = None
    inputs_tried: int = 0
    coverage: Coverage = Coverage()
    examples: tuple[Example, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "target": self.target,
            "line": self.line,
            "address": self.address,
            "evidence": self.evidence,
            "reason": self.reason,
            "message": self.message,
            "inputs_tried": self.inputs_tried,
            "coverage": self.coverage.as_json(),
            "examples": [example.as_json() for example in self.examples],
        }


def exit_code(results: Iterable[Result], fail_on: str = "any") -> int:
    codes = {
        EXIT_CODES[item.verdict] for item in results if item.broken or EXIT_CODES[item.verdict] not in FORGIVEN[fail_on]
    }
    return next((code for code in GRAVEST_FIRST if code in codes), 0)


def short_address(address: str) -> str:
    return address[:12]
