"""Which files hold code that is judged, and under which names they are imported."""

import subprocess
import sys

import pytest

from harness import UNTIL_FOUND, run, verdicts

SCRIPT = """
    #!/usr/bin/env python3
    from shop import base
    def fee(): return base() + «1→2»
    def total(): return base()
    if __name__ == "__main__":
        print(«'a'→'b'»)
"""


def files_with_results(repo):
    return sorted(item["file"] for item in repo.judge("check").json["results"])


@pytest.mark.parametrize("settings", ["", "[tool.probemark]\nsetup = 'import os'"])
def test_a_script_without_a_suffix(repo, settings):
    others = {"bin/deploy": "#!/bin/sh\necho python «1→2»", "Makefile": "all: «a→b»", "pyproject.toml": settings}
    repo.edit({"bin/shop": SCRIPT, "shop/__init__.py": "def base(): return «10→20»", **others})
    repo.write({"bin/new-tool": "#!/usr/bin/python\ndef fresh(): pass"})
    expected = dict.fromkeys(["base", "fee", "total", "<module>"], "changed") | {"fresh": "added"}
    assert verdicts(repo.check(budget=UNTIL_FOUND)) == expected


def test_a_witness_of_a_script(repo):
    repo.edit({"bin/shop": SCRIPT, "shop/__init__.py": "def base(): return 10"})
    repo.judge("witness", "add", "bin/shop:fee", "--call", "fee()", "--run")
    assert [item["holds"] for item in repo.judge("witness", "list", "bin/shop").json["witnesses"]] == [True]
    assert run("witness", "export", "--out", "test_pinned.py").code == 0
    exported = [
        sys.executable,
        "-B",
        "-c",
        "import test_pinned as it; [f() for n, f in vars(it).items() if n[:5] == 'test_']",
    ]
    assert subprocess.run(exported).returncode == 0
    repo.commit({})
    repo.write({"bin/shop": "#!/usr/bin/env python3\ndef fee(): return 0"})
    repo.git("add", "--all")
    assert repo.check("--staged")["fee"]["verdict"] == "violated"
    assert b"AssertionError" in subprocess.run(exported, capture_output=True).stderr


EDITED = "def f(): return «1→2»"
APPLICATION = ["app/docs/views.py", "app/noxfile.py", "app/setup.py", "spaced/docs/views.py", "spaced/setup.py"]
TOOLING = ["setup.py", "noxfile.py", "docs/conf.py", "sub/noxfile.py", "sub/docs/tool.py", "site/docs/conf.py"]


def test_default_exclusions_hide_only_what_serves_a_project(repo):
    files = {"app/__init__.py": "", "sub/pyproject.toml": "", "old/setup.py": f"import setuptools\n{EDITED}"}
    repo.edit(files | dict.fromkeys([*APPLICATION, *TOOLING, "old/docs/tool.py", "app/tests/helper.py"], EDITED))
    assert files_with_results(repo) == APPLICATION
    repo.write({"pyproject.toml": "[tool.probemark]\nexclude = ['setup.py', 'noxfile.py', 'docs/*', 'tests/*']"})
    assert files_with_results(repo) == []


RENAMING = {
    "pyproject.toml": "[tool.setuptools.package-dir]\nshop = 'lib'",
    "setup.cfg": "[options]\npackage_dir =\n    shop = lib",
    "setup.py": "import setuptools\nsetuptools.setup(package_dir={'shop': 'lib/'})",
}
ROOTS = [
    ("pyproject.toml", "[tool.setuptools]\npackage-dir = { '' = 'lib' }"),
    ("pyproject.toml", "[tool.poetry]\npackages = [{ include = 'shop', from = 'lib' }]"),
    ("pyproject.toml", "[tool.hatch.build.targets.wheel]\nsources = ['lib']"),
    ("setup.cfg", "[options]\npackage_dir =\n    =lib"),
]
LAYOUTS = [(*item, "lib") for item in RENAMING.items()] + [(*item, "lib/shop") for item in ROOTS]


@pytest.mark.parametrize(("file", "text", "folder"), LAYOUTS)
def test_a_package_is_imported_by_its_declared_name(repo, file, text, folder):
    files = {
        f"{folder}/rates.py": "def vat(): return __name__, «1→2»",
        "tools/report.py": "from shop.rates import vat\ndef line(): return vat()",
    }
    if file == "pyproject.toml" and folder == "lib":
        files["lib/__init__.py"] = "from shop.rates import vat"
    repo.edit({file: text, **files})
    found = {name: result["differences"][0]["new"] for name, result in repo.check(budget=UNTIL_FOUND).items()}
    assert found == dict.fromkeys(["vat", "line"], "('shop.rates', 2)")


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[tool.setuptools]\npackage-dir = { '' = 'src' }"},
        {"pyproject.toml": "[tool.setuptools]\npackage-dir = 3", "setup.cfg": "package_dir"},
        {"setup.py": "setup(package_dir={'': WHERE})", "pyproject.toml": "package-dir = ["},
    ],
)
def test_usual_or_malformed_declarations_change_no_address(repo, files):
    text, file = "class Box: pass\ndef f(n: int): return Box(), __name__, n", "src/shop/mod.py"
    repo.commit({"README": ""})
    before = repo.hash(text, file=file, budget=0.05)["address"]
    repo.write(files)
    assert repo.hash(text, file=file, budget=0.05)["address"] == before is not None
