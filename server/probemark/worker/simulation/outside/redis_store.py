"""The keys of the simulated Redis, and the commands on them. One that is not here cannot be simulated."""

from __future__ import annotations

import fnmatch
import time
from typing import Any

from ....protocol.world import Record
from ..core.state import STATE, as_json, as_text


class StatusReply(str):
    """A reply that is no value."""


class RedisError(Exception):
    pass


class Scored(list[tuple[bytes, float]]):
    """Members of a sorted set with their scores."""


class _SortedSet(dict[bytes, float]):
    def ranked(self) -> list[tuple[bytes, float]]:
        return sorted(self.items(), key=lambda pair: pair[::-1])


OK = StatusReply("OK")
WITHOUT_EFFECT = frozenset({"client", "select", "auth", "watch", "unwatch", "readonly"})
KINDS: dict[type, str] = {bytes: "string", dict: "object", list: "array", set: "set", _SortedSet: "sorted"}


class RedisStore:
    """A method whose name starts with `do_` is the command of that name."""

    def __init__(self) -> None:
        self._values: dict[bytes, Any] = {}
        self._expiry: dict[bytes, float] = {}

    def clear(self) -> None:
        self._values.clear()
        self._expiry.clear()

    def put(self, key: str, value: Any, kind: str) -> None:
        """Gives a key its value before the call. `kind` tells a set and a sorted set from a list and a hash."""
        if isinstance(value, dict) and kind == "sorted":
            stored: Any = _SortedSet({_as_bytes(name): float(score) for name, score in value.items()})
        elif isinstance(value, dict):
            stored = {_as_bytes(name): _as_bytes(item) for name, item in value.items()}
        elif isinstance(value, list):
            stored = (set if kind == "set" else list)(map(_as_bytes, value))
        else:
            stored = _as_bytes(value)
        self._values[key.encode()] = stored

    def contents(self) -> dict[str, Record]:
        found = {}
        for key, value in self._values.items():
            record = found[repr(as_text(key))] = {"value": as_json(_as_plain(value))}
            if key in self._expiry:
                record["seconds left"] = f"{self._expiry[key] - time.monotonic():g}"
        return found

    def answer(self, words: list[bytes]) -> Any:
        name = words[0].decode().lower()
        if name in WITHOUT_EFFECT:
            return OK
        if not hasattr(self, f"do_{name}"):
            STATE.cannot_simulate(f"the Redis command {name.upper()}")
            return RedisError("unknown command")
        self.do_del(*(key for key, end in list(self._expiry.items()) if end <= time.monotonic()))
        try:
            return getattr(self, f"do_{name}")(*words[1:])
        except (TypeError, ValueError, RedisError) as error:
            return RedisError(error)
        finally:
            self.do_del(*(key for key, value in list(self._values.items()) if value != b"" and not value))

    def _at(self, key: bytes, kind: type, is_written: bool = False) -> Any:
        """The value at a key, or an empty one. Notes the want of a key that is not there."""
        if key not in self._values:
            STATE.want("redis", as_text(key), {"type": KINDS[kind]})
            return self._values.setdefault(key, kind()) if is_written else kind()
        if type(self._values[key]) is not kind:
            raise RedisError("the key holds the wrong kind of value")
        return self._values[key]

    def do_ping(self) -> StatusReply:
        return StatusReply("PONG")

    def do_publish(self, channel: bytes, message: bytes) -> int:
        STATE.send({"kind": "redis", "to": as_text(channel), "body": as_text(message)})
        return 0

    def do_get(self, key: bytes) -> Any:
        value = self._at(key, bytes)
        return value if key in self._values else None

    def do_mget(self, *keys: bytes) -> list[Any]:
        return list(map(self.do_get, keys))

    def do_getdel(self, key: bytes) -> Any:
        return (self.do_get(key), self.do_del(key))[0]

    def do_set(self, key: bytes, value: bytes, *given: bytes) -> Any:
        options = [word.upper() for word in given]
        before = self.do_get(key) if {b"NX", b"XX", b"GET"}.intersection(options) else None
        if (b"NX" in options and before is not None) or (b"XX" in options and before is None):
            return before if b"GET" in options else None
        self._values[key] = value
        if b"KEEPTTL" not in options:
            self._expiry.pop(key, None)
        for unit, factor in ((b"EX", 1), (b"PX", 0.001)):
            if unit in options:
                self._expiry[key] = time.monotonic() + int(options[options.index(unit) + 1]) * factor
        return before if b"GET" in options else OK

    def do_setex(self, key: bytes, seconds: bytes, value: bytes) -> Any:
        return self.do_set(key, value, b"EX", seconds)

    def do_setnx(self, key: bytes, value: bytes) -> int:
        return int(self.do_set(key, value, b"NX") is not None)

    def do_mset(self, *pairs: bytes) -> StatusReply:
        for key, value in zip(pairs[::2], pairs[1::2]):
            self.do_set(key, value)
        return OK

    def do_incrby(self, key: bytes, amount: bytes = b"1") -> int:
        self._values[key] = b"%d" % (int(self._at(key, bytes) or 0) + int(amount))
        return int(self._values[key])

    def do_decrby(self, key: bytes, amount: bytes = b"1") -> int:
        return self.do_incrby(key, b"%d" % -int(amount))

    def do_del(self, *keys: bytes) -> int:
        for key in keys:
            self._expiry.pop(key, None)
        return sum(self._values.pop(key, None) is not None for key in keys)

    def do_exists(self, *keys: bytes) -> int:
        return sum(key in self._values or self.do_get(key) is not None for key in keys)

    def do_expire(self, key: bytes, seconds: bytes, option: bytes = b"") -> int:
        if key not in self._values or (option.upper() == b"NX" and key in self._expiry):
            return 0
        self._expiry[key] = time.monotonic() + float(seconds)
        return 1

    def do_pexpire(self, key: bytes, milliseconds: bytes, option: bytes = b"") -> int:
        return self.do_expire(key, b"%f" % (int(milliseconds) / 1000), option)

    def do_expireat(self, key: bytes, moment: bytes) -> int:
        return self.do_expire(key, b"%f" % (int(moment) - time.time()))

    def do_persist(self, key: bytes) -> int:
        return int(self._expiry.pop(key, None) is not None)

    def do_ttl(self, key: bytes) -> int:
        return round(self._expiry[key] - time.monotonic()) if key in self._expiry else self.do_exists(key) - 2

    def do_keys(self, pattern: bytes) -> list[bytes]:
        found = sorted(key for key in self._values if fnmatch.fnmatchcase(key, pattern))
        if not found:
            STATE.want("redis", as_text(pattern.replace(b"*", b"1")), {"type": "string"})
        return found

    def do_scan(self, _cursor: bytes, *options: bytes) -> list[Any]:
        return [b"0", self.do_keys(options[1] if options and options[0].upper() == b"MATCH" else b"*")]

    def do_flushdb(self, *_options: bytes) -> StatusReply:
        self.clear()
        return OK

    def do_hset(self, key: bytes, *pairs: bytes) -> int:
        fields = self._at(key, dict, True)
        before = len(fields)
        fields.update(zip(pairs[::2], pairs[1::2]))
        return len(fields) - before

    def do_hget(self, key: bytes, name: bytes) -> Any:
        if key not in self._values:
            STATE.want("redis", as_text(key)).setdefault("properties", {})[as_text(name)] = {}
        return self._at(key, dict).get(name)

    def do_hmget(self, key: bytes, *names: bytes) -> list[Any]:
        return [self.do_hget(key, name) for name in names]

    def do_hexists(self, key: bytes, name: bytes) -> int:
        return int(self.do_hget(key, name) is not None)

    def do_hgetall(self, key: bytes) -> Any:
        return self._at(key, dict)

    def do_hdel(self, key: bytes, *names: bytes) -> int:
        return sum(self._at(key, dict).pop(name, None) is not None for name in names)

    def do_hincrby(self, key: bytes, name: bytes, amount: bytes) -> int:
        value = int(self.do_hget(key, name) or 0) + int(amount)
        self.do_hset(key, name, b"%d" % value)
        return value

    def do_lpush(self, key: bytes, *items: bytes) -> int:
        self._at(key, list, True)[:0] = items[::-1]
        return self.do_llen(key)

    def do_rpush(self, key: bytes, *items: bytes) -> int:
        self._at(key, list, True).extend(items)
        return self.do_llen(key)

    def do_lpop(self, key: bytes) -> Any:
        return self._at(key, list).pop(0) if self.do_llen(key) else None

    def do_rpop(self, key: bytes) -> Any:
        return self._at(key, list).pop() if self.do_llen(key) else None

    def do_llen(self, key: bytes) -> int:
        return len(self._at(key, list))

    def do_lrange(self, key: bytes, first: bytes, last: bytes) -> Any:
        return self._at(key, list)[_span(first, last)]

    def do_ltrim(self, key: bytes, first: bytes, last: bytes) -> StatusReply:
        self._at(key, list)[:] = self.do_lrange(key, first, last)
        return OK

    def do_sadd(self, key: bytes, *members: bytes) -> int:
        added = set(members) - self._at(key, set, True)
        self._values[key] |= added
        return len(added)

    def do_srem(self, key: bytes, *members: bytes) -> int:
        removed = set(members) & self._at(key, set)
        self._at(key, set).difference_update(removed)
        return len(removed)

    def do_smembers(self, key: bytes) -> Any:
        return self._at(key, set)

    def do_sismember(self, key: bytes, member: bytes) -> int:
        if key not in self._values:
            STATE.want("redis", as_text(key), {"examples": [as_text(member)]})
        return int(member in self._at(key, set))

    def do_scard(self, key: bytes) -> int:
        return len(self._at(key, set))

    def do_zadd(self, key: bytes, *pairs: bytes) -> int:
        scores = self._at(key, _SortedSet, True)
        before = len(scores)
        scores.update(zip(pairs[1::2], map(float, pairs[::2])))
        return len(scores) - before

    def do_zincrby(self, key: bytes, amount: bytes, member: bytes) -> float:
        scores = self._at(key, _SortedSet, True)
        scores[member] = scores.get(member, 0) + float(amount)
        return float(scores[member])

    def do_zscore(self, key: bytes, member: bytes) -> Any:
        return self._at(key, _SortedSet).get(member)

    def do_zrem(self, key: bytes, *members: bytes) -> int:
        return sum(self._at(key, _SortedSet).pop(member, None) is not None for member in members)

    def do_zcard(self, key: bytes) -> int:
        return len(self._at(key, _SortedSet))

    def do_zrange(self, key: bytes, first: bytes, last: bytes, *given: bytes) -> list[Any]:
        options, ranked = [word.upper() for word in given], self._at(key, _SortedSet).ranked()
        if set(options) - {b"REV", b"WITHSCORES"}:
            STATE.cannot_simulate("the options of the Redis command ZRANGE")
        found = (ranked[::-1] if b"REV" in options else ranked)[_span(first, last)]
        return Scored(found) if b"WITHSCORES" in options else [member for member, _ in found]

    def do_zrevrange(self, key: bytes, first: bytes, last: bytes, *options: bytes) -> list[Any]:
        return self.do_zrange(key, first, last, b"REV", *options)

    def do_zrangebyscore(self, key: bytes, low: bytes, high: bytes) -> list[bytes]:
        excluded = [float(bound[1:]) for bound in (low, high) if bound.startswith(b"(")]
        least, most = (float(bound.lstrip(b"(")) for bound in (low, high))
        ranked = self._at(key, _SortedSet).ranked()
        return [member for member, score in ranked if least <= score <= most and score not in excluded]

    def do_zcount(self, key: bytes, low: bytes, high: bytes) -> int:
        return len(self.do_zrangebyscore(key, low, high))

    def do_zremrangebyscore(self, key: bytes, low: bytes, high: bytes) -> int:
        return self.do_zrem(key, *self.do_zrangebyscore(key, low, high))

    do_incr, do_decr, do_unlink, do_flushall = do_incrby, do_decrby, do_del, do_flushdb


def _span(first: bytes, last: bytes) -> slice:
    return slice(int(first), int(last) + 1 or None)


def _as_bytes(value: Any) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode(errors="replace")


def _as_plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {as_text(name): _as_plain(item) for name, item in value.items()}
    if isinstance(value, (list, set)):
        return list(map(as_text, sorted(value) if isinstance(value, set) else value))
    return as_text(value)
