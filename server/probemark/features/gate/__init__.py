"""Makes a check part of a commit hook or of a CI matrix."""
