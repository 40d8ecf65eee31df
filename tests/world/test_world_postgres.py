"""Models and SQL that only PostgreSQL takes are judged on a throwaway server."""

import contextlib
import os
import select
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from applications import NOTES, SHOP, WORLD_BUDGET, edit

from harness import run, script_output, source
from probemark.runtime import postgres
from probemark.system import without_privileges

pytestmark = pytest.mark.postgres

TAGGED = {
    **SHOP,
    "desk/models.py": """
        from django.conf import settings
        from django.contrib.postgres.fields import ArrayField
        from django.db import models
        from django.db.models.functions import Now
        class Ticket(models.Model):
            owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
            title = models.CharField(max_length=40)
            status = models.CharField(max_length=8, default="open")
            tags = ArrayField(models.CharField(max_length=20), default=list)
            closed_at = models.DateTimeField(null=True)
        def close_urgent(user):
            found = Ticket.objects.filter(owner=user, tags__contains=["urgent", "late"])
            found.update(status="closed", closed_at=Now())
        def copy_first():
            first = Ticket.objects.order_by("id").first()
            return first and Ticket.objects.create(owner=first.owner, title=first.title, tags=first.tags).id
    """,
}
UPSERTS = {
    **NOTES,
    "notes/main.py": source(NOTES["notes/main.py"])
    + source("""
        import datetime, decimal, enum, uuid
        from sqlalchemy import String, func
        from sqlalchemy.dialects.postgresql import ARRAY, JSONB, insert
        class Mood(enum.Enum):
            calm = 1
            cross = 2
        class Score(Base):
            __tablename__ = "scores"
            user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
            best: Mapped[int]
            tags: Mapped[list[str]] = mapped_column(ARRAY(String), default=list)
            extra: Mapped[dict] = mapped_column(JSONB, default=dict)
            mood: Mapped[Mood] = mapped_column(default=Mood.calm)
            fee: Mapped[decimal.Decimal] = mapped_column(default=1)
            key: Mapped[uuid.UUID] = mapped_column(server_default=func.gen_random_uuid())
            at: Mapped[datetime.datetime] = mapped_column(server_default=func.current_timestamp())
        @app.put("/score")
        async def score(new: NewNote, db: Session, user: Annotated[User, Depends(signed_in)]):
            known = await db.get(Score, user.id)
            put = insert(Score).values(user_id=user.id, best=new.stars)
            best = func.greatest(Score.best, put.excluded.best)
            await db.execute(put.on_conflict_do_update(index_elements=["user_id"], set_={"best": best}))
            await db.commit()
            return known
        @app.get("/starred")
        async def starred(db: Session):
            found = select(Score).where(Score.tags.contains(["star"]), Score.extra["plan"].astext == "gold")
            return (await db.scalars(found)).all()
    """),
}
SCHEMA = """
    CREATE TYPE state AS ENUM ('waiting', 'done');
    CREATE TABLE queues (id serial PRIMARY KEY, name text NOT NULL);
    CREATE TABLE jobs (
        id serial PRIMARY KEY, queue_id int NOT NULL REFERENCES queues (id), state state NOT NULL, tries int NOT NULL
    );
"""
FINISH = "UPDATE jobs SET state = 'done' WHERE tries «>→>=» MARK::int"
DRIVERS = {
    "psycopg": f"""
        import psycopg
        def f():
            with psycopg.connect(URL) as db:
                db.execute("{FINISH.replace("MARK", "%s")}", [3])
    """,
    "a connection from the import": f"""
        import psycopg
        _db = psycopg.connect(URL, autocommit=True)
        def f(): _db.execute("{FINISH.replace("MARK", "%s")}", [3])
    """,
    "a pool": f"""
        from psycopg_pool import ConnectionPool
        _pool = ConnectionPool(URL)
        def f():
            with _pool.connection() as db:
                db.execute("{FINISH.replace("MARK", "%s")}", [3])
    """,
    "psycopg2, left to the caller to commit": f"""
        import psycopg2
        def connect(): return psycopg2.connect(URL)
        def f(conn): conn.cursor().execute("{FINISH.replace("MARK", "%(most)s")}", {{"most": 3}})
    """,
    "psycopg2, from the import": f"""
        import psycopg2.extras
        _db = psycopg2.connect(URL, cursor_factory=psycopg2.extras.RealDictCursor)
        def f():
            with _db, _db.cursor() as cursor:
                cursor.execute("{FINISH.replace("MARK", "%s")}", [3])
    """,
    "asyncpg": f"""
        import asyncpg
        async def f():
            async with asyncpg.create_pool(URL, min_size=1) as pool:
                await pool.execute("{FINISH.replace("MARK", "$1")}", 3, timeout=5)
    """,
}


@pytest.mark.parametrize(
    ("files", "name", "old", "new", "target", "words"),
    [
        (TAGGED, "desk/models.py", "tags__contains", "tags__overlap", "close_urgent", "desk_ticket[1]"),
        (TAGGED, "desk/models.py", ", tags=first.tags", "", "copy_first", "desk_ticket[2].tags"),
        (UPSERTS, "notes/main.py", "func.greatest", "func.least", "score", "scores[1].best"),
        (UPSERTS, "notes/main.py", ', Score.extra["plan"].astext == "gold"', "", "starred", "GET /starred"),
    ],
    ids=["an array's test", "a new row", "an upsert", "a document's test"],
)
def test_a_change_is_caught(repo, files, name, old, new, target, words):
    edit(repo, files, name, old, new)
    result = repo.check("--callers-budget", 1, budget=WORLD_BUDGET)[target]
    assert result["verdict"] == "changed" and words in result["message"], result["message"]


@pytest.mark.parametrize(
    ("files", "name", "old", "new", "target"),
    [
        (TAGGED, "desk/models.py", "(owner=user, tags", "(owner_id=user.id).filter(tags", "close_urgent"),
        pytest.param(
            UPSERTS,
            "notes/main.py",
            "(Score.best, put.excluded.best)",
            "(new.stars, Score.best)",
            "score",
            marks=pytest.mark.thorough,
        ),
    ],
    ids=["django", "sqlalchemy"],
)
def test_other_sql_for_the_same_rows_is_same(repo, files, name, old, new, target):
    edit(repo, files, name, old, new)
    result = repo.check("--callers-budget", 1, budget=WORLD_BUDGET)[target]
    assert result["verdict"] == "same", result["message"]


@pytest.mark.portable
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_driver_gets_the_scratch_server_and_not_the_one_that_it_names(repo, driver):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        named = f"import os\nos.environ['PGHOSTADDR'] = '127.0.0.1'\nURL = 'postgresql://127.0.0.1:{port}/jobs'\n"
        repo.edit({"db/schema.sql": SCHEMA, "mod.py": named + source(DRIVERS[driver])})
        result = repo.check(budget=WORLD_BUDGET)["f"]
        assert select.select([listener], [], [], 0)[0] == []
    assert result["verdict"] == "changed" and "jobs[1]" in result["message"], result["message"]


def test_sql_cannot_have_the_server_run_a_program(repo, tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        sql = f"COPY (SELECT 1) TO PROGRAM 'touch {folder}/«a→b»'"
        repo.edit({"mod.py": f"import psycopg\ndef f(): psycopg.connect('').execute({sql!r})"})
        assert repo.check()["f"]["inputs_tried"] > 0
        assert os.listdir(folder) == []


def test_the_server_ends_with_the_command(repo, monkeypatch):
    started, start = [], postgres.ThrowawayServer.__init__
    monkeypatch.setattr(postgres.ThrowawayServer, "__init__", lambda *given: started.append(given[0]) or start(*given))
    repo.commit(TAGGED)
    found = run("doctor", "desk/models.py", "--json", "--python", repo.python).json["modules"][0]["application"]
    assert found["database"] == "postgresql" and "desk_ticket" in found["tables"]
    assert [(server.is_running(), Path(server.address.host).exists()) for server in started] == [(False, False)]


@pytest.mark.parametrize("files", [TAGGED, {"desk/models.py": "import psycopg\n" + source(DRIVERS["psycopg"])}])
def test_without_the_programs_it_says_what_to_install(repo, monkeypatch, files):
    monkeypatch.setattr(postgres, "_programs_on", lambda path: "")
    text = source(files["desk/models.py"]).replace("tags__contains", "«tags__contains→tags__overlap»")
    repo.edit({**files, "desk/models.py": text.replace("URL", "''")})
    (result,) = repo.check().values()
    assert result["verdict"] == "unverified" and "apt install postgresql" in result["message"], result["message"]


@contextlib.contextmanager
def server_with_password():
    """The URL of a server on the loopback address, as a user would have one."""
    programs = Path(postgres.postgres_programs())
    with tempfile.TemporaryDirectory() as top, socket.create_server(("127.0.0.1", 0)) as probe:
        folder, port = Path(top, "server"), probe.getsockname()[1]
        probe.close()
        folder.mkdir()
        (folder / "password").write_text("p@ss", encoding="ascii")
        options = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL, **without_privileges(folder)}
        initdb = ["-N", "-U", "ann", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "data"]
        subprocess.run([programs / "initdb", *initdb], **options)
        control = [programs / "pg_ctl", "-D", "data", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}"]
        subprocess.run([*control, "start"], **options)
        try:
            yield f"postgresql://ann:p%40ss@127.0.0.1:{port}"
        finally:
            subprocess.run([*control, "-m", "immediate", "stop"], **options)


def test_a_script_asks_for_a_server(repo):
    edit(repo, TAGGED, "desk/models.py", ", tags=first.tags", "")
    script = repo.check("--scripts", budget=WORLD_BUDGET)["copy_first"]["differences"][0]["script"]
    assert "PROBEMARK_POSTGRES_URL" in script_output(repo, script)
    with server_with_password() as url:
        old, new = (script_output(repo, script, side, PROBEMARK_POSTGRES_URL=url) for side in (True, False))
    assert '"tags": "[\'tag' in old and '"tags": "[]"' in new
