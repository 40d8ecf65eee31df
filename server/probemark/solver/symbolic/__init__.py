"""Reads Python code as a formula: every path at once, merged where paths meet. It never runs the code.

Throughout, `m` is the machine, `s` the current scope, and `t` and `v` the modules of terms and of values. A guard is a
Boolean term that says for which inputs something holds. The model of a library function has Python's own keywords.
"""
