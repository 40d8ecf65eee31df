"""Fares, stations and ride logs for a small bike rental."""
