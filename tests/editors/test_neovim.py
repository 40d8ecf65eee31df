"""Real headless Neovim, set up with the snippet that users copy."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

HERE = Path(__file__).parent
SNIPPET = HERE.parents[1] / "examples" / "editors" / "probemark.lua"
TAX = """\
def tax(net: int) -> int:
    if net >= 100:
        return net // 5
    return 0
"""


def test_a_save_shows_the_change_and_an_undo_clears_it(tmp_path):
    neovim = shutil.which("nvim")
    assert neovim, "this test needs Neovim 0.12 or later on PATH"
    project = tmp_path / "shop"
    project.mkdir()
    (project / "tax.py").write_text(TAX)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Add tax"]):
        subprocess.run(["git", *identity, *words], cwd=project, check=True, capture_output=True)
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind.lower()) for kind in ("DATA", "STATE", "CACHE", "CONFIG")}
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    done = subprocess.run(
        [neovim, "--clean", "-n", "--headless", "-l", HERE / "session.lua", SNIPPET],
        cwd=project,
        env=os.environ | homes | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )

    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert str(project.resolve()) in seen["question"]
    assert seen["diagnostic"] == {"line": 1, "code": "changed", "message": "tax(100) was 20, now 0"}
    assert seen["lens_after"].endswith("3/3 lines, 2/2 branches")
    assert seen["lens_undone"] == seen["lens_before"]
