"""Reads a project and never runs it: roots, interpreter, settings, git, targets, what an edit touches."""
