"""Why runs that agreed are no evidence for an edit, and what the user can do about it."""

from probemark import api
from probemark.analysis.impact.module_effects import ModuleEffect
from probemark.phrases import clip, plural

EXAMPLE = "If an input can show it, add `# probemark: example CALL` above it; otherwise review the edit yourself."
REVIEW = "Review the edit yourself."
# By the kind of demand: what was not shown, and the way out.
UNSEEN = {
    "visible": ("a mistake in `{code}` on {line} would not have shown either", EXAMPLE),
    "exact": ("being off by one in `{code}` on {line} would not have shown either", EXAMPLE),
    "not-empty": ("`{code}` on {line} never gave anything that mattered", EXAMPLE),
    "differs": ("no input told `{code}` on {line} from `{other}`", EXAMPLE),
    "true": ("`{code}` on {line} was never true", EXAMPLE),
    "false": ("`{code}` on {line} was never false", EXAMPLE),
    "caught": ("nothing was raised that tells catching `{code}` on {line} from catching `{other}`", EXAMPLE),
    "unwinding": ("no exception passed through the `finally` clause around `{code}` on {line}", EXAMPLE),
    "data": ("a mistake in the edited lines of {code} would not have shown either", EXAMPLE),
    "query": ("no rows could be made for a query that only one version sends: `{code}`", EXAMPLE),
    "hint": ("a library reads the edited hint on {line}, and no call shows what it makes of it", REVIEW),
    "pattern": (
        "the pattern {code} on {line} does not match the same texts as {other}, as far as can be told",
        EXAMPLE,
    ),
    "environment": ("{line} reads the environment during the import, and only one environment was tried", REVIEW),
    "order": ("the order of the declarations on {line} has changed, and no call shows what follows from that", REVIEW),
    "option": ("only one version passes `{code}` on {line}, and no call shows what that option does", REVIEW),
    "sharing": ("only one version copies `{code}` on {line}, which shows when the original is changed later", REVIEW),
    "rebinding": ("only one version of `{code}` on {line} follows later assignments to that variable", REVIEW),
    "handling": ("only one version catches what `{code}` on {line} raises, and no input made it raise", EXAMPLE),
    "subclass": ("only one version of `{code}` on {line} follows a subclass, and none was tried", REVIEW),
    "waiting": ("`{code}` on {line} is on the other side of an `await`, which shows only beside other tasks", REVIEW),
    "clock": ("`{code}` on {line} is another kind of clock, which shows only when the time is set", REVIEW),
    "override": ("only one version sets `{code}` on {line}, which Python or a base class may read", REVIEW),
    "no-time": ("there was no time left to test whether a mistake on {line} would have shown", "Raise the budget."),
}
MODULE_EFFECTS = {
    "order": "statements that act on the same thing have changed places",
    "import": "{name} is imported only for what that does, and only one version imports it",
    "registration": "{name} is gone, and a decorator had registered it with a library",
    "hook": "{name} is new, and its decorator has it called on behalf of existing code",
    "setting": "only one version has the setting {name}, and no request showed what it does",
    "export": "it no longer offers {name}, and does not import here",
}
INSPECTIONS = {
    "method": "only one version has {name}, and {reader} asks objects for that method",
    "members": "the members of {name} are in another order, and {reader} lists a class's members",
    "fields": "{name} declares other fields, and {reader} reads such declarations",
    "unions": "a union is spelled in another way, and {reader} tells the spellings apart",
    "home": "{name} has moved to another module, and {reader} uses the name of that",
    "module": "only one version has this module, and {reader} finds modules by listing them",
    "shadow": "the new module hides the standard library's {name} from all other code",
    "attributes": "objects of {name} keep other attributes, or in another way, and {reader} looks at those as a whole",
    "classes": "its classes are in another order, and {reader} lists the subclasses of a class",
    "names": "only one version defines {name}, and {reader} goes through this module's names",
    "handlers": "an `except` clause at its top level catches other exceptions",
    "levels": "it logs at other levels, and {reader} acts on log records",
    "generic": "{name} is no longer generic, and {reader} gives it a type",
    "hidden": "only one version has {name}, which may hide a method of a library in {reader}",
}


def unseen_text(place: api.UnseenPlace, tally: api.Tally, own_file: str) -> str:
    words = [f"line {place.location.line}{place.location.of_cell}"]
    if place.location.file != own_file:
        words.append(place.location.file)
    if place.in_baseline:
        words.append("the baseline")
    cause, advice = UNSEEN[place.kind]
    cause = cause.format(code=clip(place.code, 200), other=place.other_code, line=" of ".join(words))
    return f"no difference in {plural(tally.calls, 'call')}, but {cause}. {advice}"


def module_effect_text(effect: ModuleEffect) -> str:
    found = effect.inspection
    cause = INSPECTIONS[found.what] if found else MODULE_EFFECTS[effect.kind]
    cause = cause.format(name=effect.name, reader=found and found.reader)
    return f"{cause}. No call shows what follows from that. {REVIEW}"
