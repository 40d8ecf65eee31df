"""C's integer types, for a machine on which a `long` has 64 bits and a `char` is signed."""

import re
from typing import NamedTuple


class Untranslatable(Exception):
    """The message names a construct that is outside the subset of C that is translated."""


class CType(NamedTuple):
    bits: int
    is_signed: bool

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1

    @property
    def name(self) -> str:
        if self == BOOL:
            return "bool"
        return f"int{self.bits}_t" if self.is_signed else f"uint{self.bits}_t"

    def wrap(self, code: str) -> str:
        """Python code that converts the value of `code` to this type, wrapping around as C does."""
        if self == BOOL:
            return f"(1 if {code} else 0)"
        whole = 1 << self.bits
        return f"(({code} + {-self.low}) % {whole} - {-self.low})" if self.is_signed else f"({code} % {whole})"


BOOL = CType(1, False)
FIXED_WIDTH = {ctype.name: ctype for bits in (8, 16, 32, 64) for ctype in (CType(bits, True), CType(bits, False))}
FIXED_WIDTH |= {"size_t": CType(64, False), "ssize_t": CType(64, True), "bool": BOOL, "_Bool": BOOL}
ESCAPES = {"n": 10, "t": 9, "r": 13, "0": 0, "\\": 92, "'": 39, '"': 34}


class CTypes:
    """The integer types of one file, where an `int` has `width` bits. `named` also takes the file's typedefs."""

    def __init__(self, width: int) -> None:
        self.int, self.long = CType(width, True), CType(max(width, 64), True)
        self.named = dict(FIXED_WIDTH)

    def limits(self) -> dict[str, tuple[int, CType]]:
        """The value and type of each constant that `<limits.h>`, `<stdint.h>` and `<stdbool.h>` define."""
        types = {name.removesuffix("_t").upper(): ctype for name, ctype in FIXED_WIDTH.items() if name.endswith("_t")}
        signed = {"CHAR": FIXED_WIDTH["int8_t"], "SHRT": self.of(["short"]), "INT": self.int}
        for name, ctype in (signed | {"LONG": self.long, "LLONG": self.long}).items():
            types |= {name: ctype, f"U{name}": CType(ctype.bits, False)}
        found = {f"{name}_MAX": (ctype.high, self.promoted(ctype)) for name, ctype in types.items()}
        found |= {f"{name}_MIN": (ctype.low, self.promoted(ctype)) for name, ctype in types.items() if ctype.is_signed}
        return found | {"true": (1, self.int), "false": (0, self.int), "CHAR_BIT": (8, self.int)}

    def of(self, words: list[str]) -> CType:
        """The type that these words name, such as `unsigned long` or `uint8_t`."""
        if len(words) == 1 and words[0] in self.named:
            return self.named[words[0]]
        if not set(words) <= {"signed", "unsigned", "char", "short", "int", "long"}:
            raise Untranslatable(f"the type `{' '.join(words)}`")
        sizes = {"char": 8, "short": min(16, self.int.bits), "long": self.long.bits}
        return CType(next((sizes[word] for word in words if word in sizes), self.int.bits), "unsigned" not in words)

    def promoted(self, ctype: CType) -> CType:
        """The type after C's integer promotion: `int` for anything narrower."""
        return self.int if ctype.bits < self.int.bits else ctype

    def common(self, a: CType, b: CType) -> CType:
        """The type in which C combines two operands: the wider, and of equal widths the unsigned."""
        return max(self.promoted(a), self.promoted(b), key=lambda ctype: (ctype.bits, not ctype.is_signed))

    def literal(self, text: str) -> tuple[int, CType]:
        """The value and type of an integer or character literal."""
        if found := re.fullmatch(r"'(?:([ -\[\]-~])|\\(.))'", text):
            if found[1] or found[2] in ESCAPES:
                return ord(found[1]) if found[1] else ESCAPES[found[2]], self.int
        elif found := re.fullmatch(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9]\d{,40})([ul]*)", text.lower()):
            digits, suffix = found.groups()
            value = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
            signs = [True, False] if digits[0] == "0" else [True]  # A decimal literal never becomes unsigned by itself.
            if "u" in suffix:
                signs = [False]
            sizes = [self.long.bits] if "l" in suffix else [self.int.bits, self.long.bits]
            for ctype in (CType(bits, sign) for bits in sizes for sign in signs):
                if value <= ctype.high:
                    return value, ctype
        raise Untranslatable(f"the literal `{text[:40]}`")
