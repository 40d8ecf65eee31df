"""Why nothing could be said about a target, and what the user can do about it."""

import re

from probemark import api
from probemark.phrases import clip, line_list, plural
from probemark.protocol.notebooks.cells import is_notebook
from probemark.report.differences import past_outcome
from probemark.source.checkout.limits import MOST_DATA_FILES
from probemark.source.git import LARGEST_BLOB
from probemark.source.syntax import Unparsable

GIVE_AN_EXAMPLE = "Add `# probemark: example CALL` above it"
DJANGO_SETTINGS = '`setup = "import django; django.setup()"` and `env = { DJANGO_SETTINGS_MODULE = "…" }`'
PASS_IT_IN = "Pass in what varies (an id, a process number, a thread's timing), or add `# probemark: ignore`."
FOR_POSTGRES = re.compile(r"^SQL for postg|through psycopg2?$|:5432$")
INSTALL_POSTGRES = (
    "Install PostgreSQL's server programs (on Debian, `apt install postgresql`), and probemark starts a throwaway one."
)
USE_POSTGRES = 'Set database = "postgresql" under [tool.probemark], and probemark starts a throwaway server.'
OBSTACLES = {
    "gone-on-import": "it does not exist once its module is imported here, so it cannot be called. "
    "Add `# probemark: ignore`.",
    "untrusted": "Not run: this project is not trusted yet. Use the code action, or run `probemark trust` in it.",
    "workers-lost": "Its worker processes were ended from outside, perhaps for lack of memory. Save again.",
    "time-limit": "not checked: the time limit ran out first. Check again to go on, or raise the limit.",
    "interrupted": "not checked: the check was interrupted first. Check again to go on.",
    "fault": "probemark itself failed here. The editor's language server log has the details.",
}
TEST_IT = "Test the change yourself, or list the file under exclude in [tool.probemark]."
IF_NOT_THE_PROJECTS = "If it is no part of the project, have git ignore it."
# What follows the name of a file that differs and cannot be judged.
UNJUDGED_FILES = {
    "unreadable": "cannot be read ({text}), so its edits are unknown. Make it readable, and check again.",
    "link": "is or was a symbolic link, and what it leads to has changed. Links are not compared: "
    "compare the code behind it with `probemark diff`, and commit the link on its own.",
    "past-size": f"differs, and is past the limit of {LARGEST_BLOB >> 20} MB for one file, or for all new ones. "
    f"Test the change yourself, and commit it on its own. {IF_NOT_THE_PROJECTS}",
    "past-count": f"differs{{others}}, past the limit of {MOST_DATA_FILES} data files. "
    f"Check and commit them in smaller parts. {IF_NOT_THE_PROJECTS}",
    "filtered": "differs, and its committed content needs git's filter {text}, which failed or may not run here. "
    "probemark downloads nothing: fetch that content first (`git lfs fetch`), or test the change yourself.",
    "submodule": "is a submodule that is pinned to another commit. Run `probemark check --base OLD --head NEW` in it.",
    "damaged-notebook": "is not a readable notebook: {text}. Open it in Jupyter, or restore it with git.",
    "newer-cells": "has syntax that probemark's own Python does not know, so its plain cells are not compared. "
    "Install probemark with a newer Python.",
    "magic": "has an edited shell line, magic or cell of another language here, and those are never run. "
    "Review the edit yourself.",
    "compiled": f"is compiled code or its source, and both versions would run the same build. {TEST_IT}",
    "unread": f"was edited, and no code was found that reads it, though a library may. {TEST_IT}",
    "database": "is an SQLite file that differs and that code names, and both versions would open the same copy. "
    f"Test the change yourself, and commit it on its own. {IF_NOT_THE_PROJECTS}",
}
DOUBTS = {
    "flaky": f"gives different results from one run to the next, on the same version. {PASS_IT_IN}",
    "not-repeated": f"differed once, after other calls, but not when run again. {PASS_IT_IN}",
    "entropy": "draws random numbers in another way than before, so the results cannot be compared. "
    "Take the generator as a parameter, or add `# probemark: ignore`.",
    "private": "returns an object whose private state differs and which shows nothing in public. "
    "Give its class a `__repr__`, or add `# probemark: ignore`.",
    "one-finishes": "runs to its end in only one version. Try it by hand.",
    "no-time": "may differ, but there was no time left to reproduce that. Raise the budget.",
    "other-edits": "runs this edit and differs, but it runs other edits too. Check them one at a time.",
}
# By the commonest ending: the cause, and the kind of example that would help.
ENDINGS = {
    "steps": ("no input finished in time", "is quick"),
    "time": ("no input finished in time", "is quick"),
    "cut": ("its result is too large or too deep to compare", "gives a plainer result"),
    "unobservable": ("its result cannot be read", "gives a plainer result"),
    "crashed": ("the inputs ended the interpreter", "works"),
    "memory": ("the inputs ran out of memory (see the memory setting)", "works"),
}


def obstacle_text(obstacle: api.Obstacle, where: str | None = None) -> str:
    """Why a target or a file cannot be run at all. `where` names the file, in place of its usual name."""
    file = obstacle.symbol.file
    where = where or (f"the baseline's {file}" if obstacle.in_baseline else file)
    if obstacle.kind in ("syntax-error", "too-large") and obstacle.location:
        error = Unparsable(obstacle.location.line, obstacle.text, obstacle.kind == "too-large")
        return error.explain(where, obstacle.location.of_cell)
    if obstacle.kind == "past-size" and is_notebook(file):
        return f"{file} is larger than {LARGEST_BLOB >> 20} MB, in this version or the baseline. Clear its outputs."
    if obstacle.kind == "undefined":
        return f"There is no {obstacle.symbol.name} in {where}. Save the file, or name another."
    if obstacle.kind == "import-failed":
        return _import_text(obstacle)
    if obstacle.kind in UNJUDGED_FILES:
        others = f", with {plural(obstacle.others, 'more file')} in its folder" if obstacle.others else ""
        return f"{file} {UNJUDGED_FILES[obstacle.kind].format(text=obstacle.text, others=others)}"
    return OBSTACLES.get(obstacle.kind, obstacle.text)


def broken_importer_text(obstacle: api.Obstacle) -> str:
    """For a file that is as it was, and that an edit of another keeps from importing."""
    assert obstacle.failure is not None
    cause = re.sub(r" \(/.*\)$", "", obstacle.failure.text)
    return f"importing {obstacle.symbol.file} worked, now raises {obstacle.failure.error}: {cause}"


def _import_text(obstacle: api.Obstacle) -> str:
    failure = obstacle.failure
    assert failure is not None
    subject = (
        f"{obstacle.symbol.file} {'did not import in the baseline' if obstacle.in_baseline else 'does not import'}"
    )
    if is_notebook(obstacle.symbol.file):
        subject = f"the cells that it needs {'did not run in the baseline' if obstacle.in_baseline else 'do not run'}"
    if failure.kind != "raised":
        cause = (
            f"it did not finish within {failure.seconds:g} s" if failure.kind == "timeout" else "the interpreter ended"
        )
        advice = "Put slow work under `if __name__ == '__main__':`, or raise import-timeout."
        advice = "Raise import-timeout." if is_notebook(obstacle.symbol.file) else advice
        return f"{subject}: {failure.text or cause}. {advice}"
    if failure.error in ("AppRegistryNotReady", "ImproperlyConfigured"):
        advice = f"For Django, put {DJANGO_SETTINGS} under [tool.probemark]."
    elif is_notebook(obstacle.symbol.file) and not failure.missing:
        advice = "They run without a network and without shell lines, and read files from the notebook's folder."
    elif obstacle.in_baseline and not is_notebook(obstacle.symbol.file):
        advice = "Commit a version that imports, or choose another baseline."
    elif failure.missing:
        advice = f"Install it for {obstacle.python}, or choose the project's interpreter with the python setting."
    elif failure.is_refused or failure.error == "PermissionError":
        advice = "Move that into a function, or under `if __name__ == '__main__':`."
    elif failure.error == "KeyError":
        advice = "If that is an environment variable, give it a value under env in [tool.probemark]."
    else:
        advice = "Correct that; `probemark doctor` shows how it is imported."
    text = f"{failure.text} (in the setup setting)" if failure.is_in_setup else failure.text.rstrip(".")
    where = f" at {failure.frames[-1]}" if failure.frames else ""
    return f"{subject}: {failure.error}: {text}{where}. {advice}"


def doubt_text(doubt: api.Doubt) -> str:
    """What an input showed that keeps the versions from being called the same."""
    if not doubt.observations:
        return (
            f"{clip(doubt.input.summary) if doubt.kind == 'other-edits' else doubt.input.summary} {DOUBTS[doubt.kind]}"
        )
    old, new = doubt.observations
    finished, other = (old, new) if old.ran else (new, old)
    failure = api.pins.SHOWN_ENDINGS[other.ending if other.ending in ("memory", "crashed") else "steps"]
    result = clip(past_outcome(finished, "returned"))
    story = f"{result}, now {failure}" if old.ran else f"{failure} in the baseline, and now {result}"
    return f"{doubt.input.summary} {story}. If no caller passes that, say so with `# probemark: assume CONDITION`."


def nothing_ran_text(tally: api.Tally, file: str) -> str:
    """Why no call of a target in this file counts as evidence."""
    ending, failure = tally.commonest_ending, tally.commonest_failure
    if tally.start_problem:
        advice = "Say how it starts with the app, env or setup setting; `probemark doctor` shows what was tried."
        return f"not checked: the application did not start ({tally.start_problem}). {advice}"
    if "blocked" in tally.endings:
        return blocked_text(tally)
    if ending in ENDINGS:
        return f"not checked: {ENDINGS[ending][0]}. {GIVE_AN_EXAMPLE}, with one that {ENDINGS[ending][1]}."
    if failure is None and tally.assumptions:
        advice = "Check the names in it, or add `# probemark: example CALL` above it."
        return f"not checked: no input met the assumption `{' and '.join(tally.assumptions)}`. {advice}"
    where = ""
    if failure and (place := failure.location):
        where = f" at line {place.line}{place.of_cell}" if place.file == file else f" at {place}"
    if tally.takes_requests and (failure is None or failure.count * 2 <= tally.tried):
        raised = f"; {failure.count:,} raised {failure.error}{where}" if failure else ""
        return f"not checked: none of {plural(tally.tried, 'request')} got to it{raised}. {GIVE_AN_EXAMPLE}."
    if failure is None:
        return f"not checked: no input could be built. {GIVE_AN_EXAMPLE}."
    who = "every input" if failure.count == tally.tried else "no input returned, and most"
    if ending == "invalid" and "raised" not in tally.endings:  # A call that raised did get its arguments.
        who = "the arguments could not be built: they"
    return f"not checked: {who} raised {failure.error}{where}. {GIVE_AN_EXAMPLE}, with arguments that work."


def blocked_text(tally: api.Tally) -> str:
    attempt = tally.unsimulated or (tally.blocked.subject if tally.blocked else "")
    if FOR_POSTGRES.search(attempt):
        advice = USE_POSTGRES if api.postgres_programs() else INSTALL_POSTGRES
        return f"not checked: it needs {tally.unsimulated or 'a PostgreSQL server'}. {advice}"
    if tally.unsimulated:
        advice = "Move that into a function of its own, so that the rest can be checked, or add `# probemark: ignore`."
        return f"not checked: it needs {tally.unsimulated}, which cannot be simulated. {advice}"
    tried = f"it tries to {tally.blocked.notation}" if tally.blocked else "it has effects"
    advice = "Pass in what does that, so that a stand-in can take its place, or add `# probemark: ignore`."
    return f"not checked: {tried}, which the sandbox does not allow. {advice}"


def unmet_text(result: api.Result, tally: api.Tally) -> str:
    """Which part of the edit no input ran. It names the new version's places if it can, since the user sees those."""
    solver = result.evidence.solver
    if solver.dead:
        whole = [item for item in solver.dead if item.kind in ("statement", "handler")]
        place = lines_text(whole, result.file) if whole else f"a branch on {lines_text(list(solver.dead), result.file)}"
        verb = "are" if len({item.location for item in whole}) > 1 else "is"
        given = "".join(f" with {text}" for text in solver.assumptions)
        return (
            f"no difference in {plural(tally.tried, 'input')}, and {place} {verb} dead: no input of the annotated "
            f"types{given} gets there. `probemark check --prove`, or Prove in the editor, gives a verdict."
        )
    unmet = [item for item in result.unmet if not item.in_baseline] or list(result.unmet)
    files = [item.location.file for item in unmet]
    unmet = [item for item in unmet if item.location.file == (result.file if result.file in files else files[0])]
    whole = [item for item in unmet if item.kind in ("statement", "handler", "entry")]
    lead, place = f"no difference in {plural(tally.calls, 'call')}", lines_text(whole or unmet[:1], result.file)
    if all(item.is_skipped_on_import for item in unmet):
        advice = "Check with an interpreter that takes that branch (the python setting), or accept the edit."
        return f"{lead}, but the import skips {place} here, so no input can run that. {advice}"
    missed = {
        "arm": f"evaluated `{unmet[0].code}` on {place}",
        "true": f"made the condition on {place} true",
        "false": f"made the condition on {place} false",
        "loop": f"entered the loop on {place}",
    }
    what = f"reached {place}" if whole else missed[unmet[0].kind]
    return f"{lead}, but none {what}. {GIVE_AN_EXAMPLE}, with one that does."


def lines_text(obligations: list[api.Obligation], own_file: str) -> str:
    """The lines of obligations in one file of one version: `lines 3-5 of tax.py`."""
    first = obligations[0]
    lines = (item.location.line for item in obligations if item.location.cell == first.location.cell)
    words = [line_list(lines) + first.location.of_cell]
    if first.location.file != own_file:
        words.append(first.location.file)
    if first.in_baseline:
        words.append("the baseline")
    return " of ".join(words)
