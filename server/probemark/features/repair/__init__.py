"""Asks "what if" and "why" of one function, finds its crashes, and looks for the smallest edit that mends it."""
