"""Puts typed results into words, JSON and CI formats. Nothing reads its text back."""
