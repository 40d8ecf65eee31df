"""How the inputs of a search ended, counted."""

from __future__ import annotations

import dataclasses
from collections import Counter
from dataclasses import dataclass, field

from probemark.protocol.effects import Effect
from probemark.source.source_file import Location


@dataclass(frozen=True)
class CommonFailure:
    error: str
    location: Location | None  # In the first version.
    count: int


@dataclass(frozen=True)
class Tally:
    tried: int = 0
    calls: int = 0  # The inputs that really got to run the target.
    endings: dict[str, int] = field(default_factory=dict)  # Those of an observation, `blocked` and `cut`.
    commonest_failure: CommonFailure | None = None
    raises_itself: bool = False  # Some failure came from the target's own lines, and not from what it calls.
    blocked: Effect | None = None  # The first thing that the sandbox refused.
    unsimulated: str = ""  # The first thing that the world could not give.
    start_problem: str = ""  # Why the application did not start.
    takes_requests: bool = False  # Only requests get to the target.
    assumptions: tuple[str, ...] = ()
    is_exhausted: bool = False  # The last inputs reached nothing new.
    was_starved: bool = False  # A busy machine ended the search before it had had its seconds.

    def with_calls_of(self, other: Tally) -> Tally:
        """This tally with the calls and endings of another search of the same target added."""
        endings = dict(Counter(self.endings) + Counter(other.endings))
        was_starved = self.was_starved or other.was_starved
        return dataclasses.replace(self, calls=self.calls + other.calls, endings=endings, was_starved=was_starved)

    @property
    def commonest_ending(self) -> str:
        return Counter(self.endings).most_common(1)[0][0] if self.endings else "invalid"

    @property
    def has_run_target(self) -> bool:
        """A function that only raises has run. One whose every call dies in something that it calls has not."""
        return self.calls > 0 and ("returned" in self.endings or self.raises_itself)
