"""Recognises an application in a project's text, and works out how its own tests would start it."""
