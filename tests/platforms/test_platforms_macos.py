"""What macOS does differently, on whichever system runs the tests."""

import os

import pytest

from harness import UNTIL_FOUND, verdicts

pytestmark = pytest.mark.portable


@pytest.mark.parametrize(
    ("code", "is_refused", "layers"), [(0, True, ["the macOS sandbox"]), (0, False, []), (-1, True, [])]
)
def test_the_profile_counts_only_if_a_write_is_refused(tmp_path, monkeypatch, code, is_refused, layers):
    from probemark.system.posix import macos

    def refuse(path):
        raise PermissionError(path)

    def apply(profile):
        profiles.append(profile.decode())
        if is_refused:
            monkeypatch.setattr(os, "mkdir", refuse)
        return code

    profiles = []
    assert macos.contain([str(tmp_path / "a) (allow default")], False, apply) == layers
    assert "(deny file-write* network* process-exec)" in profiles[0]
    assert 'a) (allow default"))' in profiles[0]
    assert list(tmp_path.iterdir()) == []


def test_requests_and_replies_that_outgrow_small_buffers(repo):
    """A spare worker is sent all of these texts, and answers at length, before anyone reads from it."""
    filler = "".join(f"def g{index}(n: int) -> int:\n    return n + {index}\n" for index in range(150))
    modules = {f"part{index}.py": f"{filler}SIZE = «{index}→{index} + 0»" for index in range(6)}
    imports = "".join(f"import part{index}\n" for index in range(6))
    code = f"{imports}def f(n: int) -> str:\n    return 'x' * 100_000 + str(n «+→-» part1.SIZE)"
    repo.edit({**modules, "mod.py": code, "pyproject.toml": "[tool.probemark]\nprocesses = 'spawn'"})
    assert verdicts(repo.check("mod.py", budget=UNTIL_FOUND)) == {"f": "changed"}
