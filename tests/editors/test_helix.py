"""Real Helix under tmux, set up with the snippets that users copy."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

SNIPPETS = Path(__file__).parents[2] / "examples" / "editors"
PATIENCE = 60


class Helix:
    def __init__(self, socket, environment):
        self._command, self._environment = ["tmux", "-u", "-S", socket, "-f", "/dev/null"], environment

    def tmux(self, *words):
        done = subprocess.run([*self._command, *words], env=self._environment, check=True, capture_output=True)
        return done.stdout.decode()

    def type(self, keys):
        self.tmux("send-keys", "-l", keys)

    def escape(self, until_gone):
        """A key that came too soon after it would be read as Alt and that key."""
        self.tmux("send-keys", "Escape")
        self.sees(until_gone, present=False)

    def sees(self, text, present=True):
        deadline = time.monotonic() + PATIENCE
        while (text in (screen := self.tmux("capture-pane", "-p"))) != present:
            assert time.monotonic() < deadline, f"waited for {text!r}:\n{screen}"
            time.sleep(0.05)
        return screen

    def choose(self, title, first):
        """`first` is the title at the top of the menu."""
        self.type("gg a")
        rows = self.sees(title).splitlines()
        top, wanted = (next(index for index, row in enumerate(rows) if text in row) for text in (first, title))
        self.tmux("send-keys", *["Down"] * (wanted - top), "Enter")

    def replace(self, old, new):
        self.type(f"%s{old}\rc{new}")
        self.sees(" INS ")
        self.escape(until_gone=" INS ")


@pytest.fixture
def helix(project, environment):
    assert shutil.which("hx") and shutil.which("tmux"), "this test needs Helix and tmux on PATH"
    settings = Path(environment["XDG_CONFIG_HOME"], "helix")
    shutil.copytree(SNIPPETS, settings, ignore=shutil.ignore_patterns("*.lua"))
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        editor = Helix(f"{folder}/tmux", environment)
        editor.tmux("new-session", "-d", "-x", "150", "-y", "30", "-c", project, "hx", "tax.py")
        yield editor
        editor.tmux("kill-session")


def test_a_change_is_shown_witnessed_as_wrong_and_fixed(helix, project):
    helix.sees("def tax")
    helix.replace(">=", ">")
    helix.type(":w\r")
    helix.sees("not trusted yet")
    helix.choose("trust shop and run its code", first="trust shop")
    helix.sees("tax(100) was 20, now 0")

    helix.choose("The old result was right: tax(100) → 20", first="Witness this input")
    helix.sees("tax(100) should be 20, but is 0")
    helix.type("ggww k")
    helix.sees("probemark: violated")
    helix.escape(until_gone="probemark: violated")

    helix.replace("> 100", ">= 100")
    helix.type(":w\r")
    helix.sees("should be 20", present=False)
    helix.sees("not edited · 1 witness holds")

    helix.choose("Witness an input…", first="Witness an input…")
    helix.sees("# probemark: example tax(net)")
    helix.replace(r"\(net\)", "(250)")
    helix.choose("Witness this call: tax(250) → 50", first="Witness this call")
    helix.sees("Witnessed tax(250) → 50")
    assert len(list(project.glob(".probemark/witnesses/tax.py/tax/*.json"))) == 2
