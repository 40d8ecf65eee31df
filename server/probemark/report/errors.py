"""Puts an error into words."""

import os
import traceback

from probemark import api
from probemark.errors import UserError
from probemark.report.unverified_reasons import obstacle_text


def error_text(error: Exception) -> str:
    """The cause and the way out, for any error that ends a command."""
    if isinstance(error, api.NotRunnable):
        return obstacle_text(error.obstacle)
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, api.WorkerLost):
        return "A worker process was ended from outside, perhaps for lack of memory. Try again."
    if os.environ.get("PROBEMARK_DEBUG"):
        return "".join(traceback.format_exception(error))
    return f"A fault in probemark itself: {error!r}. Run it again with PROBEMARK_DEBUG=1 and report what it prints."
