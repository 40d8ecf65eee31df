"""The one table of values that steer how hard, and where, probemark searches.

Changing one changes how soon something is found, and never what counts as a difference or as evidence. Addresses do
not depend on any of them. Measure a change with the benchmarks before you keep it.
"""

# Generating inputs. A name that ends in CHANCE is a probability.


# Searching.


# Judging.


# Mint.


# Repair and policies.
