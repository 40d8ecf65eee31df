"""`reach` with a model: what is sent, what is kept, and that nothing is sent unasked."""

import hashlib

from harness import run
from model_server import ModelServer, failure, fenced


def digest(word):
    return hashlib.sha256(word.encode()).hexdigest()[:16]


VAULT = f"""
    import hashlib

    UNRELATED = "kept at home"

    def _digest(word):
        return hashlib.sha256(word.encode()).hexdigest()[:16]

    def unlock(word: str) -> str:
        if len(word) == 37:
            return "long"
        if _digest(word) == "{digest("open sesame")}":
            return "gold"
        if _digest(word) == "{digest("mellon")}":
            return "mithril"
        return "nothing"

    class Door:
        def __init__(self):
            self.words = []

        def say(self, word: str):
            self.words.append(word)

        def push(self) -> bool:
            if _digest(" ".join(self.words)) == "{digest("speak friend")}":
                return True
            return False
"""


def reach(repo, target, *words):
    repo.write({"vault.py": VAULT})
    return run("reach", f"vault.py:{target}", "--json", "--budget", 0.1, "--python", repo.python, *words)


def calls(done):
    return [item["call"] for item in done.json["kept"]]


def test_only_what_is_seen_to_reach_is_kept_and_the_rest_goes_back(repo, tmp_path):
    outside = tmp_path / "outside.txt"
    first = fenced(
        "from your_module import unlock\ndef unlock(word): ...\nprint(unlock('no'))\nassert unlock('open sesame') == 1",
        f"open({str(outside)!r}, 'w').close()\nunlock('mellow')",
        "unlock(((",
    )
    with ModelServer([first, "Try this:\n- `unlock('mellon')`\nIt should work."]) as server:
        done = reach(repo, "unlock", "--base-url", server.url, "--rounds", 3)
    assert done.code == 0, done.err
    assert calls(done)[-2:] == ["unlock('open sesame')", "unlock('mellon')"]
    assert "unlock('no')" not in calls(done)
    assert done.json["proposed"] == 4
    assert not outside.exists()
    asked, again = server.prompts[:2]
    assert "`return 'gold'` never runs" in asked
    assert "def _digest" in asked
    assert "kept at home" not in asked
    assert "`return 'gold'`" not in again
    assert "unlock('no')" in again


def test_a_method_gets_its_history(repo):
    with ModelServer([fenced("door = Door()\ndoor.say('speak')\ndoor.say('friend')\nprint(door.push())")]) as server:
        done = reach(repo, "Door.push", "--base-url", server.url)
        assert done.json["coverage"]["unreached_lines"] == []
        assert done.json["kept"][-1]["setup"] == "door = Door()\ndoor.say('speak')\ndoor.say('friend')"
        assert len(server.prompts) == 1
        assert "self.words = []" in server.prompts[0]


def test_a_model_that_is_set_up_is_not_asked_without_the_flag(repo, monkeypatch):
    with ModelServer([fenced("unlock('mellon')"), failure(401)]) as server:
        monkeypatch.setenv("PROBEMARK_MODEL_URL", server.url)
        assert reach(repo, "unlock").code == 0
        assert server.requests == []
        done = reach(repo, "unlock", "--ask-model")
    assert (done.code, calls(done)[-1]) == (4, "unlock('mellon')")
    assert "did not accept the key" in done.json["error"]
    assert "did not accept the key" in done.err
