"""Single values: texts, numbers, dates, library objects and stand-ins."""
