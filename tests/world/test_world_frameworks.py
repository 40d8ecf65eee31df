"""Applications are started with no settings, and judged by requests in generated worlds."""

import re

import pytest
from applications import NOTES, SHOP, WORLD_BUDGET, edit

from harness import run, source, verdicts

ALLOWS_ALL_ORIGINS = "from fastapi.middleware import cors\napp.add_middleware(cors.CORSMiddleware, allow_origins=['*'])"
GUARDED = {
    **SHOP,
    "desk/views.py": source(SHOP["desk/views.py"]).replace("def create(", "def unused(")
    + source("""
        from django.contrib.auth.decorators import permission_required
        @permission_required("desk.change_ticket", raise_exception=True)
        def create(request):
            from django.conf import settings
            if settings.EMAIL_USE_TLS:
                return HttpResponse(status=503)
            if request.META.get("HTTP_IF_MATCH"):
                return HttpResponse(status=409)
            if "photo" in request.FILES and request.FILES["photo"].read(4) == b"\\x89PNG":
                return HttpResponse(status=202)
            return HttpResponse(status=204)
    """),
}
# The application, the file, the edit, the target, and a pattern for the message.
CHANGES = {
    "an owner filter of a REST view": (
        (SHOP, "desk/views.py", "filter(owner_id=self.request.user.id)", "all()"),
        "TicketDetail.get_queryset",
        r"GET /api/tickets/1/.* was 404.*, now 200",
    ),
    "the rows that an update touches": (
        (SHOP, "desk/models.py", "owner=user, ", ""),
        "close_tickets",
        r"close_tickets\(auth_user\[\d\]\).* left desk_ticket\[\d\].status as 'open', now 'closed'",
    ),
    "a form's limit": ((SHOP, "desk/views.py", "min_length=3", "min_length=4"), "TicketForm", r"was 201, now 400"),
    "a serializer's fields": (
        (SHOP, "desk/views.py", '["id", "title"]', '["id", "title", "status"]'),
        "TicketSerializer.Meta",
        r'GET /api/tickets/1/ .*"status": "open"',
    ),
    "a template": (
        (SHOP, "desk/templates/desk/index.html", "ticket.title", "ticket.title|safe"),
        "index",
        r"&lt;b&gt;",
    ),
    "a middleware": ((SHOP, "desk/middleware.py", "DENY", "SAMEORIGIN"), "stamp", r"x-frame-options DENY, now SAME"),
    "a new setting": (
        (SHOP, "site_/settings.py", "ROOT_URLCONF", 'LOGIN_URL = "/in/"\nROOT_URLCONF'),
        "<module>",
        r"now /in/",
    ),
    "a setting that no request shows": (
        (SHOP, "site_/settings.py", "ROOT_URLCONF", "EMAIL_TIMEOUT = 5\nROOT_URLCONF"),
        "<module>",
        r"settings.EMAIL_TIMEOUT was None, now 5",
    ),
    "a middleware that a statement adds": (
        (NOTES, "notes/main.py", "class Base(", f"{ALLOWS_ALL_ORIGINS}\nclass Base("),
        "best",
        r"vary nothing, now Origin|access-control-allow-origin nothing",
    ),
    "a top-level statement": (
        (
            SHOP,
            "desk/middleware.py",
            "def stamp",
            "import django.http\ndjango.http.HttpResponseRedirect.status_code = 307\ndef stamp",
        ),
        "<module>",
        r"was 302 .*, now 307",
    ),
    "code behind a setting": ((GUARDED, "desk/views.py", "status=503", "status=500"), "create", "EMAIL_USE_TLS has"),
    "a permission": (
        (GUARDED, "desk/views.py", "desk.change_ticket", "desk.view_ticket"),
        "create",
        r"as ann with the permission desk.\w+_ticket .*was",
    ),
    "a header": ((GUARDED, "desk/views.py", "status=409", "status=412"), "create", r"'if-match'.* was 409, now 412"),
    "an uploaded image": ((GUARDED, "desk/views.py", "status=202", "status=200"), "create", r"photo.png.* was 202"),
    "a route's address": (
        (SHOP, "site_/urls.py", "tickets/new/", "tickets/add/"),
        "urlpatterns",
        r"/tickets/(new|add)/.* 404",
    ),
    "a mail": ((SHOP, "desk/views.py", '"Thanks."', '"Bye."'), "create", r"sent a mail to .* Thanks., now Bye."),
    "a model's default": ((SHOP, "desk/models.py", 'default="open"', 'default="closed"'), "Ticket", r"'closed'"),
    "a management command": (
        (SHOP, "desk/management/commands/sweep.py", 'filter(status="closed")', "all()"),
        "Command.handle",
        r"manage.py sweep .* now also deletes desk_ticket\[\d\]",
    ),
    "a lost commit": (
        (NOTES, "notes/main.py", "db.commit()", "db.flush()"),
        "add",
        r"POST /notes.* added notes\[1\], now does not",
    ),
    "a boundary in a query": (
        (NOTES, "notes/main.py", "stars > 3", "stars >= 3"),
        "best",
        r"stars=3\) .*\[\], now \[1\]",
    ),
    "an order": ((NOTES, "notes/main.py", "stars.desc()", "stars.asc()"), "best", r"GET /notes .* answered 200"),
    "a dependency's status": ((NOTES, "notes/main.py", "(401)", "(403)"), "signed_in", r"was 401.*, now 403"),
}
THROUGH_USERS = ("a template", "a middleware that a statement adds")
REFACTORS = {
    "filters merged": (SHOP, "desk/views.py", 'request.user).filter(status="open")', 'request.user, status="open")'),
    "a join that saves reads": (SHOP, "desk/views.py", '.order_by("id")', '.select_related("owner").order_by("id")'),
    "another spelling of a bound": (NOTES, "notes/main.py", "stars > 3", "stars >= 4"),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_is_told_in_the_words_of_the_application(repo, kind):
    change, target, pattern = CHANGES[kind]
    edit(repo, *change)
    result = repo.check("--callers-budget", 30 if kind in THROUGH_USERS else 0.01, budget=WORLD_BUDGET)[target]
    assert result["verdict"] == "changed", result["message"]
    assert re.search(pattern, result["message"]), result["message"]
    assert not (repo.root / "site_/logs").exists()


@pytest.mark.parametrize("kind", REFACTORS)
def test_other_sql_for_the_same_rows_is_the_same(repo, kind):
    edit(repo, *REFACTORS[kind])
    results = repo.check(budget=WORLD_BUDGET)
    assert set(verdicts(results).values()) == {"same"}, results


def test_a_helper_is_not_blamed_for_the_edit_of_its_route(repo):
    text = """
        from flask import Flask, request
        from flask.views import MethodView
        app = Flask(__name__)
        class Base(MethodView):
            def name(self): return «request.args.get("name") or ""→request.args.get("name", "")»
        class Hello(Base):
            def get(self): return "«Hello→Hi» " + self.name()
        app.add_url_rule("/", view_func=Hello.as_view("hello"))
    """
    repo.edit({"app.py": text})
    found = verdicts(repo.check(budget=WORLD_BUDGET))
    assert found["Hello.get"] == "changed"
    assert found["Base.name"] != "changed"


def test_doctor_shows_the_guess_and_a_setting_overrides_it(repo):
    text = """
        from flask import Flask
        def create_app(name):
            app = Flask(name)
            app.add_url_rule("/", "home", lambda: name)
            return app
    """
    repo.commit({"web.py": text})
    (module,) = repo.judge("doctor", "web.py").json["modules"]
    assert "TypeError" in module["application"]["problem"]
    repo.write({"pyproject.toml": "[tool.probemark]\napp = \"web:create_app('a')\""})
    assert "1 route" in run("doctor", "web.py", "--python", repo.python).out
    repo.write({"pyproject.toml": "[tool.probemark]\napp = false"})
    assert repo.judge("doctor", "web.py").json["modules"][0]["application"] is None


def test_a_callback_inside_a_factory_is_judged_by_requests(repo):
    text = """
        from flask import Flask
        def configure(app):
            @app.after_request
            def stamp(response):
                response.headers["X-Shop"] = "«a→b»"
                return response
        def create_app():
            app = Flask("shop")
            app.add_url_rule("/", "home", lambda: "Hello")
            configure(app)
            return app
    """
    repo.edit({"app.py": text})
    assert "x-shop a, now b" in repo.check("--callers-budget", 0.01, budget=WORLD_BUDGET)["configure"]["message"]


def test_a_helpers_request_also_shows_the_change_of_the_users_that_it_goes_through(repo):
    views = """
        from django.http import HttpResponse
        def status_for(request):
            return 201 if request.GET.get("mode") == "new" else 200
        def reply(request):
            return HttpResponse(status=status_for(request))
        def greeting(request):
            return "hello" if request.GET.get("mode") == "new" or status_for(request) else ""
        def index(request):
            greeting(request)
            return reply(request)
    """
    urls = "from django.urls import path\nfrom desk import views\nurlpatterns = [path('', views.index)]"
    edit(repo, {**SHOP, "desk/views.py": views, "site_/urls.py": urls}, "desk/views.py", "201", "202")
    results = repo.check(budget=WORLD_BUDGET)
    for name in ("reply", "index"):
        assert re.search(r"GET /\?mode=new was 201.*, now 202", results[name]["message"])
        assert results[name]["inputs_tried"] <= 3
    # That request calls it too, but not so that it gets to the edit.
    assert results["greeting"]["inputs_tried"] > 3
