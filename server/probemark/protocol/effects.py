"""What a call did, or tried to do, to the world outside its arguments."""

from __future__ import annotations

from dataclasses import dataclass

# Each kind of effect, with its notation. Witnesses store these texts, so none may change.
# The order and the number of attempts are behavior. The sandbox refuses them all.
FILE_ATTEMPTS = {
    "write": "write {subject}",
    "delete": "delete {subject}",
    "create": "create {subject}",
    "move": "move {subject}",
    "link": "link {subject}",
    "chmod": "change the mode of {subject}",
    "chown": "change the owner of {subject}",
    "utime": "change the times of {subject}",
    "chflags": "change the flags of {subject}",
    "xattr": "change the attributes of {subject}",
    "open-database": "open the database {subject}",
}
ATTEMPTS = {
    **FILE_ATTEMPTS,
    "connect": "connect to {subject}",
    "listen": "listen on {subject}",
    "send": "send to {subject}",
    "look-up": "look up {subject}",
    "set-hostname": "rename the machine",
    "run": "run {subject}",
    "fork": "start a process",
    "kill": "send a signal",
    "set-limit": "change a resource limit",
    "syslog": "write to the system log",
    "browse": "open a browser at {subject}",
}
# Things that a call may do any number of times, in any order, to the same end.
HABITS = {
    "ctypes": "call C code through ctypes",
    "exit-handler": "register an exit handler",
    "signal-handler": "handle signal {subject}",
    "thread": "leave a thread running",
}
# What is found in the scratch folder, in the process and on the clock once the call is over.
LEFTOVERS = {
    "file-deleted": "delete {subject}",
    "folder-created": "create {subject}/",
    "file-written": "leave {subject} holding {content}",
    "variable-set": "set ${subject} to {content}",
    "folder-entered": "change to the folder {subject}",
    "file-mode": "leave {subject} with the mode {content}",
    "sleep": "sleep for {content} s",
}
NOTATIONS = {**ATTEMPTS, **HABITS, **LEFTOVERS}
# The kinds that `pm1:` addresses hash. A new kind counts for verdicts, and stays out of this set.
KINDS_IN_VERSION_1 = frozenset({
    "write", "delete", "create", "move", "link", "chmod", "chown", "utime", "chflags", "xattr", "open-database",
    "connect", "listen", "send", "look-up", "set-hostname", "run", "fork", "kill", "set-limit", "syslog", "browse",
    "ctypes", "exit-handler", "signal-handler", "thread",
    "file-deleted", "folder-created", "file-written", "variable-set", "folder-entered",
})  # fmt: skip
MOST_IN_VERSION_1 = 20
HARMS = ("file-deleted", "delete", "write", "move", "kill")  # They cannot be taken back.


@dataclass(frozen=True)
class Effect:
    kind: str  # A key of `NOTATIONS`.
    subject: str = ""  # The path, address, command or name that it is about.
    content: str = ""  # What was left there, as Python. Long text is cut, and ends in a digest.

    def __post_init__(self) -> None:
        if self.kind not in NOTATIONS:
            raise ValueError(f"{self.kind!r} is no kind of effect")

    @property
    def notation(self) -> str:
        text = NOTATIONS[self.kind].format(subject=self.subject, content=self.content)
        return text if self.subject or self.kind in FILE_ATTEMPTS else text.rstrip()


def are_same_effects(first: list[Effect], second: list[Effect]) -> bool:
    """Whether two calls had the same effects, with their attempts in the same order."""
    attempts = [[effect for effect in effects if effect.kind in ATTEMPTS] for effects in (first, second)]
    return attempts[0] == attempts[1] and set(first) == set(second)


def new_harms(old: list[Effect], new: list[Effect]) -> list[Effect]:
    """What only the second call destroys, or tries to."""
    return [effect for effect in new if effect.kind in HARMS and effect not in old]


def effects_in_version_1(effects: list[Effect]) -> list[str]:
    """The effects as `pm1:` addresses and stored witnesses hold them: sorted, and without repeats."""
    effects = [effect for effect in effects if effect.kind in KINDS_IN_VERSION_1]
    during = dict.fromkeys(effect.notation for effect in effects if effect.kind not in LEFTOVERS)
    after = [effect.notation for effect in effects if effect.kind in LEFTOVERS]
    return sorted([*list(during)[:MOST_IN_VERSION_1], *after])


def effects_in_version_2(effects: list[Effect]) -> list[str]:
    """The same, followed by the kinds of effect that came later."""
    later = [effect.notation for effect in effects if effect.kind not in KINDS_IN_VERSION_1]
    return [*effects_in_version_1(effects), *sorted(later)]
