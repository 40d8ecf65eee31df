"""A `pm1:` address, or an evidence hash, that someone wrote down still names the same behavior."""

import pytest

from released import stored

ADDRESSES = stored("addresses.json")


@pytest.mark.parametrize("target", ADDRESSES)
def test_the_address_and_the_evidence_are_as_released(shop, target):
    done = shop.judge("hash", f"shop.py:{target}", budget=0.01)  # Neither hash depends on the search.
    assert {key: done.json[key] for key in ("address", "evidence")} == ADDRESSES[target]
    assert done.code == 0
