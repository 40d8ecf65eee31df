"""A capture of the project's tests for someone who has no terminal: it finds their command itself."""

import subprocess
from pathlib import Path

from probemark import api, system
from probemark.features.capture.command import Capture
from probemark.source.layout import MARKERS, folders_up_to
from probemark.source.source_file import PACKAGE_FILE

HAS_PYTEST = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))"


class Learning:
    """Start it, and then finish its `capture`."""

    def __init__(self, session: api.Session, file: str, command: list[str]) -> None:
        """The tests are those of the package that `file` is in, run by its interpreter."""
        root, file = session.new.root, file or "*"
        above = folders_up_to((root / file).parent, root)
        folder = next((folder for folder in above if any((folder / name).exists() for name in MARKERS)), root)
        python = session.interpreter(file).executable
        self.capture = Capture(root, folder, python=python)
        self.command = (
            command or system.split_command(session.new.settings(file).test_command) or _usual_command(python, folder)
        )

    def start(self) -> subprocess.Popen[bytes]:
        """Starts the tests in a process group of its own, and with no way to the editor's pipes."""
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return self.capture.start(self.command, **system.IN_OWN_TREE, **nowhere)


def _usual_command(python: str, folder: Path) -> list[str]:
    if (folder / "manage.py").exists():
        return ["python", "manage.py", "test"]
    if subprocess.run([python, "-c", HAS_PYTEST], stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
        return ["python", "-m", "pytest", "-q"]
    is_plain_folder = (folder / "tests").is_dir() and not (folder / "tests" / PACKAGE_FILE).exists()
    return ["python", "-m", "unittest", "discover", *(["-s", "tests"] if is_plain_folder else [])]
