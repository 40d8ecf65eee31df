"""Works out what each parameter takes, from hints, use, names, tests and callers."""
