"""Holds code to rules that are written in business words."""
