"""Stands in for databases and services, and starts and calls applications. Scripts carry a copy of it."""
