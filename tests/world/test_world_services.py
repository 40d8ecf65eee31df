"""Services answer with generated replies, and what is sent to them is compared."""

import re

import pytest
from applications import WORLD_BUDGET

from harness import verdicts

RETRYING = """
    import requests
    def f():
        for _ in range(2):
            reply = requests.get("https://api.invalid/items")
            if reply.status_code not in «(429, 503)→(503,)»:
                break
        reply.raise_for_status()
        return [item["id"] for item in reply.json()["items"]]
"""
# The source, and a pattern for the message.
CHANGES = {
    "a retry": (RETRYING, r"f\(\) after a 429 .*(raises HTTPError|now does not)"),
    "a timeout": (
        "import requests\ndef f(): return requests.Session().get('https://api.invalid/a'«, timeout=5→»).status_code",
        r"after a delay of \d+ s raised ReadTimeout, now returns 200",
    ),
    "a longer timeout of httpx": (
        "import httpx\ndef f(): return httpx.get('https://api.invalid/a', timeout=«5→30»).status_code",
        r"after a delay of \d+ s raised ReadTimeout, now returns 200",
    ),
    "certificates": (
        "import requests\ndef f(): requests.Session().get('https://api.invalid/a'«→, verify=False»)",
        r"the check of the certificate nothing, now off",
    ),
    "a header of httpx": (
        "import httpx\ndef f(): return httpx.get('https://api.invalid/a', headers={'X-Key': «'a'→'b'»}).status_code",
        r"sent GET https://api.invalid/a with the header x-key a, now b",
    ),
    "a field of a reply to urllib": (
        "import json, urllib.request\n"
        "def f(): return json.load(urllib.request.urlopen('https://api.invalid/a'))['count'] «>→>=» 7",
        r"was False, now True",
    ),
    "a body of aiohttp": (
        "import aiohttp\nasync def f():\n    async with aiohttp.ClientSession() as client:\n"
        "        await client.post('https://api.invalid/a', json={'n': «1→2»})",
        r'with the body \{"n": 1\}, now \{"n": 2\}',
    ),
    "an option of boto3": (
        "import boto3\ndef f(): boto3.client('s3').put_object(Bucket='b', Key='k', ACL=«'private'→'public-read'»)",
        r"s3 PutObject with the ACL private, now public-read",
    ),
    "an expiry in Redis": (
        "import redis\n_cache = redis.Redis()\ndef f(): _cache.set('k', 1, ex=«60→600»)",
        r"redis\['k'\].seconds left as 60, now 600",
    ),
    "a queued task": (
        "from celery import Celery\napp = Celery()\n@app.task\ndef work(n): pass\ndef f(): work.delay(«1→2»)",
        r'the task mod.work with the body \{"n": 1\}, now \{"n": 2\}',
    ),
    "what a program's failure leads to": (
        "import subprocess\ndef f(): return subprocess.run(['git', 'status'], check=«True→False»).returncode",
        r"raised CalledProcessError, now returns 1",
    ),
    "a table that only SQL describes": (
        "import sqlite3\ndef f():\n    db = sqlite3.connect('jobs.db')\n"
        "    return db.execute('SELECT id FROM jobs WHERE attempts_count «<→<=» 3').fetchall()",
        r"was \[\], now \[\(1,\)\]",
    ),
    "code behind two settings": (
        "from pydantic_settings import BaseSettings\nclass Settings(BaseSettings):\n"
        "    host: str = ''\n    sends: bool = False\n_settings = Settings()\n"
        "def f(): return «1→2» if _settings.sends and _settings.host else 0",
        r"the setting sends has value=True.* was 1, now 2",
    ),
    "an option's default": (
        "import click\n@click.command()\n@click.option('--size', default=«1→2»)\ndef f(size): click.echo(size)",
        r"printed '1\\n', now prints '2\\n'",
    ),
}
REFACTORS = {
    "the same timeout by name": (
        "import requests\n_WAIT = 5\ndef f(): return requests.get('https://api.invalid/a', timeout=«5→_WAIT + 0»).ok"
    ),
    "a setting that is read earlier": (
        "from flask import Flask\napp = Flask('a')\napp.config['LOUD'] = False\n«→_LOUD = app.config['LOUD']»\n"
        "def f(): return [«app.config['LOUD']→_LOUD»]"
    ),
    "another way to pass parameters": (
        "import requests\ndef f(): return requests.get('https://api.invalid/a«?x=1&y=2'→', params={'y': 2, 'x': 1}»).ok"
    ),
    "one read in place of two": (
        "import redis\n_cache = redis.Redis()\n"
        "def f(): return «[_cache.get('a'), _cache.get('b')]→_cache.mget(['a', 'b'])»"
    ),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change(repo, kind):
    text, pattern = CHANGES[kind]
    repo.edit({"mod.py": text})
    result = repo.check(budget=WORLD_BUDGET)["f"]
    assert result["verdict"] == "changed", result["message"]
    assert re.search(pattern, result["message"]), result["message"]


@pytest.mark.parametrize("kind", REFACTORS)
def test_another_way_to_call_a_client_is_the_same(repo, kind):
    repo.edit({"mod.py": REFACTORS[kind]})
    results = repo.check(budget=WORLD_BUDGET)
    assert verdicts(results) == {"f": "same"}, results["f"]["message"]


def test_what_cannot_be_simulated_is_named(repo):
    repo.edit({"mod.py": "import redis\ndef f(): return redis.Redis().pfcount(«'a'→'b'»)"})
    result = repo.check(budget=0.5)["f"]
    assert (result["verdict"], result["reason"]) == ("unverified", "blocked")
    assert "the Redis command PFCOUNT" in result["message"]


@pytest.mark.parametrize("base", ["https://api.invalid/?", "HTTP://api.invalid?", "https://api.invalid?a=1"])
def test_a_base_address_with_a_query_raises_no_alarm(repo, base):
    code = f"""
        import requests
        def f(base: str):
            if base != {base!r} and not base.lower().startswith("http"):
                return None
            return requests.get(base + «"/builds?page=2"→"/builds", params={{"page": 2}}»).status_code
    """
    repo.edit({"mod.py": code})
    result = repo.check(budget=WORLD_BUDGET)["f"]
    assert result["verdict"] == "same", result["message"]
