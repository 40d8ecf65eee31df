"""Turns a policy into a Textual application, which is driven in the sandbox before it is written."""
