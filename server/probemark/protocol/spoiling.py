"""The two built-in functions that spoiled code calls, and what it can ask of them."""

from typing import Literal

SPOIL, PROBE = "__probemark_spoil__", "__probemark_probe__"

# `SPOIL(way, value)` gives another value.  blank: an empty one; what is empty already stays.  other: one of the same
# type, if there is one.  up, down: the next number.  foreign: a bare object.  first: a text with another start.
# none: None.
Way = Literal["blank", "other", "up", "down", "not", "foreign", "first", "none"]
# `PROBE(question, value, *others)` gives the value, and marks the run if the answer is yes.  differs: from the other.
# identical: to the other.  caught: the exception in flight matches only one of the two, or they match the same ones.
# unwinding: an exception is in flight.  default: it is the default of the other, a function and a parameter's name.
# stated-default: the same, and the function's signature says so.
Question = Literal["differs", "identical", "true", "false", "caught", "unwinding", "default", "stated-default"]
