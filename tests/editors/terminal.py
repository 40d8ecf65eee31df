"""Terminal editors under tmux, driven by keys and read from the screen."""

import contextlib
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

SNIPPETS = Path(__file__).parents[2] / "examples" / "editors"
PATIENCE = 90


class Terminal:
    def __init__(self, socket, environment):
        self._command, self._environment = ["tmux", "-u", "-S", socket, "-f", "/dev/null"], environment

    def tmux(self, *words):
        done = subprocess.run([*self._command, *words], env=self._environment, check=True, capture_output=True)
        return done.stdout.decode()

    def type(self, keys):
        self.tmux("send-keys", "-l", keys)

    def escape(self, until_gone):
        """A key that came too soon after it would be read as Alt and that key."""
        self.sees(until_gone)
        self.tmux("send-keys", "Escape")
        self.sees(until_gone, present=False)

    def save(self):
        """Saves, and waits until the status line names the file without `[+]`, its mark for unsaved edits.

        Seeing the new text on disk is not enough: Helix refuses a save while it is still flushing the last one. Nor is
        the mark's absence: the completions for `:w` cover the whole status line.
        """

        def is_saved(screen):
            status_line = screen.splitlines()[-2]
            return ".py" in status_line and "[+]" not in status_line

        self.sees("[+]")
        self.type(":w\r")
        self.waits_for(is_saved, "the save")

    def sees(self, text, present=True):
        return self.waits_for(lambda screen: (text in screen) == present, repr(text))

    def waits_for(self, condition, what):
        """The screen, once `condition` of it is true."""
        deadline = time.monotonic() + PATIENCE
        while not condition(screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"waited for {what}:\n{screen}"
            time.sleep(0.05)
        return screen

    @classmethod
    @contextlib.contextmanager
    def running(cls, environment, folder, *command):
        assert shutil.which(command[0]) and shutil.which("tmux"), f"this test needs {command[0]} and tmux on PATH"
        with tempfile.TemporaryDirectory() as short:  # A socket's path must be short.
            editor = cls(f"{short}/tmux", environment)
            editor.tmux("new-session", "-d", "-x", "150", "-y", "30", "-c", folder, *command)
            try:
                yield editor
            finally:
                editor.tmux("kill-session")


class Helix(Terminal):
    @classmethod
    def editing(cls, environment, folder, file):
        settings = Path(environment["XDG_CONFIG_HOME"], "helix")
        shutil.copytree(SNIPPETS, settings, ignore=shutil.ignore_patterns("*.lua"))
        return cls.running(environment, folder, "hx", file)

    def choose(self, title, first, line=1):
        """`first` is the title at the top of the menu."""
        self.type(f"{line}gg a")
        rows = self.waits_for(lambda screen: title in screen and first in screen, repr(title)).splitlines()
        top, wanted = (next(index for index, row in enumerate(rows) if text in row) for text in (first, title))
        self.tmux("send-keys", *["Down"] * (wanted - top), "Enter")

    def replace(self, old, new):
        self.type(f"%s{old}\rc{new}")
        self.escape(until_gone=" INS ")
