"""A view is a value as its users see it, as JSON that is equal exactly when they would see the same.

It is a string (a scalar), or `[form, type name, content]`. The form is `seq` (items that can be indexed), `bag` (items
that cannot), `map` (pairs) or `obj` (views by accessor). An accessor is Python that reads a member of `{}`, the object.
Addresses hash views and witnesses store them, so this format cannot change.
"""

from __future__ import annotations

import re
from typing import Any

View = Any

UNSEEN = "…"  # Past a limit. Alone it differs from nothing; with a digest behind it, only from another digest.
RING = "~"  # Starts the digest of a part that leads back to itself.
REJECTED = "rejects the argument"
PRIVATE = "private state of {}"
UNCHANGED = "as it was"
# In an exception, a text such as `token_expired` or `E404` is there for programs, whatever its attribute is called.
CODE_WORD = re.compile(r"[a-z0-9]+([_.:-][a-z0-9]+)+|[A-Z0-9_.:-]{2,}")
ANCESTRY = "type({}).__mro__"  # The member of an exception's view that names its classes.
CONTEXT_MANAGER = "context manager"
MOST_ITEMS = 200
DEEPEST_VIEW = 100


def is_view(view: Any, depth: int = 0) -> bool:
    """Whether JSON from outside has the form of a view."""
    if type(view) is str:
        return True
    if type(view) is not list or len(view) != 3 or type(view[1]) is not str or depth >= DEEPEST_VIEW:
        return False
    form, _, content = view
    if form == "obj" and type(content) is dict:
        private = content.get(PRIVATE, [])  # A list of views, or a digest.
        parts = [part for name, part in content.items() if name != PRIVATE]
        parts += private if type(private) is list else [private]
    elif form == "map" and type(content) is list and all(type(pair) is list and len(pair) == 2 for pair in content):
        parts = [part for pair in content for part in pair]
    elif form in ("seq", "bag") and type(content) is list:
        parts = content
    else:
        return False
    return all(type(part) is str or is_view(part, depth + 1) for part in parts)
