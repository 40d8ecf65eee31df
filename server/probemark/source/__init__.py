"""Reads a project's files, settings and git history. It never runs the project's code."""
