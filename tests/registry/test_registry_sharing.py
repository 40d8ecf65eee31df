"""Pushing, looking up and minting, through a real server."""

import http.client
import json
import subprocess
import sys
import threading
import tomllib
import urllib.error
import urllib.request
from random import Random

from harness import run

PACKAGE = {
    "shop/__init__.py": "from shop.secret import PASSWORD",
    "shop/secret.py": "PASSWORD = 'hunter2'",
    "shop/rates.py": "RATE = 20\nOTHER = 'hunter2'",
    "shop/tax.py": """
        import math
        from .rates import OTHER, RATE

        def _up(cents):
            return math.ceil(cents / 100)

        def vat(net: int) -> int:
            return _up(net * RATE)

        def unrelated():
            return OTHER
    """,
}


def request(url, body=None, **headers):
    sent = urllib.request.Request(url, body, headers, method="PUT" if body else "GET")
    try:
        with urllib.request.urlopen(sent, timeout=60) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def entry(number, **fields):
    files = {"a.py": f"def f():\n    return {number}\n"}
    claims = {"address": f"pm1:{number:064x}", "interface": "0" * 64, "file": "a.py", "target": "f", "files": files}
    return json.dumps({"version": 1, **claims, **fields}).encode()


def test_a_push_sends_only_what_is_needed_and_a_false_claim_is_not_believed(repo, serve, tmp_path):
    server, url = serve()
    repo.commit({**PACKAGE, "pyproject.toml": b"[tool.probemark]\r\nregistry = 'http://127.0.0.1:1'\r\n[tool.x]\r\n"})
    assert run("init", "--registry", url).code == 0
    assert tomllib.loads((repo.root / "pyproject.toml").read_text()) == {
        "tool": {"probemark": {"registry": url}, "x": {}}
    }
    address = repo.judge("hash", "shop/tax.py:vat", budget=0.1).json["address"]
    assert "That is not in" in run("lookup", address).err
    marker = tmp_path / "ran"
    lie = {"a.py": f"try:\n    open({str(marker)!r}, 'w')\nexcept OSError:\n    pass\ndef f(n: int) -> int: return n"}
    assert request(f"{url}/v1/entries", entry(0, address=address, files=lie))[0] == 200
    assert repo.judge("hash", "shop/tax.py:vat", "--push", budget=0.1).json["pushed"] == url

    answer = repo.judge("lookup", address).json
    [found] = answer["implementations"]
    assert (found["target"], found["where"]) == ("vat", "remote")
    assert "hunter2" not in json.dumps(found) and "unrelated" not in found["source"]
    assert "here it has the address" in answer["problems"][0]
    assert not marker.exists()
    assert repo.judge("lookup", "--sig", "def tax(amount: 'int') -> int").json["implementations"] == [found]
    assert repo.judge("lookup", "--sig", "def tax(amount: int) -> str").json["implementations"] == []

    server.kill()
    server.wait()
    assert "Is it running?" in run("lookup", address).err
    repo.write({"shop/rates.py": "RATE = 0\nOTHER = 'hunter2'"})
    assert repo.check()["vat"]["verdict"] == "changed"


def test_a_pushed_function_joins_the_candidates_of_a_mint(repo):
    repo.commit({"old.py": "def twice(n: int) -> int:\n    return n * 2", "drafts/a.py": "def grow(x):\n    return x"})
    repo.judge("hash", "old.py:twice", "--push", budget=0.1)
    assert repo.git("status", "--porcelain") == ""
    words = ["--intent", "Grow it", "--sig", "def grow(x: int) -> int", "--out", "new.py", "--candidates", "drafts"]
    command = [sys.executable, "-m", "probemark", "mint", *words, "--confirm", "0", "--search-calls", "600", "--json"]
    done = subprocess.run(command, input='{"choose": 1}\n', capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "return x * 2" in (repo.root / "new.py").read_text()


def test_code_that_nobody_else_could_confirm_is_not_pushed(repo):
    text = "from pathlib import Path\nN = int(Path(__file__).with_name('n.txt').read_text())\ndef f():\n    return N"
    repo.write({"mod.py": text, "n.txt": "3"})
    done = run("hash", "mod.py:f", "--push", "--budget", 0.1, "--python", repo.python)
    assert (done.code, "nobody else could confirm" in done.err) == (4, True)


def test_the_server_refuses_what_it_should(repo, serve, tmp_path):
    # No such port can be opened, so even without the guard nothing would listen.
    assert "needs a token" in run("serve", "--host", "0.0.0.0", "--port", "-1", "--dir", tmp_path / "none").err
    _, url = serve()
    assert request(f"{url}/v1/health", Host="elsewhere.invalid")[0] == 403
    assert request(f"{url}/v1/entries", entry(1, files={"a.py": "#" * (512 << 10)}))[0] == 413
    assert request(f"{url}/v1/entries", entry(1, files={"a.py": "", "../b.py": ""}))[0] == 400
    rng, valid = Random(0), entry(1, files={"a.py": "'\ud800'"})
    for body in [b"[" * 100_000, *(valid[:cut] + rng.randbytes(1) + valid[cut + 1 :] for cut in range(0, 250, 3))]:
        assert request(f"{url}/v1/entries", body)[0] in (200, 400), body
    assert request(f"{url}/v1/entries", valid)[0] == 200
    assert json.loads(valid) in request(f"{url}/v1/address/pm1:{1:064x}")[1]["entries"]


def test_a_token_goes_only_where_the_user_sent_it(repo, serve, tmp_path, monkeypatch):
    _, url = serve(PROBEMARK_REGISTRY_TOKEN="secret")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PROBEMARK_REGISTRY_TOKEN", "secret")
    run("init", "--registry", url)
    words = ("lookup", f"pm1:{0:064x}", "--python", repo.python)
    assert "401" in run(*words).err
    assert "That is not in" in run(*words, "--registry", url).err
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 password secret")
    (tmp_path / ".netrc").chmod(0o600)
    assert "That is not in" in run(*words).err


def test_no_acknowledged_push_is_lost_when_the_server_is_killed_under_twenty_clients(serve):
    server, url = serve()
    acknowledged, cut_off, halfway = [], [], threading.Event()

    def push(client):
        try:
            for number in range(client, 1_000_000, 20):
                if request(f"{url}/v1/entries", entry(number))[0] == 200:
                    acknowledged.append(number)
                if len(acknowledged) >= 150:
                    halfway.set()
        except (OSError, http.client.HTTPException, ValueError):
            cut_off.append(client)

    clients = [threading.Thread(target=push, args=(index,)) for index in range(20)]
    for client in clients:
        client.start()
    assert halfway.wait(120)
    server.kill()
    for client in clients:
        client.join()
    assert len(cut_off) == 20
    _, url = serve()
    for number in acknowledged:
        assert request(f"{url}/v1/address/pm1:{number:064x}")[1]["entries"] == [json.loads(entry(number))]
