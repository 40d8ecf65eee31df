"""A notebook as Python: its cells as one text, and the parts of that which a target needs. Both sides read it so."""
