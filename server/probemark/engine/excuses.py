"""Why nothing could be said, and what the user can do about it."""

from __future__ import annotations

import ast

from probemark.analysis.edits import NEW, OLD
from probemark.engine.searching.executed import Gap
from probemark.engine.searching.findings import Doubt
from probemark.engine.searching.search import Search
from probemark.engine.wording import line_list, plural
from probemark.runtime.loaded_module import ImportFailure

GIVE_AN_EXAMPLE = "Add `# probemark: example CALL` above it"
DJANGO_SETTINGS = '`setup = "import django; django.setup()"` and `env = { DJANGO_SETTINGS_MODULE = "…" }`'


def why_not_imported(failure: ImportFailure, file: str, executable: str, in_baseline: bool = False) -> str:
    where = f" at {failure.frames[-1][0]}:{failure.frames[-1][1]}" if failure.frames else ""
    subject = f"{file} {'did not import in the baseline' if in_baseline else 'does not import'}"
    if failure.error in ("Timeout", "Crash"):
        return f"{subject}: {failure.text}. Put slow work under `if __name__ == '__main__':`, or raise import-timeout."
    if failure.error in ("AppRegistryNotReady", "ImproperlyConfigured"):
        advice = f"For Django, put {DJANGO_SETTINGS} under [tool.probemark]."
    elif in_baseline:
        advice = "Commit a version that imports, or choose another baseline."
    elif failure.missing:
        advice = f"Install it for {executable}, or choose the project's interpreter with the python setting."
    elif "probemark's sandbox" in failure.text or failure.error == "PermissionError":
        advice = "Move that into a function, or under `if __name__ == '__main__':`."
    elif failure.error == "KeyError":
        advice = "If that is an environment variable, give it a value under env in [tool.probemark]."
    else:
        advice = "Correct that; `probemark doctor` shows how it is imported."
    return f"{subject}: {failure.error}: {failure.text.rstrip('.')}{where}. {advice}"


def why_nothing_ran(search: Search, blocked: str) -> Doubt:
    outcomes, side = search.outcomes, search.lab.sides[0]
    commonest = outcomes.most_common(1)[0][0] if outcomes else "invalid"
    if blocked or outcomes["blocked"]:
        return blocked_doubt(blocked)
    if commonest in ("steps", "time"):
        return Doubt("timeout", f"not checked: no input finished in time. {GIVE_AN_EXAMPLE}, with one that is quick.")
    if commonest in ("cut", "unobservable"):
        cause = "its result is too large or too deep to compare" if commonest == "cut" else "its result cannot be read"
        return Doubt("unsupported", f"not checked: {cause}. {GIVE_AN_EXAMPLE}, with one that gives a plainer result.")
    if commonest in ("crashed", "memory"):
        cause = "ended the interpreter" if commonest == "crashed" else "ran out of memory (see the memory setting)"
        return Doubt("crashed", f"not checked: the inputs {cause}. {GIVE_AN_EXAMPLE}, with one that works.")
    if not search.failures and (assumed := search.lab.scope.assumptions):
        advice = f"Check the names in it, or a{GIVE_AN_EXAMPLE[1:]}"
        return Doubt("no-inputs", f"not checked: no input met the assumption `{' and '.join(assumed)}`. {advice}.")
    if not search.failures:
        return Doubt("no-inputs", f"not checked: no input could be built. {GIVE_AN_EXAMPLE}.")
    (error, path, line), count = search.failures.most_common(1)[0]
    file = side.graph.version.name_of(path) if path else ""
    where = "" if not file else f" at line {line}" if file == side.symbol.file else f" at {file}:{line}"
    what = (
        "the arguments could not be built:"
        if commonest == "invalid"
        else "every input"
        if count == search.tried
        else "no input returned, and most"
    )
    return Doubt(
        "no-inputs",
        f"not checked: {what} raised {error}{where}. {GIVE_AN_EXAMPLE}, with arguments that work.".replace(
            ": raised", ": they raised"
        ),
    )


def blocked_doubt(effect: str) -> Doubt:
    tried = f"it tries to {effect}" if effect else "it has effects"
    advice = "Pass in what does that, so that a stand-in can take its place, or add `# probemark: ignore`."
    return Doubt("blocked", f"not checked: {tried}, which the sandbox does not allow. {advice}")


def why_unreached(gaps: list[Gap], search: Search) -> Doubt:
    """Names the places in the new version first: those are the ones that the user can see."""
    sides, lead = search.lab.sides, f"no difference in {plural(search.calls, 'call')}"
    side = NEW if any(gap.side == NEW for gap in gaps) else OLD
    gaps = [gap for gap in gaps if gap.side == side]
    file = next((gap.symbol.file for gap in gaps if gap.symbol.file == sides[side].symbol.file), gaps[0].symbol.file)
    gaps = [gap for gap in gaps if gap.symbol.file == file]
    whole = [gap for gap in gaps if gap.site.kind in ("statement", "handler", "entry")]
    place = line_list(gap.line for gap in whole or gaps[:1])
    place += (f" of {file}" if file != sides[side].symbol.file else "") + (" of the baseline" if side == OLD else "")
    if all(map(search.executed[side].is_skipped_on_import, gaps)):
        advice = "Check with an interpreter that takes that branch (the python setting), or accept the edit."
        return Doubt("unreached", f"{lead}, but the import skips {place} here, so no input can run that. {advice}")
    site = gaps[0].site
    if whole:
        what = f"reached {place}"
    elif site.kind == "arm":
        what = f"evaluated `{ast.unparse(site.node)[:40]}` on {place}"
    else:
        what = (
            f"made the condition on {place} {site.kind}"
            if isinstance(site.node, ast.If)
            else f"entered the loop on {place}"
        )
    return Doubt("unreached", f"{lead}, but none {what}. {GIVE_AN_EXAMPLE}, with one that does.")
