"""A `git.exe` for Wine, which can neither run git for Windows nor start the host's git with pipes.

git_relay.py --install FOLDER    puts git.exe beside that folder's python.exe
git_relay.py COMMAND...          runs the command, and meanwhile the host's git for each call of git.exe
"""

import io
import marshal
import os
import re
import secrets
import socketserver
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

# It imports next to nothing, since it starts for each call.
CLIENT = """
import marshal, nt, sys, _socket
port, key = nt.environ["RELAY_OF_GIT"].split()
feed = sys.stdin.buffer.read() if any(word.startswith(("--batch", "--stdin")) for word in sys.argv) else b""
relay = _socket.socket()
relay.connect(("127.0.0.1", int(port)))
relay.sendall(key.encode() + marshal.dumps((sys.argv[1:], nt.getcwd(), dict(nt.environ), feed)))
relay.shutdown(1)
code, out, err = marshal.loads(b"".join(iter(lambda: relay.recv(1 << 20), b"")))
sys.stdout.buffer.write(out)
sys.stderr.buffer.write(err)
sys.exit(code)
"""
KEY = secrets.token_hex(16)


def install(folder):
    """distlib's launcher runs the zip file at its own end, as it does for any console script."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", CLIENT)
    launcher = (folder / "Lib/site-packages/distlib/t64.exe").read_bytes()
    (folder / "git.exe").write_bytes(launcher + f'#!"Z:{folder}/python.exe" -I -S\r\n'.encode() + script.getvalue())


def on_host(text):
    if text == "nul":
        return os.devnull
    if drive := re.match(r"([A-Za-z]):[\\/]", text):
        return os.path.join(os.environ["WINEPREFIX"], "dosdevices", f"{drive[1].lower()}:", text[3:].replace("\\", "/"))
    return text


class Relay(socketserver.StreamRequestHandler):
    def handle(self):
        if self.rfile.read(len(KEY)) != KEY.encode():
            return
        words, folder, variables, feed = marshal.loads(self.rfile.read())
        own = {name: on_host(text) for name, text in variables.items() if name.startswith("GIT_")}
        if "GIT_OBJECT_DIRECTORY" in own:
            alternates = Path(own["GIT_OBJECT_DIRECTORY"], "info/alternates")
            alternates.write_text(on_host(alternates.read_text()))
        command = ["git", *map(on_host, words)]
        done = subprocess.run(command, cwd=on_host(folder), env=os.environ | own, input=feed, capture_output=True)
        self.wfile.write(marshal.dumps((done.returncode, done.stdout, done.stderr)))


def main(words):
    if words[0] == "--install":
        return install(Path(words[1]))
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = {"RELAY_OF_GIT": f"{server.server_address[1]} {KEY}", "WINEPATH": f"Z:{Path(words[1]).parent}"}
        return subprocess.run(words, env=os.environ | variables).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
