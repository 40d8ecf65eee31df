"""The one meaning of "behaves the same", and the rules that keep an input nobody would pass from counting."""

import ast
import contextlib
import dataclasses
import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Literal

from probemark.inputs.recipes.recipe import Guesswork
from probemark.protocol.effects import are_same_effects
from probemark.protocol.observation import Behavior, Observation
from probemark.protocol.tables import is_table
from probemark.protocol.views import CONTEXT_MANAGER, PRIVATE, REJECTED, RING, UNCHANGED, UNSEEN, View
from probemark.protocol.world import Record
from probemark.search.tables.leniency import with_sorted_rows, without_noise

Aspect = Literal[
    "response", "value", "exception", "database", "sent", "termination", "state", "arguments", "output", "globals",
    "effects", "aliasing",
]  # fmt: skip
# Not differences, but reasons why "same" cannot be said either: the versions draw random numbers in different ways,
# only private state differs, or a limit of the machine's ended one of them.
Unclear = Literal["entropy", "private", "stall"]

NAMELESS = {"_", "function", CONTEXT_MANAGER}  # An object of such a kind is known by its members alone.
AWAITS, WRITTEN = "awaits", "written"
# How the libraries say that a table lacks a column, or has one of another type.
UNFIT_TABLE = ("KeyError", "ColumnNotFoundError", "SchemaError", "InvalidOperationError", "UndefinedVariableError")
MAY_BE_RANDOM = re.compile(r"[\w-]*\d[\w-]{3,}|[\w-]{16,}")


@dataclass(frozen=True)
class Mismatch:
    """Where two runs first differ."""

    aspect: Aspect | Unclear
    accessor: str = "{}"  # Python that leads from the result (`{}`), or from a name in the setup, to what differs.
    member: str = ""  # The last member on that way.
    detail: str = ""
    site: int | None = None  # An edited statement that it ran, and that no known difference does.

    @property
    def kind(self) -> tuple[str, str]:
        """Two mismatches of a kind are most likely one finding."""
        return (self.aspect, (self.detail or self.member) + ("" if self.site is None else f" at {self.site}"))

    @property
    def is_unclear(self) -> bool:
        return self.aspect in ("entropy", "private", "stall")


def behaves_the_same(first: Observation, second: Observation, masked: Container[str] = ()) -> bool:
    """Whether no caller could tell two runs apart, but by the `masked` members."""
    if not (first.ran and second.ran):
        return (first.ran, first.ending) == (second.ran, second.ending)
    return find_mismatch(first, second, masked) is None


def find_mismatch(old: Observation, new: Observation, masked: Container[str] = ()) -> Mismatch | None:
    """The first difference between two runs. None also if the input did not get to run in one of them."""
    if not is_comparable(old, new):
        unfinished = [seen for seen in (old, new) if not seen.ran]
        if len(unfinished) == 1 and unfinished[0].ending == "steps":
            return Mismatch("termination")
        return (
            Mismatch("stall", detail=unfinished[0].ending)
            if len(unfinished) == 1 and unfinished[0].is_stalled
            else None
        )
    if old.behavior == new.behavior:
        return None
    if old.is_blocked or new.is_blocked:  # The rest is how the code reacted to the sandbox.
        found = None if are_same_effects(old.behavior.effects, new.behavior.effects) else Mismatch("effects")
    else:
        found = behavior_mismatch(old.behavior, new.behavior, masked)
    if found and old.draws != new.draws:
        # A framework draws for tokens and names of its own, so a request that goes another way draws otherwise too.
        is_in_world = (old.world or new.world) and not (old.is_blocked or new.is_blocked)
        return (is_in_world and _mismatch_beside_tokens(old.behavior, new.behavior)) or Mismatch("entropy")
    return found


def _mismatch_beside_tokens(old: Behavior, new: Behavior) -> Mismatch | None:
    """A difference in what two calls did to the world that is more than in texts that may have been drawn."""

    def plain(record: Record) -> Record:
        return {name: MAY_BE_RANDOM.sub("", text) for name, text in record.items()}

    def world_of(seen: Behavior) -> Behavior:
        rows = sorted((MAY_BE_RANDOM.sub("", name), sorted(plain(row).items())) for name, row in seen.database.items())
        database = {f"{name} {at}": dict(row) for at, (name, row) in enumerate(rows)}
        return Behavior(
            None, seen.exception, response=plain(seen.response), database=database, sent=list(map(plain, seen.sent))
        )

    return behavior_mismatch(world_of(old), world_of(new))


def is_comparable(old: Observation, new: Observation) -> bool:
    """Whether the input ran in both versions. A value that only the new one rejects, before any of its lines, did."""
    if old.ran and new.ran:
        return True
    failure = new.failure if new.ending == "raised" else None
    return old.ending == "returned" and failure is not None and failure.error == "TypeError" and not failure.is_unbound


def behavior_mismatch(old: Behavior, new: Behavior, masked: Container[str] = ()) -> Mismatch | None:
    """The first aspect in which two behaviors differ, the most telling first."""
    if old.exception != new.exception:
        return Mismatch("exception", detail=f"{old.exception} {new.exception}")
    if old.awaits != new.awaits:
        return Mismatch("value", detail=AWAITS)
    if old.response.get("status") != new.response.get("status"):
        return Mismatch("response", detail="status")
    in_value = _view_mismatch(old.value, new.value, "{}", "", masked)
    if in_value and in_value[1] != PRIVATE:
        return Mismatch("value", *in_value)
    if old.database != new.database:
        return Mismatch("database")
    if old.sent != new.sent:
        return Mismatch("sent")
    if old.response != new.response:
        return Mismatch("response")
    if old.output != new.output:
        return Mismatch("output")
    if in_state := _changes_mismatch(old.state, new.state, masked):
        return Mismatch("state", *in_state)
    if in_globals := _changes_mismatch(old.globals, new.globals, masked):
        return Mismatch("globals", *in_globals)
    if not are_same_effects(old.effects, new.effects):
        return Mismatch("effects")
    if old.written != new.written:
        return Mismatch("effects", detail=WRITTEN)
    if old.aliasing != new.aliasing:
        return Mismatch("aliasing")
    return Mismatch("private") if in_value else None


@dataclass
class MismatchFilter:
    """Leaves out the mismatches that say nothing about the edit. One comparison adds to it as it learns."""

    # Sites of `except` clauses that the edit added, and of edited code that used to fail every time.
    repairs: set[int] = field(default_factory=set)
    masked: set[str] = field(default_factory=set)  # Members whose differences are not the target's doing.
    edited: set[str] = field(default_factory=set)  # Members with a verdict of their own.
    ignores_order_of_effects: bool = False  # Once a version was seen to vary it, as threads and sets of objects do.
    ignores_order_of_rows: bool = False  # The same. Polars keeps no order among groups unless it is asked to.
    tolerance: float = 0  # For the floats of code that works on tables.
    has_met_noise: bool = False  # Two runs were alike only within the tolerance.

    def mismatch(self, old: Observation, new: Observation, guesswork: Guesswork = Guesswork.STATED) -> Mismatch | None:
        """The first difference between two runs, unless their input is one that no caller would pass."""
        guesswork = self.guesswork(guesswork, old, new)
        if guesswork > Guesswork.STATED and old.is_type_mismatch:
            return None
        if guesswork > Guesswork.GUESSED and (new.is_type_mismatch or old.is_accidental_failure):
            return None
        # Neither version is ready for this input, and one of them says that it is of the wrong kind.
        both_fail = old.ran and new.ran and old.is_accidental_failure and new.is_accidental_failure
        if both_fail and (old.is_type_mismatch or new.is_type_mismatch):
            return None
        if old.has_table_input and old.failure and old.is_accidental_failure:
            is_unfit = guesswork > Guesswork.STATED and old.failure.error in UNFIT_TABLE
            if both_fail or is_unfit:
                return None
        if self.ignores_order_of_effects:
            old, new = map(_with_sorted_effects, (old, new))
        if self.ignores_order_of_rows:
            old, new = (dataclasses.replace(seen, behavior=with_sorted_rows(seen.behavior)) for seen in (old, new))
        masked = self.masked | self.edited if have_same_contents(old, new) else self.masked
        found = find_mismatch(old, new, masked)
        if found and self.tolerance and old.works_on_tables:
            quiet = without_noise(old.behavior, new.behavior, self.tolerance)
            found = find_mismatch(old, dataclasses.replace(new, behavior=quiet), masked)
            self.has_met_noise |= found is None
        return found

    def guesswork(self, guesswork: Guesswork, old: Observation, new: Observation) -> Guesswork:
        """How far-fetched an input is. An edit that starts to handle it shows that it is meant."""
        is_handled = old.is_type_mismatch and not new.is_type_mismatch and not self.repairs.isdisjoint(new.hits.call)
        return Guesswork.STATED if is_handled else guesswork


def _with_sorted_effects(seen: Observation) -> Observation:
    effects = sorted(seen.behavior.effects, key=lambda effect: effect.notation)
    return dataclasses.replace(seen, behavior=dataclasses.replace(seen.behavior, effects=effects))


def have_same_contents(old: Observation, new: Observation) -> bool:
    """Whether two results are alike down to their private state, so that only their methods can differ."""
    return old.digest is not None and old.digest == new.digest


def member_name(accessor: str) -> str:
    """The name of the member that an accessor reads: `{}.total()` is `total`, and `repr({})` is `__repr__`."""
    if accessor.startswith("{}."):
        return accessor[3:].removesuffix("()")
    function = accessor.partition("(")[0]
    return f"__{'iter' if function in ('dict', 'set') else function}__" if function.isidentifier() else ""


def _changes_mismatch(old: dict[str, View], new: dict[str, View], masked: Container[str]) -> tuple[str, str] | None:
    """The accessor and the name of the first variable that two calls left differently."""
    # Attributes before methods: they make the plainer story.
    for name in sorted({**old, **new}, key=lambda name: "(" in name):
        if name not in masked:
            found = _view_mismatch(old.get(name, UNCHANGED), new.get(name, UNCHANGED), name, name, masked)
            if found and found[1] != PRIVATE:
                return found[0], name
    return None


def _view_mismatch(old: View, new: View, accessor: str, member: str, masked: Container[str]) -> tuple[str, str] | None:
    """The accessor of the first place where two views differ, and the last member on the way there."""
    if old in (new, REJECTED, UNSEEN) or new == UNSEEN:
        return None
    if not (isinstance(old, list) and isinstance(new, list)):
        return (accessor, member) if _digest_kind(old) == _digest_kind(new) else None
    if is_table(old):
        return accessor, member
    if old[:2] != new[:2] and not (old[0] == new[0] == "obj" and NAMELESS & {old[1], new[1]}):
        return accessor, member
    if old[0] == "obj":
        # A member that is new changes nothing for existing users. A method that is gone has a result of its own.
        names = [name for name in old[2] if name not in masked and (name in new[2] or "(" not in name)]
        parts = [(old[2][name], new[2].get(name, "absent"), name.replace("{}", accessor, 1), name) for name in names]
    elif len(old[2]) != len(new[2]) or (old[0] == "map" and _differ_in_keys(old[2], new[2], masked)):
        return accessor, member
    else:
        items = enumerate(zip(old[2], new[2], strict=True))
        parts = [
            (*_item_with_accessor(old[0], ours, theirs, index, accessor), member) for index, (ours, theirs) in items
        ]
    found = filter(None, (_view_mismatch(*part, masked) for part in parts))
    return min(found, key=lambda place: place[1] == PRIVATE, default=None)


def _digest_kind(view: View) -> str:
    """The kind of digest that stands for a part past the limits, if it is one. Only two of a kind can be compared."""
    return next((kind for kind in (UNSEEN + RING, UNSEEN) if isinstance(view, str) and view.startswith(kind)), "")


def _differ_in_keys(old: list[View], new: list[View], masked: Container[str]) -> bool:
    return any(_view_mismatch(ours[0], theirs[0], "", "", masked) for ours, theirs in zip(old, new, strict=True))


def _item_with_accessor(form: str, old: View, new: View, index: int, container: str) -> tuple[View, View, str]:
    """One item of two containers, and the accessor that shows it. A scalar shows best in its whole container."""
    if form == "map":
        key, old, new = old[0], old[1], new[1]
        if not isinstance(old, list):
            return old, new, container
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            ast.literal_eval(key)
            return old, new, f"{container}[{key}]"
        return old, new, f"list({container}.values())[{index}]"
    if not isinstance(old, list) and not _digest_kind(old):
        return old, new, container
    if form == "seq":
        return old, new, f"{container}[{index}]"
    return old, new, f"next(x for i, x in enumerate({container}) if i == {index})"
