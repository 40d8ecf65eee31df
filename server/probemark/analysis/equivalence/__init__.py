"""Says which edits cannot matter, by bringing both versions of the code into a normal form."""
