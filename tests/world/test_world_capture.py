"""A test's request is recorded with the rows and the replies behind it, and leads where no search would get."""

import json
import subprocess
import sys

import pytest
from applications import SHOP, WORLD_BUDGET

from harness import source

# No search finds the texts that these digests are of: they are `sesame`, and `open`.
IS_SECRET = "hashlib.md5(str({}).encode()).hexdigest()[:8] == '{}'"
IS_SESAME, IS_OPEN = (IS_SECRET.replace("'{}'", repr(digest)) for digest in ("c8dae1c5", "7cef8a73"))
DJANGO = {
    **SHOP,
    "desk/views.py": source(SHOP["desk/views.py"]).replace("def create(", "def unused(")
    + source(f"""
        import datetime, hashlib
        from django.contrib.auth.decorators import permission_required
        from django.utils import timezone
        @permission_required("desk.add_ticket")
        def create(request):
            ticket = Ticket.objects.filter(owner=request.user).first()
            word = request.POST.get("word")
            is_new = timezone.now() - request.user.date_joined < datetime.timedelta(minutes=5)
            if ticket and is_new and {IS_SESAME.format("ticket.title")} and {IS_OPEN.format("word")}:
                return HttpResponse(status=«201→202»)
            return HttpResponse(status=400)
    """),
    "site_/testing.py": "from .settings import *\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}",
    "desk/tests.py": """
        from django.contrib.auth.models import Permission, User
        from django.test import TestCase
        from desk.models import Ticket
        class Tickets(TestCase):
            def test_create(self):
                User.objects.create_user("other")
                user = User.objects.create_user("kim")
                user.user_permissions.add(Permission.objects.get(codename="add_ticket"))
                Ticket.objects.create(owner=user, title="sesame")
                self.client.force_login(user)
                with self.assertNumQueries(5):
                    self.assertEqual(self.client.post("/tickets/new/", {"word": "open"}).status_code, 201)
    """,
}
FLASK = {
    "app.py": f"""
        import hashlib, uuid, flask, flask_login, flask_sqlalchemy, requests
        app = flask.Flask(__name__)
        app.config.update(SQLALCHEMY_DATABASE_URI="sqlite://", SECRET_KEY="a")
        db = flask_sqlalchemy.SQLAlchemy(app)
        class User(flask_login.UserMixin, db.Model):
            id = db.Column(db.Uuid, primary_key=True, default=uuid.uuid4)
            motto = db.Column(db.String)
        flask_login.LoginManager(app).user_loader(lambda key: db.session.get(User, uuid.UUID(key)))
        @app.post("/doors/<int:number>")
        @flask_login.login_required
        def door(number):
            state = requests.get("https://locks.invalid/state").json().get("state")
            if {IS_SESAME.format("flask_login.current_user.motto")} and {IS_OPEN.format("state")}:
                return "", «201→202»
            return "", 400
    """,
    "test_app.py": """
        import io, flask_login, requests
        from app import User, app, db
        def test_door(monkeypatch):
            reply = requests.Response()
            reply.status_code, reply.raw = 200, io.BytesIO(b'{"state": "open"}')
            monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", lambda *_, **__: reply)
            with app.app_context():
                db.create_all()
                db.session.add(user := User(motto="sesame"))
                db.session.commit()
                client = flask_login.FlaskLoginClient(app, user=user)
            assert client.post("/doors/7").status_code == 201
    """,
}
FASTAPI = {
    "notes/__init__.py": "",
    "notes/main.py": f"""
        import hashlib
        from fastapi import FastAPI, Header
        from sqlalchemy import StaticPool, create_engine
        from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
        engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={{"check_same_thread": False}})
        app = FastAPI()
        class Base(DeclarativeBase): pass
        class Note(Base):
            __tablename__ = "notes"
            id: Mapped[int] = mapped_column(primary_key=True)
            text: Mapped[str]
        def _opens(note, body): return {IS_SESAME.format("note.text")} and {IS_OPEN.format("body.get('say')")}
        @app.put("/notes/{{number}}")
        def door(number: int, body: dict):
            with Session(engine) as db:
                note = db.get(Note, number)
                if note and _opens(note, body):
                    note.text = "«used→gone»"
                    db.commit()
    """,
    "test_app.py": """
        from fastapi.testclient import TestClient
        from notes.main import *
        def test_door():
            Base.metadata.create_all(engine)
            with Session(engine) as db:
                db.add(Note(id=41, text="sesame"))
                db.commit()
            assert TestClient(app).put("/notes/41", json={"say": "open"}).status_code == 200
    """,
}
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]


@pytest.mark.parametrize(
    ("files", "command", "target", "words"),
    [
        (DJANGO, ["-m", "django", "test", "--settings=site_.testing"], "create", "with the permission desk.add_ticket"),
        (FLASK, PYTEST, "door", "motto='sesame'"),
        pytest.param(
            FASTAPI,
            PYTEST,
            "door",
            "PUT /notes/41 {'say': 'open'} (notes[41] has text='sesame') left",
            marks=pytest.mark.thorough,
        ),
    ],
    ids=["django", "flask", "fastapi"],
)
def test_a_recorded_request_shows_what_no_search_finds(repo, monkeypatch, files, command, target, words):
    monkeypatch.setenv("SHOP_SECRET", "a")
    repo.edit({**files, ".gitignore": "__pycache__\nlogs\ninstance"})
    assert repo.check(budget=0.3)[target]["verdict"] == "unverified"
    repo.git("stash")
    capture = [sys.executable, "-m", "probemark", "capture", "--json", "--", sys.executable, *command]
    done = subprocess.run(capture, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["requests"] == 1
    repo.git("stash", "pop")
    result = repo.check(budget=WORLD_BUDGET)[target]
    assert result["verdict"] == "changed" and words in result["message"], result["message"]
