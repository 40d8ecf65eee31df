"""The commands that write or mend code."""
