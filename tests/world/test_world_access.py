"""The search gets past an application's own ways of starting, of letting people in and of putting work off."""

import re

import pytest
from applications import SHOP, WORLD_BUDGET, edit

from harness import run, source, verdicts

CLUB = {
    "club/__init__.py": "",
    "club/web.py": """
        from datetime import date, timedelta
        from urllib.parse import urlsplit
        import sqlalchemy as sa
        from flask import Flask, abort, redirect, request, session
        from flask_sqlalchemy import SQLAlchemy
        from werkzeug.security import check_password_hash
        app = Flask(__name__)
        app.config["SQLALCHEMY_DATABASE_URI"] = "sqlite://"
        db = SQLAlchemy(app)
        class Team(db.Model):
            id = db.Column(db.String(20), primary_key=True)
            password = db.Column(db.String(200))
            players = db.relationship("Player")
            def strength(self):
                return sum(1 for player in self.players if player.is_fit)
        class Player(db.Model):
            id = db.Column(db.Integer, primary_key=True)
            team_id = db.Column(db.ForeignKey("team.id"))
            is_fit = db.Column(db.Boolean, default=True)
            banned_until = db.Column(db.Date)
            @property
            def is_banned(self):
                return bool(self.banned_until and date.today() < self.banned_until)
        AS_A_MIGRATION_HAS_IT = sa.Table("player", sa.MetaData(), sa.Column("is_fit", sa.Boolean))
        def let_in(team, cart):
            session[team.id] = True
            session["is_coach"] = True
            session["cart"] = cart
        @app.get("/teams/<name>")
        def show(name):
            return ("", 200) if session.get(name) else ("", 403)
        @app.get("/coach")
        def coach():
            return ("", 202) if "is_coach" in session else ("", 403)
        @app.get("/cart")
        def cart():
            items = session.get("cart", [])
            return "full" if len(items) > 0 else "empty"
        @app.get("/renew")
        def renew():
            latest = (date.today() + timedelta(weeks=6)).replace(day=17)
            return "late" if date.fromisoformat(request.args["day"]) > latest else "fine"
        @app.get("/back")
        def back():
            address = request.args.get("next", "/")
            return redirect("/" if urlsplit(address).netloc else address)
        def with_key(view):
            def checked():
                refusals = (400, 401, 403, 404, 405, 409)
                return view() if len(request.headers.get("X-Key", "")) == 37 else ("", refusals[1])
            return checked
        @app.get("/keyed")
        @with_key
        def keyed():
            return "", 206
        @app.get("/api")
        def api():
            team = request.authorization and db.session.get(Team, request.authorization.username)
            if not (team and check_password_hash(team.password, request.authorization.password)):
                abort(401)
            return "", 204
    """,
}
BASIC = {
    "main.py": """
        from fastapi import Depends, FastAPI
        from fastapi.security import HTTPBasic
        app = FastAPI()
        @app.get("/hello")
        def hello(given=Depends(HTTPBasic())):
            return "Hello " + given.username
    """
}
TOKEN = {
    "web.py": """
        from flask import Flask, request
        from flask_login import LoginManager, UserMixin
        from flask_sqlalchemy import SQLAlchemy
        app = Flask(__name__)
        app.config["SQLALCHEMY_DATABASE_URI"] = "sqlite://"
        db = SQLAlchemy(app)
        class User(UserMixin, db.Model):
            id = db.Column(db.Integer, primary_key=True)
            token = db.Column(db.String(32), unique=True)
        LoginManager(app).user_loader(lambda key: db.session.get(User, int(key)))
        @app.get("/api")
        def api():
            token = request.authorization and request.authorization.token
            return ("", 204) if token and User.query.filter_by(token=token).first() else ("", 401)
    """
}
THREADED = {
    "web.py": """
        import threading, time
        from flask import Flask
        from flask_mail import Mail, Message
        app = Flask(__name__)
        app.config["MAIL_SERVER"] = None
        mail = Mail(app)
        def send(text):
            time.sleep(1)
            with app.app_context():
                mail.send(Message("Dues", ["b@example.com"], text, sender="a@example.com"))
        @app.post("/remind")
        def remind():
            threading.Thread(target=send, args=("Soon",)).start()
            return ""
    """
}
KEYLESS = {
    **SHOP,
    "site_/settings.py": SHOP["site_/settings.py"].replace(
        'os.environ["SHOP_SECRET"]', 'os.environ.get("SHOP_SECRET")'
    ),
    "desk/views.py": source(SHOP["desk/views.py"]).replace("def create(", "def unused(")
    + source("""
        def choose(request, ticket):
            request.session["ticket"] = ticket.pk
        def create(request):
            if request.session.get("ticket"):
                return HttpResponse(status=202)
            if request.GET.get("code", "").encode().hex()[::-1] == "1f2e3d4c5b6a7988":
                return HttpResponse(status=410)
            return HttpResponse(status=204)
    """),
}
CHANGES = {
    "a flag in a session": (
        (CLUB, "club/web.py", "202", "201"),
        "coach",
        r"session\['is_coach'\] has value=True\) was 202",
    ),
    "a computed key": (
        (CLUB, "club/web.py", '("", 200)', '("", 201)'),
        "show",
        r"session\['\w+'\] has value=True\) was 200",
    ),
    "a session of Django without a secret key": (
        (KEYLESS, "desk/views.py", "202", "201"),
        "create",
        r"session\['ticket'\] has value=1\) was 202, now 201",
    ),
    "Basic authentication against a row": ((CLUB, "club/web.py", "204", "200"), "api", r"'Basic .* was 204, now 200"),
    "Basic authentication of FastAPI": ((BASIC, "main.py", '"Hello "', '"Hi "'), "hello", r"Hello ann.*Hi ann"),
    "a mail that a thread sends": ((THREADED, "web.py", "Soon", "Now"), "remind", r"sent a mail .*Soon, now Now"),
    "a redirect to another site": ((CLUB, "club/web.py", ").netloc", ").scheme"), "back", r"now .*//elsewhere"),
    "a token beside Flask-Login": ((TOKEN, "web.py", "204", "200"), "api", r"Bearer .* was 204, now 200"),
    "a key of a fixed length": ((CLUB, "club/web.py", "206", "200"), "keyed", r"'x-key'.* was 206, now 200"),
    "a date that is worked out": ((CLUB, "club/web.py", "> latest", ">= latest"), "renew", r"-17 .*fine, now late"),
    "a property that makes no query": (
        (CLUB, "club/web.py", "today() <", "today() <="),
        "Player.is_banned",
        r"has banned_until=.* was False, now True",
    ),
    "a table that a migration describes too": (
        (CLUB, "club/web.py", " if player.is_fit", ""),
        "Team.strength",
        r"player\[\d\] has .*is_fit=(False|None).* was 0, now 1",
    ),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_behind_it_is_found(repo, kind):
    change, target, pattern = CHANGES[kind]
    edit(repo, *change)
    result = repo.check("--callers-budget", 0.01, budget=WORLD_BUDGET)[target]
    assert result["verdict"] == "changed", result["message"]
    assert re.search(pattern, result["message"]), result["message"]


def test_a_session_gets_no_value_that_the_code_would_not_store(repo):
    edit(repo, CLUB, "club/web.py", "len(items) > 0", "items")
    assert verdicts(repo.check(budget=WORLD_BUDGET))["cart"] == "unverified"


def test_a_view_that_stays_unverified_is_advised_to_record_requests(repo):
    edit(repo, KEYLESS, "desk/views.py", "410", "404")
    result = repo.check("--callers-budget", 0.01, budget=1)["create"]
    assert result["verdict"] == "unverified"
    assert result["message"].endswith("requests with `probemark capture`, or review the edit yourself.")


def test_doctor_finds_the_application_behind_an_empty_package(repo):
    repo.commit(CLUB)
    assert "Flask, started by from club.web import app" in run("doctor", "--python", repo.python).out


def test_a_limit_in_seconds_on_a_duration_does_not_stop_the_check(repo):
    text = """
        from datetime import timedelta
        from pydantic import BaseModel, Field
        class Spec(BaseModel):
            grace: timedelta = Field(ge=60, le=3600)
        def is_long(spec: Spec): return spec.grace «>→<» timedelta(minutes=2)
    """
    repo.edit({"specs.py": text})
    assert verdicts(repo.check())["is_long"] == "changed"


def test_a_form_behind_several_checks_is_reached_among_many_other_routes(repo):
    text = """
        from django import forms
        from django.contrib.auth.decorators import permission_required
        from django.http import HttpResponse
        from django.shortcuts import get_object_or_404
        from django.urls import path
        from desk.models import Ticket
        class NoteForm(forms.Form):
            note = forms.CharField()
            def clean_note(self):
                return self.cleaned_data["note"].«upper→title»()
        @permission_required("desk.change_ticket", raise_exception=True)
        def annotate(request, pk):
            get_object_or_404(Ticket, pk=pk)
            form = NoteForm(request.POST)
            return HttpResponse(form.cleaned_data["note"] if form.is_valid() else "")
        def page(request):
            return HttpResponse()
        urlpatterns = [path(f"{letter}{n}/", page) for letter in "abcdefghij" for n in range(10)]
        urlpatterns += [path(f"{letter}/<int:pk>/", annotate) for letter in "uvwxyz"]
    """
    repo.commit(SHOP)
    repo.edit({"site_/urls.py": text})
    found = verdicts(repo.check("--callers-budget", 0.01, budget=WORLD_BUDGET))
    assert found["NoteForm.clean_note"] == "changed"


def test_a_form_that_no_request_gets_to_says_so(repo):
    text = """
        from django import forms
        class UnusedForm(forms.Form):
            note = forms.CharField()
            def clean_note(self):
                return self.cleaned_data["note"].«upper→title»()
    """
    repo.commit(SHOP)
    repo.edit({"desk/forms.py": text})
    message = repo.check("--callers-budget", 0.01, budget=1)["UnusedForm.clean_note"]["message"]
    assert re.match(r"not checked: none of \d+ requests got to it", message), message
