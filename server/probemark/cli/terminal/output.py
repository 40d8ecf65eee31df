"""JSON and errors."""

import json
import sys
from typing import Any


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


def warn(message: str) -> None:
    print(f"probemark: {message}", file=sys.stderr)


def report_failure(error: Exception, as_json: bool) -> None:
    from probemark.report.errors import error_text  # It imports the engine, which some commands do without.

    warn(message := error_text(error))
    if as_json:
        print_json({"error": message})
