"""Real headless Neovim, set up with the snippet that users copy."""

import json
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
SNIPPET = HERE.parents[1] / "examples" / "editors" / "probemark.lua"


def test_a_change_is_shown_witnessed_as_wrong_and_fixed(project, environment):
    neovim = shutil.which("nvim")
    assert neovim, "this test needs Neovim 0.12 or later on PATH"

    done = subprocess.run(
        [neovim, "--clean", "-n", "--headless", "-l", HERE / "session.lua", SNIPPET],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )

    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert str(project.resolve()) in seen["question"]
    assert seen["changed"] == {"line": 1, "severity": "INFO", "message": "tax(100) was 20, now 0"}
    assert seen["lens_after"].endswith("3/3 lines, 2/2 branches")
    assert seen["violated"] == {"line": 1, "severity": "ERROR", "message": "tax(100) should be 20, but is 0"}
    assert seen["lens_fixed"] == seen["lens_before"] + " · 1 witness holds"
    assert seen["chosen"][-1] == "Witness this call: tax(250) → 50"
    assert len(list(project.glob(".probemark/witnesses/tax.py/tax/*.json"))) == 2
