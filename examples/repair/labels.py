"""Parcel labels, with three mistakes to find. docs/repair.md goes through them."""

import re

POSTCODE = re.compile(r"(\d{4}) ?([A-Z]{2})")


def tidy(text: str) -> str:
    return " ".join(text.split())


def address_line(raw: str | None, width: int = 30) -> str:
    street = raw
    # Labels are printed in capitals.
    line = tidy(street).upper()
    return line[:width]


def district(postcode: str) -> int:
    match = POSTCODE.fullmatch(postcode)
    return int(match.group(1)) // 100


def postage(grams: int) -> int:
    """In cents. Up to 2000 g is a small parcel."""
    if grams < 2000:
        return 495
    return 795
