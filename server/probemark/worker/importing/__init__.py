"""Imports one version of a project, puts counters into its code, and notes the files that it reads."""
