"""Runs a command in the project's locked environment, setting that up first: `python3 .ci/dev.py pytest`.

Needs only Python 3.11 or later. uv goes into `.tools/`, and the project with its dependencies into `.venv/`.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".tools" / "uv"
IS_WINDOWS = sys.platform == "win32"
PROGRAMS = TOOLS / ("Scripts" if IS_WINDOWS else "bin")
UV = PROGRAMS / ("uv.exe" if IS_WINDOWS else "uv")


def main(command: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"probemark needs Python 3.11 or later, and {sys.executable} is {sys.version.split()[0]}.")
    if not command:
        sys.exit("Give a command, such as `python3 .ci/dev.py probemark demo` or `python3 .ci/dev.py pytest`.")
    if not UV.exists():
        install_uv()
    first_time = not (ROOT / ".venv").exists()
    # Trust the certificates that the system trusts, as git does. Another project's environment is not ours.
    environment = {"UV_SYSTEM_CERTS": "1", **os.environ, "UV_PROJECT_ENVIRONMENT": str(ROOT / ".venv")}
    environment.pop("VIRTUAL_ENV", None)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of the tests' many processes compiles every library.
    if first_time:
        print("Installing probemark and its test tools into .venv/ (once) ...", file=sys.stderr, flush=True)
    interpreter = ["--python", sys.executable] if first_time else []
    words = [str(UV), "run", "--quiet", "--frozen", "--project", str(ROOT), *interpreter, *command]
    if IS_WINDOWS:  # There, `exec` returns to the shell at once, and loses the exit code.
        sys.exit(subprocess.run(words, env=environment).returncode)
    os.execve(UV, words, environment)


def install_uv() -> None:
    print("Installing uv into .tools/ (once) ...", file=sys.stderr, flush=True)
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    try:
        subprocess.run([sys.executable, "-m", "venv", "--clear", str(TOOLS)], check=True)
        subprocess.run([*pip, "uv>=0.13,<0.14"], check=True)
    except subprocess.CalledProcessError:
        sys.exit("Could not install uv; the cause is above. On Debian and Ubuntu, venv is the package python3-venv.")


if __name__ == "__main__":
    main(sys.argv[1:])
