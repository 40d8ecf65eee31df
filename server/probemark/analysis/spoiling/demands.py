"""Lists what must be shown about each edited place, before runs that agree can count as evidence for it."""

import ast
import itertools
import re
from collections.abc import Hashable, Iterable, Iterator

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.alignment import Alignment
from probemark.analysis.equivalence.hint_readers import library_bases
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.equivalence.statements import Step
from probemark.analysis.equivalence.term import Term
from probemark.analysis.graph import Symbol
from probemark.analysis.rebinding import is_reassigned
from probemark.analysis.spoiling import hidden_effects, mistakes
from probemark.analysis.spoiling.demand import BEYOND_RUNS, Demand, Spoil
from probemark.analysis.spoiling.idle import idle_steps
from probemark.analysis.spoiling.places import EditedPlace, Trail, edited_places, trails_in, without_repeats
from probemark.analysis.spoiling.swaps import (
    Wanted,
    demands_of_added_calls,
    demands_of_handler,
    demands_of_swap,
    demands_of_wrapping,
    is_same_codec,
)
from probemark.source.outline import PLAIN_DECORATORS, is_private

MOST_SWAPS = 2  # A statement with more is rewritten, and its places no longer correspond.
LARGEST_PLAIN_NUMBER = 2
DECLARATIONS = ("FunctionDef", "AsyncFunctionDef", "ClassDef", "def", "class", "field", "guard")
# What a `with` statement does in their place.
CLEANING_UP = frozenset({"close", "release", "acquire"})
PREDICATE = re.compile(r"_*(is|has_|can_|any$|all$|startswith|endswith)")
ROW_TEST = re.compile(
    r"(is|not)_?(na|nan|null|not_null|in)|(is_)?between|duplicated|eq|ne|[lg][te]|contains|\w+s_?with"
)
PURE_LIBRARIES = ("builtins.", "collections.", "typing.", "functools.", "operator.", "dataclasses.", "enum.")

SymbolPair = tuple[Symbol | None, Symbol | None]


def demands_for(edits: Edits, pairs: Iterable[SymbolPair]) -> list[Demand]:
    """The demands of these definitions, each given as its old and its new symbol. Code may move among them."""
    alignments = {pair: meaning_of(edits).align(*pair) for pair in pairs}
    known = [_Known([step for item in alignments.values() for step in item.steps[side]]) for side in (OLD, NEW)]
    found = []
    for pair, alignment in alignments.items():
        seen = set()
        for step, wanted in _DefinitionDemands(edits, pair, alignment, known).all():
            symbol, key = pair[wanted.side], (wanted.kind, wanted.side, wanted.spoils or step)
            if symbol and key not in seen:
                seen.add(key)
                code = ast.unparse(wanted.term.node) if wanted.term.node else ""
                found.append(
                    Demand(
                        wanted.kind,
                        wanted.side,
                        symbol,
                        step.unit,
                        step.nodes[0],
                        wanted.spoils,
                        code,
                        wanted.other_code,
                    )
                )
    return found


class _Known:
    """All that one version of the edited code has. What the other version has too is no news there."""

    def __init__(self, steps: list[Step]) -> None:
        self.statements = {step.term.blurred() for step in steps}
        self.parts: set[Hashable] = {trail[0].blurred() for step in steps for trail in trails_in((step.term,))}


class _DefinitionDemands:
    def __init__(self, edits: Edits, symbols: SymbolPair, alignment: Alignment, known: list[_Known]) -> None:
        self._edits, self._symbols, self._alignment, self._known = edits, symbols, alignment, known
        self._idle = idle_steps(alignment.steps[OLD]) | idle_steps(alignment.steps[NEW])

    def all(self) -> Iterator[tuple[Step, Wanted]]:
        pairs = self._alignment.pairs()
        yield from hidden_effects.demands_of_definition(self._alignment.steps)
        acting = [[step for step in steps if step not in self._idle] for steps in self._alignment.edited]
        yield from demands_of_added_calls(self._alignment.steps, acting)
        for steps in pairs:
            if not self._idle.issuperset(steps):
                yield from ((steps[item.side], item) for item in self._of_pair(steps) if _can_be_asked(item))
                of_blocks = hidden_effects.demands_of_blocks(steps, self._alignment.steps)
                yield from ((step, item) for step, item in of_blocks if _can_be_asked(item))
        paired = {step for pair in pairs for step in pair}
        for side, steps_of_side in enumerate(self._alignment.edited):
            for step in steps_of_side:
                if step not in self._idle:
                    alone = () if step in paired else self._of_unpaired(side, step)
                    yield from (
                        (step, item) for item in (*alone, *self._of_novel_parts(side, step)) if _can_be_asked(item)
                    )

    def _of_pair(self, steps: tuple[Step, Step]) -> Iterator[Wanted]:
        old, new = steps
        if old.term.gist == new.term.gist:
            yield from self._of_moved(steps)
            return
        if new.term.kind == "ExceptHandler":
            yield from demands_of_handler(self._edits, steps)
            return
        yield from hidden_effects.demands_of_order(steps)
        places = [place for place in edited_places((old.term,), (new.term,)) if _is_behavior(place)]
        places = [place for place in places if not self._is_private_rename(place, steps)]
        is_small = len(places) <= MOST_SWAPS and all(place.is_swap or place.wrapping() for place in places)
        yield from hidden_effects.demands_of_options(places, new)
        for place in without_repeats(places):
            yield from self._of_place(place, steps, is_small)
        if places and new.term.kind == "Expr" and not self._is_excused(NEW, new):
            yield Wanted("visible", NEW, mistakes.of_statement(new), new.term.children[0])
        if places and new.term.kind == "If":
            yield Wanted("visible", NEW, mistakes.skipping_guarded_work(new), new.term.children[0])

    def _of_place(self, place: EditedPlace, steps: tuple[Step, Step], is_small: bool) -> Iterator[Wanted]:
        side, trail = (NEW, place.new) if place.new and place.new[0].kind != "None" else (OLD, place.old)
        term, kinds = trail[0], [item.kind for item in trail]
        if not trail[-1].children or (trail[-1].kind in DECLARATIONS and "argument" in kinds[:1]):
            return
        if "hint" in kinds and not (place.is_swap and term.kind == "constant"):
            if not self._has_other_value(steps):
                yield Wanted("hint", side, (), next((item for item in trail if item.node), term))
            return
        yield from hidden_effects.demands_of_place(place, steps)
        terms = [trail[0] for trail in (place.old, place.new) if trail]
        if len(terms) == 2 and any(itertools.starmap(self._is_reassigned, enumerate(terms))):
            yield Wanted("rebinding", side, (), term)
        if is_small and _reads_environment_on_import(steps[side], trail) and "library" not in kinds[:1]:
            yield Wanted("environment", side, (), term)
        if is_small:
            yield from demands_of_swap(self._edits, place, steps) if place.is_swap else demands_of_wrapping(place)
        if place.is_swap and term.kind == "constant" and _is_number(term) and _is_number(place.old[0]) and term.node:
            yield Wanted("exact", side, _nudges(term), term)
        elif not (place.old and place.new) and _is_item(trail) and term.node:
            # Another value would often be refused outright, which says nothing about what the item is there for.
            yield Wanted("visible", side, (Spoil(term.node, "*()", replaces=True),), term)
        elif not (term.kind == "keyword" and is_same_codec(term.children[0].value, "utf-8")):
            spelled_out = (
                hidden_effects.probes_for_stated_default(side, trail, steps[side]) if term.kind == "keyword" else ()
            )
            yield Wanted(
                "visible",
                side,
                (*spelled_out, *mistakes.of_term(trail, steps[side])),
                (mistakes.nearest_expression(trail) or trail)[0],
            )

    def _of_moved(self, steps: tuple[Step, Step]) -> Iterator[Wanted]:
        """A statement that is as it was, in another place of its function."""
        step = steps[NEW]
        if step.term.kind == "field":
            yield Wanted("order", NEW, (), step.term)
        if not _acts(step) or self._is_excused(NEW, step) or self._is_excused(OLD, steps[OLD]):
            return
        yield Wanted("visible", NEW, mistakes.of_statement(step), step.term.children[-1])
        in_finally = ["finalbody" in item.path for item in steps]
        if in_finally[OLD] != in_finally[NEW] and (node := steps[in_finally[NEW]].term.children[-1].node):
            yield Wanted("unwinding", int(in_finally[NEW]), (Spoil.probe(node, "unwinding"),), step.term.children[-1])

    def _of_unpaired(self, side: int, step: Step) -> Iterator[Wanted]:
        """A statement that only one version has. One that is gone matters only if it acted on something."""
        term = step.term
        has_moved_here = term.blurred() in self._known[1 - side].statements and not self._is_in_own_partner(side, step)
        if term.kind in DECLARATIONS or has_moved_here or self._is_excused(side, step):
            return
        is_default = term.kind == "Assign" and term.children[0].kind == "local" and term.children[-1].kind == "constant"
        is_new_variable = step.unit.kind == "variable" and not self._alignment.steps[1 - side] and bool(step.unit.owner)
        if is_new_variable and self._may_be_read_outside(side, step):
            yield Wanted("override", side, (), term.children[0])
        elif _updates_variable(term) and side == OLD:
            yield Wanted("visible", side, mistakes.leaving_out(step), term.children[-1])
        elif (_acts(step) or (side == NEW and not is_default)) and not is_new_variable:
            yield Wanted(
                "visible",
                side,
                mistakes.of_statement(step),
                next((item for item in term.children[::-1] if item.node), term),
            )

    def _of_novel_parts(self, side: int, step: Step) -> Iterator[Wanted]:
        """The numbers, texts, conditions and library calls of an edited statement that the other version lacks."""
        is_declared = step.term.kind in DECLARATIONS or (step.unit.owner and step.unit.kind == "variable")
        if is_declared and not all(self._alignment.steps):
            return
        for trail in trails_in((step.term,)):
            term = trail[0]
            if term.node is None or term.blurred() in self._known[1 - side].parts or not _is_in_behavior(trail):
                continue
            if "argument" in (item.kind for item in trail):
                continue  # The default of a parameter that both versions have is a place.
            if _is_number(term) and abs(term.value) > LARGEST_PLAIN_NUMBER:
                yield Wanted("exact", side, _nudges(term), term)
            elif _is_key(trail):
                yield Wanted("visible", side, mistakes.of_term(trail, step), term)
            elif _is_query(trail):
                yield Wanted("not-empty", side, mistakes.blanking(trail, step), term)
            if neutral := _neutral_mask(trail):
                yield Wanted("visible", side, (Spoil(term.node, "((", f") {neutral})"),), term)
            if _is_deciding_operand(trail):
                yield Wanted("true", side, (Spoil.probe(term.node, "true"),), term)
                yield Wanted("false", side, (Spoil.probe(term.node, "false"),), term)
            if (
                term.kind == "library"
                and _reads_environment_on_import(step, trail)
                and term.value.startswith("os.environ")
            ):
                yield Wanted("environment", side, (), term)

    def _is_reassigned(self, side: int, term: Term) -> bool:
        """Whether a term is a module's variable that the project gives other values as it runs."""
        graph = self._edits.graphs[side]
        is_variable = term.kind == "symbol" and graph.kind(term.value) == "variable" and not term.value.owner
        return is_variable and is_reassigned(graph.version, *term.value)

    def _is_private_rename(self, place: EditedPlace, steps: tuple[Step, Step]) -> bool:
        """Whether a private attribute has got a name that its file did not use, and no code uses the old one."""
        if not place.is_swap or place.new[0].kind != "Attribute":
            return False
        old, new = place.old[0].value, place.new[0].value
        if not (is_private(old) and is_private(new)) or re.search(
            rf"\b{new}\b", "\n".join(steps[OLD].unit.outline.lines)
        ):
            return False
        version = self._edits.graphs[NEW].version
        return not any(
            re.search(rf"\b{old}\b".encode(), version.read(file) or b"") for file in version.sources_with(old)
        )

    def _may_be_read_outside(self, side: int, step: Step) -> bool:
        """Whether a class variable is one of Python's own, or a setting that a library's base class may look for."""
        name, cls = step.term.children[0].last_name, self._symbols[side]
        if step.term.kind != "Assign" or cls is None or cls.owner is None:
            return False
        if not self._edits.graphs[1 - side].units(self._edits.counterpart(side, cls.owner)):
            return False
        if name.endswith("__"):
            return True
        is_setting = (
            name.islower() and step.term.children[-1].kind != "Call" and not isinstance(step.nodes[0], ast.AnnAssign)
        )
        return is_setting and bool(library_bases(meaning_of(self._edits).referents[side], cls.owner))

    def _is_excused(self, side: int, step: Step) -> bool:
        """Whether a statement does what the other version does with `with`, or the other way round."""
        others = self._alignment.edited[1 - side]
        blocks = (item.term for item in (step, *others) if item.term.kind == "With")
        if any(item.children[0].last_name == "connect" for block in blocks for item in block.children):
            return False  # On a connection to a database, `with` commits and does not close.
        if step.term.kind == "With":
            # Where it is gone, an exception must still pass the call that took its place.
            certain = [other for other in others if side == NEW or "finalbody" in other.path]
            return any(part.last_name in CLEANING_UP for other in certain for part in other.term.walk())
        call = step.term.children[0] if step.term.kind == "Expr" else Term("None")
        is_certain = side == OLD or "finalbody" in step.path or call.last_name == "acquire"
        return (
            is_certain
            and call.last_name in CLEANING_UP
            and any(other.term.kind in ("With", "AsyncWith") for other in others)
        )

    def _is_in_own_partner(self, side: int, step: Step) -> bool:
        """Whether the other version of this very definition has the statement too, so that this is one more of it."""
        counts = [sum(item.term.blurred() == step.term.blurred() for item in steps) for steps in self._alignment.steps]
        return 0 < counts[1 - side] < counts[side]

    def _has_other_value(self, steps: tuple[Step, Step]) -> bool:
        """Whether a field was given another value together with its hint. Then that value has demands."""
        values = [getattr(step.nodes[0], "value", None) for step in steps]
        return steps[NEW].term.kind == "field" and len({ast.dump(value) if value else "" for value in values}) > 1


def _can_be_asked(wanted: Wanted) -> bool:
    return bool(wanted.spoils) or wanted.kind in BEYOND_RUNS


def _is_behavior(place: EditedPlace) -> bool:
    trails = [trail for trail in (place.old, place.new) if trail]
    return not all(trail[0].kind == "message" or not _is_in_behavior(trail) for trail in trails)


def _is_in_behavior(trail: Trail) -> bool:
    """False within a decorator whose whole effect the runs see, such as `dataclass`, and for a marker base class."""
    for term, parent in itertools.pairwise(trail):
        if parent.kind == "decorators" and term.last_name in PLAIN_DECORATORS - {"wraps"}:
            return False
        if parent.kind in ("bases", "keywords") and term.last_name in ("ABC", "Protocol", "NamedTuple"):
            return False
    return True


def _acts(step: Step) -> bool:
    """Whether a statement does something to the world outside its function's variables."""
    term = step.term
    if term.kind in ("Assign", "AugAssign", "Delete"):
        targets = term.children if term.kind == "Delete" else term.children[:-1]
        return any(target.kind not in ("local", "parameter", "Tuple") for target in targets)
    return term.kind in ("Expr", "With")


def _updates_variable(term: Term) -> bool:
    """Whether a statement gives a variable a value that is made from its own, as `text = clean(text)` does."""
    if term.kind not in ("Assign", "AugAssign") or term.children[0].kind not in ("local", "parameter"):
        return False
    return term.kind == "AugAssign" or any(part.key == term.children[0].key for part in term.children[-1].walk())


def _is_item(trail: Trail) -> bool:
    """Whether a term is written out as one item of a list, a tuple or a set that is not an index."""
    holder = trail[1].node if trail[1:] else None
    is_index = any(item.kind == "Subscript" for item in trail[2:3])
    is_read = isinstance(getattr(holder, "ctx", ast.Load()), ast.Load)
    return is_read and not is_index and trail[0].node in getattr(holder, "elts", ())


def _is_number(term: Term) -> bool:
    return term.kind == "constant" and type(term.value) in (int, float)


def _nudges(term: Term) -> tuple[Spoil, ...]:
    assert term.node is not None
    return (Spoil.of_value(term.node, "up"), Spoil.of_value(term.node, "down" if term.value else "other"))


def _is_key(trail: Trail) -> bool:
    """Whether a term is a text that selects something: an argument, a key, or one side of a comparison."""
    term, holder = (
        trail[0],
        next((item for item in trail[1:] if item.kind not in ("keyword", "Tuple", "List", "Set")), None),
    )
    is_text = term.kind == "constant" and isinstance(term.value, str | bytes) and bool(term.value)
    if holder and holder.kind == "entry" and holder is not trail[1]:  # One of the values in a row of a table.
        return False
    return (
        is_text
        and holder is not None
        and holder.kind in ("Call", "Compare", "Subscript", "entry")
        and not is_same_codec(term.value, "utf-8")
    )


def _is_query(trail: Trail) -> bool:
    """Whether a term asks a library for something. Agreeing that the answer is always empty shows nothing."""
    callee = trail[0].callee
    if callee is None or trail[0].last_name[:1].isupper() or trail[1].kind in ("decorators", "withitem", "Raise"):
        return False
    is_unused = [item.kind for item in trail[1:]] in (["Expr"], ["Await", "Expr"])
    is_own = callee.kind == "Attribute" and callee.children[0].last_name in ("self", "cls", "super")
    is_library = callee.kind == "library" and not callee.value.startswith(PURE_LIBRARIES)
    return not is_unused and not is_own and (is_library or callee.kind == "Attribute")


def _is_deciding_operand(trail: Trail) -> bool:
    """Whether a term is a filter, or one of several conditions. The way that a whole `if` goes has its own sites."""
    term, parent = trail[0], trail[1]
    if term.kind in ("BoolOp", "constant") or any(part.last_name == "len" for part in term.children):
        return False
    if parent.kind == "BoolOp":
        is_test = any(
            item.kind in ("Compare", "UnaryOp") or PREDICATE.match(item.last_name) for item in parent.children
        )
        return term is not parent.children[-1] or is_test or mistakes.is_condition(trail)
    return parent.kind == "comprehension" and mistakes.is_condition(trail)


def _neutral_mask(trail: Trail) -> str:
    """For one of the conditions that `&` or `|` joins on a table's rows, what takes its say away. Otherwise empty."""
    term, parent = trail[0], trail[1].node
    is_condition = term.kind == "Compare" or (term.callee is not None and ROW_TEST.fullmatch(term.last_name))
    operation = type(parent.op) if isinstance(parent, ast.BinOp) and is_condition else None
    return "| True" if operation is ast.BitAnd else "& False" if operation is ast.BitOr else ""


def _reads_environment_on_import(step: Step, trail: Trail) -> bool:
    is_on_import = step.unit.kind != "function" or not step.path
    return is_on_import and any(
        part.kind == "library" and part.value.startswith("os.environ") for part in trail[-1].walk()
    )
