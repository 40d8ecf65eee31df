"""Advice that names a flag or a command, as it is given to someone who has only an editor."""

import re

# Each piece of advice, and what stands in its place. What an editor cannot do is left out.
ADVICE = {
    r"Use the code action, or run `probemark trust` in it\.": "Use the code action that trusts it.",
    r" ?`probemark check --prove`, or Prove in the editor, gives a verdict\.": " Prove gives a verdict.",
    r"Restore it, or run `probemark witness move .*? --all`\.": 'Restore it, or choose "Remove this witness".',
    r" ?Correct that; `probemark doctor` shows how it is imported\.": "",
    r"; `probemark doctor` shows what was tried\.": ".",
    r" Run `probemark check --base OLD --head NEW` in it\.": " Review its commits yourself.",
    r"compare the code behind it with `probemark diff`, and": "review the code behind it, and",
    r", or compare two files with `probemark diff`\.": ".",
    r"write the code yourself and run `probemark check`\.": "write the code yourself.",
    r" Run `probemark conform` on the policy instead\.": " Open that project, and save the policy there.",
    r"Mend it with `probemark conform --write`,": "Mend it with the code action that makes it follow the policy,",
    r" Raise --timeout, or give a small --bound\.| Raise --bound\.": "",
    r"Record your tests' requests with `probemark capture`,": "Learn inputs from the tests,",
    r"Try a longer --budget\.": "A larger budget setting searches longer.",
    r", or if you name it with --raises\.": ", or after Explain a Traceback.",
    r"To have that mended, add --raises \w+\.": "To have that mended, explain its traceback first.",
    r"with --python or the python setting\.|with --python\.": "with the python setting.",
    r"with --base-url or --model-command, in the editor's": "in the editor's",
    r"Give --model-command, or set `command`\.": "Set `command`.",
    r"--client claude-code, or the setting (backend = \S+), uses it\.": r"the setting \1 uses it.",
    r"\(see --modules\) ": "",
    r"Check again to go on, or raise callers-budget\.": "Save again to go on, or raise callers-budget.",
}
PATTERNS = {re.compile(advice): replacement for advice, replacement in ADVICE.items()}


def for_editors(text: str) -> str:
    if "--" in text or "`probemark " in text or "Check again" in text:
        for pattern, replacement in PATTERNS.items():
            text = pattern.sub(replacement, text)
    return text
