"""Tests the evidence for `same`: it makes mistakes at each edited place, and sees whether the kept inputs show them."""
