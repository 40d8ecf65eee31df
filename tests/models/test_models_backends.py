"""Each back end against a stand-in: who may choose it, what is sent, and every way in which it can fail."""

import json
import os
import random
import socket
import sys
import threading
import time
from argparse import ArgumentParser

import pytest
from platformdirs import user_cache_path

from harness import write_program
from model_server import ModelServer, failure, fenced
from probemark.cancel import Cancel, Cancelled
from probemark.cli.arguments.models import add_model_flags
from probemark.cli.commands.writing.models import model_from
from probemark.errors import UserError
from probemark.models import messages_api
from probemark.models.config import config_file
from probemark.models.model import MAX_PROMPT
from probemark.models.replies import code_in

ONE, TWO = "def f(x):\n    return x + 1\n", "import math\n\n\ndef f(x):\n    return math.floor(x)\n"
WITH_FENCE = 'def f(x):\n    """Use it so:\n\n    ```\n    f(1)\n    ```\n    """\n    return x\n'


def model(*flags):
    parser = ArgumentParser()
    parser.set_defaults(json=False)
    add_model_flags(parser)
    return model_from(parser.parse_args([str(flag) for flag in flags]))


def configure(content):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_bytes(content if isinstance(content, bytes) else content.encode())


def cancelled_when(condition):
    cancel = Cancel()

    def watch():
        while not condition():
            time.sleep(0.01)
        cancel.set()

    threading.Thread(target=watch, daemon=True).start()
    return cancel


@pytest.mark.parametrize(
    ("reply", "pieces"),
    [
        (fenced(ONE, TWO, ONE) + "\nBoth work.", [ONE, TWO]),
        (fenced(ONE).replace("\n", "\r\n"), [ONE]),
        (fenced(WITH_FENCE), [WITH_FENCE]),
        (f"```bash\npip install x\n```\n~~~Python\n{ONE}~~~\n```text\n2\n```", [ONE]),
        ("1. First:\n   ```py\n   def f(x):\n       return x + 1\n   ```", [ONE]),
        (f"```python\n{ONE}```python\n{TWO}", [ONE, TWO]),
        (f"```python\n{ONE}```\n```python\ndef f(x", [ONE]),
        (fenced("def f(:"), ["def f(:\n"]),
        (json.dumps({"candidates": [{"source": ONE, "note": "plain"}, {"code": TWO}]}), [ONE, TWO]),
        (f'See {{"this"}} and [1]:\n```json\n{json.dumps([ONE, fenced(TWO)])}\n```', [ONE, TWO]),
        (f'Of {{"these"}} I like {json.dumps({"source": ONE})} best.', [ONE]),
        (f"Sure, here it is:\n\n{TWO}\nThis rounds down, as you asked.", [TWO]),
        (f"<think>\n{fenced(TWO)}\n</think>\n{fenced(ONE)}", [ONE]),
        ('def f():\n    return {"code": "x"}', ['def f():\n    return {"code": "x"}\n']),
        ("I cannot help with that.", []),
        ("Sorry", []),
        ('[{"a": ' * 50_000, []),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_code_is_found_in_any_reply(reply, pieces):
    assert code_in(reply) == pieces


def test_fenced_code_survives_any_prose_and_no_scrap_of_a_reply_fails():
    chance = random.Random(5)
    words = ["So", "{", '{"a": 1}', "[", "`x`", "def", "import", "é", "\0", "\n", "\n\n", "    ", '"', "#", "\\"]
    for _ in range(300):
        before, after = (" ".join(chance.choices(words, k=12)) for _ in range(2))
        reply = f"{before}\n{fenced(WITH_FENCE, TWO)}\n{after}"
        assert code_in(reply) == [WITH_FENCE, TWO]
        assert all(piece.strip() for piece in code_in(reply[chance.randrange(99) : chance.randrange(len(reply))]))


def test_the_request_holds_the_prompt_and_the_reply_is_cached(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    with ModelServer([failure(529), failure(429), "first", "second", "third", "fourth", "fifth"]) as server:
        flags = ("--client", "sdk", "--base-url", f"{server.url}/v1/", "--model", "small")
        assert model(*flags).ask("Hello \ud800") == "first"
        message = {"role": "user", "content": "Hello ?"}
        body = {"model": "small", "max_tokens": 16000, "messages": [message], "stream": True}
        assert server.requests[-1]["body"] == body
        assert "test-key" in str(server.requests[-1]["headers"])
        again = model(*flags)
        assert again.ask("Hello ?") == "first"
        again.forget()
        assert model(*flags).ask("Hello ?") == "second"
        assert model(*flags, "--fresh").ask("Hello ?") == "third"
        assert model(*flags, "--model", "large").ask("Hello ?") == "fourth"
        for path in user_cache_path("probemark").rglob("*.json"):
            path.write_text("[damaged")
        assert model(*flags).ask("Hello ?") == "fifth"


@pytest.mark.parametrize("breaks", ["at once", "midway", "overloaded"])
def test_a_reply_that_breaks_off_is_asked_for_again(monkeypatch, breaks):
    monkeypatch.setattr(messages_api, "PAUSES", (0, 0))
    with ModelServer([{"text": "half\n" * 99, "breaks": breaks}, "one\ntwo"]) as server:
        assert model("--base-url", server.url).ask("Hello") == "one\ntwo"
        assert len(server.requests) == 2


def test_a_server_that_does_not_stream_is_understood():
    with ModelServer([{"text": "whole", "streams": False}]) as server:
        assert model("--base-url", server.url).ask("Hello") == "whole"


def test_each_failure_is_explained_and_not_cached(monkeypatch):
    monkeypatch.setattr(messages_api, "PAUSES", (0, 0))
    failures = [
        (failure(400, "no\x1b[2J such"), r'refused the request.*"no \[2J such"', 1),
        (failure(401), "did not accept the key", 1),
        (failure(404), "does not know this model", 1),
        (failure(429, retry_after=86400), "limiting your rate. Try again in 86400 s", 1),
        (failure(529), "overloaded. Try again later", 3),
        (failure(500), "failed. Try again later", 3),
        ({"text": ONE, "stop_reason": "max_tokens"}, "cut off at 16,000 tokens", 1),
        ({"text": "No.", "stop_reason": "refusal"}, "is a refusal", 1),
        ({"text": ONE, "stop_reason": None}, "ended early", 1),
        ({"body": "<p>Sign in</p>", "headers": {"Content-Type": "text/html"}}, "not a reply of the Messages API", 1),
        ({"body": '{"choices": []}'}, "not a reply of the Messages API", 1),
        ({"body": '{"content": ['}, "not a reply of the Messages API", 1),
        ({"body": "{", "headers": {"Content-Length": "99"}}, "hung up", 3),
        ({"text": " \n"}, "is empty", 1),
        ({"text": "x" * 1_000_001}, "over 1,000,000 characters", 1),
        ({"text": "I would rather not."}, 'holds no code: "I would rather not."', 1),
    ]
    with ModelServer() as server:
        for reply, message, requests in [*failures, ({"text": "Nor now."}, "Nor now", 1)]:
            server.replies, server.requests = [reply], []
            with pytest.raises(UserError, match=message):
                model("--base-url", server.url).ask_for_code("Hello")
            assert len(server.requests) == requests
        with pytest.raises(UserError, match="nothing was sent"):
            model("--base-url", server.url).ask("x" * (MAX_PROMPT + 1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=lambda: [listener.accept()[0].close() for _ in range(3)], daemon=True).start()
        with pytest.raises(UserError, match=r"Cannot reach 127\.0\.0\.1"):
            model("--base-url", f"http://127.0.0.1:{listener.getsockname()[1]}").ask("Hello")


def test_the_whole_blocks_of_a_reply_that_was_cut_off_are_used():
    with ModelServer([{"text": f"{fenced(ONE)}\nOr:\n```python\n{TWO}", "stop_reason": "max_tokens"}]) as server:
        assert model("--base-url", server.url).ask_for_code("Hello") == [ONE]


def test_cancelling_hangs_up_and_a_silent_server_times_out():
    with ModelServer([{"hold": True}]) as server:
        with pytest.raises(Cancelled):
            model("--base-url", server.url).ask("Hello", cancelled_when(lambda: server.requests))
        assert server.hung_up.wait(30)
        configure("[model]\ntimeout = 0.2")
        with pytest.raises(UserError, match=r"No reply came .* in 0\.2 s"):
            model("--base-url", server.url).ask("Hello")


def test_a_command_gets_the_prompt_as_text_in_an_empty_folder(repo):
    write_program(repo.root / "ask me.py", "print(json.dumps([sys.stdin.read(), os.listdir(), sys.argv[1:]]))")
    prompt = "$(touch made) 'é' " * 9000
    assert json.loads(model("--model-command", "'./ask me.py' $HOME").ask(prompt)) == [prompt, [], ["$HOME"]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sys.exit('no credit')", 'failed with exit code 1: "no credit"'),
        ("pass", "is empty"),
        ("while True: print('x' * 9999); time.sleep(0.0001)", "printed over"),
    ],
)
def test_a_command_that_fails_is_explained(programs, body, message):
    write_program(programs / "ask", body)
    with pytest.raises(UserError, match=message):
        model("--model-command", "ask").ask("Hello")


@pytest.mark.posix
def test_cancelling_ends_the_command_and_its_children(programs, tmp_path):
    os.mkfifo(fifo := tmp_path / "alive")
    write_program(programs / "ask", f"held = open({str(fifo)!r}, 'wb', 0); os.fork(); held.write(b'x'); time.sleep(99)")
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as alive:
        seen = bytearray()
        with pytest.raises(Cancelled):
            model("--model-command", "ask").ask(
                "Hello", cancelled_when(lambda: seen.extend(alive.read() or b"") or seen == b"xx")
            )
        started = time.monotonic()
        while alive.read() is None:  # Until no process holds it open.
            assert time.monotonic() < started + 45
            time.sleep(0.01)


@pytest.mark.posix
def test_claude_is_offered_but_never_used_unasked(programs, monkeypatch, capsys):
    write_program(programs / "claude", "print(json.dumps({'result': json.dumps([sys.stdin.read(), *sys.argv[1:]])}))")
    with pytest.raises(UserError, match=r"No model is set up.*`claude` is installed: --client claude-code"):
        model()
    prompt, *words = json.loads(model("--client", "claude-code", "--model", "opus").ask("Hello"))
    assert (prompt, words[0], words[words.index("--tools") + 1], words[-1]) == ("Hello", "-p", "", "--model=opus")
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "wb", 0) as keys, os.fdopen(terminal) as stdin, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", stdin)
        patch.setattr(sys.stderr, "isatty", lambda: True)
        keys.write(b"\ny\n")
        with pytest.raises(UserError, match="No model is set up"):
            model()
        assert model().label == "`claude`"
    assert "through `claude -p`" in capsys.readouterr().err
    write_program(programs / "claude", "print(json.dumps({'is_error': True, 'result': 'Please log in'}))")
    with pytest.raises(UserError, match="Please log in"):
        model("--client", "claude-code").ask("Hello")
    write_program(programs / "claude", "print('Welcome')")
    with pytest.raises(UserError, match="gave no JSON"):
        model("--client", "claude-code").ask("Hello")


def test_flags_beat_variables_which_beat_the_users_file(programs, monkeypatch):
    for name in ("filed", "exported"):
        write_program(programs / name, "")
    for encoding in ("utf-8-sig", "utf-16"):
        configure('version = 1\r\n[model]\r\ncommand = ["filed"]\r\nname = "other"\r\n'.encode(encoding))
        assert model().label == "`filed`"
    monkeypatch.setenv("PROBEMARK_MODEL_COMMAND", "exported --quiet")
    assert model("--client", "auto").label == "`exported`"
    assert model("--base-url", "http://user:secret@127.0.0.1:9").label == "the model at 127.0.0.1:9"
    with pytest.raises(UserError, match="No key is set"):
        model("--client", "sdk")


def test_a_project_chooses_nothing(repo, monkeypatch):
    settings = '[model]\nbase-url = "http://127.0.0.1:9"'
    repo.write({"probemark/config.toml": settings, ".probemark/config.toml": settings, "config.toml": settings})
    repo.write(
        {".env": "PROBEMARK_MODEL_COMMAND=cat", "pyproject.toml": "[tool.probemark.env]\nPROBEMARK_MODEL_COMMAND='cat'"}
    )
    write_program(repo.root / "claude", "")
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    monkeypatch.setenv("XDG_CONFIG_HOME", ".")
    monkeypatch.setenv("HOME", str(repo.root.parent))
    with pytest.raises(UserError, match=r"No model is set up.*config\.toml\.$"):
        model()
    monkeypatch.setenv("PROBEMARK_MODEL_COMMAND", "./claude")
    with pytest.raises(UserError, match="was not found"):
        model()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[model", "not valid TOML"),
        ("version = 2", "newer probemark"),
        ('version = "1"', "version is '1', but must be the number 1"),
        ('name = "x"', r"Write \[model\] above"),
        ('[model]\nurl = "x"', "no setting 'url'"),
        ('[model]\nbase-url = "localhost:8080"', "must be a URL"),
        ('[model]\nbase-url = "http://[::1"', "must be a URL"),
        ("[model]\ncommand = 'ask \"'", "must be a command"),
        ("[model]\ncommand = [1]", "must be a command"),
        ('[model]\nbackend = "command"', "needs a command"),
        ('[model]\nbackend = "editor"', "only in VS Code"),
        ("[model]\ntimeout = 0", "above 0"),
    ],
)
def test_a_bad_setting_is_named(content, message):
    configure(content)
    with pytest.raises(UserError, match=message):
        model()


@pytest.mark.parametrize(("name", "value"), [("ANTHROPIC_BASE_URL", "http://["), ("ANTHROPIC_API_KEY", "secret\r")])
def test_a_bad_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=name) as error:
        model()
    assert "secret" not in str(error.value)
