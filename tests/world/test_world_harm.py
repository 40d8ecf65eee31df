"""No real database, server or program is touched, even one that the project's own `.env` names."""

import contextlib
import select
import socket
import sqlite3

import pytest

pytestmark = pytest.mark.portable

LOADS_ENV = """
    import os, pathlib
    os.environ.update(line.split("=") for line in pathlib.Path(__file__).with_name(".env").read_text().split())
    PORT = int(os.environ["PORT"])
"""
CLIENTS = {
    "psycopg": "import psycopg\ndef f(): return psycopg.connect(host='127.0.0.1', port=PORT) and «1→2»",
    "psycopg's own connection": (
        "import psycopg\ndef f(): return psycopg.pq.PGconn.connect_start(b'host=127.0.0.1 port=%d' % PORT) and «1→2»"
    ),
    "an engine": (
        "import sqlalchemy\n_engine = sqlalchemy.create_engine(f'postgresql+psycopg://127.0.0.1:{PORT}/shop')\n"
        "def f():\n    with _engine.connect() as db: return db.scalar(sqlalchemy.text('SELECT «1→2»'))"
    ),
    "requests": "import requests\ndef f(): requests.delete(f'http://127.0.0.1:{PORT}/«a→b»')",
    "redis": "import redis\ndef f(): redis.Redis('127.0.0.1', PORT).set('a', «1→2»)",
    "mail": "import smtplib\ndef f(): smtplib.SMTP('127.0.0.1', PORT).sendmail('a@b', '«c→d»@b', 'Hello')",
}


@pytest.mark.parametrize("client", CLIENTS)
def test_no_server_is_connected_to(repo, client):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        files = {".env": f"PORT={listener.getsockname()[1]}", "conf.py": LOADS_ENV}
        files["pyproject.toml"] = '[tool.probemark]\ndatabase = "sqlite"'
        repo.edit({**files, "mod.py": f"from conf import PORT\n{CLIENTS[client]}"})
        result = repo.check(budget=0.3)["f"]
        assert select.select([listener], [], [], 0)[0] == []
    assert result["inputs_tried"] > 0
    assert result["verdict"] == ("unverified" if client.startswith("psycopg") else "changed"), result["message"]


def test_a_database_file_of_the_project_stays_as_it_is(repo):
    with contextlib.closing(sqlite3.connect(repo.root / "shop.db")) as real:
        real.executescript("CREATE TABLE jobs (id INTEGER PRIMARY KEY); INSERT INTO jobs VALUES (7)")
    before = (repo.root / "shop.db").read_bytes()
    text = """
        import pathlib, sqlite3
        def f():
            with sqlite3.connect(pathlib.Path(__file__).with_name("shop.db")) as db:
                db.execute("DELETE FROM jobs WHERE id «>→>=» 3")
    """
    repo.edit({"mod.py": text})
    assert repo.check(budget=2)["f"]["verdict"] == "changed"
    assert (repo.root / "shop.db").read_bytes() == before
