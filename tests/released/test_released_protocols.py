"""Clients that were written for the released language server, MCP server and registry."""

import json
import urllib.error
import urllib.request

from released_wire import Peer, Wire

from model_server import fenced
from released import as_released, stored, unpack

COMMANDS = (
    *("accept", "conform", "explain", "invalid", "keep", "learn", "mint", "mintAnswer", "mintCancel", "prove", "reach"),
    *("removeWitness", "repair", "rewrite", "stop", "suppose", "trust", "tryInput", "undo", "witness", "witnessOld"),
)
FEE = "def fee(amount: int) -> int:\n    return amount * 2\n"
TRIPLED = FEE.replace("2", "3")
RARE = "def rare(n: int) -> int:\n    if n * n - 5 * n == 975455485446:\n        return 0\n    return 1\n"
NAME = {"line": 0, "character": 5}
LINE = {"start": NAME, "end": NAME}


def succeeds(editor, name, **argument):
    reply = editor.command(name, **argument)
    assert "error" not in reply, reply
    return as_released(f"lsp {name}", reply)


def test_a_save_and_the_commands_that_answer_it(repo):
    repo.commit({"fees.py": FEE})
    given = {"target": "fee", "setup": "n = 5", "call": "fee(n)"}
    with Wire(repo.root / "fees.py", budget=20) as editor:
        offered = as_released("lsp initialize", editor.started)["capabilities"]["executeCommandProvider"]["commands"]
        assert set(offered) >= {f"probemark.{name}" for name in COMMANDS}
        as_released("lsp results", editor.save(TRIPLED))
        as_released("lsp diagnostic, changed", editor.marked("probemark", "changed"))
        as_released("lsp lenses", editor.ask("codeLens"))
        as_released("lsp hover", editor.ask("hover", position=NAME))
        actions = editor.ask("codeAction", range=LINE, context={"diagnostics": []})
        commands = [item if "arguments" in item else item["command"] for item in actions if "command" in item]
        arguments = {item["command"]: item["arguments"][0] for item in commands}
        for name in ("witness", "witnessOld", "keep", "invalid"):
            assert arguments[f"probemark.{name}"].keys() >= {"uri", "target", "setup", "call"}
        assert succeeds(editor, "tryInput", **given)["result"] == "15"
        pinned = succeeds(editor, "witnessOld", **given, note="As it was")
        as_released("lsp diagnostic, violated", editor.marked("probemark", "violated"))
        as_released("lsp results, violated", editor.save(TRIPLED))
        succeeds(editor, "removeWitness", target="fee", id=pinned["id"])
        succeeds(editor, "witness", target="fee", setup="", call="fee(1)", expect="3", note="Three")
        succeeds(editor, "witness", target="fee", setup="", call="fee(None)", raises="TypeError")
        succeeds(editor, "keep", target="fee", setup="", call="fee(2)")
        succeeds(editor, "invalid", target="fee", setup="", call="fee(3)")
        succeeds(editor, "witness", **given)
        succeeds(editor, "undo")
        succeeds(editor, "accept")
        succeeds(editor, "stop")
        as_released("lsp failure", editor.command("witness", target="fee"))
    listed = repo.judge("witness", "list").json
    calls = [sorted(item["call"] for item in listed[kind]) for kind in ("witnesses", "suggested", "invalid")]
    assert calls == [["fee(1)", "fee(None)"], ["fee(2)"], ["fee(3)"]]
    assert repo.check() == {}


def test_trust_the_configured_baseline_and_the_other_diagnostics(repo):
    lock = "import zlib\ndef lock(s: str):\n    if zlib.crc32(s.encode()) == 907060870:\n        return 1\n"
    repo.commit({"fees.py": FEE + lock})
    repo.commit({"fees.py": (text := FEE.replace("int)", "int, more)") + lock.replace("return 1", "return 2"))})
    with Wire(repo.root / "fees.py", {"baseline": "HEAD~", "budget": 0.3}, trusted=False) as editor:
        editor.save(text)
        as_released("lsp diagnostic, untrusted", editor.marked("probemark", "unverified"))
        assert editor.told("workspace/configuration")["items"][0]["section"] == "probemark"
        succeeds(editor, "trust")
        as_released("lsp diagnostic, signature", editor.marked("probemark", "signature"))
        as_released("lsp diagnostic, unreached", editor.marked("probemark", "unreached"))


def test_the_commands_that_search_prove_and_mend(repo):
    tidy = "def tidy(text: str | None) -> str:\n    return text.strip()\n"
    repo.commit({"fees.py": FEE + RARE})
    with Wire(repo.root / "fees.py", budget=0.3) as editor:
        editor.save(FEE.replace("amount * 2", "amount + amount") + RARE + tidy)
        as_released("lsp diagnostic, crash", editor.marked("probemark.crashes", "crash"))
        succeeds(editor, "prove", target="fee")
        succeeds(editor, "reach", target="rare")
        succeeds(editor, "suppose", target="tidy", given="text=None")
        succeeds(editor, "explain", target="tidy")
        succeeds(editor, "repair", target="tidy")
        as_released("lsp edit", editor.told("workspace/applyEdit"))
        assert tidy not in editor.text


def test_a_policy_in_the_editor(repo):
    unpack("policy", repo.root)
    repo.commit({})
    with Wire(repo.root / "postage.py", has_lenses=False, searchCalls=2000) as editor:
        editor.save(editor.text.replace("500", "600"))
        as_released("lsp hints", editor.ask("inlayHint", range={"start": NAME, "end": {"line": 14, "character": 0}}))
        as_released("lsp diagnostic, policy", editor.marked("probemark.policy", None))
        succeeds(editor, "conform", policy="postage.toml")
        assert "grams >= 500" in editor.text


def test_the_wizard_and_a_rewrite_with_the_editors_own_model(repo):
    head = "def pick(wide: bool) -> int:\n    "
    repo.commit({"picks.py": f'def flip(on: bool):\n    return False if on else True\n\n{head}"""Picks."""\n    ...'})
    with Wire(repo.root / "picks.py", inputPrompt=True, languageModel=True, model={"backend": "editor"}) as editor:
        editor.replies["probemark/languageModel"] = {"text": fenced(f"{head}return 1", f"{head}return 2")}
        succeeds(editor, "mint", target="pick")
        succeeds(editor, "mintCancel")
        reply = succeeds(editor, "mint", target="pick")
        as_released("lsp languageModel", editor.told("probemark/languageModel"))
        as_released("lsp mintProgress", editor.told("probemark/mintProgress"))
        reply = editor.command("mintAnswer", question=reply["question"]["id"], expect="2")
        while question := reply.get("question"):
            assert "error" not in reply, reply
            reply = editor.command("mintAnswer", question=question["id"], **question["choices"][0]["answer"])
        as_released("lsp mintAnswer", reply)
        assert "return 2" in editor.text
        editor.replies["probemark/languageModel"] = {"text": fenced("def flip(on: bool):\n    return not on")}
        succeeds(editor, "rewrite", target="flip", goal="Shorter")
        assert "not on" in editor.text


def test_the_mcp_tools(repo):
    repo.commit({"fees.py": FEE, "old.py": FEE, "rare.py": RARE})
    repo.judge("witness", "add", "old.py:fee", "--call", "fee(1)", "--run")
    repo.write({"fees.py": TRIPLED})
    calls = {
        "check": {"paths": ["fees.py"], "base": "HEAD"},
        "diff": {"old": "old.py:fee", "new": "fees.py:fee"},
        "reach": {"target": "rare.py:rare"},
        "witnesses": {"target": "old.py:fee"},
    }
    with Peer("mcp", "--python", repo.python, "--budget", "20") as agent:
        client = {"name": "test", "version": "1"}
        agent.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        agent.notify("notifications/initialized", {})
        schemas = {tool["name"]: tool["inputSchema"] for tool in agent.request("tools/list", {})["tools"]}
        for name, arguments in calls.items():
            assert schemas[name]["properties"].keys() >= arguments.keys()
            assert set(schemas[name].get("required", ())) <= (arguments.keys() if name in ("diff", "reach") else set())
            reply = agent.request("tools/call", {"name": name, "arguments": arguments})
            as_released(f"mcp {name}", reply["structuredContent"])


def test_the_registrys_routes_serve_the_released_database(registry):
    def http(route, body=None, token="sesame"):
        data, method = (None, "GET") if body is None else (json.dumps(body).encode(), "PUT")
        request = urllib.request.Request(f"{registry}/v1/{route}", data, {"Authorization": f"Bearer {token}"})
        request.method = method
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return response.status, json.load(response)
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.code, as_released("registry refusal", json.load(refusal))

    entries = stored("entries.json")
    for key, entry in entries.items():
        assert http("entries", entry)[1]["id"] == key  # It is there already.
        for route in (f"address/{entry['address']}", f"interface/{entry['interface']}?name={entry['target']}"):
            status, body = http(route)
            assert (status, len(body["entries"])) == (200, 1)
            assert body["entries"][0].items() >= entry.items()
    assert http("entries", entry | {"target": "other"})[0] == 200
    assert as_released("registry health", http("health")[1])["entries"] == len(entries) + 1
    assert http(f"interface/{entry['interface']}?name=other")[1]["entries"][0]["target"] == "other"
    assert (http("entries", {})[0], http("health", token="wrong")[0]) == (400, 401)
