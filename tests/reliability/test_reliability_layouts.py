"""Layouts beyond those of `test_projects.py`."""

import os
import sysconfig

import pytest

from harness import UNTIL_FOUND, Repo, contents, run, verdicts
from test_projects import environment, values

DJANGO = {
    "manage.py": "",
    "mysite/__init__.py": "",
    "mysite/settings.py": """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        FREE_FROM = 50
    """,
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models
        class Order(models.Model):
            replaces = models.ForeignKey("self", models.CASCADE, null=True)
            cents = models.IntegerField(default=0)
            def is_large(self): return self.cents «>→>=» 0
    """,
    "shop/prices.py": """
        from django.conf import settings
        from .models import Order
        def postage(cents: int): return 0 if Order(cents=cents).cents «>=→>» settings.FREE_FROM else 5
        def label(cents: int): return «"%d" % Order(cents=cents).cents→str(cents + 0)»
    """,
}
DJANGO_SETTINGS = "[tool.probemark]\nenv = { DJANGO_SETTINGS_MODULE = 'mysite.settings' }\n"


def test_a_django_app(repo):
    repo.edit(DJANGO | {"pyproject.toml": DJANGO_SETTINGS})
    assert repo.judge("hash", "shop/prices.py:label").code == 0
    repo.write({"pyproject.toml": DJANGO_SETTINGS + "setup = 'import django; django.setup()'"})
    before = contents(repo.root)
    results = repo.check()
    assert verdicts(results) == {"Order.is_large": "changed", "label": "same", "postage": "changed"}
    assert results["postage"]["message"] == "postage(50) was 0, now 5"
    assert contents(repo.root) == before


def test_a_django_view_in_a_project_without_routes_or_users(repo):
    view = """
        from django.http import HttpRequest, HttpResponse
        def ping(request: HttpRequest): return HttpResponse("«a→b»")
    """
    repo.edit({"conf.py": "SECRET_KEY = 'x'", "views.py": view, "pyproject.toml": "[tool.probemark]\napp = 'conf'"})
    assert verdicts(repo.check()) == {"ping": "changed"}


def test_a_setup_that_fails_is_named(repo):
    repo.edit({"app.py": "def f(): return «1→2»", "pyproject.toml": "[tool.probemark]\nsetup = 'import absent'"})
    assert "No module named 'absent' (in the setup setting)" in repo.check()["f"]["message"]


def test_a_project_that_pins_other_versions_of_our_dependencies(repo):
    names = ("coverage", "pygls", "rich", "lsprotocol", "watchfiles", "platformdirs", "z3", "pycparser", "probemark")
    packages = environment(repo.root / ".venv")
    for name in names:
        (packages / f"{name}.py").write_text("VERSION = '0.0.1'")
    versions = ", ".join(f"{name}.VERSION" for name in names)
    repo.edit({".gitignore": ".venv", "app.py": f"import {', '.join(names)}\ndef f(): return «None→{{{versions}}}»"})
    repo.python = None
    assert values(repo.check()["f"]) == ("None", "{'0.0.1'}")


def test_a_monorepo_whose_packages_are_installed_side_by_side(repo):
    repo.edit(
        {
            ".gitignore": ".venv",
            "libs/money/pyproject.toml": "",
            "libs/money/src/money/__init__.py": "def vat(): return «1→2»",
            "apps/till/pyproject.toml": "",
            "apps/till/till/__init__.py": "from money import vat\ndef total(): return 10 + vat()",
        }
    )
    # An editable install that maps names with a finder, as setuptools makes them.
    packages, source = environment(repo.root / ".venv"), repo.root / "libs/money/src"
    (packages / "money.pth").write_text("import money_finder\n")
    (packages / "money_finder.py").write_text(
        "import sys\nfrom importlib.machinery import PathFinder\nclass Finder:\n    @staticmethod\n"
        f"    def find_spec(name, *_): return PathFinder.find_spec(name, [{str(source)!r}] * (name == 'money'))\n"
        "sys.meta_path.append(Finder)"
    )
    repo.python = None
    assert values(repo.check()["total"]) == ("11", "12")


def test_a_shallow_clone_reached_through_a_link(repo, monkeypatch):
    repo.commit({"app.py": "def f(): return 0"})
    repo.commit({"app.py": "def f(): return 1"})
    clone = Repo(repo.root.with_name("clone"))
    repo.git("clone", "--depth=1", repo.root.as_uri(), clone.root)
    clone.write({"app.py": "def f(): return 2"})
    repo.root.with_name("link").symlink_to(clone.root)
    monkeypatch.chdir(repo.root.with_name("link"))
    assert values(clone.check(repo.root.with_name("link") / "app.py")["f"]) == ("1", "2")
    assert "fetch it first" in run("check", "--base", "HEAD~1").err


@pytest.mark.posix
def test_files_that_are_not_what_their_names_say(repo):
    repo.edit({"app.py": "import lib\ndef f(): return lib.N + «1→2»", "lib.py": "N = 0", "gone.py": "def gone(): 1"})
    repo.write({"gone.py": None})
    os.mkfifo(repo.root / "gone.py")
    (repo.root / "folder.py").mkdir()
    (repo.root / "loop.py").symlink_to("loop.py")
    (repo.root / "dangling.py").symlink_to("absent.py")
    (repo.root / "outside.py").symlink_to(sysconfig.get_path("stdlib") + "/this.py")
    assert verdicts(repo.check(budget=UNTIL_FOUND)) == {"f": "changed", "gone": "removed"}
