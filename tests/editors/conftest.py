"""A committed project, and surroundings in which an editor finds probemark and none of the user's settings."""

import os
import subprocess
import sysconfig

import pytest

TAX = """\
def tax(net: int) -> int:
    if net >= 100:
        return net // 5
    return 0
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / "tax.py").write_text(TAX)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Add tax"]):
        subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def environment(tmp_path):
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind.lower()) for kind in ("DATA", "STATE", "CACHE", "CONFIG")}
    return os.environ | homes | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
