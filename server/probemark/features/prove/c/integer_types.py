"""C's integer types, for a machine on which a `long` has 64 bits and a `char` is signed."""

from __future__ import annotations

import re
from typing import NamedTuple


class Untranslatable(Exception):
    """Names a construct outside the subset."""


class Kind(NamedTuple):
    bits: int
    is_signed: bool

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def high(self) -> int:
        return (1 << self.bits - self.is_signed) - 1

    @property
    def name(self) -> str:
        return "bool" if self == BOOL else f"{'u' * (not self.is_signed)}int{self.bits}_t"

    def wrap(self, code: str) -> str:
        if self == BOOL:
            return f"(1 if {code} else 0)"
        whole = 1 << self.bits
        return f"(({code} + {-self.low}) % {whole} - {-self.low})" if self.is_signed else f"({code} % {whole})"


BOOL = Kind(1, False)
FIXED = {f"{'u' * (not signed)}int{bits}_t": Kind(bits, signed) for bits in (8, 16, 32, 64) for signed in (True, False)}
FIXED |= {"size_t": Kind(64, False), "ssize_t": Kind(64, True), "bool": BOOL, "_Bool": BOOL}
ESCAPES = {"n": 10, "t": 9, "r": 13, "0": 0, "\\": 92, "'": 39, '"': 34}


class Kinds:
    def __init__(self, width: int) -> None:
        self.int, self.long = Kind(width, True), Kind(max(width, 64), True)
        self.named = dict(FIXED)

    def limits(self) -> dict[str, tuple[int, Kind]]:
        """What `<limits.h>`, `<stdint.h>` and `<stdbool.h>` define."""
        kinds = {name.removesuffix("_t").upper(): kind for name, kind in FIXED.items() if name.endswith("_t")}
        for name, kind in {"CHAR": FIXED["int8_t"], "SHRT": self.of(["short"]), "INT": self.int}.items():
            kinds |= {name: kind, f"U{name}": Kind(kind.bits, False)}
        kinds |= {f"{u}{name}": Kind(self.long.bits, not u) for name in ("LONG", "LLONG") for u in ("", "U")}
        found = {f"{name}_MAX": (kind.high, self.promoted(kind)) for name, kind in kinds.items()}
        found |= {f"{name}_MIN": (kind.low, self.promoted(kind)) for name, kind in kinds.items() if kind.is_signed}
        return found | {"true": (1, self.int), "false": (0, self.int), "CHAR_BIT": (8, self.int)}

    def of(self, words: list[str]) -> Kind:
        if len(words) == 1 and words[0] in self.named:
            return self.named[words[0]]
        if not set(words) <= {"signed", "unsigned", "char", "short", "int", "long"}:
            raise Untranslatable(f"the type `{' '.join(words)}`")
        sizes = {"char": 8, "short": min(16, self.int.bits), "long": self.long.bits}
        return Kind(next((sizes[word] for word in words if word in sizes), self.int.bits), "unsigned" not in words)

    def promoted(self, kind: Kind) -> Kind:
        return self.int if kind.bits < self.int.bits else kind

    def common(self, a: Kind, b: Kind) -> Kind:
        """The usual arithmetic conversions: the wider, and of equal widths the unsigned."""
        return max(self.promoted(a), self.promoted(b), key=lambda kind: (kind.bits, not kind.is_signed))

    def literal(self, text: str) -> tuple[int, Kind]:
        if found := re.fullmatch(r"'(?:([ -\[\]-~])|\\(.))'", text):
            if found[1] or found[2] in ESCAPES:
                return ord(found[1]) if found[1] else ESCAPES[found[2]], self.int
        elif found := re.fullmatch(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9]\d{,40})([ul]*)", text.lower()):
            digits, suffix = found.groups()
            value = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
            signs = [False] if "u" in suffix else [True, False] if digits[0] == "0" else [True]
            sizes = [self.int.bits] * ("l" not in suffix) + [self.long.bits]
            for kind in (Kind(bits, sign) for bits in sizes for sign in signs):
                if value <= kind.high:
                    return value, kind
        raise Untranslatable(f"the literal `{text[:40]}`")
