"""A pytest plug-in, with no code of the product, that lists the functions which the tests call in the file $CALLED."""

import json
import os
import sys

import pytest

seen = set()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    sys.setprofile(lambda frame, *_: seen.add((frame.f_code.co_filename, frame.f_code.co_qualname)))
    try:
        return (yield)
    finally:
        sys.setprofile(None)


def pytest_unconfigure():
    with open(os.environ["CALLED"], "w") as stream:
        json.dump([f"{os.path.relpath(file)}:{name}" for file, name in seen], stream)
