"""The values that a column, a field or a variable gets when nothing else is known. Those of one name fit together."""

from __future__ import annotations

import datetime as dt
import re
from decimal import Decimal
from typing import Any

from .clock import clock_at

PEOPLE = ("ann", "bob", "cat", "dan", "eve", "fay", "gus", "hal")
PASSWORD = "Open-sesame-42"
HASH_PREFIX = "plain$"  # Real hashes of passwords are slow on purpose, so the world's are this and the password.
NOW = dt.datetime.fromtimestamp(clock_at(0), dt.timezone.utc).replace(tzinfo=None)
MOST_DAYS = 1000
IN_THE_FUTURE = re.compile(r"expir|start|due|until|end|next|deadline|valid|schedul|^(day|date|when)$")
# By a pattern for the name: the text, in which `{n}` is a row's number and `{person}` its owner.
TEXTS = (
    (r"password|passwd|^pw", PASSWORD),
    (r"e?mail", "{person}@example.com"),
    (r"(^|_)(url|uri|link|website|endpoint|href)s?($|_)", "https://example.com/{n}"),
    (r"user_?name|login|nickname|handle|^(first_|full_|display_)?name$|author|owner", "{person}"),
    (r"phone", "+1202555010{n}"),
    (r"(^|_)ip(_|$)", "192.0.2.{n}"),
    (r"time_?zone|^tz$", "UTC"),
    (r"language|locale", "en"),
    (r"currency", "EUR"),
    (r"country", "DE"),
    (r"colou?r", "#00000{n}"),
    (r"version", "1.{n}.0"),
    (r"code$|pin$|otp", "12345{n}"),
    (r"(^|_)(id|pk|page|limit|offset|count|size|days|hours)$", "{n}"),
    (r"(^|_)(day|date)$", "{day}"),
    (r"_at$", "{day}T15:30:00"),
)


def usual_value(name: str, kind: str, number: int = 1) -> Any:
    """`kind` is that of a column. `number` tells rows apart."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower().strip("_")
    days = number % MOST_DAYS * (1 if IN_THE_FUTURE.search(name) else -1)
    moment = (NOW + dt.timedelta(days)).replace(hour=15, minute=30, second=0, microsecond=0)
    if kind == "text":
        person = PEOPLE[number - 1] if 0 < number <= len(PEOPLE) else f"user{number}"
        text = next((text for pattern, text in TEXTS if re.search(pattern, name)), f"{name.split('_')[-1]}{{n}}")
        return text.format(n=number, person=person, day=moment.date())
    if kind == "texts":
        return [usual_value(name.removesuffix("s"), "text", number)]
    values = {
        "ints": [number],
        "int": number,
        "float": number + 0.5,
        "decimal": Decimal(number) + Decimal("0.50"),
        "bool": bool(re.search("active|enabled|verified|confirmed|public|published|visible", name)),
        "date": moment.date(),
        "datetime": moment,
        "time": moment.time(),
        "duration": dt.timedelta(minutes=30 * number),
        "uuid": f"00000000-0000-4000-8000-{number:012x}",
        "json": [] if name.endswith("s") and not name.endswith(("settings", "options")) else {},
        "bytes": b"a",
    }
    return values[kind]


def number_of(key: Any) -> int:
    """The number from which `usual_value` made a key, or else a small one that follows from it."""
    if isinstance(key, int):
        return key
    found = re.search(r"^0{8}[-0-9]*?([0-9a-f]{4})$|(\d{1,4})$", str(key))
    return 1 if found is None else int(found[1], 16) if found[1] else int(found[2])


def usual_variable(name: str) -> str:
    """A value for an environment variable that the project needs and does not give. It names no real service."""
    upper = name.upper()
    options = (
        (r"(DATABASE|DB|POSTGRES|SQLALCHEMY).*(URL|URI|DSN)", "postgresql://user:secret@db.invalid/app"),
        (r"(REDIS|BROKER|CACHE|BACKEND).*UR[LI]", "redis://redis.invalid:6379/0"),
        (r"URL|URI|ENDPOINT|ORIGIN", "https://service.invalid"),
        (r"HOST|SERVER|DOMAIN", "service.invalid"),
        (r"PORT$", "8000"),
        (r"EMAIL$|_FROM$|SENDER", "admin@example.com"),
        (r"DEBUG|ENABLE|^USE_|_USE_|_TLS$|_SSL$", "0"),
        (r"TIMEOUT|MINUTES|SECONDS|HOURS|DAYS|SIZE|LIMIT|MAX|COUNT|TTL", "30"),
        (r"ALGORITHM", "HS256"),
        (r"REGION", "eu-west-1"),
        (r"SECRET|KEY|TOKEN|PASSWORD", "made-up-for-a-check-0123456789abcdef"),
    )
    return next((value for pattern, value in options if re.search(pattern, upper)), "example")
