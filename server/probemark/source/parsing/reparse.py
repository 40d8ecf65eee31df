"""Parses an edited text of a large module, taking over the statements that lie as before on the same lines."""

import ast
import bisect
from collections.abc import Iterable


def reparse(lines: list[str], earlier_lines: list[str], earlier: ast.Module) -> tuple[ast.Module, ast.Module] | None:
    """The tree of `lines`, and one of just its new statements. None unless those parse by themselves."""
    ends = _ends_of_statements(earlier_lines, earlier.body)
    kept = bisect.bisect_right(ends, _count_equal(lines, earlier_lines))
    # An indented line, or an `else`, may now go on with the last of them. Then the rest does not parse by itself.
    start, end = ends[kept - 1] if kept else 0, len(lines)
    if len(lines) == len(earlier_lines):
        last_edited = len(lines) - _count_equal(reversed(lines), reversed(earlier_lines))
        end = next((line for line in ends[kept:] if line >= last_edited), end)
    try:
        new = ast.parse("\n" * start + "\n".join(lines[start:end]))
    except SyntaxError:
        return None
    before = [node for node in earlier.body if node.lineno <= start]
    after = [node for node in earlier.body if node.lineno > end] if len(lines) == len(earlier_lines) else []
    return ast.Module([*before, *new.body, *after], []), new


def _ends_of_statements(lines: list[str], statements: list[ast.stmt]) -> list[int]:
    """The lines after which a module can be cut in two."""
    ends = (node.end_lineno or node.lineno for node in statements)
    starts = [*(node.lineno for node in statements[1:]), len(lines) + 1]
    return [end for end, start in zip(ends, starts, strict=False) if end < start and not lines[end - 1].endswith("\\")]


def _count_equal(ours: Iterable[str], theirs: Iterable[str]) -> int:
    """How many lines are the same before the first that differs."""
    count = 0
    for one, other in zip(ours, theirs, strict=False):
        if one != other:
            break
        count += 1
    return count
