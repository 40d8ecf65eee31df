"""What the runtime hands out, below any search: observations, import failures and loaded modules."""

import dataclasses
import json
import math
import sys
import textwrap

import pytest

from probemark.cancel import Cancel
from probemark.protocol.effects import Effect
from probemark.protocol.observation import Outcome
from probemark.protocol.running import Call, Limits, RunnerSetup
from probemark.runtime.host import Launch
from probemark.runtime.import_job import ImportJob
from probemark.runtime.loaded_module import ImportFailure
from probemark.runtime.messages import decode_reply
from probemark.runtime.pool import Pool
from probemark.runtime.runners import Runners
from probemark.source.source_file import Location
from probemark.source.version import Version

pytestmark = pytest.mark.portable


@pytest.fixture(scope="module")
def pool():
    with Pool() as pool:
        yield pool


def job_for(folder, text, seconds=60, setup=""):
    root = folder.resolve()
    version = Version(root, {"app.py": textwrap.dedent(text).encode()})
    return ImportJob("new", Launch(sys.executable, setup=setup), version, "app.py", (root,), seconds)


def observe(pool, job, *calls):
    with Runners(pool.load([job], Cancel()), [RunnerSetup("app", 512 << 20)], Cancel()) as runners:
        return [observation for (observation,) in runners.run(list(calls), Limits(10_000, 5, math.inf))]


ATTEMPTS = """
    import atexit, contextlib, os
    def delete(*paths):
        for path in paths:
            atexit.register(print)
            with contextlib.suppress(OSError):
                os.remove(path)
    def refusal(command):
        try:
            os.system(command)
        except OSError as error:
            return error.strerror
"""


def test_attempts_keep_their_order_and_number_and_habits_do_not(pool, tmp_path):
    job = job_for(tmp_path, ATTEMPTS)
    a, b = (job.version.path_of(name) for name in "ab")
    few, many = observe(pool, job, Call("", f"delete({b!r}, {a!r}, {b!r})"), Call("", f"delete(*[{a!r}] * 50, {b!r})"))
    deletes = {name: Effect("delete", f"<project>/{name}") for name in "ab"}
    assert few.behavior.effects == [Effect("exit-handler"), deletes["b"], deletes["a"], deletes["b"]]
    assert many.behavior.effects == [Effect("exit-handler"), *[deletes["a"]] * 10, deletes["b"]]
    released = ["delete <project>/a", "delete <project>/b", "register an exit handler"]
    assert few.behavior.in_version_1()["effects"] == many.behavior.in_version_1()["effects"] == released


@pytest.mark.parametrize(("command", "notation"), [("", "run"), (": ", "run :"), (":" * 300, "run " + ":" * 196)])
def test_a_refusal_reads_as_released_addresses_hold_it(pool, tmp_path, command, notation):
    (observation,) = observe(pool, job_for(tmp_path, ATTEMPTS), Call("", f"refusal({command!r})"))
    value = repr(f"probemark's sandbox does not let code {notation}")
    assert observation.is_blocked
    assert observation.behavior.in_version_1() == {"value": value, "effects": [notation]}


def test_outcomes_and_traces_come_only_when_they_are_asked_for(pool, tmp_path):
    job = job_for(tmp_path, "def f():\n    word = '\\ud800'\n    yield 1\n    raise KeyError(word)\n")
    plain, asked = observe(pool, job, Call("", "f()"), Call("", "f()", show=True, trace=True))
    assert (plain.outcome, plain.trace, plain.failure.text) == (None, None, "\ud800")
    assert asked.outcome == Outcome("yields", "[1]", "KeyError")
    assert [line.line for line in asked.trace.lines] == [2, 3, 4]


def test_an_import_failure_is_data(pool, tmp_path):
    def failure(*arguments, **keywords):
        return pool.load([job_for(tmp_path, *arguments, **keywords)], Cancel())[0].failure

    at_line_2 = (Location("app.py", 2),)
    missing = ImportFailure("raised", "ModuleNotFoundError", "No module named 'nowhere'", "nowhere", at_line_2)
    assert failure("\nimport nowhere") == missing
    assert failure("import os; os.system(':')").is_refused
    assert failure("import os; os._exit(1)") == ImportFailure("crashed")
    assert failure("while True: pass", seconds=0.1) == ImportFailure("timeout", seconds=0.1)
    assert failure("", setup="{}[1]") == ImportFailure("raised", "KeyError", "1", is_in_setup=True)


def test_each_name_and_copy_has_its_own_import_and_notes_nest(pool, tmp_path):
    first = job_for(tmp_path, "")
    others = [dataclasses.replace(first, name="third"), dataclasses.replace(first, copy=1)]
    with pool.noting_modules() as outer:
        (module,) = pool.load([first], Cancel())
        with pool.noting_modules() as inner:
            modules = pool.load(others, Cancel())
    assert len({module, *modules}) == 3
    assert inner == list(zip(others, modules, strict=True))
    assert outer == [(first, module), *inner]
    assert pool.load([first], Cancel()) == [module]


@pytest.mark.parametrize(
    "forged",
    [
        {"ending": "flew"},
        {"ending": "raised"},
        {"steps": "many"},
        {"behavior": {"value": ["seq", "list", [1]]}},
        {"behavior": {"state": {"cart": None}}},
        {"behavior": {"effects": [{"kind": "fly"}]}},
        {"failure": {"error": "E", "frames": [["app.py", 1]]}},
        {"failure": {"error": "E", "frames": [["/app\0.py", 1]]}},
        {"trace": {"calls": [], "lines": [{"call": 0, "line": 1}], "failed": []}},
    ],
    ids=json.dumps,
)
def test_a_forged_observation_is_refused(forged):
    def decoded(fields):
        return decode_reply(json.dumps({"@": "CallReply", "observation": {"ending": "returned", **fields}}).encode())

    assert decoded({}).observation.is_finished
    assert decoded(forged) is None


def test_a_file_that_was_imported_before_it_was_edited_is_prepared_for_its_first_save(tmp_path):
    (tmp_path / "app.py").write_bytes(b"def f():\n    return 1\n")
    as_a_user = job_for(tmp_path, "def f():\n    return 1\n")
    opened = dataclasses.replace(as_a_user, file_being_edited="app.py")
    saved = dataclasses.replace(job_for(tmp_path, "def f():\n    return 2\n"), file_being_edited="app.py")
    with Pool(follows_saves=True) as pool:
        pool.load([as_a_user], Cancel())
        pool.drop_unprepared(opened)
        prepared = pool.load([opened], Cancel())
        pool.drop_unprepared(opened)
        assert pool.load([opened], Cancel()) == prepared
        assert pool.load([saved], Cancel())[0].is_patched
