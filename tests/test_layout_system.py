"""Only `system/` may use what differs among operating systems, so that a port has one folder to work in."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import probemark

PACKAGE = Path(probemark.__file__).parent
SYSTEM_NAMES = re.compile(
    r"(fcntl|resource|select|platform|pwd|grp|pty|tty|termios|msvcrt|winreg|ctypes)(\..*)?"
    r"|os\.(fork\w*|kill|killpg|[gs]etpgid|getpgrp|setsid|tcgetpgrp|uname|nice|[gs]etpriority|gete?[ug]id|name"
    r"|pread|memfd_create|register_at_fork)"
    r"|signal\.(setitimer|alarm|ITIMER_\w+|SIG(KILL|ALRM|PROF|CHLD|HUP|QUIT|USR\d))"
    r"|socket\.(send_fds|recv_fds|socketpair|AF_UNIX)"
    r"|sys\.platform"
    r"|(start_new_session|pass_fds|preexec_fn|process_group)="
    r"|/(proc|sys|dev)/.*"
    r"|probemark\.system\.(posix|windows|machine|offline|watchdog)(\..*)?"
)


def system_uses(source):
    """The imports, attributes, keyword arguments and paths in a text that belong to one operating system."""
    names = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom(module=str(module)) if not node.level or module.startswith("system"):
                package = "probemark." if node.level else ""
                names += [f"{package}{module}.{alias.name}" for alias in node.names]
            case ast.Attribute(ast.Name("os" | "signal" | "socket" | "sys" as module), name):
                names.append(f"{module}.{name}")
            case ast.keyword(str(name)):
                names.append(f"{name}=")
            case ast.Constant(str(text)) if text.startswith("/"):
                names.append(text)
    return sorted(set(filter(SYSTEM_NAMES.fullmatch, names)))


def test_only_the_system_folder_depends_on_the_operating_system():
    files = [path for path in PACKAGE.rglob("*.py") if not path.is_relative_to(PACKAGE / "system")]
    found = {path.relative_to(PACKAGE).as_posix(): system_uses(path.read_bytes()) for path in files}
    assert "worker/run.py" in found
    assert {file: uses for file, uses in found.items() if uses} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import fcntl",
        "from os import fork",
        "from resource import setrlimit",
        "os.killpg(pid, 9)",
        "signal.setitimer(0, 1)",
        "sys.platform == 'linux'",
        "Popen(command, start_new_session=True)",
        "open(f'/proc/{pid}/cwd')",
        "from ..system.posix.linux import contain",
    ],
)
def test_each_way_to_depend_on_it_is_noticed(source):
    assert system_uses(source)


def test_the_system_folder_is_cheap_to_import():
    code = "import sys; sys.path.insert(0, sys.argv[1]); import probemark.system; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", code, PACKAGE.parent], capture_output=True, text=True, check=True
    )
    assert {"ctypes", "subprocess", "shutil", "pathlib"}.isdisjoint(done.stdout.split())
