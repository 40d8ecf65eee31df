"""A `pm1:` address, or an evidence hash, that someone wrote down still names the same behavior."""

import pytest

from released import stored

ADDRESSES = stored("addresses.json")
POSIX_ONLY = {"several_refused"}  # It calls `ctypes.CDLL(None)`.


@pytest.mark.parametrize(
    "target", [pytest.param(name, marks=pytest.mark.posix) if name in POSIX_ONLY else name for name in ADDRESSES]
)
def test_the_address_and_the_evidence_are_as_released(shop, target):
    done = shop.judge("hash", f"shop.py:{target}", budget=0.01)  # Neither hash depends on the search.
    assert {key: done.json[key] for key in ("address", "evidence")} == ADDRESSES[target]
    assert done.code == 0
