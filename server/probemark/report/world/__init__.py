"""Tells of requests, rows and services in the words of the application."""
